"""Test the stop that comes before holdout gold is read, on simulated dev splits."""

import numpy as np
import pytest

from tactgate.evaluation.sanity_checks import gold_faults


def stopped(items, labels, accuracy):
    """Return the share of dev splits that stop, for a model with this accuracy."""
    right = np.random.default_rng(0).binomial(items, accuracy, 2000)
    rest = {"items": items, "chance": 1 / labels, "commonest_gold": 1 / labels}
    rest["samples_answered"] = 8 * items
    splits = (rest | {"accuracy": n / items, "samples_right": 7 * n + 1} for n in right)
    return np.mean([bool(gold_faults(figures)) for figures in splits])


@pytest.mark.parametrize(("items", "labels"), [(100, 2), (50, 4), (20, 500), (5000, 4)])
def test_shuffled_gold_stops(items, labels):
    assert stopped(items, labels, 1 / labels) > 0.95


@pytest.mark.parametrize(
    ("items", "labels", "accuracy"),
    [(6, 500, 0), (20, 2, 0.8), (100, 2, 0.75), (200, 4, 0.45), (300, 500, 0.04), (500, 4, 1)],
)
def test_a_tiny_weak_or_very_accurate_study_goes_on(items, labels, accuracy):
    assert stopped(items, labels, accuracy) < 0.01


def test_a_study_without_gold_goes_on():
    assert gold_faults(None) == []
