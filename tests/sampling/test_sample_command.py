"""`tactgate sample` against a scripted loopback server."""

import json
import multiprocessing
import os
import random
import signal
import sqlite3
import time
import zlib
from collections import Counter
from contextlib import closing
from email.utils import formatdate
from pathlib import Path

import loopback
import pyarrow.parquet as pq
import pytest
import yaml
from loopback import behind_cache, choice, ok, refuse, vllm, with_ids

from tactgate.cli.main import main
from tactgate.sampling import collector, series_guard
from tactgate.sampling.store import open_store

KEY = "sk-made-up-0123456789"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(collector, "FIRST_WAIT", 0.001)
    questions(4)
    server = loopback.Server()
    yield server
    server.stop()


@pytest.fixture
def sample(server, capsys):
    """Run the command, check its exit code and that the key is nowhere, and give what it said."""

    def sample(*options, code=0):
        assert main(arguments(server, *options)) == code, capsys.readouterr()
        said = "".join(capsys.readouterr())
        assert KEY not in said
        assert not any(KEY.encode() in path.read_bytes() for path in Path().glob("out/*.*"))
        return said

    return sample


def arguments(server, *options):
    usual = {"--base-url": server.url, "--model": "m", "--samples": 3, "-o": "out"}
    if "--policy" in options:
        del usual["--samples"]
    usual = [part for pair in usual.items() if pair[0] not in options for part in pair]
    return ["sample", "q.csv", *map(str, [*usual, *options])]


def questions(count, text="What is {}?"):
    rows = [f"q{n},{text.format(n)},secret{n}\n" for n in range(count)]
    Path("q.csv").write_text("item_id,question,gold\n" + "".join(rows))


def column(name):
    return pq.read_table("out/trajectories.parquet")[name].to_pylist()


def asked(request):
    return request["messages"][-1]["content"]


def test_a_study_with_nothing_sent_but_the_question(server, sample):
    assert sample().endswith("Next: cd out && tactgate run dev\n")
    assert server.requests[0] == {
        "model": "m",
        "messages": [{"role": "user", "content": "What is 0?"}],
        "logprobs": True,
    }
    assert (len(server.requests), server.keys) == (12, {f"Bearer {KEY}"})
    assert "secret" not in json.dumps(server.requests)
    assert pq.read_table("out/trajectories.parquet").drop_columns("text").to_pylist()[4] == {
        "item_id": "q1",
        "sample_index": 1,
        "answer": "4",
        "status": "ok",
        "finish_reason": "stop",
        "confidence": -1.0,
        "confidence_min": -1.5,
        "model": "m",
        "tokens": 2,
        "question": "What is 1?",
    }
    assert pq.read_table("out/gold.parquet")["gold"][3].as_py() == "secret3"
    assert "127.0.0.1" not in Path("out/config.yaml").read_text()


def test_prompts_and_settings(server, sample):
    Path("q.csv").write_text("id,Q,Context,answer,split\n7,Why {context}?,Because.,x,test\n")
    Path("m.yaml").write_text(r"[{role: user, content: '{context} {question} \boxed{answer} {}'}]")
    Path("s.json").write_text('{"type": "object"}')
    sample(
        *("--column", "item_id=id", "--column", "question=Q", "--column", "gold=answer"),
        *("--messages", "m.yaml", "--system", "Be brief.", "--json-schema", "s.json"),
        *("--temperature", 0.5, "--stop", "Q:", "--extra-body", '{"top_k": 4}', "--no-logprobs"),
    )
    request = server.requests[0]
    assert [message["content"] for message in request.pop("messages")] == [
        "Be brief.",
        r"Because. Why {context}? \boxed{answer} {}",
    ]
    assert request.pop("response_format")["json_schema"]["schema"] == {"type": "object"}
    assert request == {"model": "m", "temperature": 0.5, "stop": ["Q:"], "top_k": 4}
    assert (column("split"), Path("out/gold.parquet").exists()) == (["test"] * 3, True)


