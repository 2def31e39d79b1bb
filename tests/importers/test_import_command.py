"""The command as a whole: ids, gold, the files that it leaves and what it prints."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml

import tactgate
from tactgate.base.errors import InputError
from tactgate.cli import import_logs as command
from tactgate.importers import conversion as study
from tactgate.importers import sample_table


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def run(*arguments, output="out"):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    assert command.run(parser.parse_args([*arguments, "-o", output])) == 0


def table(*columns, name="trajectories"):
    rows = pq.read_table(f"out/{name}.parquet").to_pylist()
    return [tuple(row[column] for column in columns) for row in rows]


def gold():
    return table("item_id", "gold", name="gold")


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def doc(*texts, doc_id=0, question="2+2", target="4"):
    return {"doc_id": doc_id, "doc": {"q": question}, "target": target, "resps": [list(texts)]}


def reply(custom_id, *texts, receipt=None):
    body = {"choices": [{"message": {"content": text}} for text in texts]}
    return {"id": receipt, "custom_id": custom_id, "response": {"status_code": 200, "body": body}}


def failure(custom_id):
    return {"custom_id": custom_id, "response": None, "error": {"code": "batch_expired"}}


def test_a_study_ready_to_run(capsys):
    line = doc("The answer is 4.", "", r"So \boxed{5}", target="Two and two.\n#### 4")
    run("lm-eval", save("samples_sums.jsonl", line, line), "--kind", "number", output="my out")
    Path("my out").rename("out")
    assert table("item_id", "sample_index", "answer", "status", "group") == [
        ("0", 0, "4", "ok", "sums"),
        ("0", 1, None, "error", "sums"),
        ("0", 2, "5", "ok", "sums"),
    ]
    assert gold() == [("0", "4")]
    assert yaml.safe_load(Path("out/config.yaml").read_text()) == {
        "trajectories": "trajectories.parquet",
        "gold": "gold.parquet",
        "answers": {"kind": "number"},
    }
    assert set(contents()) == {"trajectories.parquet", "gold.parquet", "config.yaml"}
    printed = capsys.readouterr().out
    for fact in ["1 item and 3 samples", "2 ok, 1 error", "1 duplicate line"]:
        assert fact in printed
    assert printed.endswith("Next: cd 'my out' && tactgate run dev\n")


def test_without_gold_the_user_is_told_what_to_add(capsys):
    run("openai-batch", save("a.jsonl", reply("q", "4", "4")))
    config = yaml.safe_load(Path("out/config.yaml").read_text())
    assert config["gold"] == {"dev": "gold.csv", "holdout": "gold.csv"}
    assert not Path("out/gold.parquet").exists()
    assert "gold.csv with the columns item_id and gold" in capsys.readouterr().out


def test_pattern_and_the_advice_to_use_one(capsys):
    text = "First I add the numbers up.\nThen I check them, and it comes to <<4>> in all."
    log = save("a.jsonl", doc(text, text))
    run("lm-eval", log)
    assert "--pattern" in capsys.readouterr().out
    run("lm-eval", log, "--pattern", "<<(.*)>>", "--force")
    assert table("answer") == [("4",), ("4",)]
    assert yaml.safe_load(Path("out/config.yaml").read_text())["answers"]["pattern"] == "<<(.*)>>"


@pytest.mark.parametrize(
    ("form", "options", "kind"),
    [
        ("The answer is 0, or rather <<{}>>.", ["--pattern", "<<(.*)>>"], "plain"),
        ('{{"total": {}}}', [], "json"),
    ],
)
def test_the_policy_reads_texts_as_the_import_did(form, options, kind):
    right = "{}" if options else form
    texts = [[form.format(n + (n % 3 == 0) * k) for k in (0, 1, 1)] for n in range(1, 41)]
    docs = [doc(*t, doc_id=n, target=right.format(n)) for n, t in enumerate(texts, 1)]
    run("lm-eval", save("a.jsonl", *docs), *options)
    answers = yaml.safe_load(Path("out/config.yaml").read_text())["answers"]
    policy = tactgate.fit("out/trajectories.parquet", "out/gold.parquet", answers=answers).policy
    decided = policy.decide_table("out/trajectories.parquet").set_index("item_id").answer
    served = [policy.decide_texts(each).answer for each in texts]
    assert served == [decided[str(n)] for n in range(1, 41)]
    assert (policy.parts.answers.kind, served[:3]) == (kind, [right.format(n) for n in (1, 2, 4)])


def test_identical_repeats_and_a_target_that_is_no_answer_are_pointed_out(capsys):
    docs = [doc(f"{n}", f"{n}", doc_id=n, target="Answer:") for n in range(3)]
    run("lm-eval", save("a.jsonl", *docs))
    printed = capsys.readouterr().out
    assert "one seed" in printed
    assert "not taken as gold" in printed
    assert not Path("out/gold.parquet").exists()
    run(
        "lm-eval",
        save("a.jsonl", *(doc("A", "B", doc_id=n, target="A") for n in range(3))),
        "--force",
    )
    assert "Note" not in capsys.readouterr().out
    assert len(gold()) == 3


def test_unreadable_samples_stop_a_file_only_if_most_are(capsys):
    run("lm-eval", save("a.jsonl", doc("4", {"a": 1}, "5")))
    assert table("answer", "finish_reason") == [("4", "stop"), (None, "error"), ("5", "stop")]
    assert "1 sample could not be read, and failed. a.jsonl, line 1" in capsys.readouterr().out
    with pytest.raises(InputError, match="line 1: a completion should be text"):
        run("lm-eval", save("a.jsonl", doc(4, 5)), "--force")


def test_model_and_tokens_are_recorded():
    line = reply("q", "4")
    line["response"]["body"] |= {"model": "m", "usage": {"completion_tokens": 9}}
    run("openai-batch", save("a.jsonl", line), save("b.jsonl", failure("r")))
    assert table("model", "tokens") == [("m", 9), ("m", None)]


def test_half_a_surrogate_pair_is_replaced():
    run(
        "lm-eval",
        save("a.jsonl", doc("\ud83d\nThe answer is 4.", doc_id="\ud83d", target="\ud83d")),
    )
    assert table("item_id", "answer") == [("\ufffd", "4")]
    assert gold() == [("\ufffd", "\ufffd")]


def test_columns_are_kept_if_any_row_group_has_a_value(monkeypatch):
    monkeypatch.setattr(sample_table, "_ROWS_PER_GROUP", 2)
    rows = [{"id": n, "completions": ["1"], "agg_scores": [None]} for n in range(5)]
    rows[2]["agg_scores"] = [0.5]
    run("hf-wide", save("a.jsonl", *rows))
    file = pq.ParquetFile("out/trajectories.parquet")
    assert (file.num_row_groups, file.schema.names[-2:]) == (3, ["finish_reason", "confidence"])
    assert table("confidence") == [(None,), (None,), (0.5,), (None,), (None,)]


def test_limits(monkeypatch, capsys):
    log = save("a.jsonl", doc("x" * 10_001, "x"))
    run("lm-eval", log, "--pattern", "x+")
    assert table("answer") == [(None,), ("x",)]
    assert "1 with an answer of over 10,000 characters" in capsys.readouterr().out
    monkeypatch.setattr(sample_table, "MAX_SAMPLES_PER_ITEM", 1)
    with pytest.raises(InputError, match="more samples than the limit of 1"):
        run("lm-eval", log, "--force")


# Ids


@pytest.mark.parametrize("merge", [[], ["--merge"]])
@pytest.mark.parametrize("other", [{"question": "1+3"}, {"target": "5"}])
def test_different_questions_never_merge(other, merge):
    logs = save("a.jsonl", doc("4")), save("b.jsonl", doc("4", **other))
    with pytest.raises(InputError, match=r"b\.jsonl, line 1.*another.*a\.jsonl, line 1.*--prefix"):
        run("lm-eval", *logs, *merge)


@pytest.mark.parametrize(
    ("prefix", "ids"),
    [
        ("{task}/", ["a/0", "b/0"]),
        ("run{n}:", ["run1:0", "run2:0"]),
        ("{folder}-{file}-", ["x-samples_a-0", "y-samples_b-0"]),
    ],
)
def test_prefixes_keep_files_apart(prefix, ids):
    first = save("x/samples_a.jsonl", doc("4"))
    second = save("y/samples_b.jsonl", doc("9", question="3*3", target="9"))
    run("lm-eval", first, second, "--prefix", prefix)
    assert table("item_id", "answer") == gold() == [(ids[0], "4"), (ids[1], "9")]


def test_a_prefix_cannot_make_two_ids_one():
    logs = save("q.jsonl", reply("12", "4")), save("q1.jsonl", reply("2", "5"))
    with pytest.raises(InputError, match="'q12' has another question"):
        run("openai-batch", *logs, "--prefix", "{file}", "--merge")


def test_runs_merge_only_when_asked_and_equal_samples_all_count():
    logs = save("a.jsonl", doc("4")), save("b.jsonl", doc("4"), doc("4"))
    with pytest.raises(InputError, match="--merge"):
        run("lm-eval", *logs)
    run("lm-eval", *logs, "--merge")
    assert table("sample_index", "answer") == [(0, "4"), (1, "4")]


def test_a_second_equal_response_is_not_a_duplicate():
    log = save("a.jsonl", *(reply("q", "4", receipt=receipt) for receipt in "aba"))
    with pytest.raises(InputError, match=r"line 2: the id 'q' is also at a\.jsonl, line 1"):
        run("openai-batch", log)
    run("openai-batch", log, "--merge")
    assert table("answer") == [("4",), ("4",)]


def test_a_sample_that_a_later_inspect_log_carries_over_counts_once():
    first, second = (
        {"id": "q", "epoch": n, "uuid": f"u{n}", "output": {"completion": "4"}} for n in (1, 2)
    )
    stopped = save("a.json", {"eval": {}, "samples": [first]})
    resumed = save("b.json", {"eval": {}, "samples": [first, second]})
    run("inspect", stopped, resumed, "--merge")
    assert table("sample_index") == [(0,), (1,)]


def test_a_retry_replaces_the_failed_request(capsys):
    logs = save("a.jsonl", failure("q"), failure("r")), save("b.jsonl", reply("q", "4"))
    with pytest.raises(InputError, match="--merge"):
        run("openai-batch", *logs)
    run("openai-batch", *logs, "--merge")
    assert table("item_id", "sample_index", "status") == [("q", 0, "ok"), ("r", 0, "error")]
    assert "1 failed request sent again" in capsys.readouterr().out


def test_one_request_a_sample():
    logs = save("a.jsonl", reply("q-0", "4"), reply("q-2", "4")), save("b.jsonl", failure("q-1"))
    run("openai-batch", *logs, "--id-pattern", r"(.+)-\d+")
    expected = [("q", 0, "4"), ("q", 1, "4"), ("q", 2, None)]
    assert table("item_id", "sample_index", "answer") == expected


def test_an_empty_error_file_is_fine_beside_an_output_file():
    run("openai-batch", save("errors.jsonl"), save("a.jsonl", reply("q", "4")))
    assert table("item_id") == [("q",)]


# --gold


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("item_id,gold\n1,007\n1,seven\n9,x\n", []),
        ("custom_id,gold\np/1,007\np/1,seven\np/9,x\n", []),
        ("n,a\n1,007\n1,seven\n9,x\n", ["--gold-id-column", "n", "--gold-column", "a"]),
    ],
)
def test_gold_file_joins_with_or_without_the_prefix(content, options, capsys):
    Path("key.csv").write_text(content)
    log = save("a.jsonl", reply("1.0", "7"), reply(2, "8"))
    run("openai-batch", log, "--gold", "key.csv", "--prefix", "p/", *options)
    assert gold() == [("p/1", "007"), ("p/1", "seven")]
    printed = capsys.readouterr().out
    assert "1 of 2 items" in printed
    assert "1 gold id not in the log" in printed


@pytest.mark.parametrize(("item", "cause"), [("1", "could be any of"), ("5", "no id in common")])
def test_gold_file_that_cannot_be_joined(item, cause):
    key = save("key.jsonl", {"item_id": item, "gold": "7"})
    logs = save("a.jsonl", reply("1", "7")), save("b.jsonl", reply("1", "8"))
    with pytest.raises(InputError, match=rf"key\.jsonl.*{cause}"):
        run("openai-batch", *logs, "--prefix", "{n}/", "--gold", key)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("n,gold\n1,7\n", "--gold-id-column"),
        ("item_id,a\n1,7\n", "--gold-column"),
        ("item_id,sample_index,correct\n1,0,1\n", "verdicts"),
    ],
)
def test_gold_file_with_other_columns(content, cause):
    Path("key.csv").write_text(content)
    with pytest.raises(InputError, match=rf"key\.csv.*{cause}"):
        run("openai-batch", save("a.jsonl", reply("1", "7")), "--gold", "key.csv")


# The output folder


def test_nothing_is_replaced_without_force():
    run("lm-eval", save("a.jsonl", doc("4")))
    Path("out/mine.txt").write_text("kept")
    before = contents()
    log = save("b.jsonl", doc("5"))
    with pytest.raises(InputError, match="--force"):
        run("lm-eval", log)
    assert contents() == before
    run("lm-eval", log, "--force")
    assert (table("answer"), contents()["mine.txt"]) == ([("5",)], b"kept")


def test_a_failed_import_leaves_everything_as_it_was():
    run("lm-eval", save("a.jsonl", doc("4")))
    before = contents()
    broken = save("b.jsonl", doc("5"), {})
    for output in ["out", "new/folder"]:
        with pytest.raises(InputError, match="line 2"):
            run("lm-eval", broken, "--force", output=output)
    assert contents() == before
    assert not Path("new").exists()


def test_a_failure_while_replacing_puts_the_old_files_back(monkeypatch):
    run("lm-eval", save("a.jsonl", doc("4")))
    before, replace = contents(), Path.replace

    def fail_on_the_last(path, target):
        if path.match("new/trajectories.parquet"):
            raise OSError(28, "No space left on device")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", fail_on_the_last)
    with pytest.raises(InputError, match="No space left"):
        run("lm-eval", save("b.jsonl", doc("5", target="5")), "--force", "--kind", "text")
    assert contents() == before


def test_force_never_replaces_an_input():
    with pytest.raises(InputError, match="both read and written"):
        run("hf-wide", save("out/trajectories.parquet", {"completions": ["4"]}), "--force")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jsonl"], "absent.jsonl: no such file"),
        (["."], "not a regular file"),
        (["empty.jsonl"], "empty.jsonl is empty"),
        (["blank.jsonl"], "blank.jsonl is empty"),
        (["a.jsonl", "a.jsonl", "--merge"], "same content"),
        (["a.jsonl", "--pattern", "("], "--pattern is not a valid"),
        (["a.jsonl", "--id-pattern", "q"], "needs a group"),
        (["a.jsonl", "--id-pattern", "(x)"], "line 1: the id 'q' does not match"),
        (["a.jsonl", "--prefix", "{model}"], "placeholders"),
        (["a.jsonl", "--prefix", "p" * 1000], "limit of 1,000 characters"),
        (["a.jsonl", "--prefix", "{"], "placeholders"),
        (["a.jsonl", "--id-column", "x"], "for hf-wide"),
        (["a.jsonl", "--gold-column", "x"], "--gold names"),
    ],
)
def test_refusals(arguments, cause):
    save("a.jsonl", reply("q", "4"))
    save("empty.jsonl")
    Path("blank.jsonl").write_text("\n\n")
    with pytest.raises(InputError, match=cause):
        run("openai-batch", *arguments)
    assert not Path("out").exists()


def test_every_format_has_a_reader():
    assert set(command.FORMATS) == set(study.READERS)


def test_the_command_line_loads_nothing_heavy():
    code = "import sys, tactgate.cli.import_logs; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyarrow", "numpy", "pandas", "rich", "yaml"} & set(loaded)


def served(custom_id, *choices, status=200, **body):
    body = ({"model": "m", "choices": list(choices)} if choices else {}) | body
    return {"custom_id": custom_id, "response": {"status_code": status, "body": body}}


def saying(text):
    return {"message": {"content": text}, "finish_reason": "stop"}


def inspect_log(*samples):
    numbered = [{"id": 1, "epoch": n, **sample} for n, sample in enumerate(samples, 1)]
    return save("log.json", {"eval": {}, "status": "success", "samples": numbered})


def test_a_batch_with_a_caches_copies_is_refused():
    def lines(make_id):
        return [
            served(f"q{item}-{n}", saying(str(item)), id=make_id(item, n))
            for item in range(3)
            for n in range(3)
        ]

    options = "--id-pattern", r"(.+)-\d+", "--force"
    cached = lines(lambda item, n: f"chatcmpl-Ab{item}x{min(n, 1) if item == 1 else n}z")
    with pytest.raises(InputError, match=r"out\.jsonl, line 6: .* a cache served it again"):
        run("openai-batch", save("out.jsonl", *cached), *options)
    assert not Path("out").exists()
    for make_id in (lambda item, n: "chatcmpl-x", lambda item, n: f"chatcmpl-Ab{item}x{n}z"):
        run("openai-batch", save("out.jsonl", *lines(make_id)), *options)
        assert len(table("answer")) == 9


@pytest.mark.parametrize("cache", ["Inspect's", "a proxy's", None])
def test_an_inspect_log_with_a_caches_copies_is_refused(cache):
    def epoch(n):
        message = "Jk3Lm9Qw2Er7Ty5Ui" + str(n * (cache != "Inspect's"))
        response = "chatcmpl-Zx8Cv4Bn6As1Df0Gh" + str(n * (cache != "a proxy's"))
        output = {"choices": [{"message": {"id": message, "content": "4"}}]}
        event = {"event": "model", "output": output, "call": {"response": {"id": response}}}
        if cache == "Inspect's":
            event["cache"] = "read" if n else "write"
        return {"output": output, "events": [event]}

    log = inspect_log(epoch(0), epoch(1))
    if cache:
        with pytest.raises(InputError, match="a cache served it again"):
            run("inspect", log)
    else:
        run("inspect", log)
        assert table("answer") == [("4",), ("4",)]


def test_a_batchs_refusals_cut_off_replies_and_failures():
    cut_off = {"message": "max_tokens or model output limit was reached"}
    first = save(
        "first.jsonl",
        served("a", status=400, error=cut_off),
        served("b", {"finish_reason": "content_filter: PROHIBITED_CONTENT"}),
        served("c", saying("So") | {"finish_reason": "insufficient_system_resource"}),
    )
    run("openai-batch", first, save("retry.jsonl", served("c", saying("4"))), "--merge")
    assert sorted(table("item_id", "status", "model")) == [
        ("a", "truncated", "m"),
        ("b", "refusal", "m"),
        ("c", "ok", "m"),
    ]


def test_a_forced_tool_call_is_the_record():
    record = '{"city": "Malmö"}'

    def calling(*arguments, content=None, reason="tool_calls"):
        calls = [{"function": {"name": "save", "arguments": each}} for each in arguments]
        return {"message": {"content": content, "tool_calls": calls}, "finish_reason": reason}

    older = {"message": {"function_call": {"arguments": record}}, "finish_reason": "function_call"}
    whole = calling(record), calling(json.loads(record), content=""), older
    unfinished = (
        calling(record, record),
        calling(record[:-1]),
        calling(record, content="Let me look."),
        calling(record, reason="length"),
    )
    output = [{"type": "reasoning"}, {"type": "function_call", "call_id": "c", "arguments": record}]
    lines = served("a", *whole), served("b", output=output), served("c", *unfinished)
    run("openai-batch", save("out.jsonl", *lines))
    assert table("text", "status")[:4] == [(record, "ok")] * 4
    assert table("status")[4:] == [("truncated",)] * 4

    message = {"content": "", "tool_calls": [{"function": "save", "arguments": json.loads(record)}]}
    sample = {"output": {"choices": [{"message": message, "stop_reason": "tool_calls"}]}}
    run("inspect", inspect_log(sample, sample | {"limit": {"type": "message"}}), "--force")
    assert table("text", "status") == [(record, "ok"), ("", "truncated")]
