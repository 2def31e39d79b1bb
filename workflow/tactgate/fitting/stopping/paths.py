"""Replay dev in random orders, and fit each stage's score to the chances in hindsight."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tactgate.fitting.gates.cross_fitting import fit_monotone
from tactgate.fitting.grading import is_right
from tactgate.fitting.stopping.hindsight import AllSamples, estimate_chances
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import Columns
from tactgate.policy.scores import Monotone
from tactgate.policy.stages import first_samples, in_draw_order
from tactgate.stats import ragged
from tactgate.stats.candidates import Samples
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import uniform

MAX_SAMPLES = 256  # An item stops here at the latest.
EVEN_STAGES = 16  # After this many stages, each has about `GROWTH` times the samples of the last.
GROWTH = 1.15
MAX_PATHS = 5000
MAX_WORK = 1_500_000  # samples, summed over all stages of all paths
RECORD_COST = 3  # A record or a sentence counts as this many times the work of a short answer.


def interleave_models(dev: LabelledItems, policy: StagedPolicy) -> LabelledItems:
    return dev.with_samples(*in_draw_order(dev.samples, policy.features))


def plan_stages(dev: LabelledItems, policy: StagedPolicy, step: int) -> list[int]:
    """Return each stage's sample count, in rounds of `step`, up to what a tenth of items reach.

    The first stage has at least two samples, and one from each model of a pool.
    """
    sizes, ensemble = in_draw_order(dev.samples, policy.features)[0].sizes, policy.features.models
    last = min(int(np.quantile(sizes, 0.9, method="lower")), MAX_SAMPLES)
    stages = [step * -(-max(2, len(ensemble.usual) if ensemble else 0) // step)]
    while stages[-1] < last:
        rounds = 1 if len(stages) < EVEN_STAGES else int(stages[-1] * (GROWTH - 1) / step)
        stages.append(stages[-1] + step * max(1, rounds))
    return [*stages[:-1], last]


@dataclass(frozen=True)
class Paths:
    """A path is an item in one order. Arrays have a row per stage and a column per path."""

    stages: list[int]
    models: list[Monotone]  # each stage's score model
    score: Array  # 0 where a guard objects, and -1 where the item has run out of samples
    chance: Array  # the chance that the stage's answer is right, given all samples
    correct: Array
    samples: Array
    tokens: Array | None
    dev: LabelledItems  # the items that are replayed
    full: AllSamples


class _Observation(NamedTuple):
    features: Columns
    spelling: Array
    correct: Array
    acceptable: Array


def _observe(dev: LabelledItems, policy: StagedPolicy, n: int) -> _Observation:
    dev = dev.with_samples(*first_samples(dev.samples, np.arange(len(dev)), n))
    prediction, k = policy.predict(dev.candidates, dev.group), np.full(len(dev), n)
    features, spelling = policy.score_features(prediction, k, early=True), prediction.spelling
    return _Observation(features, spelling, is_right(dev, spelling), policy.may_stop(prediction, k))


def score_stages(dev: LabelledItems, policy: StagedPolicy, paths: Paths) -> tuple[Array, Array]:
    """Return `score` and `correct`, as in `Paths`, for new items in their own order of samples."""
    score, correct = [], []
    for n, model in zip(paths.stages, paths.models, strict=True):
        seen = _observe(dev, policy, n)
        p_correct = model.probability(seen.features) * seen.acceptable
        score.append(np.where(dev.samples.sizes < n, -1, p_correct))
        correct.append(seen.correct)
    return np.array(score), np.array(correct)


def _tokens(samples: Samples, drawn: Array) -> Array | None:
    """Sum the tokens of each item's first `drawn` samples. A missing count is taken as the mean."""
    if samples.tokens is None or np.isnan(samples.tokens).all():
        return None
    each = np.nan_to_num(samples.tokens, nan=float(np.nanmean(samples.tokens)))
    spent, starts = np.append(0, each.cumsum()), ragged.offsets_of(samples.sizes)[:-1]
    return spent[starts + drawn] - spent[starts]


def draw_paths(
    dev: LabelledItems, policy: StagedPolicy, stages: list[int], seed: int, shuffle: bool
) -> Paths:
    """Replay items in several random orders or, without `shuffle`, only in the order drawn."""
    work = MAX_WORK // (RECORD_COST if policy.features.words else 1)
    count = min(MAX_PATHS, work // sum(stages)) // (RECORD_COST if policy.features.records else 1)
    dev = dev.take(np.arange(min(len(dev), count)))
    orders = min(count // len(dev), len(stages)) if shuffle else 1
    copies = dev.take(np.tile(np.arange(len(dev)), orders))
    keys = uniform(np.arange(len(copies.correct), dtype=np.uint64), seed, "paths")
    if shuffle:
        copies = copies.reordered(ragged.sort_within(copies.samples.sizes, keys))
    copies = interleave_models(copies, policy)
    features, *columns = zip(*(_observe(copies, policy, n) for n in stages), strict=True)
    spelling, correct, acceptable = map(np.array, columns)

    chance, selected, full = estimate_chances(dev, policy, spelling, correct)

    samples = np.minimum(copies.samples.sizes, np.array(stages)[:, None])
    reached = samples == np.array(stages)[:, None]
    answered = reached & (spelling >= 0)
    train = np.where(answered.any(axis=1, keepdims=True), answered, True)
    used = ({name: each[name] for name in each if name in selected} for each in features)
    models = list(map(fit_monotone, used, chance, train))
    score = np.array([model.probability(f) for model, f in zip(models, features, strict=True)])
    score, tokens = np.where(reached, score * acceptable, -1), _tokens(copies.samples, samples)
    return Paths(stages, models, score, chance, correct, samples, tokens, dev, full)