def test_objects_as_replies_and_a_column_of_gold_for_each_field(server, sample):
    Path("q.csv").write_text("item_id,question,total,to.city\n1,Read it.,7,Oslo\n")
    Path("s.json").write_text('{"properties": {"total": {}, "to": {}}}')
    server.script = lambda request, number: ok(choice(f'{{"total": {number}}}'))
    assert "never sent" in sample(
        "--json-schema", "s.json", "--prompt", "{question}{total}", code=2
    )
    assert "3 replies, each read as a whole" in sample("--json-schema", "s.json")
    assert column("text_only") == [True] * 3
    gold = json.loads(pq.read_table("out/gold.parquet")["gold"][0].as_py())
    assert gold == {"total": "7", "to": {"city": "Oslo"}}


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (None, ["--prompt", "{question} {gold}"], "gold is never sent"),
        (None, ["--column", "question=gold"], "gold is never sent"),
        ("item_id,question,Answer\n1,a,b", ["--prompt", "{question}{answer}"], "never sent"),
        (None, ["--prompt", "Say it."], "must hold {question}"),
        (None, ["--extra-body", '{"seed": 1}'], "seed of its own"),
        (None, ["--extra-body", "[1]"], "--extra-body: Expected `object`"),
        (None, ["--extra-body", '{"a": NaN}'], "--extra-body: JSON is malformed"),
        (None, ["--temperature", "0"], "identical"),
        (None, ["--base-url", ""], "should look like"),
        (None, ["--api-key-env", KEY], "should name an environment variable"),
        (None, ["--column", "gold=truth"], "no column 'truth'"),
        ("item_id,prompt\n1,a", [], "--column question=NAME"),
        ("item_id,question\n1,a\n1,b", [], "'1' stands for two questions"),
        ("item_id,question\n1,[{'role': 'user'}]", [], "list of chat messages"),
        ("item_id,question\n1, ", [], "'1' has no question"),
    ],
)
def test_mistakes_cost_nothing(server, sample, table, options, cause):
    if table:
        Path("q.csv").write_text(table)
    assert cause in sample(*options, code=2)
    assert not server.requests
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("script", "n", "requests", "confidence", "tokens", "last_fields"),
    [
        (loopback.vllm, 4, 4, -1, 2, {"n", "seed", "logprobs", "max_tokens"}),
        (loopback.llama_cpp, 2, 8, -1, 3, {"n", "seed", "logprobs", "max_tokens"}),
        (loopback.llama_cpp, 4, 17, -1, 3, {"seed", "logprobs", "max_tokens"}),
        (loopback.openai_reasoning, 1, 17, -4, 50, {"seed", "logprobs", "max_completion_tokens"}),
        (loopback.ollama, 4, 17, None, 2, {"seed", "logprobs", "max_tokens"}),
        (loopback.anthropic, 4, 17, None, 2, {"seed", "logprobs", "max_tokens"}),
        (loopback.gemini, 4, 19, None, 30, {"max_tokens"}),
    ],
)
def test_each_kind_of_server(server, sample, script, n, requests, confidence, tokens, last_fields):
    server.script = script
    sample("--samples", 4, "--n", n, "--seed", 0, "--max-tokens", 9)
    rows = pq.read_table("out/trajectories.parquet").to_pylist()
    assert len({row["text"] for row in rows}) == len(rows) == 16
    assert {(r["answer"], r.get("confidence"), r["tokens"]) for r in rows} == {
        ("4", confidence, tokens)
    }
    assert len(server.requests) == requests
    assert server.requests[-1].keys() - {"model", "messages"} == last_fields


def test_no_two_samples_share_a_seed(server, sample):
    sample("--seed", 1, "--n", 2)
    sample("--seed", 1, "--n", 2, "--samples", 6)
    seeds = [r["seed"] + i for r in server.requests for i in range(r.get("n", 1))]
    assert len(set(seeds)) == len(seeds) == 24
    assert max(seeds) < 2**31


