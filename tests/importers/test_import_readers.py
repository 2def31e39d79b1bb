"""Each reader, on small logs built here."""

import json
import math
import struct
import zipfile
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tactgate.base.errors import InputError
from tactgate.importers.log_entry import Confidence, LogFile, from_logprobs
from tactgate.importers.logs import batch_api, hf_wide, inspect_log, json_files, lm_eval


@pytest.fixture
def read(tmp_path):
    """Save rows as JSON Lines, or bytes as they are, and read them back."""

    def read(reader, content, name="log.jsonl", **options):
        path = tmp_path / name
        if not isinstance(content, bytes):
            content = "".join(json.dumps(row) + "\n" for row in content).encode()
        path.write_bytes(content)
        return list(reader.read(LogFile(path, **options)))

    return read


def outcomes(parsed):
    return [(sample.text, sample.status) for sample in parsed.samples]


@pytest.mark.parametrize("bad", [-math.inf, math.nan, None, "-Infinity", "NaN", "high"])
def test_one_unreal_logprob_spoils_the_confidence(bad):
    assert from_logprobs([-0.1, bad, -0.3]) == Confidence(unusable=True)


def test_a_token_outside_the_top_20_makes_its_sample_less_sure_not_unknown():
    assert from_logprobs([-1, -9999]) == Confidence((-1 - math.log(21)) / 2, -math.log(21))
    assert from_logprobs([-8, -9999.0, -2]) == Confidence(-6, -8)


def test_confidence_is_the_mean_logprob():
    assert from_logprobs([-1, -3.0]) == Confidence(-2.0, -3.0)
    assert from_logprobs([]) == Confidence()


# JSON Lines

