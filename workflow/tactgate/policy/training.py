"""Hold the labelled dev items that a vote is fitted on, and the work that all folds share."""

from functools import cached_property
from typing import Any

import numpy as np

from tactgate.policy.features import Columns, FeatureSpec, candidate_features
from tactgate.stats.discrimination import aggregate_table, discriminate
from tactgate.stats.labelled import LabelledItems, rounded
from tactgate.stats.ragged import Array
from tactgate.stats.tempering import derive_gamma


class Training:
    def __init__(self, dev: LabelledItems, spec: FeatureSpec) -> None:
        self.dev, self.candidates, self.spec = dev, dev.candidates, spec
        self.everything = np.ones(len(dev), dtype=bool)
        self.cache: dict[object, Any] = {}  # results of one fit that another may reuse

    @cached_property
    def features(self) -> Columns:
        return candidate_features(self.candidates, self.spec)

    @cached_property
    def contested(self) -> Array:
        """These items have a right and a wrong candidate. No others can teach a vote anything."""
        right = self.candidates.item_sum(self.dev.right)
        return (right > 0) & (right < self.candidates.distinct)

    @cached_property
    def _discrimination(self) -> Columns:
        return discriminate(self.candidates.channel(), self.dev.right)

    def gamma(self, train: Array) -> float:
        """Derive γ from the items in the mask `train`."""
        right = self.candidates.item_sum(self.candidates.count * self.dev.right)[train].sum()
        pooled = aggregate_table(self._discrimination, train)
        return rounded(derive_gamma(pooled, right, self.candidates.answered[train].sum())["gamma"])