def test_samples_are_in_the_order_asked_however_fast_they_come(server, sample):
    def first_is_slowest(request, number):
        time.sleep(0.03 * max(0, 5 - number))
        return ok(choice(str(request["seed"])))

    questions(1)
    server.script = first_is_slowest
    sample("--seed", 1, "--samples", 5, "--concurrency", 3)
    assert column("text") == sorted(column("text"), key=int)
    assert server.most_open == 3
    assert server.times[1] - server.times[0] > 0.12  # the first went alone


def test_topping_up_and_a_second_model(server, sample):
    assert "12 requests" in sample("--dry-run")
    assert not Path("out").exists()
    sample()
    first = column("text")
    config = Path("out/config.yaml")
    config.write_text(config.read_text() + "# mine\ngate: {max_review: 0.1}\n")
    sample()
    assert (len(server.requests), column("text")) == (12, first)
    questions(5)
    assert "8 requests" in sample("--samples", 4, "--dry-run")
    sample("--samples", 4)
    assert (len(server.requests), column("text")[:3]) == (20, first[:3])
    sample("--model", "other", "--temperature", 0.5, "--kind", "number")
    assert Counter(column("model")) == {"m": 20, "other": 15}
    settings = yaml.safe_load(config.read_text())
    assert (settings["gate"], settings["answers"]) == ({"max_review": 0.1}, {"kind": "number"})
    assert [s.get("temperature") for s in settings["sampling"].values()] == [None, 0.5]
    assert "\n# mine\n" in config.read_text()
    assert "leaves out 10 stored samples" in sample("--samples", 2)
    assert len(server.requests) == 35


def test_changes_never_mix_with_stored_samples(server, sample):
    sample()
    assert "temperature was unset and is now 0.5" in sample("--temperature", 0.5, code=2)
    assert "prompt was" in sample("--prompt", "Q: {question}", code=2)
    questions(4, "What was {}?")
    assert "another question" in sample(code=2)
    assert "another question" in sample("--model", "other", code=2)
    assert len(server.requests) == 12


def test_a_folder_in_use_or_of_another_study_is_left_alone(server, sample):
    Path("out").mkdir()
    Path("out/trajectories.parquet").write_text("mine")
    assert "already holds" in sample(code=2)
    with open_store(Path("out/samples.sqlite")):
        assert "in use" in sample(code=2)
    assert not server.requests


def test_caps(server, sample):
    assert "Stopped at --max-requests 5" in sample("--max-requests", 5)
    assert len(server.requests) == len(column("text")) == 5
    assert "Stopped" in sample("--max-total-tokens", 30, "--concurrency", 1)
    assert len(server.requests) == 8
    assert "Stopped" not in sample("--max-requests", 4)
    assert len(set(column("text"))) == len(server.requests) == 12


def test_a_token_cap_needs_token_counts(server, sample):
    server.script = lambda request, number: (200, {"choices": [choice("4")]})
    assert "no token counts" in sample("--max-total-tokens", 30, code=2)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "failure",
    [
        refuse(500, "Oops"),
        refuse(400, "Too long"),
        refuse(403, "Flagged"),
        refuse(200, "Upstream error"),
        (200, "<html>Log in</html>"),
        ok(choice("4", reason="abort")),
    ],
)
def test_only_what_failed_is_tried_again(server, sample, failure):
    server.script = lambda request, number: (
        failure if "2" in asked(request) else vllm(request, number)
    )
    assert "3 samples failed" in sample()
    assert column("status") == ["ok"] * 6 + ["error"] * 3 + ["ok"] * 3
    server.script, sent = vllm, len(server.requests)
    sample()
    assert [asked(request) for request in server.requests[sent:]] == ["What is 2?"] * 3
    assert set(column("status")) == {"ok"}