DOC = {"doc_id": 0, "doc": {"q": "é?"}, "target": "7", "resps": [["7", "8"]]}
LINE = json.dumps(DOC, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + LINE + b"\r\n\r\n" + LINE,
        b"\n \n" + LINE + b"\r" + LINE + b"\n\n",
        (b"\xef\xbb\xbf" + LINE + b"\n") * 2,
        json.dumps([DOC, DOC], indent=2).encode(),
        (LINE.decode() + "\n" + LINE.decode()).encode("utf-16"),
    ],
    ids=["windows", "blank lines", "joined files", "array", "UTF-16"],
)
def test_other_ways_to_save_the_same_lines(read, content):
    log = read(lm_eval, content)
    assert [(parsed.question, parsed.gold) for parsed in log] == [({"q": "é?"}, ["7"])] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LINE + b"\n\n{'a': 1}\n", "line 3 is not valid JSON"),
        (LINE + b"\n" + LINE[:-4], "line 2 is not valid JSON.*truncated"),
        (b"PAR1\xff\xfe", "import hf-wide"),
        (b'{"a":' * 200_000, "nested too deeply"),
        (b'{"a": ' + b"9" * 5000 + b"}", "digits"),
        (LINE + b"\n7", "line 2 is not a JSON object"),
        (b'{"custom_id": "a", "response": null}', "Try `tactgate import openai-batch`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_lines_are_named(read, content, cause):
    with pytest.raises(InputError, match=rf"log\.jsonl.*{cause}"):
        read(lm_eval, content)


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(json_files, "MAX_JSON_SIZE", 40)
    for reader, content in [(inspect_log, LINE), (inspect_log, archive([{}]))]:
        with pytest.raises(InputError, match="over the limit of 40 bytes"):
            read(reader, content)


# lm-eval


def test_lm_eval_task_comes_from_the_file_name(read):
    (parsed,) = read(lm_eval, [DOC], "samples_gsm8k_cot_2025-01-31T09-05-01.123456.jsonl")
    assert (parsed.id, parsed.task, parsed.group) == ("0", "gsm8k_cot", "gsm8k_cot")


@pytest.mark.parametrize(
    ("target", "doc", "gold"),
    [
        (str(["Paris", "l'Île"]), {}, ["Paris", "l'Île"]),
        ("['b', 'a']", {"answer": "['b', 'a']"}, ["['b', 'a']"]),
        ("[1, 2]", {}, ["[1, 2]"]),
        ("['unclosed", {}, ["['unclosed"]),
        (" 007", {}, ["007"]),
        ("", {}, []),
        (
            "number,spans",
            {"answer": {"number": "", "spans": []}, "answers": [["3"], ["Ann", "Bo"]]},
            ["3", "Ann, Bo"],
        ),
        ("number,spans", {"answer": {"number": "", "spans": []}}, []),
    ],
)
def test_lm_eval_gold(read, target, doc, gold):
    assert read(lm_eval, [DOC | {"target": target, "doc": doc}])[0].gold == gold


@pytest.mark.parametrize(
    "fields",
    [
        {"resps": [[["-1.5", "False"]], [["-0.2", "True"]]]},
        {"resps": [[[-1.5, False]]]},
        {"resps": [["-812.5"]], "arguments": {"gen_args_0": {"arg_0": "A long text"}}},
    ],
)
def test_lm_eval_likelihoods_are_not_samples(read, fields):
    with pytest.raises(InputError, match=r"line 1: .*log-likelihoods"):
        read(lm_eval, [DOC | fields])


# Batches


def answered(body):
    return {"custom_id": "q", "response": {"status_code": 200, "body": body}, "error": None}


def test_chat_choices(read):
    choices = [
        {"index": 1, "finish_reason": "length", "message": {"content": "So 1"}},
        {"index": 0, "message": {"content": "2"}, "logprobs": {"content": [{"logprob": -0.5}]}},
        {"index": 2, "finish_reason": "stop", "message": {"content": None, "refusal": "No."}},
        {"index": 3, "finish_reason": "content_filter", "message": {"content": None}},
        {"index": 4, "finish_reason": "abort", "message": {"content": "3"}},
        {"index": 5, "finish_reason": "stop", "message": {"content": " "}},
    ]
    (parsed,) = read(batch_api, [answered({"choices": choices})])
    assert outcomes(parsed) == [
        ("2", "ok"),
        ("So 1", "truncated"),
        ("No.", "refusal"),
        (None, "refusal"),
        ("3", "error"),
        (" ", "error"),
    ]
    assert parsed.samples[0].confidence.value == -0.5


def test_text_completions_without_an_envelope(read):
    choice = {"text": "4", "finish_reason": "stop", "logprobs": {"token_logprobs": [-1.0, -2.0]}}
    (parsed,) = read(batch_api, [{"custom_id": "q", "response": {"choices": [choice]}}])
    assert outcomes(parsed) == [("4", "ok")]
    assert parsed.samples[0].confidence == Confidence(-1.5, -2.0)


def test_responses_endpoint(read):
    def body(part, **fields):
        thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "99"}]}
        return answered({"output": [thought, {"type": "message", "content": [part]}], **fields})

    text = {"type": "output_text", "text": "4", "logprobs": [{"logprob": -0.25}]}
    log = read(
        batch_api,
        [
            body(text, status="completed"),
            body(text, status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            body(text, status="failed"),
            body({"type": "refusal", "refusal": "No."}, status="completed"),
        ],
    )
    expected = [("4", "ok"), ("4", "truncated"), ("4", "error"), ("No.", "refusal")]
    assert [outcomes(parsed)[0] for parsed in log] == expected
    assert log[0].samples[0].confidence.value == -0.25


def said(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **fields}


CALL = {"type": "function_call", "call_id": "c"}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ([said("It may be 3.", phase="commentary"), said("4", phase="final_answer")], ("4", "ok")),
        ([said("3", phase="commentary")], ("", "error")),
        ([said("I expect 3."), CALL], ("I expect 3.", "truncated")),
        ([CALL, said("I expect 3.")], ("I expect 3.", "truncated")),
        ([{"type": "web_search_call"}, said("4")], ("4", "ok")),
        ([CALL, {"type": "function_call_output", "call_id": "c"}, said("4")], ("4", "ok")),
    ],
)
def test_only_a_final_message_is_the_reply(read, output, expected):
    assert outcomes(read(batch_api, [answered({"output": output})])[0]) == [expected]


@pytest.mark.parametrize("reason", ["tool_calls", "function_call", "stop"])
def test_a_choice_that_calls_a_tool_is_unfinished(read, reason):
    choice = {"finish_reason": reason, "message": {"content": "3", "tool_calls": [{"id": "c"}]}}
    assert outcomes(read(batch_api, [answered({"choices": [choice]})])[0]) == [("3", "truncated")]


