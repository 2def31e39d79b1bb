"""Test whether a set of items has its samples in a non-random order.

Each test gives every item a figure whose mean is 0 under a random order, and ±1 when the item is
sorted. Sorted samples cannot be replayed: no caller could draw them so. A mere drift can, as it
comes from how they were drawn, such as at a rising temperature.
"""

from typing import NamedTuple

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.candidates import Samples, is_measured
from tactgate.stats.ragged import Array

MAX_SAMPLES = 100_000  # Only the first items, with about this many samples, are tested.
SORTED = 0.75
DRIFTING = 0.15
Z = 4.5  # Σx/√Σx² passes this about once in 100,000 random orders, or less


class Order(NamedTuple):
    strength: float
    by: str


def _strength(figures: Array) -> float:
    """Return the size of the figures' mean if it is beyond chance, and else 0."""
    total = abs(figures.sum())
    return round(total / len(figures), 6) if total > Z * np.sqrt(figures @ figures) else 0.0


def _trends(sizes: Array, values: Array) -> Array:
    """Return the covariance of value and position, over that if sorted, in each run that varies."""
    run, values = ragged.owners(sizes), values.astype(np.int64)
    place = 2 * (np.arange(len(run)) - ragged.offsets_of(sizes)[run]) + 1 - sizes[run]
    in_order = values[ragged.sort_within(sizes, values)]
    found, most = (np.bincount(run, place * each) for each in (values, in_order))
    return found[most > 0] / most[most > 0]


def _clumps(sizes: Array, key: Array, alike: Array) -> Array:
    """Return equal neighbours beyond chance, over the most possible, in each run that varies."""
    run = ragged.owners(sizes)
    equal = np.bincount(run, ~ragged.run_heads(run, key), len(sizes))
    chance = ragged.divide(np.bincount(run, alike - 1, len(sizes)), sizes)
    room = sizes - np.bincount(run, 1 / alike, len(sizes)) - chance
    return (equal - chance)[room > 1e-9] / room[room > 1e-9]


def strongest_order(samples: Samples, correct: Array | None = None) -> Order:
    """Return what the samples are most ordered by. A pool's samples are taken model by model."""
    items = np.flatnonzero(ragged.offsets_of(samples.sizes)[:-1] < MAX_SAMPLES)
    run = ragged.owners(samples.sizes[items])
    if samples.model is not None:
        run = run * (len(samples.models) + 1) + samples.model[: len(run)] + 1
    rows = run.argsort(kind="stable")
    sizes = ragged.runs(ragged.run_heads(run[rows]))[1]
    run, part = ragged.owners(sizes), samples.select(items, rows)
    tests = {}
    for name, values in sorted(part.confidence.items()):
        known = is_measured(values)
        ranks = np.unique(values[known], return_inverse=True)[1]
        tests[name] = _trends(np.bincount(run[known]), ranks)
    key = np.append(part.key_of, -1)[part.spelling] + 1
    _, candidate, count = np.unique(
        run * (len(part.keys) + 1) + key, return_inverse=True, return_counts=True
    )
    tests["answer"] = _clumps(sizes, key, count[candidate])
    tests["how common their answer is"] = _trends(sizes, count[candidate] * (key > 0))
    if correct is not None:
        tests["whether they are right"] = _trends(sizes, correct[rows])
    return max(Order(_strength(figures), by) for by, figures in tests.items())
