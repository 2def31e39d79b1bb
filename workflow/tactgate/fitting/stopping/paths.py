"""Replay dev in random orders, and fit the score of each look to the chances in hindsight."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tactgate.fitting.gates.cross_fitting import fit_monotone
from tactgate.fitting.grading import is_right
from tactgate.fitting.stopping.hindsight import judge_answers
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import Columns
from tactgate.policy.scores import Monotone
from tactgate.policy.stages import first_samples, in_draw_order
from tactgate.stats import ragged
from tactgate.stats.candidates import Samples
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import uniform

MAX_SAMPLES = 256  # an item stops here at the latest
EVEN_LOOKS = 16  # after so many, looks thin out by `GROWTH`
GROWTH = 1.15
PATHS = 5000
WORK = 1_500_000  # samples in all looks at all paths
RECORD_COST = 3  # each field of a record is work, as is each word of a sentence


def in_turns(dev: LabelledItems, policy: StagedPolicy) -> LabelledItems:
    return dev.with_samples(*in_draw_order(dev.samples, policy.features))


def plan_looks(dev: LabelledItems, policy: StagedPolicy, step: int) -> list[int]:
    """The sample counts to look at, in rounds of `step`, up to what a tenth of the items reach.

    The first has two samples or more, and one from each model of a pool.
    """
    sizes, ensemble = in_draw_order(dev.samples, policy.features)[0].sizes, policy.features.models
    last = min(int(np.quantile(sizes, 0.9, method="lower")), MAX_SAMPLES)
    looks = [step * -(-max(2, len(ensemble.usual) if ensemble else 0) // step)]
    while looks[-1] < last:
        rounds = 1 if len(looks) < EVEN_LOOKS else int(looks[-1] * (GROWTH - 1) / step)
        looks.append(looks[-1] + step * max(1, rounds))
    return [*looks[:-1], last]


@dataclass(frozen=True)
class Paths:
    """Arrays have a row for each look and a column for each path, an item in one order."""

    looks: list[int]
    models: list[Monotone]  # of each look
    score: Array  # 0 where a guard objects, and -1 where the item has run out of samples
    chance: Array  # that the answer shipped there is right, given all samples
    correct: Array
    samples: Array
    tokens: Array | None
    dev: LabelledItems  # the items replayed, and for each, with all of its samples:
    full_score: Array
    full_chance: Array
    full_correct: Array


class _Seen(NamedTuple):
    features: Columns
    spelling: Array
    correct: Array
    acceptable: Array


def _look_at(dev: LabelledItems, policy: StagedPolicy, n: int) -> _Seen:
    dev = dev.with_samples(*first_samples(dev.samples, np.arange(len(dev)), n))
    prediction, k = policy.predict(dev.candidates, dev.group), np.full(len(dev), n)
    features, spelling = policy.score_features(prediction, k, early=True), prediction.spelling
    return _Seen(features, spelling, is_right(dev, spelling), policy.may_stop(prediction, k))


def score_looks(dev: LabelledItems, policy: StagedPolicy, paths: Paths) -> tuple[Array, Array]:
    """The `score` and `correct` of other items, each in the one order that it has."""
    score, correct = [], []
    for n, model in zip(paths.looks, paths.models, strict=True):
        seen = _look_at(dev, policy, n)
        score.append(
            np.where(dev.samples.sizes < n, -1, model.probability(seen.features) * seen.acceptable)
        )
        correct.append(seen.correct)
    return np.array(score), np.array(correct)


def _tokens(samples: Samples, drawn: Array) -> Array | None:
    """Of each item's first `drawn` samples. One without a count is taken for an average one."""
    if samples.tokens is None or np.isnan(samples.tokens).all():
        return None
    each = np.nan_to_num(samples.tokens, nan=float(np.nanmean(samples.tokens)))
    spent, starts = np.append(0, each.cumsum()), ragged.offsets_of(samples.sizes)[:-1]
    return spent[starts + drawn] - spent[starts]


def draw_paths(
    dev: LabelledItems, policy: StagedPolicy, looks: list[int], seed: int, shuffle: bool
) -> Paths:
    """Without `shuffle`, each item has the one order that it was drawn in."""
    work = WORK // (RECORD_COST if policy.features.words else 1)
    count = min(PATHS, work // sum(looks)) // (RECORD_COST if policy.features.records else 1)
    dev = dev.take(np.arange(min(len(dev), count)))
    orders = min(count // len(dev), len(looks)) if shuffle else 1
    copies = dev.take(np.tile(np.arange(len(dev)), orders))
    keys = uniform(np.arange(len(copies.correct), dtype=np.uint64), seed, "paths")
    if shuffle:
        copies = copies.reordered(ragged.sort_within(copies.samples.sizes, keys))
    copies = in_turns(copies, policy)
    mixed = copies.samples
    features, *columns = zip(*(_look_at(copies, policy, n) for n in looks), strict=True)
    spelling, correct, acceptable = map(np.array, columns)

    judged = judge_answers(dev, policy, spelling, correct)

    samples = np.minimum(mixed.sizes, np.array(looks)[:, None])
    reached = samples == np.array(looks)[:, None]
    answered = reached & (spelling >= 0)
    taught_by = np.where(answered.any(axis=1, keepdims=True), answered, True)
    used = ({name: each[name] for name in each if name in judged.features} for each in features)
    models = list(map(fit_monotone, used, judged.chance, taught_by))
    score = np.array([model.probability(f) for model, f in zip(models, features, strict=True)])
    return Paths(
        looks,
        models,
        np.where(reached, score * acceptable, -1),
        judged.chance,
        correct,
        samples,
        _tokens(mixed, samples),
        dev,
        judged.full_score,
        judged.full_chance,
        judged.full_correct,
    )
