"""Hold dev items with their labels, and divide them into folds and parts."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from tactgate.base.lazy import lazy
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates, Samples
from tactgate.stats.ragged import Array

FOLDS = 5
FITTING_SHARE = 0.3  # the share of dev to fit on, when the rest is kept for a certificate


@dataclass(frozen=True)
class LabelledItems:
    """The items' order says nothing about them, so any stretch of them is a random sample."""

    samples: Samples
    correct: Array  # whether each sample is right
    primary_correct: Array  # whether each item's primary answer is right
    unit: Array  # each item's unit, numbered from 0; a unit's items are never separated
    group: Array | None = None  # each item's group name, or None where it has none
    has_gold: bool = True  # Without gold, every label is False.
    gold_keys: Array | None = None  # only for records: the keys that each item's gold accepts

    def __len__(self) -> int:
        return len(self.unit)

    def take(self, items: Array) -> "LabelledItems":
        rows = self.samples.rows_of(items)
        return LabelledItems(
            self.samples.select(items, rows),
            self.correct[rows],
            self.primary_correct[items],
            np.unique(self.unit[items], return_inverse=True)[1],
            None if self.group is None else self.group[items],
            self.has_gold,
            None if self.gold_keys is None else self.gold_keys[items],
        )

    def with_samples(self, samples: Samples, rows: Array | slice) -> "LabelledItems":
        """Return the same items with only the given samples, which were in `rows`."""
        return replace(self, samples=samples, correct=self.correct[rows])

    def reordered(self, rows: Array | slice) -> "LabelledItems":
        return self.with_samples(self.samples.select(slice(None), rows), rows)

    @lazy
    def candidates(self) -> Candidates:
        return Candidates(self.samples)

    @lazy
    def right(self) -> Array:
        """This mask marks the candidates that are right."""
        return self.candidates.per_candidate(self.correct)

    @lazy
    def fold(self) -> Array:
        return self.unit % FOLDS

    def calibration(self, certify: bool) -> Array:
        """Mark the items that no fit may touch. The choice depends on their order alone."""
        return (self.unit >= np.ceil(FITTING_SHARE * (self.unit.max(initial=-1) + 1))) & certify

    def fitting_part(self, certify: bool) -> "LabelledItems":
        return self.take(np.flatnonzero(~self.calibration(certify))) if certify else self

    def credit(self, score: Array) -> Array:
        """Return each item's share of a right answer under the candidates' scores, ties split."""
        leaders = self.candidates.leaders(score)
        right = self.candidates.item_sum(leaders & self.right)
        return ragged.divide(right, self.candidates.item_sum(leaders))


def large_groups(group: Array | None, among: Array, min_items: int) -> dict[str, Array]:
    """Return a mask for each group that has at least `min_items` items in the mask `among`."""
    if group is None:
        return {}
    sizes = Counter(group[among])
    names = sorted(name for name, size in sizes.items() if name and size >= min_items)
    return {name: among & (group == name) for name in names}


def rounded(value: float) -> float:
    """Round to six decimals, far coarser than processors differ by, so that hashes agree."""
    return round(float(value), 6) + 0.0
