"""A study with `stopping`, from the fit to the scored holdout."""

import numpy as np
import pandas as pd
import pytest

import tactgate
from forgery import at_fault
from streams import K, streams
from studies import Study
from tactgate import InputError, Policy
from tactgate.fitting.certificate import fixed_sequence_test
from tactgate.policy.objectives import RiskLimit

DECIDED = ["answer", "decision", "reason_code", "samples_used", "p_correct", "support"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("stopped"), *streams(), stopping={"keep": 0.95}).steps()


@pytest.fixture(scope="module")
def policy(study):
    return Policy.load(study.results / "frozen")


def test_the_holdout_is_scored_stopped_and_beside_the_study_without_stopping(study, tmp_path):
    plain = Study(tmp_path, *streams()).steps()
    metrics, theirs = study.json("holdout/metrics.json"), plain.json("holdout/metrics.json")
    ours, every = (s.table("holdout/scored.parquet") for s in (study, plain))
    assert 2 < metrics["samples"]["mean"] == pytest.approx(ours.samples_used.mean())
    assert metrics["samples"]["mean"] < 0.7 * K < theirs["samples"]["mean"] == K
    assert metrics["samples"]["tokens"] == pytest.approx(10 * metrics["samples"]["mean"])
    assert metrics["gate"]["coverage"] == (ours.decision == "ACCEPT").mean()
    assert metrics["all_samples"]["accuracy"] == theirs["accuracy"]
    assert metrics["votes"] == theirs["votes"]
    for name, value in metrics["all_samples"]["gate"].items():
        assert value == pytest.approx(theirs["gate"][name]), name
    assert (
        metrics["all_samples"]["paired"]["correct"]["losses"]
        == (every.correct & ~ours.correct).sum()
    )
    assert (every.samples_used == K).all()

    offer, applied = plain.json("dev/stopping.json"), study.json("dev/stopping.json")
    assert (offer["applied"], applied["applied"]) == (False, True)
    assert offer["rule"] == applied["rule"] == study.json("frozen/policy.json")["stopping"]
    assert plain.json("frozen/policy.json")["stopping"] is None
    assert "suggested answer" in offer["summary"]
    assert not study.json("holdout/outlook.json")["warnings"]


def test_no_sample_after_the_stop_matters_unless_they_look_sorted(policy):
    traces = streams()[0]
    before = policy.decide_table(traces)
    later = traces.sample_index >= traces.item_id.map(before.set_index("item_id").samples_used)
    rng = np.random.default_rng(1)
    traces.loc[later, "answer"] = rng.choice(["5", "6"], later.sum())
    traces.loc[later, "confidence"] = rng.normal(size=later.sum())
    after = policy.decide_table(traces)
    unsorted = after.reason_code != "samples_sorted"
    assert unsorted.mean() > 0.95
    pd.testing.assert_frame_equal(after[DECIDED][unsorted], before[DECIDED][unsorted])
    pd.testing.assert_frame_equal(policy.decide_table(traces[~later])[DECIDED], before[DECIDED])


def test_a_callers_loop_ends_where_the_replay_does(study, policy):
    sealed, by_item = (
        study.table("holdout/decisions.parquet").head(60),
        streams()[0].groupby("item_id"),
    )
    for row in sealed.itertuples():
        item, n = by_item.get_group(row.item_id), 0
        while (last := policy.decide(item.answer[:n], item.confidence[:n])).needs_samples:
            assert (last.decision, last.reason_code) == ("REVIEW", "unsettled")
            n += last.needs_samples
        for each in (last, policy.decide(item.answer, item.confidence)):
            assert (each.decision, each.p_correct) == (row.decision, row.p_correct)
            assert each.samples_used == n == row.samples_used


