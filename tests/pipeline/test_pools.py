"""Several models, from the trajectories to the scores, the audit and serving."""

import numpy as np
import pandas as pd
import pytest

import tactgate
from studies import Study
from tactgate import InputError, Policy
from tactgate.audit.procedure import audit
from tactgate.base import layout
from tactgate.fitting.votes.model_selection import _beats
from tactgate.stats.metrics import aurc


def pool_of(skills, items=500, each=3):
    """A model either knows an item, or mostly repeats an error of its own."""
    rng, rows = np.random.default_rng(0), []
    for item in range(items):
        for at, (model, skill) in enumerate(skills.items()):
            belief = 0 if rng.random() < skill else 1 + at
            for index in range(each):
                answer = 100 * item + (belief if rng.random() < 0.85 else rng.integers(10, 20))
                rows.append((f"q{item}", at * each + index, model, str(answer)))
    gold = {"item_id": [f"q{item}" for item in range(items)], "gold": np.arange(items) * 100}
    traces = pd.DataFrame(rows, columns=["item_id", "sample_index", "model", "answer"])
    return traces, pd.DataFrame(gold).astype(str)


PEERS = {"a": 0.65, "b's answer": 0.55, "pool": 0.5}
MODELS = [model for model in PEERS for _ in range(3)]


@pytest.fixture(scope="module")
def peers(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("peers"), *pool_of(PEERS)).steps()


@pytest.fixture(scope="module")
def unequal(tmp_path_factory):
    traces, gold = pool_of({"good": 0.8, "noise": 0})
    return Study(tmp_path_factory.mktemp("unequal"), traces, gold, gate={"max_review": 0.5}).steps()


def test_a_pool_sees_unanimous_errors_and_one_reveal_shows_it(peers):
    metrics = peers.json(layout.METRICS)
    assert metrics["shipped_model"] is None
    assert metrics["pool"]["accuracy"] == metrics["accuracy"]
    assert metrics["pool"]["gate"]["aurc"] == metrics["gate"]["aurc"]
    assert metrics["pool"]["tests"] == 12
    for name, model in metrics["models"].items():
        ours, theirs = model["versus_pool"], metrics["pool"]["versus"][name]
        assert model["samples"] == 3
        assert ours["accuracy"]["gain"] == pytest.approx(model["accuracy"] - metrics["accuracy"])
        assert ours["aurc"]["gain"] == -theirs["aurc"]["gain"] < 0
        assert ours["aurc"]["p_value"] < ours["aurc"]["p_adjusted"] < 0.05


def test_each_model_is_scored_as_a_study_of_its_samples_alone_would_be(peers):
    traces, gold = pool_of(PEERS)
    own = traces[traces["model"] == "pool"].drop(columns="model")
    fitted = tactgate.fit(own, gold)
    decided = fitted.policy.decide_table(own[own["item_id"].isin(fitted.holdout_ids)])
    right = (decided.merge(gold).eval("answer == gold")).to_numpy(bool)
    scored = peers.json(layout.METRICS)["models"]["pool"]
    assert scored["accuracy"] == pytest.approx(right.mean())
    assert scored["gate"]["coverage"] == (decided["decision"] == "ACCEPT").mean()
    assert scored["gate"]["aurc"] == pytest.approx(aurc(decided["trust"].to_numpy(), right))


def test_one_model_ships_where_the_pool_adds_nothing(unequal):
    metrics, policy = unequal.json(layout.METRICS), Policy.load(unequal.results / "frozen")
    assert metrics["shipped_model"] == "good"
    assert metrics["accuracy"] == metrics["models"]["good"]["accuracy"]
    alone = policy.decide(["1"] * 3, models=["good"] * 3)
    assert alone.accepted
    assert policy.decide([*"111222"], models=["good"] * 3 + ["noise"] * 3) == alone
    assert policy.decide(["2"] * 3, models=["noise"] * 3).answer is None
    assert policy.decide(["1"] * 3).reason_code == "model_unknown"


@pytest.mark.parametrize(
    ("answers", "models", "code"),
    [
        (["1"] * 9, MODELS, "passed"),
        (["1"] * 9, ["a"] * 9, "model_absent"),
        (["1"] * 6 + [None] * 3, MODELS, "model_absent"),
        (["1"] * 10, [*MODELS, "new"], "model_unknown"),
        (["1"] * 9, None, "model_unknown"),
    ],
)
def test_an_absent_or_unknown_model_fails_safe(peers, answers, models, code):
    assert Policy.load(peers.results / "frozen").decide(answers, models=models).reason_code == code


