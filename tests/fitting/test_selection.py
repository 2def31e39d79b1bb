import numpy as np
import pytest

from gating import measured, signals_of
from tactgate.fitting.gates.gate_selection import GateConfig, select_gate
from tactgate.policy.objectives import LeastCost, MaxReview, MinErrorCapture, Prices


def select(table, objective):
    return select_gate(measured(table), GateConfig(objective))


def dev_table(*kinds):
    """Build a dev table from tuples of (answers, whether the vote is right, number of items)."""
    answers = [codes for codes, _, count in kinds for _ in range(count)]
    correct = np.array([right for _, right, count in kinds for _ in range(count)])
    return signals_of(answers) | {"correct": correct}


def test_without_errors_or_a_qualifying_candidate_everything_is_reviewed():
    flawless = select(dev_table(([0] * 5, True, 9)), MinErrorCapture())
    assert flawless.gate.name == "REVIEW_ALL"
    assert "no known errors" in flawless.why
    hopeless = select(dev_table(([0] * 5, False, 3), ([0, 0, 1], False, 1)), MinErrorCapture())
    assert hopeless.expected["coverage"] == 0
    assert "25.0%" in hopeless.why


def test_a_review_budget_is_kept():
    table = dev_table(([0] * 5, True, 80), ([0] * 4 + [1], False, 10), ([0, 0, 0, 1, 1], False, 10))
    for budget, reviewed in ((0.05, 0), (0.1, 10), (0.19, 10), (0.2, 20)):
        chosen = select(table, MaxReview(budget))
        assert chosen.expected["reviewed"] == reviewed


def test_the_learned_threshold_keeps_its_promise_on_new_items():
    rng, caught, reviewed = np.random.default_rng(0), [], []
    base = dev_table(([0] * 5, True, 120))
    for _ in range(150):
        p = rng.random(120)
        table = base | {"p_correct": p, "correct": rng.random(120) < p}
        threshold = select(table, MinErrorCapture()).gate.review_if[0].below
        caught.append(1 - (1 - threshold) ** 2)  # an error's score has density 2(1 - p)
        budget = select(table, MaxReview(0.2))
        reviewed.append(budget.gate.review_if[0].below)
    assert 0.795 < np.mean(caught) < 0.825
    assert 0.185 < np.mean(reviewed) < 0.205


@pytest.mark.parametrize("objective", [MaxReview, MinErrorCapture])
def test_objectives_at_their_extremes(objective):
    p = np.linspace(0.01, 0.99, 80)
    table = dev_table(([0] * 5, True, 80)) | {"p_correct": p, "correct": p > 0.5}
    chosen = (select(table, objective(value)) for value in (0, 1))
    assert tuple(each.expected["error_capture"] for each in chosen) == (0, 1)


@pytest.mark.parametrize(("review", "reviewed"), [(0.01, 100), (0.1, 20), (0.4, 10), (0.9, 0)])
def test_the_least_cost_reviews_just_the_items_whose_risk_is_above_the_price(review, reviewed):
    kinds = ([0] * 5, 80, 4), ([0] * 4 + [1], 10, 3), ([0, 0, 0, 1, 1], 10, 6)
    parts = (((a, True, items - wrong), (a, False, wrong)) for a, items, wrong in kinds)
    table = dev_table(*(part for pair in parts for part in pair))
    assert select(table, LeastCost(Prices(1, review))).expected["reviewed"] == reviewed
