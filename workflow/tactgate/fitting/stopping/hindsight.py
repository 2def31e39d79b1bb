"""The chance that an answer is right, given all of its item's samples.

Stopping rules are fitted to this and not to gold. It has the same mean and far less noise, so a few
hundred items go a long way.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tactgate.fitting.gates.cross_fitting import fit_monotone, is_right
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import Columns, FeatureSpec
from tactgate.policy.scores import Monotone, vote_odds
from tactgate.policy.signals import Prediction, predict
from tactgate.policy.stages import look_features, objection, prediction_of
from tactgate.policy.votes import tally
from tactgate.stats.candidates import Candidates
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


def _with_all_samples(
    prediction: Prediction, decider: StagedPolicy, group: Array | None
) -> Columns:
    """A look's features, and the vote's odds on the answer. Counts cannot show that a confident
    rival came later, and without that the later samples would seem to be worth too little."""
    candidates = prediction.candidates
    features = look_features(prediction, decider, decider.full_size(candidates))
    if decider.vote.assembles:  # such a record is none of the vote's options
        return features
    weights = decider.vote.weigh(candidates, decider.features, group)
    return features | {VOTE_ODDS: vote_odds(candidates, weights, prediction.option)}


def _in_hindsight(
    dev: LabelledItems, decider: StagedPolicy, item: Array, spelling: Array, assembled: Array
) -> tuple[Columns, Array]:
    """The features that all of an item's samples give to each answer that it ships somewhere, and
    the place of each given pair among those answers."""
    answer, own = spelling.clip(-1).astype(np.int64), assembled.astype(bool)
    keys, number = np.unique(np.array([r.key for r in assembled[own]], object), return_inverse=True)
    answer[own] = len(dev.samples.keys) + number
    width = len(dev.samples.keys) + len(keys) + 1
    pairs, first, place = np.unique(
        item * width + answer + 1, return_index=True, return_inverse=True
    )
    each = dev.take(pairs // width)
    candidates = Candidates(replace(each.samples, primary=spelling.flat[first].clip(-1)))
    prediction = predict(candidates, tally(candidates, candidates.count), "primary")
    if own.any():
        outcome, voted = (
            prediction.outcome._replace(assembled=assembled.flat[first]),
            own.flat[first],
        )
        prediction = Prediction(
            candidates, outcome, np.where(voted, -1, prediction.option), prediction.spelling, ~voted
        )
    return _with_all_samples(prediction, decider, each.group), place.reshape(spelling.shape)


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
    dev: LabelledItems, decider: StagedPolicy, spelling: Array, correct: Array, assembled: Array
) -> Judged:
    """Arrays have a row for each look, and their columns run through dev once for each order."""
    looks, paths = spelling.shape
    orders, (order, item) = paths // len(dev), np.divmod(np.arange(paths), len(dev))
    hindsight, answer = _in_hindsight(dev, decider, item, spelling, assembled)
    # Each path teaches with one of its looks, and a firmer ridge makes up for an item's many paths.
    once = (item + order) % looks, np.arange(paths)
    taught = {name: column[answer[once]] for name, column in hindsight.items()}
    judge = _fit_chances(taught, correct[once], spelling[once] >= 0, orders, decider.features)

    full = prediction_of(decider, dev.candidates, dev.group)
    known = _with_all_samples(full, decider, dev.group)
    score = chance = judge.probability(known) * (full.spelling >= 0)
    if VOTE_ODDS in judge.weights:
        # Rules are measured against a gate on all samples, and no gate sees the vote's odds.
        del known[VOTE_ODDS]
        score = fit_monotone(known, chance, full.spelling >= 0, 1 / orders).probability(known)
    unopposed = objection(decider, full, decider.full_size(dev.candidates)) == 0
    return Judged(
        judge.probability(hindsight)[answer] * (spelling >= 0),
        set(judge.weights),
        score * unopposed * (dev.samples.sizes > 1),
        chance,
        is_right(dev, full),
    )