def test_serving_agrees_with_the_seal_and_less_evidence_never_raises_p_correct(peers):
    policy, traces = Policy.load(peers.results / "frozen"), pool_of(PEERS)[0].groupby("item_id")
    for at, row in enumerate(peers.table(layout.DECISIONS)[:60].itertuples()):
        answers = traces.get_group(row.item_id)["answer"].tolist()
        served = policy.decide(answers[::-1], models=MODELS[::-1])
        assert (served.answer, served.p_correct) == (row.answer, row.p_correct)
        answers[at % 9] = None
        fewer = policy.decide(answers, models=MODELS)
        assert fewer.answer != row.answer or fewer.p_correct <= row.p_correct
    with pytest.raises(InputError, match="one name for each"):
        policy.decide(["1", "1"], models=["a"])


def test_the_audit_replays_a_pool_and_a_model_alone(peers, unequal):
    for study in (peers, unequal):
        assert [fault for check in audit(study.results) for fault in check.faults] == []


def test_one_name_changes_nothing_but_another_is_noticed():
    traces, gold = pool_of({"a": 0.8}, items=300)
    named, plain = (tactgate.fit(t, gold).policy for t in (traces, traces.drop(columns="model")))
    for given in (traces, traces.drop(columns="model")):
        pd.testing.assert_frame_equal(named.decide_table(given), plain.decide_table(given))
    assert (named.decide_table(traces.assign(model="b"))["decision"] == "REVIEW").all()


def test_the_items_that_test_a_certificate_choose_no_model():
    traces, gold = pool_of({"a": 0.9, "b": 0.3})
    first = tactgate.fit(traces, gold, gate={"max_risk": 0.2})
    items = first.artifacts[layout.GATE_ITEMS].to_pandas()
    tested = traces["item_id"].isin(items["item_id"][items["calibration"]])
    swapped = traces["model"].mask(tested, traces["model"].map({"a": "b", "b": "a"}))
    second = tactgate.fit(traces.assign(model=swapped), gold, gate={"max_risk": 0.2})
    assert second.artifacts[layout.VOTE] == first.artifacts[layout.VOTE]
    assert first.policy.parts.dev.certificate != second.policy.parts.dev.certificate


def test_a_column_of_too_many_models_is_refused():
    traces, gold = pool_of({"a": 0.8}, items=100)
    with pytest.raises(InputError, match="at most 32"):
        tactgate.fit(traces.assign(model=traces["item_id"]), gold)


def test_a_pool_stops_early_in_its_frozen_order_of_draws():
    traces, gold = pool_of(PEERS)
    policy = tactgate.fit(traces, gold, stopping={"keep": 0.95}).policy
    decided = policy.decide_table(traces)
    assert 3 <= decided["samples_used"].min() <= decided["samples_used"].mean() < 8
    for row in decided[:25].itertuples():
        left = traces[traces["item_id"] == row.item_id].groupby("model")["answer"].agg(list)
        answers, models = [], []
        while (served := policy.decide(answers, models=models)).needs_samples:
            models += served.needs_models
            answers += [left[model].pop(0) for model in served.needs_models]
        assert models == [*PEERS, *PEERS, *PEERS][: row.samples_used]
        assert (served.answer, served.decision) == (row.answer, row.decision)
    assert "ACCEPT" not in set(policy.decide_table(traces[traces["model"] != "a"])["decision"])


def test_a_pool_with_few_dev_errors_still_learns_which_model_to_trust():
    traces, gold = pool_of({"good": 0.85, "fair": 0.7, "poor": 0.3}, items=300)
    fitted = tactgate.fit(traces, gold, vote={"method": "learned"})
    dev, models = fitted.policy.parts.dev, np.repeat(["good", "fair", "poor"], 3).tolist()
    assert 9 <= (1 - dev.expected["accuracy"]) * dev.items < 30
    # Six samples of nine agree in both.
    without_poor, without_good = (
        fitted.policy.decide([*answers], models=models) for answers in ("111111222", "222111111")
    )
    assert 1 - without_good.p_correct > 2 * (1 - without_poor.p_correct)


@pytest.mark.parametrize(("models", "ships"), [(2, False), (5, True)])
def test_the_best_of_many_models_needs_a_plainer_lead_to_displace_the_pool(models, ships):
    """The pool's AURC is far better. The model is right on 7 items more, for a p of 0.004."""
    unit, right = np.arange(400), np.ones(400)
    pool, alone = (right * (unit >= 7), -0.01 * right), (right, -0.05 * right)
    assert _beats(pool, alone, unit, models) == ships
