"""Scores under partial gold, and verdicts that need evidence."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from studies import Study, make_traces
from tactgate import Policy
from tactgate.base import layout
from tactgate.evaluation.promise import check_promise
from tactgate.evaluation.scoring import WeightedItems
from tactgate.policy.objectives import LeastCost, MaxRisk, MinErrorCapture, Prices
from tactgate.stats.metrics import Tally


@pytest.fixture
def judge(fitted):
    policy = Policy.load(fitted.results / "frozen").parts
    return lambda objective, *counts: check_promise(
        replace(policy, objective=objective), Tally(*counts)
    )


@pytest.mark.parametrize(
    ("accepted", "escaped", "verdict"),
    [(24, 1, "cannot_tell"), (240, 10, "held"), (100, 17, "cannot_tell"), (100, 30, "broken")],
)
def test_a_verdict_needs_the_whole_interval(judge, accepted, escaped, verdict):
    promise = judge(MaxRisk(0.15), accepted, 10, accepted, 10, escaped, 5)
    assert promise["verdict"] == verdict
    assert (promise["items_needed"] is None) == (verdict != "cannot_tell")


def test_the_items_needed_would_tell_and_far_fewer_would_not(judge):
    needed = judge(MaxRisk(0.15), 100, 0, 100, 0, 12, 0)["items_needed"]
    highest = [
        stats.binomtest(round(0.12 * n), n).proportion_ci().high for n in (needed + 25, needed // 2)
    ]
    assert highest[0] <= 0.15 < highest[1]


def test_a_gate_that_accepts_nothing_has_held_nothing(judge):
    assert judge(MinErrorCapture(), 0, 500, 0, 500, 0, 100)["verdict"] == "untested"


def test_costs_are_promised_against_having_no_gate(judge):
    costs = LeastCost(Prices(error=1, review=0.2))
    promise = judge(costs, 600, 400, 600, 400, 30, 200)
    assert (promise["observed"], promise["verdict"]) == (pytest.approx(0.11), "held")
    assert judge(costs, 600, 400, 600, 400, 300, 200)["verdict"] == "broken"


def test_the_cost_interval_splits_its_error_rate_between_coverage_and_risk():
    coverage, risk = (
        stats.binomtest(*counts).proportion_ci(0.975) for counts in ((600, 1000), (30, 600))
    )
    costs = [0.2 * (1 - c) + c * r for c in coverage for r in risk]
    bounds = LeastCost(Prices(error=1, review=0.2)).measure(Tally(600, 400, 600, 400, 30, 200))[1]
    assert bounds == pytest.approx([min(costs), max(costs)])


def test_weighted_figures_are_unbiased_and_their_intervals_cover():
    rng, captures, covered = np.random.default_rng(0), [], []
    truth = {
        "capture": 0.4 * 0.5 / (0.4 * 0.5 + 0.6 * 0.17),
        "accuracy": 1 - 0.4 * 0.5 - 0.6 * 0.17,
    }
    for _ in range(500):
        accept = rng.random(1000) < 0.6
        correct = rng.random(1000) > np.where(accept, 0.17, 0.5)
        known = ~accept | (rng.random(1000) < 0.1)
        items = WeightedItems({"accept": accept, "known": known, "correct": correct & known})
        captures.append(items.tally.error_capture)
        bounds = (
            items.tally.intervals()["error_capture"],
            items.measured("a", correct)["a_interval"],
        )
        covered.append(
            [low <= t <= high for t, (low, high) in zip(truth.values(), bounds, strict=True)]
        )
    assert np.mean(captures) == pytest.approx(truth["capture"], abs=0.015)
    assert np.mean(covered, axis=0).min() >= 0.94


def test_gold_for_the_queue_and_few_or_none_of_the_accepted(fitted, tmp_path):
    traces, gold = make_traces(400)
    scored, whole = fitted.table(layout.SCORED), fitted.json(layout.METRICS)
    accepted = scored[scored.decision == "ACCEPT"]
    for kept in (accepted[::4], accepted[:0]):
        unknown = gold.item_id.isin(accepted.item_id) & ~gold.item_id.isin(kept.item_id)
        study = Study(tmp_path / str(len(kept)), traces, gold[~unknown]).steps("write_report")
        metrics = study.json(layout.METRICS)
        assert metrics["gate"]["coverage"] == whole["gate"]["coverage"]
        if len(kept):
            escaped = (~kept.correct).mean() * len(accepted)
            caught = (~scored.correct).sum() - (~accepted.correct).sum()
            assert metrics["gate"]["error_capture"] == pytest.approx(caught / (caught + escaped))
            assert metrics["accuracy"] == pytest.approx(1 - (caught + escaped) / len(scored))
            assert "random sample" in metrics["warnings"][0]
    figures = (
        metrics["accuracy"],
        metrics["gate"]["selective_risk"],
        metrics["gate"]["error_capture"],
    )
    assert (figures, metrics["promise"]["verdict"]) == ((None, None, None), "untested")