def test_a_choice_that_cannot_be_read_fails_alone(read):
    good = {"message": {"content": "4"}}
    choices = [{"delta": {}}, good, good | {"finish_reason": "sunspots"}, {"message": 7}]
    (parsed,) = read(batch_api, [answered({"choices": choices})])
    assert [sample.status for sample in parsed.samples] == ["error", "ok", "error", "error"]
    assert "'sunspots' is not known" in parsed.samples[2].fault


@pytest.mark.parametrize(
    "fields",
    [
        {"response": None, "error": {"code": "batch_expired"}},
        {"response": {"status_code": 429, "body": {"message": "Slow down"}}, "error": None},
        {"response": {"status_code": 400, "body": None}, "error": "Too long"},
        {"error": "Too long"},
        {"response": {"status_code": 500.0, "body": {"detail": "?"}}},
        {"response": {"status_code": "500", "body": {"detail": "?"}}},
    ],
)
def test_failed_requests(read, fields):
    assert read(batch_api, [{"custom_id": "q", **fields}])[0].failed


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"custom_id": "q", "url": "/v1/chat/completions", "body": {}}, "batch's requests"),
        (answered({"object": "list", "data": []}), "no generated text"),
        (answered({"choices": "x"}), "`choices` should be a list"),
        (answered({"choices": []}) | {"custom_id": None}, "`custom_id` should be text"),
    ],
)
def test_batch_lines_that_cannot_be_used(read, row, cause):
    with pytest.raises(InputError, match=rf"line 1: .*{cause}"):
        read(batch_api, [row])


# Inspect

HEADER = {"status": "success", "eval": {"task": "sums"}}


def entry(text="4", epoch=1, **fields):
    choice = {"message": {"content": text}, "stop_reason": "stop"}
    return {"id": 3, "epoch": epoch, "input": "2+2", "output": {"choices": [choice]}} | fields


def archive(entries, header="header.json", more=()):
    """A ZIP file whose members each take two Zstandard frames, which zipfile cannot write."""
    members = [(header, HEADER if header == "header.json" else {"eval": HEADER["eval"]})]
    members += [(f"samples/3_epoch_{e.get('epoch', 1)}.json", e) for e in entries]
    members += more
    body = directory = b""
    for name, value in members:
        data = json.dumps(value).encode()
        packed = b"".join(pa.compress(part, "zstd", asbytes=True) for part in (data[:9], data[9:]))
        sizes = (zlib.crc32(data), len(packed), len(data), len(name), 0)
        common = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, *sizes)
        place = struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        directory += b"PK\1\2?\0" + common + place + name.encode()
        body += b"PK\3\4" + common + name.encode() + packed
    counts = (len(members), len(members), len(directory), len(body))
    return body + directory + b"PK\5\6" + struct.pack("<4H2IH", 0, 0, *counts, 0)


def test_eval_members_in_several_frames_come_in_epoch_order(read):
    entries = [entry("c", 10), entry("stale", 2), entry("a", 1), entry("b", 2)]
    log = read(inspect_log, archive(entries))
    assert [(r.id, r.task, r.samples[0].text) for r in log] == [("3", "sums", t) for t in "abc"]


def test_deflated_eval(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "old.eval", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("header.json", json.dumps(HEADER))
        file.writestr("samples/3_epoch_1.json", json.dumps(entry(target=["4", "four"])))
    (parsed,) = read(inspect_log, (tmp_path / "old.eval").read_bytes())
    assert (outcomes(parsed), parsed.gold) == ([("4", "ok")], ["4", "four"])


def test_unfinished_eval_is_read_with_a_note(read):
    notes = []
    assert len(read(inspect_log, archive([entry()], "_journal/start.json"), note=notes.append)) == 1
    assert "samples may be missing" in notes[0]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (
            entry([{"type": "reasoning", "reasoning": "99"}, {"type": "text", "text": "4"}]),
            ("4", "ok"),
        ),
        (entry([{"type": "text", "text": "No.", "refusal": True}]), ("No.", "refusal")),
        (entry(limit={"type": "token", "limit": 10}), ("4", "truncated")),
        (entry(invalidation={"author": "x"}), ("4", "error")),
        (entry(output={"choices": []}, error={"message": "x"}), (None, "error")),
        (
            entry(output={"completion": "ANSWER: C", "choices": [{"message": {"content": "A"}}]}),
            ("ANSWER: C", "ok"),
        ),
    ],
)
def test_inspect_samples(read, sample, expected):
    assert outcomes(read(inspect_log, [HEADER | {"samples": [sample]}])[0]) == [expected]


