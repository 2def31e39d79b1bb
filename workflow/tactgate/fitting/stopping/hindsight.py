"""Estimate the chance that an answer is right in hindsight, given all of its item's samples.

Stopping rules are fitted to these chances and not to gold. The chances have the same mean and far
less noise, so a few hundred items are enough.
"""

from typing import NamedTuple

import numpy as np

from tactgate.fitting.gates.cross_fitting import fit_monotone
from tactgate.fitting.grading import is_right
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import Columns, FeatureSpec
from tactgate.policy.prediction import Prediction
from tactgate.policy.scores import Monotone, vote_odds
from tactgate.policy.votes import Majority
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.ragged import Array

VOTE_ODDS = "vote_odds"


class AllSamples(NamedTuple):
    """Each array has an entry for each item, decided on all of its samples."""

    score: Array
    chance: Array
    correct: Array


def _full_features(prediction: Prediction, policy: StagedPolicy, group: Array | None) -> Columns:
    """Return a stage's features on all samples, and the vote's odds on the answer.

    Counts cannot show that a confident rival came later, so they undervalue the later samples.
    """
    candidates = prediction.candidates
    features = policy.score_features(prediction, policy.full_size(candidates), early=True)
    if policy.vote.assembles:  # The vote has no weight for an assembled record.
        return features
    weights = policy.vote.weigh(candidates, policy.features, group)
    return features | {VOTE_ODDS: vote_odds(candidates, weights, prediction.candidate)}


def _pair_features(
    dev: LabelledItems, policy: StagedPolicy, item: Array, spelling: Array
) -> tuple[Columns, Array]:
    """Return the features of each distinct (item, answer) pair, and each given pair's row."""
    width = len(dev.samples.keys) + len(dev.samples.assembled) + 1
    pairs, place = np.unique(item * width + spelling.clip(-1) + 1, return_inverse=True)
    each = dev.take(pairs // width)
    prediction = Majority().predict(each.candidates, policy.features)
    prediction = prediction.with_answers(pairs % width - 1)
    return _full_features(prediction, policy, each.group), place.reshape(spelling.shape)


def _fit_chances(
    features: Columns, correct: Array, train: Array, orders: int, spec: FeatureSpec
) -> Monotone:
    """Fit nested models, and return the one with the best penalised log-likelihood.

    Using confidence costs one nat for each channel, plus one. The vote's odds cost two more,
    because the vote was fitted to the same gold.
    """
    with_confidence = {name: column for name, column in features.items() if name != VOTE_ODDS}
    counts = {n: column for n, column in with_confidence.items() if not spec.channels_in({n: 1})}
    confidence_penalty = len(spec.scales) + 1
    nested = [(counts, 0)]
    for wider, penalty in (with_confidence, confidence_penalty), (features, confidence_penalty + 2):
        if len(wider) > len(nested[-1][0]):
            nested.append((wider, penalty))

    def log_likelihood(model: Monotone) -> float:
        p = model.probability(features)[train]
        return np.log(np.where(correct[train], p, 1 - p) + 1e-9).sum() / orders

    fits = [(fit_monotone(each, correct, train, orders), penalty) for each, penalty in nested]
    return max(fits, key=lambda fit: np.round(log_likelihood(fit[0]) - fit[1], 6))[0]


def estimate_chances(
    dev: LabelledItems, policy: StagedPolicy, spelling: Array, correct: Array
) -> tuple[Array, set[str], AllSamples]:
    """Return each given answer's chance, the features used, and the figures on all samples.

    The arrays have a row for each stage, and their columns run through dev once for each order.
    """
    stages, paths = spelling.shape
    orders, (order, item) = paths // len(dev), np.divmod(np.arange(paths), len(dev))
    hindsight, answer = _pair_features(dev, policy, item, spelling)
    # Each path gives one stage to train on. A stronger ridge offsets an item's many paths.
    picked = (item + order) % stages, np.arange(paths)
    training = {name: column[answer[picked]] for name, column in hindsight.items()}
    model = _fit_chances(training, correct[picked], spelling[picked] >= 0, orders, policy.features)

    full = policy.predict(dev.candidates, dev.group)
    features = _full_features(full, policy, dev.group)
    score = chance = model.probability(features) * (full.spelling >= 0)
    if VOTE_ODDS in model.weights:
        # Rules are measured against a gate on all samples, and no gate sees the vote's odds.
        del features[VOTE_ODDS]
        score = fit_monotone(features, chance, full.spelling >= 0, 1 / orders).probability(features)
    acceptable = policy.may_stop(full, policy.full_size(dev.candidates))
    score = score * acceptable * (dev.samples.sizes > 1)
    all_samples = AllSamples(score, chance, is_right(dev, full.spelling))
    return model.probability(hindsight)[answer] * (spelling >= 0), set(model.weights), all_samples