def test_items_that_are_always_refused_never_block_the_rest(server, sample):
    questions(30)
    bad = refuse(400, "Too long")
    server.script = lambda request, number: bad if "0" in asked(request) else vllm(request, number)
    for _ in range(2):
        assert "9 samples failed" in sample()


def test_what_was_paid_for_is_kept_though_it_has_no_answer(server, sample):
    replies = [
        choice("So", reason="length"),
        choice(""),
        choice(None, refusal="No."),
        choice("\ud83d"),
    ]
    server.script = lambda request, number: ok(replies[number % 4])
    sample()
    sample()
    assert len(server.requests) == 12
    assert Counter(column("status")) == dict.fromkeys(["truncated", "error", "refusal", "ok"], 3)


@pytest.mark.parametrize(
    ("failure", "cause", "requests"),
    [
        (refuse(401, f"Incorrect API key provided: {KEY}"), "OPENAI_API_KEY was refused", 1),
        (refuse(429, "Pay up", code="insufficient_quota"), "quota is exhausted", 1),
        (refuse(404, "No such model"), "check --model", 1),
        (refuse(307, "Moved", {"Location": "/elsewhere"}), "answered 307", 1),
        (refuse(429, "Tomorrow", {"Retry-After": 86400}), "wait of 86,400 s", 1),
        (refuse(429, "Slow down"), "Slow down", 8),
        (refuse(400, "Bad schema"), "Bad schema", 3),
        (refuse(500, "Oops"), "Oops", 4),
        ((200, "<html>Log in</html>"), "Log in", 4),
        (None, "no reply from 127.0.0.1", 3),
    ],
)
def test_a_broken_endpoint_stops_the_run(server, sample, failure, cause, requests):
    questions(200)
    server.script = lambda request, number: failure
    assert cause in sample(code=2)
    assert len(server.requests) == requests
    assert not Path("out/trajectories.parquet").exists()

    # The same when it breaks later. Nothing was stored, so the settings may change.
    server.script = lambda request, number: (
        failure if number > requests + 6 else vllm(request, number)
    )
    assert cause in sample("--temperature", 1, "--concurrency", 2, code=2)
    assert column("status").count("ok") == 6
    assert len(server.requests) < 90


def test_a_dead_server(server, sample):
    server.stop()
    assert "no reply from 127.0.0.1" in sample(code=2)


def test_a_slow_reply_times_out_and_is_asked_again(server, sample):
    server.script = lambda request, number: time.sleep(2 * (number == 1)) or vllm(request, number)
    sample("--timeout", 1, "--samples", 1)
    assert (len(server.requests), set(column("status"))) == (5, {"ok"})


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_retry_after(server, sample, form):
    def limited(request, number):
        header = {
            "seconds": {"Retry-After": 0.3},
            "milliseconds": {"retry-after-ms": 300},
            "date": {"Retry-After": formatdate(time.time() + 1.4, usegmt=True)},
        }[form]
        return refuse(429, "Slow down", header) if number == 1 else vllm(request, number)

    server.script = limited
    sample()
    assert server.times[1] - server.times[0] >= 0.3
    assert set(column("status")) == {"ok"}


def test_identical_samples_stop_the_run(server, sample):
    questions(60)
    server.script = lambda request, number: ok(choice(asked(request)))
    assert "identical" in sample(code=2)
    assert (sent := len(server.requests)) < 60
    assert "identical" in sample(code=2)
    assert len(server.requests) == sent
    sample("--allow-identical")
    assert len(server.requests) == 180


def test_a_model_that_is_sure_may_repeat_itself(server, sample):
    questions(20)
    server.script = lambda request, number: ok(choice("B", logprobs=[-0.0001]))
    sample()


