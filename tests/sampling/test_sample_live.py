"""From sampled questions to a policy, and on to sampling for it."""

import json
import random
from collections import Counter
from pathlib import Path

import loopback
import pandas as pd
import pytest
import yaml

import tactgate
from tactgate import InputError
from tactgate.cli.main import main

K, STORED = 8, Path(__file__).parents[1] / "stored/format1"


def simulated(request, number):
    """Items of every difficulty. A sample depends on its model, item and seed alone."""
    item, choices = int(request["messages"][0]["content"]), []
    for index in range(request.get("n", 1)):
        rng = random.Random(f"{request['model']} {request['seed'] + index}")
        right = rng.random() < random.Random(f"{request['model']} {item}").betavariate(1, 0.6)
        text = f"Try {rng.random()}. The answer is {item if right else item + rng.randint(1, 5)}."
        reason = "length" if rng.random() < 0.03 else "stop"
        choices.append(loopback.choice(text, index, [-rng.random() - 0.2 * (not right)], reason))
    return loopback.ok(*choices)


@pytest.fixture(scope="module")
def server():
    server = loopback.Server()
    server.script = simulated
    yield server
    server.stop()


def sample(server, folder, items, *options, models=("a",)):
    """The exit code. The server's list of requests is this run's."""
    path = folder.with_suffix(".csv")
    path.write_text("item_id,question,gold\n" + "".join(f"q{n},{n},{n}\n" for n in items))
    usual = ["--base-url", server.url, "--seed", 0, "--temperature", 0.7, "-o", folder]
    server.requests.clear()
    return main(["sample", *map(str, [path, *usual, *(f"--model={m}" for m in models), *options])])


def fitted(study, name, **settings):
    config = yaml.safe_load((study / "config.yaml").read_text())
    files = [study / config.pop(key) for key in ("trajectories", "gold")]
    policy = tactgate.fit(*files, **config, split={"dev_fraction": 1}, **settings).policy
    policy.save(study / name)
    return policy


@pytest.fixture(scope="module")
def study(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled") / "study"
    assert sample(server, folder, range(300), "--samples", K, "--n", K) == 0
    assert fitted(folder, "early", stopping={"keep": 0.9}).parts.stopping
    return folder


def test_it_buys_only_the_samples_that_decide(server, study, tmp_path, capsys):
    live, full, items = tmp_path / "live", tmp_path / "full", range(1000, 1030)
    assert sample(server, live, items, "--policy", study / "early", "--max-requests", 20) == 0
    assert not (live / "decisions.parquet").exists()
    assert sample(server, live, items, "--policy", study / "early") == 0
    decided = pd.read_parquet(live / "decisions.parquet")
    assert 20 + len(server.requests) == decided.samples_used.sum() < 0.8 * K * len(items)
    assert (live / "review_queue.csv").exists()
    assert "dev's 8 an item would be 240" in capsys.readouterr().out

    sample(server, full, items, "--samples", K, "--n", K)
    expected = tactgate.Policy.load(study / "early").decide_table(full / "trajectories.parquet")
    same = ["item_id", "answer", "decision", "samples_used", "p_correct"]
    pd.testing.assert_frame_equal(decided[same], expected[same], check_dtype=False)

    with pytest.raises(InputError, match="stopped these samples early"):
        fitted(live, "never")
    sample(server, live, items, "--samples", K, "--max-requests", 1)
    assert pd.read_parquet(live / "trajectories.parquet").stopped_early.all()
    sample(server, live, items, "--samples", K, "--n", K)
    topped_up, whole = (pd.read_parquet(f / "trajectories.parquet") for f in (live, full))
    assert topped_up.drop(columns="tokens").equals(whole.drop(columns="tokens"))


def test_a_policy_that_does_not_stop_gets_as_many_samples_as_dev_had(server, study, tmp_path):
    fitted(study, "whole")
    assert sample(server, tmp_path / "live", [1000, 1001], "--policy", study / "whole") == 0
    assert len(server.requests) == 2 * K
    assert "stopped_early" not in pd.read_parquet(tmp_path / "live/trajectories.parquet")


def test_a_pool_is_drawn_from_in_its_order(server, tmp_path):
    pool, live, both = tmp_path / "pool", tmp_path / "live", ("a", "b")
    sample(server, pool, range(300), "--samples", 4, "--n", 4, models=both)
    fitted(pool, "early", stopping={"keep": 0.9})
    assert sample(server, live, range(1000, 1020), "--policy", pool / "early") == 2
    assert sample(server, live, range(1000, 1020), "--policy", pool / "early", models=both) == 0
    decided = pd.read_parquet(live / "decisions.parquet")
    assert Counter(request["model"] for request in server.requests).keys() == {"a", "b"}
    assert len(server.requests) == decided.samples_used.sum() < 20 * 8
    assert not decided.reason_code.isin(["unsettled", "models_out_of_turn"]).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--temperature", 1], "temperature was 0.7 and is now 1.0"),
        (["--system", "Be brief."], "prompt was"),
        (["--no-logprobs"], "logprobs was True"),
        (["--name", "b"], "draws from 'a', not 'b'"),
        (["--kind", "text"], "leave out --kind"),
    ],
)
def test_other_settings_than_devs_are_refused(server, study, tmp_path, capsys, options, cause):
    assert sample(server, tmp_path / "live", [1], "--policy", study / "early", *options) == 2
    assert cause in capsys.readouterr().err
    assert not server.requests