SUBMIT = {"function": "submit", "arguments": {"answer": "42"}}
CRASH = {"error": {"message": "x"}}
SCORING, ERROR = {"event": "span_begin", "type": "scorers"}, {"event": "error"}


def agent(call, completion):
    message = {"content": completion, "tool_calls": [call]}
    return {
        "completion": completion,
        "choices": [{"message": message, "stop_reason": "tool_calls"}],
    }


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (entry(output=agent(SUBMIT, "The answer is 7.\n\n42")), ("42", "ok")),
        (entry(output=agent(SUBMIT | {"function": "add"}, "It is 7.")), ("It is 7.", "truncated")),
        (entry(**CRASH, events=[SCORING, ERROR]), ("4", "ok")),
        (entry(**CRASH, events=[ERROR, SCORING]), ("4", "error")),
        (entry(**CRASH), ("4", "error")),
    ],
)
def test_inspect_agents_and_scorers(read, sample, expected):
    for log in ([HEADER | {"samples": [sample]}], archive([sample])):
        assert outcomes(read(inspect_log, log)[0]) == [expected]


@pytest.mark.parametrize(
    ("prompts", "first", "expected"),
    [
        (["cab", "abc"], "ANSWER: B", ["ANSWER: B", "ANSWER: B", "ANSWER: C"]),
        (["cab"], "The answer is C.", ["ANSWER: B", "ANSWER: B", "ANSWER: C"]),
        (["abc"], "ANSWER: B", ["ANSWER: B", "So,\nANSWER: C", "ANSWER: A"]),
        ([], "ANSWER: B", ["ANSWER: B", None, None]),
        (["cab", "bac"], "ANSWER: B", ["ANSWER: B", None, None]),
    ],
)
def test_shuffled_options_are_put_back_in_order(read, prompts, first, expected):
    example = "1+1\n\nA) b\nB) c\nC) a\n\n"
    shown = {order: example + "2+2\n\nA) {}\nB) {}\nC) {}".format(*order) for order in prompts}
    choices = [{"message": {"content": text}} for text in (first, "So,\nANSWER: C", "ANSWER: A")]
    sample = entry(choices=["a", "b", "c"], attachments=shown, output={"choices": choices})
    plan = {"steps": [{"solver": "multiple_choice", "params": {"shuffle": True}}]}
    (parsed,) = read(inspect_log, [HEADER | {"plan": plan, "samples": [sample]}])
    assert [s.text if s.status == "ok" else None for s in parsed.samples] == expected


def test_chunked_samples_are_read_beside_whole_ones(read):
    chunked = {
        "sample.json": entry("b", 2, input="attachment://2", **CRASH),
        "attachments/0.json": ["x", "y"],
        "attachments/2.json": ["2+2"],
        "events/0.json": [SCORING, ERROR],
        "events/stats.json": {},
    }
    more = [(f"samples/3_epoch_2/{name}", value) for name, value in chunked.items()]
    log = read(inspect_log, archive([entry("a")], more=more))
    assert [(r.question_text, *outcomes(r)) for r in log] == [("2+2", (t, "ok")) for t in "ab"]