def test_an_echoed_key_is_not_stored(server, sample):
    server.script = lambda request, number: ok(choice(f"{number} {KEY}"))
    sample()
    with closing(sqlite3.connect("out/samples.sqlite")) as db:
        bodies = [
            zlib.decompress(body) for (body,) in db.execute("SELECT zlib_body FROM responses")
        ]
    assert [b"[key]" in body and KEY.encode() not in body for body in bodies] == [True] * 12
    assert KEY not in "".join(column("text"))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    ("ending", "lost"), [(signal.SIGKILL, 4), (signal.SIGINT, 0), (signal.SIGTERM, 0)]
)
def test_kills_at_seeded_moments(server, sample, ending, lost):
    """A kill loses at most the requests under way, and a polite stop loses none."""
    import openai  # noqa: F401  (once, and not in each child)

    questions(40)
    rng, pid, kills = random.Random(ending), multiprocessing.Value("i"), 4 if lost else 1

    def killer(request, number):
        if number == moment:
            time.sleep(rng.random() / 200)
            os.kill(pid.value, ending)
        return vllm(request, number)

    def child():
        pid.value = os.getpid()
        os._exit(main(arguments(server, "--concurrency", 4)))

    server.script = killer
    for _ in range(kills):
        moment = len(server.requests) + rng.randint(1, 12)
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        process.join(60)
        assert process.exitcode == (-ending if lost else 130)
    sample()
    assert len(set(column("text"))) == len(column("text")) == 120
    assert len(server.requests) <= 120 + kills * lost


def stored_responses():
    with closing(sqlite3.connect("out/samples.sqlite")) as db:
        return db.execute("SELECT count(*) FROM responses").fetchone()[0]


def about(number, reply):
    """A server that gives this reply to the first request for one question."""
    waiting = [reply]
    return lambda request, at: (
        waiting.pop() if waiting and str(number) in asked(request) else vllm(request, at)
    )


@pytest.mark.parametrize("message", [{}, {"message": None}, {"message": {"role": "assistant"}}])
def test_a_filtered_reply_is_one_refusal(server, sample, message):
    filtered = {"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT", **message}
    server.script = about(2, ok(filtered))
    sample()
    sample()
    assert (len(server.requests), Counter(column("status"))) == (12, {"ok": 11, "refusal": 1})


TOO_LONG = "Could not finish the message because max_tokens or model output limit was reached."
GROQ = refuse(400, "No JSON", code="json_validate_failed", failed_generation='{"a":')


@pytest.mark.parametrize("question", [0, 2])
@pytest.mark.parametrize(
    "reply",
    [
        GROQ,
        refuse(400, TOO_LONG),
        refuse(400, "Provider returned error", metadata={"raw": json.dumps(GROQ[1])}),
    ],
)
def test_an_error_for_a_cut_off_reply_is_one_sample(server, sample, reply, question):
    server.script = about(question, reply)
    assert "Note" not in sample("--max-total-tokens", 1000)
    sample()
    assert (len(server.requests), Counter(column("status"))) == (12, {"ok": 11, "truncated": 1})


def test_n_is_given_up_where_one_cut_off_reply_fails_its_request(server, sample):
    server.script = about(0, GROQ)
    assert "for one cut-off reply" in sample("--n", 3)
    assert column("status") == ["truncated"] + ["ok"] * 11
    assert not any("n" in request for request in server.requests[1:])


def test_a_reply_that_the_server_broke_off_is_filled_later(server, sample):
    broken = ok(choice("So", reason="insufficient_system_resource"))
    server.script = lambda request, at: broken if "2" in asked(request) else vllm(request, at)
    assert "3 samples failed" in sample()
    server.script = vllm
    sample()
    assert column("status") == ["ok"] * 12


def test_one_broken_choice_is_asked_again_with_its_own_seed(server, sample):
    broken = choice("So", 1, reason="insufficient_system_resource")
    server.script = about(0, ok(choice("a", 0), broken, choice("c", 2)))
    sample("--n", 3, "--seed", 0, "--concurrency", 1)
    assert (column("text")[:3:2], set(column("status"))) == (["a", "c"], {"ok"})
    assert server.requests[1]["seed"] == server.requests[0]["seed"] + 1
    assert [request.get("n") for request in server.requests] == [3, None, 3, 3, 3]


