"""The chance that an answer is right, given all of its item's samples.

Stopping rules are fitted to this and not to gold. It has the same mean and far less noise, so a few
hundred items go a long way.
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


class Judged(NamedTuple):
    chance: Array  # of the answer shipped at each look of each path
    features: set[str]  # those that the chances rest on
    # Of each item, with all of its samples:
    full_score: Array
    full_chance: Array
    full_correct: Array


def _with_all_samples(prediction: Prediction, policy: StagedPolicy, group: Array | None) -> Columns:
    """A look's features, and the vote's odds on the answer. Counts cannot show that a confident
    rival came later, and without that the later samples would seem to be worth too little."""
    candidates = prediction.candidates
    features = policy.score_features(prediction, policy.full_size(candidates), early=True)
    if policy.vote.assembles:  # such a record is none of the vote's options
        return features
    weights = policy.vote.weigh(candidates, policy.features, group)
    return features | {VOTE_ODDS: vote_odds(candidates, weights, prediction.candidate)}


def _in_hindsight(
    dev: LabelledItems, policy: StagedPolicy, item: Array, spelling: Array
) -> tuple[Columns, Array]:
    """The features that all of an item's samples give to each answer that it ships somewhere, and
    the place of each given pair among those answers."""
    width = len(dev.samples.keys) + len(dev.samples.assembled) + 1
    pairs, place = np.unique(item * width + spelling.clip(-1) + 1, return_inverse=True)
    each = dev.take(pairs // width)
    prediction = Majority().predict(each.candidates, policy.features)
    prediction = prediction.with_answers(pairs % width - 1)
    return _with_all_samples(prediction, policy, each.group), place.reshape(spelling.shape)


def _fit_chances(
    features: Columns, correct: Array, train: Array, orders: int, spec: FeatureSpec
) -> Monotone:
    """With confidence only where it explains more than noise would: a nat a channel, and one.
    The vote's odds cost two more, as the vote was fitted to the same gold."""
    confident = {name: column for name, column in features.items() if name != VOTE_ODDS}
    counts = {n: column for n, column in confident.items() if not spec.channels_in({n: 1})}
    price = len(spec.scales) + 1
    offers = [(counts, 0)]
    for wider, cost in (confident, price), (features, price + 2):
        if len(wider) > len(offers[-1][0]):
            offers.append((wider, cost))

    def nats(model: Monotone) -> float:
        p = model.probability(features)[train]
        return np.log(np.where(correct[train], p, 1 - p) + 1e-9).sum() / orders

    priced = [(fit_monotone(each, correct, train, orders), cost) for each, cost in offers]
    return max(priced, key=lambda offer: np.round(nats(offer[0]) - offer[1], 6))[0]


def judge_answers(
    dev: LabelledItems, policy: StagedPolicy, spelling: Array, correct: Array
) -> Judged:
    """Arrays have a row for each look, and their columns run through dev once for each order."""
    looks, paths = spelling.shape
    orders, (order, item) = paths // len(dev), np.divmod(np.arange(paths), len(dev))
    hindsight, answer = _in_hindsight(dev, policy, item, spelling)
    # Each path teaches with one of its looks, and a firmer ridge makes up for an item's many paths.
    once = (item + order) % looks, np.arange(paths)
    taught = {name: column[answer[once]] for name, column in hindsight.items()}
    judge = _fit_chances(taught, correct[once], spelling[once] >= 0, orders, policy.features)

    full = policy.predict(dev.candidates, dev.group)
    known = _with_all_samples(full, policy, dev.group)
    score = chance = judge.probability(known) * (full.spelling >= 0)
    if VOTE_ODDS in judge.weights:
        # Rules are measured against a gate on all samples, and no gate sees the vote's odds.
        del known[VOTE_ODDS]
        score = fit_monotone(known, chance, full.spelling >= 0, 1 / orders).probability(known)
    unopposed = policy.may_stop(full, policy.full_size(dev.candidates))
    return Judged(
        judge.probability(hindsight)[answer] * (spelling >= 0),
        set(judge.weights),
        score * unopposed * (dev.samples.sizes > 1),
        chance,
        is_right(dev, full.spelling),
    )
