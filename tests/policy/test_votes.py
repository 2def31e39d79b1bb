from collections import Counter

import numpy as np
import pytest
from scipy import optimize, special, stats

from studies import samples_of
from tactgate.fitting.features.spec import fit_feature_spec
from tactgate.fitting.votes.vote_selection import fit_vote
from tactgate.policy.features import FeatureSpec
from tactgate.policy.training import Training
from tactgate.policy.votes import Blend, Learned, Softmax, Tact
from tactgate.stats.candidates import Candidates, at
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.logit import fit_conditional_logit, fit_logistic
from tactgate.sweep import simulator


def random_items(seed, items=150):
    rng = np.random.default_rng(seed)
    answers = [rng.integers(-1, 4, size) for size in rng.integers(1, 9, items)]
    return answers, [rng.choice([*np.arange(6) / 7, np.nan], len(codes)) for codes in answers]


def winners(vote, answers, confidences):
    candidates = Candidates(samples_of(answers, confidences))
    outcome = vote.choose(candidates, vote.weigh(candidates, FeatureSpec()))
    return at(candidates.key, outcome.candidate, -1).tolist(), outcome.tied.tolist()


def brute_force(codes, weights):
    totals = Counter()
    for code, weight in zip(codes, weights, strict=True):
        totals[code] += weight
    best = [code for code in totals if np.isclose(totals[code], max(totals.values()), rtol=1e-12)]
    return min(best, default=-1), len(best) > 1


def phi(values):
    scores, known = np.zeros(len(values)), np.isfinite(values)
    v = stats.norm.ppf(stats.rankdata(values[known]) / (known.sum() + 1))
    if known.any() and v.std() > 1e-8:
        scores[known] = (v - v.mean()) / v.std()
    return scores