@pytest.mark.parametrize("wrap", [str, lambda cause: json.dumps({"error": {"message": cause}})])
def test_a_gateways_error_gives_the_cause_behind_it(server, sample, wrap):
    def failing(cause):
        return refuse(400, "Provider returned error", code=400, metadata={"raw": wrap(cause)})

    server.script = lambda request, number: failing("Bad schema")
    assert "Provider returned error: Bad schema" in sample(code=2)
    server.script = lambda request, number: (
        failing("logprobs are not supported") if "logprobs" in request else vllm(request, number)
    )
    assert "refuses `logprobs`" in sample()


@pytest.mark.parametrize("cause", ["Too long", "Too long to give logprobs for this seed"])
def test_a_rejected_first_question_changes_nothing_for_the_rest(server, sample, cause):
    bad = refuse(400, cause)
    server.script = lambda request, number: bad if "0" in asked(request) else vllm(request, number)
    said = sample("--n", 3, "--seed", 0)
    assert "3 samples failed" in said and said.count("Note") == 1
    rest = [request for request in server.requests if "0" not in asked(request)]
    assert [(r["n"], r["logprobs"], "seed" in r) for r in rest] == [(3, True, True)] * 3


@pytest.mark.parametrize("reason", ["tool_calls", "stop"])
def test_a_forced_tool_call_is_the_record(server, sample, reason):
    def calling(request, number):
        call = {"function": {"name": "save", "arguments": f'{{"total": {number}}}'}}
        return ok(choice(None, reason=reason, tool_calls=[call]))

    Path("q.csv").write_text("item_id,question,total\n1,Read it.,7\n")
    tool = {"function": {"name": "save", "parameters": {"properties": {"total": {}}}}}
    server.script = calling
    sample("--extra-body", json.dumps({"tools": [tool]}), "--concurrency", 1)
    assert column("text") == [f'{{"total": {number}}}' for number in (1, 2, 3)]
    assert set(column("status")) == {"ok"}
    assert json.loads(pq.read_table("out/gold.parquet")["gold"][0].as_py()) == {"total": "7"}


@pytest.mark.parametrize(
    "typed", ["{contxt}", "{passage}", "{{contxt}}", "{ context }", "{context!r}", "{My Notes}"]
)
def test_a_name_that_no_column_fills_is_caught(server, sample, typed):
    Path("q.csv").write_text("item_id,question,context,my notes\n1,Why?,Because.,None\n")
    said = sample("--prompt", typed + r"\n{question}", code=2)
    assert "q.csv: no column fills" in said and "'context', 'my_notes'" in said
    assert "no column fills" in sample("--system", r"Read:\n" + typed, code=2)
    assert not server.requests


def test_braces_that_are_meant_are_sent_as_typed(server, sample):
    rest = r' \frac{\sqrt{a}}{b} x^{n} \text{m} {"a": {"b": 1}} {1, 2} {your answer} {letter}'
    assert "--literal letter" in sample("--prompt", "{question}" + rest, code=2)
    sample("--prompt", "{question}" + rest, "--literal", "letter")
    assert asked(server.requests[0]) == "What is 0?" + rest


def reporting(model):
    return lambda request, number: (200, vllm(request, number)[1] | {"model": model(number)})


def test_another_model_does_not_join_a_series(server, sample):
    server.script = reporting(lambda number: "m-may" if number < 6 else "m-june")
    said = sample("--concurrency", 1, code=2)
    assert "reports the model 'm-june'" in said and "came from 'm-may'" in said
    assert "came from 'm-may'" in sample(code=2)
    assert (len(column("text")), stored_responses()) == (5, 7)
    sample("--name", "june")
    assert Counter(column("model")) == {"m": 5, "june": 12}
    sample("--allow-model-change")
    assert Counter(column("model")) == {"m": 12, "june": 12}


