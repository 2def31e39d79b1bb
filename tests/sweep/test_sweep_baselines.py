from collections import defaultdict
from statistics import NormalDist

import numpy as np
import pytest

from tactgate.policy.votes import tact_weights
from tactgate.sweep import baselines
from tactgate.sweep.simulator import plain, simulate


def draw(kappa, items=200, seed=0):
    return simulate(plain(kappa), items, np.random.default_rng(seed)).labelled


def rows(items):
    samples = items.samples
    answer, confidence = samples.spelling, samples.confidence["confidence"]
    return zip(answer.reshape(len(items), -1), confidence.reshape(len(items), -1), strict=True)


def shipped(items, weights):
    return items.candidates.key[items.candidates.best(weights)].tolist()


@pytest.mark.parametrize("power", baselines.SIGNED_POWERS)
def test_power_votes_match_a_loop(power):
    items, expected = draw(0.1), []
    for answers, confidences in rows(items):
        total = defaultdict(float)
        for answer, c in zip(answers, confidences, strict=True):
            total[answer] += c**power if power >= 0 else (1 - c) ** -power
        expected.append(max(sorted(total), key=total.get))
    assert shipped(items, baselines.power_weights(items.candidates, power)) == expected


def test_best_confidence_takes_the_earliest_of_tied_samples():
    items = draw(0.0)
    items.samples.confidence["confidence"][:] = items.samples.confidence["confidence"].round(1)
    expected = [answers[confidences.argmax()] for answers, confidences in rows(items)]
    assert shipped(items, baselines.most_confident(items.candidates)) == expected


def test_a_grid_keeps_its_earliest_best_power():
    assert baselines.best_power(draw(0.9), (0.0, 2.0, 4.0)) == 2
    assert baselines.best_power(draw(0.9), (0.0, 4.0, 2.0)) == 4


def test_calibration_bins_are_left_closed_with_one_in_the_last():
    confidence, correct = np.array([0.45, 0.5, 0.9, 1.0]), np.array([True, False, True, False])
    assert baselines.calibration_error(confidence, correct) == pytest.approx((0.55 + 0.5 + 0.9) / 4)


def test_the_gates_follow_calibration_and_direction():
    assert [baselines.ece_power(draw(kappa)) for kappa in (-0.4, 0, 0.4)] == [0, 1, 0]
    assert [baselines.auc_power(draw(kappa)) for kappa in (-0.4, 0, 0.4)] == [-1, 0, 1]


def test_a_per_item_gamma_comes_from_the_unshrunk_d():
    items = draw(0.1, 1)
    confidence, correct = items.samples.confidence["confidence"], items.correct
    d = np.sign(confidence[correct, None] - confidence[~correct]).mean()
    zeta = NormalDist().inv_cdf((1 + d) / 2)
    expected = tact_weights(items.candidates, zeta * (2 + zeta**2) ** 0.5)
    assert baselines.per_item_weights(items.candidates, items.right) == pytest.approx(expected)