@pytest.mark.parametrize("gamma", [0.0, 0.4, -1.3, 4.0])
def test_tact_matches_a_scipy_loop(gamma):
    answers, confidences = random_items(1)
    expected = [
        brute_force(codes[codes >= 0], np.exp(gamma * phi(values[codes >= 0])))
        for codes, values in zip(answers, confidences, strict=True)
    ]
    assert list(zip(*winners(Tact(gamma), answers, confidences), strict=True)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_gamma_zero_is_majority_voting_ties_included(seed):
    answers, confidences = random_items(seed)
    expected = [brute_force(a[a >= 0], np.ones((a >= 0).sum())) for a in answers]
    assert any(tied for _, tied in expected)
    assert list(zip(*winners(Tact(0), answers, confidences), strict=True)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_neither_row_order_nor_a_monotone_change_matters(seed):
    answers, confidences = random_items(seed)
    expected = winners(Tact(0.9), answers, confidences)
    orders = [np.random.default_rng(seed).permutation(len(codes)) for codes in answers]
    shuffled = [[x[o] for x, o in zip(c, orders, strict=True)] for c in (answers, confidences)]
    assert winners(Tact(0.9), *shuffled) == expected
    assert winners(Tact(0.9), answers, [np.exp(9 * c) - 50 for c in confidences]) == expected


@pytest.mark.parametrize("beta", [-2.0, 0.5])
def test_softmax_matches_a_loop(beta):
    answers, confidences = random_items(2)
    expected = [
        brute_force(a[a >= 0], np.exp(beta * np.nan_to_num((c[a >= 0] - 0.3) / 0.2)))[0]
        for a, c in zip(answers, confidences, strict=True)
    ]
    assert winners(Softmax(beta, 0.3, 0.2), answers, confidences)[0] == expected


def test_logit_fits_match_scipys_optimiser():
    rng = np.random.default_rng(0)
    x, prior, ridge = rng.normal(size=(90, 3)), np.array([1.0, 0, 0]), np.array([0.5, 2, 3])
    y, chosen = rng.random(90) < special.expit(x[:, 1]), rng.integers(3, size=30)

    def best(loss):
        return optimize.minimize(
            lambda w: loss(w) + ridge @ (w - prior) ** 2 / 2, prior, tol=1e-10
        ).x

    logistic = best(lambda w: -special.log_expit((x @ w) * (2 * y - 1)).sum())
    conditional = best(
        lambda w: -special.log_softmax((x @ w).reshape(30, 3), 1)[range(30), chosen].sum()
    )
    right = (np.arange(3) == chosen[:, None]).ravel()
    assert fit_logistic(x, y * 1.0, prior, ridge) == pytest.approx(logistic, abs=1e-5)
    fitted = fit_conditional_logit(x, right, np.full(30, 3), prior, ridge)
    assert fitted == pytest.approx(conditional, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_bounded_logit_matches_scipys_optimiser(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(120, 6)) @ rng.normal(size=(6, 6))
    y = rng.random(120) < special.expit(x @ rng.normal(size=6) / 3)
    floor, ridge = np.array([-np.inf, 0, 0, 0, 0, 0]), rng.uniform(0.1, 2, 6)
    best = optimize.minimize(
        lambda w: ridge @ w**2 / 2 - special.log_expit((x @ w) * (2 * y - 1)).sum(),
        np.zeros(6),
        bounds=[(low, None) for low in floor],
        tol=1e-14,
    )
    assert (best.x == 0).any()
    assert fit_logistic(x, y * 1.0, np.zeros(6), ridge, floor) == pytest.approx(best.x, abs=1e-4)


def test_a_blend_is_the_geometric_mean_of_its_votes():
    dev = simulator.simulate(simulator.plain(0.1), 200, np.random.default_rng(0)).labelled
    training = Training(dev, fit_feature_spec(dev))
    votes = (kind.fit(training, training.everything) for kind in (Tact, Learned, Blend))
    tact, learned, blend = (vote.weigh(dev.candidates, training.spec) for vote in votes)
    assert blend == pytest.approx(stats.gmean([tact, learned]))


def held_out_accuracy(cell, method, seed=0):
    rng = np.random.default_rng(seed)
    dev, test = (simulator.simulate(cell, n, rng).labelled for n in (200, 2000))
    fitted = fit_vote(dev, method)
    weights = fitted.vote.weigh(test.candidates, fitted.features)
    return test.credit(weights).mean()


def test_auto_gains_where_tact_does_harm():
    majority, tact, auto = (
        np.mean([held_out_accuracy(simulator.MIXED, method, seed) for seed in range(4)])
        for method in ("majority", "tact", "auto")
    )
    assert tact < majority - 0.02
    assert auto > majority + 0.05


def test_softmax_takes_a_negative_sign_from_dev():
    dev = simulator.simulate(simulator.plain(-0.3), 200, np.random.default_rng(0)).labelled
    assert fit_vote(dev, "softmax").vote.beta < 0


def test_learned_finds_the_one_useful_channel():
    dev = simulator.simulate(simulator.plain(0.3), 200, np.random.default_rng(0)).labelled
    channels = dev.samples.confidence
    channels["confidence_judge"] = channels["confidence"]
    channels["confidence"] = np.random.default_rng(1).random(len(dev.correct))
    fitted = fit_vote(dev, "auto")
    assert fitted.vote.method == "learned"
    assert fitted.accuracy["learned"] > 0.97 > 0.85 > fitted.accuracy["tact"]


def test_a_folds_vote_does_not_depend_on_that_folds_labels():
    dev = simulator.simulate(simulator.plain(0.1), 200, np.random.default_rng(0)).labelled
    in_fold = (dev.fold == 0).repeat(dev.samples.sizes)
    wrong = np.where(in_fold, dev.samples.spelling == 0, dev.correct)
    relabelled = LabelledItems(dev.samples, wrong, dev.primary_correct, dev.unit)
    for method in ("tact", "softmax", "learned", "blend"):
        before, after = (
            fit_vote(items, method, compared=()).fold_votes for items in (dev, relabelled)
        )
        assert before[0] == after[0]
        assert method == "softmax" or before[1] != after[1]