def test_a_resume_leaves_a_config_without_the_reported_model_as_it_is(server, sample):
    sample()
    config = Path("out/config.yaml")
    settings = yaml.safe_load(config.read_text())
    assert settings["sampling"]["m"].pop("reported_model") == "m"
    config.write_text(before := yaml.safe_dump(settings))
    sample("--samples", 4)
    assert config.read_text() == before


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("ids", [(), ["chatcmpl-{}".format]], ids=["random", "counted"])
def test_a_cache_stops_the_run_and_its_copies_are_no_samples(server, sample, ids, concurrency):
    questions(30)
    fresh = with_ids(vllm, *ids)
    server.script = behind_cache(fresh, misses=concurrency)
    options = "--samples", 4, "--concurrency", concurrency
    for _ in range(2):
        assert "a cache is answering" in sample(*options, code=2)
        assert len(set(column("text"))) == len(column("text"))
    assert len(server.requests) < 80
    sample(*options, "--seed", 0)
    assert len(set(column("text"))) == len(column("text")) == 120


def test_a_cache_is_seen_with_one_question(server, sample):
    questions(1)
    server.script = behind_cache(with_ids(vllm))
    assert "a cache is answering" in sample(code=2)
    assert len(column("text")) == 1


@pytest.mark.parametrize("recalled", [2, 256])
def test_a_cache_cannot_serve_an_earlier_runs_reply(server, sample, monkeypatch, recalled):
    monkeypatch.setattr(series_guard, "_RECALLED", recalled)
    server.script = behind_cache(with_ids(vllm))
    sample("--samples", 1, "--concurrency", 1)
    assert "a cache is answering" in sample("--samples", 2, "--concurrency", 1, code=2)
    assert (len(server.requests), len(column("text"))) == (5, 4)


def test_copies_in_a_finished_store_are_found(server, sample, monkeypatch):
    server.script = behind_cache(with_ids(vllm))
    with monkeypatch.context() as unguarded:
        unguarded.setattr(series_guard.CacheDetector, "found_cache", lambda *_: False)
        sample("--concurrency", 1)
    assert "a cache is answering" in sample(code=2)
    assert (len(server.requests), len(column("text")), stored_responses()) == (12, 4, 12)


@pytest.mark.parametrize(
    "make_id",
    [
        lambda number: None,
        lambda number: "",
        lambda number: "chatcmpl-1",
        lambda number: "chatcmpl-Qx7Lm2Vb9Tn4Rz8Kc5Wd",
        lambda number: f"chatcmpl-{1_800_000_000 + number // 5}",
        lambda number: f"chatcmpl-{random.Random(number).randrange(999)}",
        lambda number: f"chatcmpl-{random.Random(number).getrandbits(128):x}",
    ],
    ids=["absent", "empty", "constant", "long constant", "the time", "under 999", "unique"],
)
def test_short_equal_replies_are_no_cache_whatever_their_ids(server, sample, make_id):
    def sure(request, number):
        return ok(choice("yes" if "1" in asked(request) else "no", logprobs=[-0.001]))

    questions(12)
    server.script = with_ids(sure, make_id)
    sample("--samples", 4, "--concurrency", 1)
    sample("--samples", 8)
    assert len(server.requests) == len(column("text")) == 96


def test_without_ids_long_prose_shows_a_cache_and_equal_records_do_not(server, sample):
    def writing(form):
        return behind_cache(lambda request, at: ok(choice(form % (at, "word " * 50))), misses=8)

    questions(20)
    server.script = writing("Reply %d: %s")
    assert "long replies are identical" in sample("--samples", 4, "--concurrency", 1, code=2)
    server.requests.clear()
    server.script = writing('{"n": %d, "text": "%s"}')
    sample("--samples", 4, "--name", "records")
