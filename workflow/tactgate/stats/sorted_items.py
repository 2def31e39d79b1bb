"""Compute how unlikely the order of one item's samples is, if they were drawn independently.

Independent samples are equally likely in every order, so these chances are counts of orders.
"""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.candidates import Samples, is_measured
from tactgate.stats.ragged import Array


@cache
def _log_factorials(bits: int) -> Array:
    return np.array([math.lgamma(n + 1) for n in range(1 << bits)])


def _log_chance_of_runs(owner: Array, key: Array, sizes: Array, log_factorial: Array) -> Array:
    """Bound the chance of so few runs of equal keys. The bound is exact for one run a key.

    Every such order comes from cutting the keys' groups into that many blocks, in some sequence.
    """
    packed, count = (owner << 32) + key, len(sizes)
    runs = np.bincount(owner, ragged.run_heads(packed), count).astype(int)
    packed.sort()
    starts, equal = ragged.runs(ragged.run_heads(packed))
    distinct = np.bincount(owner := owner[starts], minlength=count)
    cuts = (
        log_factorial[sizes - distinct]
        - log_factorial[runs - distinct]
        - log_factorial[sizes - runs]
    )
    orders = log_factorial[sizes] - np.bincount(owner, log_factorial[equal], count)
    return cuts + log_factorial[runs] - orders


def _log_chance_of_slope(owner: Array, values: Array, count: int, log_factorial: Array) -> Array:
    """Return the chance that the values never rise or never fall, where that is so, and else 1."""
    known = is_measured(values)
    owner, values = owner[known], values[known]
    step, within = np.diff(values), owner[1:] == owner[:-1]
    rises, falls = (np.bincount(owner[1:], way & within, count) for way in (step > 0, step < 0))
    starts, ties = ragged.runs(ragged.run_heads(owner, values))
    orders = log_factorial[np.bincount(owner, minlength=count)]
    orders -= np.bincount(owner[starts], log_factorial[ties], count)
    return np.where(rises * falls == 0, math.log(2) - orders, 0)


def _is_unsorted(values: Array) -> bool:
    """Tell quickly, for one item, that its values are not sorted, or are all the same."""
    known = values[is_measured(values)].tolist()
    rising = sorted(known)
    return len(set(known)) < 2 or (known != rising and known != rising[::-1])


def chance_of_order(samples: Samples, channels: Iterable[str]) -> Array:
    """Return, for each item, the least chance that a random order looks as sorted in some way.

    Samples may be grouped by answer, where a failure is one more answer, or sorted by one of
    `channels`. A pool's samples are taken model by model, and the chance allows for their number.
    """
    sizes, owner = samples.sizes, ragged.owners(samples.sizes)
    rows: Array | slice = slice(None)
    pooled = len(samples.models) > 1
    if pooled and samples.model is not None:
        by_model = (owner << 32) + samples.model
        rows = by_model.argsort(kind="stable")
        starts, sizes = ragged.runs(ragged.run_heads(by_model[rows]))
        models = np.bincount(owner[starts], minlength=len(samples.sizes))
        owner = ragged.owners(sizes)
    log_factorial = _log_factorials(int(sizes.max(initial=0)).bit_length())
    key = np.append(samples.key_of, -1)[samples.spelling[rows]]
    least = np.zeros(len(sizes))
    if np.count_nonzero(key != key[:1]):
        least = _log_chance_of_runs(owner, key, sizes, log_factorial)
    for name in channels:
        values = samples.values(name)[rows]
        if len(sizes) > 1 or not _is_unsorted(values):
            least = np.minimum(
                least, _log_chance_of_slope(owner, values, len(sizes), log_factorial)
            )
    if pooled:
        least = np.log(models.clip(1)) - ragged.segment_max(-least, models, 0)
    return np.exp(np.minimum(least, 0))