def test_inspect_message_ids_are_not_part_of_the_question(read):
    samples = [entry(epoch=n, input=[{"id": f"m{n}", "content": "2+2"}]) for n in (1, 2)]
    first, second = read(inspect_log, [HEADER | {"samples": samples}])
    assert first.question == second.question == [["2+2"], None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (archive([entry()])[:-30], "cut short"),
        (archive([entry()]).replace(b'{"id"', b'{"ID"'), "damaged"),
        (archive([entry()], "other.json"), "not an Inspect log"),
        (archive([]), "holds no samples"),
        ([HEADER], "holds no samples"),
        ([DOC], "Try `tactgate import lm-eval`"),
        ([DOC, DOC], "JSON Lines"),
        (json.dumps(HEADER).encode()[:-1], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inspect_logs_that_cannot_be_used(read, content, cause):
    with pytest.raises(InputError, match=rf"log\.eval.*{cause}"):
        read(inspect_log, content, "log.eval")


# Wide tables

WIDE = {"unique_id": "a", "answer": 4, "subject": "Algebra", "completions": ["4", "5"]}


def parquet(rows):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(rows), sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("save", [list, parquet])
@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({"scores": [[0.2, 0.9], []]}, [Confidence(0.9, 0.2), Confidence()]),
        ({"scores": [0.3, None]}, [Confidence(0.3), Confidence()]),
        (
            {"scores": [[0.2, math.nan], [0.5]], "agg_scores": [0.1, math.nan]},
            [Confidence(0.1), Confidence(None, 0.5, unusable=True)],
        ),
    ],
)
def test_reward_scores(read, save, scores, expected):
    (parsed,) = read(hf_wide, save([WIDE | scores]))
    assert (parsed.id, parsed.gold, parsed.group) == ("a", ["4"], "Algebra")
    assert [sample.confidence for sample in parsed.samples] == expected


def test_columns_of_the_users_own(read):
    row = WIDE | {"meta": {"key": 7.0}, "truth": ["x", "y"], "level": 5}
    (parsed,) = read(
        hf_wide, [row], id_column="meta.key", gold_column="truth", group_column="level"
    )
    assert (parsed.id, parsed.gold, parsed.group) == ("7", ["x", "y"], "5")


def test_row_numbers_stand_in_for_ids(read):
    notes = []
    log = read(hf_wide, [{"completions": ["1"]}] * 2, note=notes.append)
    assert [parsed.id for parsed in log] == ["0", "1"]
    assert "row numbers" in notes[0]


def test_lighteval_ids_that_restart_in_each_split(read):
    docs = [{"id": n, "query": query} for n, query in [("0", "a"), ("1", "b"), ("0", "c")]]
    rows = [{"doc": doc, "model_response": {"text": ["1"]}} for doc in docs]
    ids = {parsed.question_text: parsed.id for parsed in read(hf_wide, parquet(rows))}
    assert (len(set(ids.values())), ids["b"]) == (3, "1")
    assert {parsed.question_text: parsed.id for parsed in read(hf_wide, rows[::-1])} == ids


def test_lighteval(read):
    doc = {"id": "0", "task_name": "t", "choices": [["a"], ["b", "c"], ["d"]], "gold_index": [1, 2]}
    response = {"text": ["<think>9</think>b"], "text_post_processed": ["b"], "logprobs": [-0.1]}
    (parsed,) = read(hf_wide, parquet([{"doc": doc, "model_response": response}]))
    assert (parsed.gold, parsed.group, outcomes(parsed)) == (["b", "c", "d"], "t", [("b", "ok")])
    assert parsed.samples[0].confidence == Confidence()


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ([WIDE | {"agg_scores": [0.5]}], {}, "1 entries for 2 completions"),
        ([WIDE | {"completions": "4"}], {}, "should be a list"),
        ([WIDE, {"completions": ["1"]}], {}, "line 2: there is no column 'unique_id'"),
        ([WIDE], {"gold_column": "truth"}, "no column 'truth'"),
        ([WIDE], {"group_column": "answer"}, "holds gold"),
        ([WIDE], {"id_column": "subject", "gold_column": "subject"}, "holds gold"),
        ([{"predictions": ["4"]}], {}, "older lighteval"),
        ([{"doc": {}, "model_response": {"text": [], "logprobs": [-1]}}], {}, "log-likelihoods"),
        (
            [{"doc": {"id": 1, "choices": ["a"], "gold_index": 4}, "model_response": {}}],
            {},
            "no pos",
        ),
        (parquet([WIDE])[:-20], {}, "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tables_that_cannot_be_used(read, content, options, cause):
    with pytest.raises(InputError, match=rf"log\.jsonl.*{cause}"):
        read(hf_wide, content, **options)