def test_without_sample_index_row_order_changes_nothing():
    traces, gold = streams(200)
    traces = traces.drop(columns="sample_index")
    orders = traces.sort_values("confidence"), traces.sample(frac=1, random_state=0)
    first, second = (tactgate.fit(each, gold, stopping={}).policy for each in orders)
    assert first.parts.stopping and first.sha256 == second.sha256
    pd.testing.assert_frame_equal(*map(first.decide_table, orders))


def test_sorted_logs_are_refused_only_where_they_would_be_replayed(policy):
    traces, gold = streams(200)
    traces["sample_index"] = traces.groupby("item_id").confidence.rank(method="first").astype(int)
    with pytest.raises(InputError, match="sorts the samples by confidence"):
        tactgate.fit(traces, gold, stopping={"keep": 0.95})
    with pytest.raises(InputError, match="sorts the samples by confidence"):
        policy.decide_table(traces)
    offer = tactgate.fit(traces, gold).artifacts["dev/stopping.json"]
    assert (offer["code"], offer["curve"], offer["warnings"]) == ("ordered", [], [])


def test_logs_that_a_strict_policy_stopped_are_not_taken_for_sorted():
    traces, gold = streams(600, 5)
    traces = traces.drop(columns="confidence")
    policy = tactgate.fit(traces, gold, gate={"min_error_capture": 0.9}, stopping={}).policy
    before = policy.decide_table(traces)
    drawn = traces[
        traces.sample_index < traces.item_id.map(before.set_index("item_id").samples_used)
    ]
    last_dissents = drawn.groupby("item_id").answer.agg(
        lambda a: len(a) > 2 and a.iloc[-1] != a.iloc[0]
    )
    assert last_dissents.sum() > 50
    pd.testing.assert_frame_equal(policy.decide_table(drawn)[DECIDED], before[DECIDED])


def test_a_primary_answer_is_shipped_and_its_samples_only_judge_it():
    traces, gold = streams(300)
    traces["is_primary"] = traces.sample_index == 0
    policy = tactgate.fit(traces, gold, stopping={}).policy
    table = policy.decide_table(traces).merge(traces[traces.is_primary], on="item_id")
    assert table.answer_x.fillna("").equals(table.answer_y.fillna(""))
    assert table.samples_used.mean() < 0.7 * K and (table.decision == "ACCEPT").mean() > 0.3
    assert not policy.decide(["7"] * K, np.ones(K), primary="8").accepted


def test_a_failed_certificate_reviews_everything_rather_than_try_the_gate(monkeypatch):
    monkeypatch.setattr(
        "tactgate.fitting.stopping.rule_selection.fixed_sequence_test",
        lambda sequence, _: fixed_sequence_test(sequence, RiskLimit(1e-6, 0.9)),
    )
    settings = {"gate": {"max_risk": 0.2}}
    fit = tactgate.fit(*streams(600, 6), stopping={}, **settings)
    assert fit.artifacts["dev/gate.json"]["certificate"]["certified"]
    assert fit.policy.parts.gate.review_all and not fit.policy.parts.dev.certificate.certified
    assert fit.figures["coverage"] == 0 and "reviews everything" in " ".join(fit.warnings)


def test_a_certificate_counts_the_stopped_policys_own_decisions():
    traces, gold = streams(1000)
    fit = tactgate.fit(traces, gold, gate={"max_risk": 0.2}, stopping={"keep": 0.9, "round": 3})
    items, certificate = (
        fit.artifacts["dev/gate_items.parquet"].to_pandas(),
        fit.policy.parts.dev.certificate,
    )
    tested = fit.policy.decide_table(traces[traces.item_id.isin(items.item_id[items.calibration])])
    accepted = tested[tested.decision == "ACCEPT"].merge(gold)
    assert certificate.certified and certificate.calibration_items == len(tested)
    assert certificate.accepted == len(accepted)
    assert certificate.errors == (accepted.answer != accepted.gold).sum()
    assert set(tested.samples_used) <= {3, 6, 9, 12} and tested.samples_used.mean() < 0.7 * K


def test_the_audit_replays_it(study):
    assert not at_fault(study.results)
