"""Test how `p_correct` weighs class labels."""

import numpy as np
import pytest
from scipy.optimize import minimize

import tactgate
from streams import streams
from tactgate.fitting.gates.cross_fitting import PRIORS, RIDGE, fit_monotone
from tactgate.policy.features import LABEL


def mixed_traffic(seed, items, effects):
    """A third of the items are multiple choice, where equal support is worth less."""
    rng = np.random.default_rng(seed)
    choice = np.where(rng.random(items) < 1 / 3, rng.integers(len(effects), size=items), -1)
    features = {"intercept": np.ones(items), "support": rng.random(items)}
    features["answered"] = np.ones(items)
    features |= {f"{LABEL}{at}": choice == at for at in range(len(effects))}
    logit = 4 * features["support"] + np.append(effects, 0)[choice]
    return features, rng.random(items) < 1 / (1 + np.exp(-logit))


def label_weights(features, correct):
    weights = fit_monotone(features, correct, np.ones(len(correct), bool)).weights
    assert weights.keys() == features.keys()
    return np.array([weight for name, weight in weights.items() if name.startswith(LABEL)])


@pytest.mark.parametrize("seed", range(20))
def test_on_a_small_dev_no_label_outranks_the_open_answers_by_luck(seed):
    weights = label_weights(*mixed_traffic(seed, 300, [-1.5] * 4))
    assert weights.max() < 0 and np.ptp(weights) < 0.7


def test_a_large_dev_tells_the_labels_apart():
    effects = [-2, -1, 0, 1]
    assert label_weights(*mixed_traffic(0, 60_000, effects)) == pytest.approx(effects, abs=0.2)


def test_it_is_the_optimum_of_a_shared_weight_and_a_ridge_on_each_labels_own():
    features, correct = mixed_traffic(1, 300, [-2, -1, 0])
    labels = np.array([x for name, x in features.items() if name.startswith(LABEL)], float)
    columns = np.array([features["support"], labels.sum(axis=0), *labels])
    x = np.vstack([features["intercept"], columns - columns.mean(axis=1, keepdims=True)])
    own = np.linalg.lstsq(x[:2].T, x[2], rcond=None)[1][0] / len(correct) + 0.01 * x[2].var() + 1e-4
    priors = [PRIORS["intercept"], PRIORS["support"], (0, RIDGE * own), *[(0, RIDGE)] * 3]
    prior, ridge = np.transpose(priors)

    def loss(w):
        return (np.logaddexp(0, w @ x) - correct * (w @ x)).sum() + ridge @ (w - prior) ** 2 / 2

    best = minimize(loss, prior, tol=1e-10).x
    assert label_weights(features, correct) == pytest.approx(best[2] + best[3:], abs=1e-4)


def test_a_review_budget_is_spent_when_dev_has_few_errors():
    """Every fixed rule reviews far more than a fifth of these items, or none of them."""
    settings = {"gate": {"max_review": 0.2}, "split": {"dev_fraction": 1}}
    policy = tactgate.fit(*streams(300, signal=2.5), **settings).policy
    assert 300 * (1 - policy.parts.dev.expected["accuracy"]) < 20
    traces, gold = streams(4000, seed=1, signal=2.5)
    table = policy.decide_table(traces).merge(gold)
    reviewed = table.decision == "REVIEW"
    assert reviewed.mean() < 0.26 and reviewed[table.answer != table.gold].mean() > 0.9
