"""What a vote is fitted on: labelled dev items, and what the fits to all their folds share."""

from functools import cached_property
from typing import Any

import numpy as np

from tactgate.policy.features import Columns, FeatureSpec, candidate_features
from tactgate.stats.discrimination import discriminate, pool_table
from tactgate.stats.labelled import LabelledItems, rounded
from tactgate.stats.ragged import Array
from tactgate.stats.tempering import derive_gamma


class Training:
    def __init__(self, dev: LabelledItems, spec: FeatureSpec) -> None:
        self.dev, self.candidates, self.spec = dev, dev.candidates, spec
        self.everything = np.ones(len(dev), dtype=bool)
        self.known: dict[object, Any] = {}  # what one fit has worked out, and another may ask for

    @cached_property
    def features(self) -> Columns:
        return candidate_features(self.candidates, self.spec)

    @cached_property
    def contested(self) -> Array:
        """Items with a right and a wrong option: the only ones that can teach a vote anything."""
        right = self.candidates.item_sum(self.dev.right)
        return (right > 0) & (right < self.candidates.distinct)

    @cached_property
    def _discrimination(self) -> Columns:
        return discriminate(self.candidates.channel(), self.dev.right)

    def gamma(self, train: Array) -> float:
        """γ from the items that the mask `train` picks."""
        right = self.candidates.item_sum(self.candidates.count * self.dev.right)[train].sum()
        pooled = pool_table(self._discrimination, train)
        return rounded(derive_gamma(pooled, right, self.candidates.answered[train].sum())["gamma"])