def test_a_complete_study_and_a_reviewers_work_are_left_alone(server, study, tmp_path, capsys):
    assert sample(server, study, [1], "--policy", study / "early") == 2
    assert "the policy's own study" in capsys.readouterr().err
    elsewhere = tactgate.Policy.load(study / "early").save(tmp_path / "frozen")
    assert sample(server, study, [1], "--policy", elsewhere) == 2
    assert "complete study" in capsys.readouterr().err
    sample(server, tmp_path / "live", [1000], "--policy", study / "early")
    with (tmp_path / "live/review_queue.csv").open("a") as queue:
        queue.write("my notes")
    assert sample(server, tmp_path / "live", [1000, 1001], "--policy", study / "early") == 2
    assert not server.requests


def test_format_1_policies(server, tmp_path, capsys):
    def frozen(name):
        return next(STORED.glob(f"{name}/**/frozen"))

    assert sample(server, tmp_path / "a", [1], "--policy", frozen("learned-plain-capture")) == 2
    assert "uses 'confidence_other'" in capsys.readouterr().err
    assert sample(server, tmp_path / "a", [1], "--policy", frozen("majority-exact-budget")) == 0
    assert json.loads((tmp_path / "a/apply.json").read_text())["items"] == 1


def test_a_second_batch_does_not_replace_the_first(server, study, tmp_path, capsys):
    live, policy = tmp_path / "live", ("--policy", study / "early")
    assert sample(server, live, [1000, 1001], *policy) == 0
    first = {path.name: path.read_bytes() for path in live.iterdir() if path.suffix != ".sqlite"}
    fitted(study, "budget", gate={"max_review": 0.2}, stopping={})
    for items, options in (
        ([1002], policy),
        ([1000], policy),
        ([1000, 1001, 1002], policy),
        ([1000, 1001], ("--policy", study / "budget")),
    ):
        assert sample(server, live, items, *options) == 2
        assert "holds another batch" in capsys.readouterr().err
        assert not server.requests
    assert sample(server, live, [1000, 1001], *policy) == 0
    assert first == {name: (live / name).read_bytes() for name in first}
    assert sample(server, live, [1002], *policy, "--force") == 0
    assert list(pd.read_parquet(live / "decisions.parquet").item_id) == ["q1002"]


def test_nothing_is_decided_on_a_caches_copies(server, study, tmp_path, capsys, monkeypatch):
    fresh = loopback.with_ids(loopback.vllm)
    cached = loopback.behind_cache(fresh, misses=8)
    # This cache leaves the seed out of its key.
    monkeypatch.setattr(server, "script", lambda request, at: cached(request | {"seed": 0}, at))
    live = tmp_path / "live"
    assert sample(server, live, range(1000, 1030), "--policy", study / "early") == 2
    assert "a cache is answering" in capsys.readouterr().err
    assert not (live / "decisions.parquet").exists()


def test_a_server_with_another_model_than_devs_is_stopped(
    server, study, tmp_path, capsys, monkeypatch
):
    def newer(request, number):
        return 200, simulated(request, number)[1] | {"model": "m2"}

    monkeypatch.setattr(server, "script", newer)
    live, policy = tmp_path / "live", ("--policy", study / "early")
    assert sample(server, live, range(1000, 1005), *policy) == 2
    assert "reports the model 'm2'" in capsys.readouterr().err
    assert len(server.requests) == 1
    assert sample(server, live, range(1000, 1005), *policy, "--allow-model-change") == 0


def test_where_a_router_picked_devs_models_the_command_names_one(server, study, tmp_path):
    traces = pd.read_parquet(study / "trajectories.parquet")
    traces["model"] = ["abc"[int(item[1:]) % 3] for item in traces.item_id]
    policy = tactgate.fit(traces, study / "gold.parquet", stopping={"keep": 0.9}).policy
    live, options = tmp_path / "live", ("--policy", policy.save(tmp_path / "frozen"))
    assert sample(server, live, range(1000, 1010), *options, models=["d"]) == 2
    assert sample(server, live, range(1000, 1010), *options, models=["b"]) == 0
    decided = pd.read_parquet(live / "decisions.parquet")
    assert len(server.requests) == decided.samples_used.sum() < 10 * K
    assert not decided.reason_code.isin(["unsettled", "model_unknown"]).any()
