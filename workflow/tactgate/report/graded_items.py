"""Compute the curves and comparisons that no artifact holds, from a split's items with gold."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tactgate.policy.gates import PROBABILITY
from tactgate.report.formatting import per_thousand
from tactgate.stats.metrics import Tally, risk_curve
from tactgate.stats.ragged import Array
from tactgate.tables.items import flags
from tactgate.tables.parquet import to_arrays

CURVE_POINTS, CALIBRATION_BINS = 120, 8


@dataclass(frozen=True)
class GradedItems:
    """Graded items are weighted to stand for their side of the gate, as in `metrics.json`."""

    table: pa.Table
    columns: dict[str, Array]
    weight: Array | None  # shares that sum to 1, or None where a side of the gate has no gold

    @staticmethod
    def of(table: pa.Table) -> "GradedItems":
        known = flags(table["gold"].is_valid()) & flags(table["correct"].is_valid())
        tally = Tally.of(flags(table["accept"]), flags(table["correct"]), known)
        columns = to_arrays(table := table.filter(known))
        weights = tally.weights and np.where(columns["accept"], *tally.weights) / tally.items
        return GradedItems(table, columns, weights)

    def risk_by_coverage(self) -> tuple[Array, Array]:
        assert self.weight is not None
        trust = self.columns["trust"]
        risk = risk_curve(trust, self.columns["correct"], self.weight)
        at = np.unique(np.linspace(len(risk) // 20, len(risk) - 1, CURVE_POINTS).astype(int))
        return self.weight[np.argsort(-trust)].cumsum()[at], risk[at]

    def calibration(self, learned: bool) -> tuple[Array, Array, Array]:
        """Return the mean score, accuracy and weight of bins with about equal numbers of items."""
        assert self.weight is not None
        score = self.columns[PROBABILITY if learned else "support"]
        if len(edges := np.unique(score)[1:]) >= CALIBRATION_BINS:
            steps = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS
            edges = np.unique(np.quantile(score, steps, method="lower"))
        bins = edges.searchsorted(score, "right")
        sizes, total, right = (
            np.bincount(bins, self.weight * v) for v in (1, score, self.columns["correct"])
        )
        filled = sizes > 0
        return total[filled] / sizes[filled], right[filled] / sizes[filled], sizes[filled]

    def against_agreement(self) -> str | None:
        """Compare the policy, item by item, with accepting as many items by agreement alone."""
        weight, accept = self.weight, self.columns["accept"]
        if weight is None or not accept.any():
            return None
        _, level = np.unique(-self.columns["agreement"], return_inverse=True)
        mass = np.bincount(level, weight)
        taken = ((weight @ accept - (mass.cumsum() - mass)) / mass).clip(0, 1)[level]
        majority = self.columns.get("correct_majority")
        policy = weight * (accept & ~self.columns["correct"])
        simple = weight * taken * ~(self.columns["correct"] if majority is None else majority)
        lead, noise = (
            (simple - policy).sum(),
            1.96 * np.linalg.norm(simple - policy) + 1e-12,
        )
        rule = "Accepting" if majority is None else "Accepting the majority's answer to"
        how = "worse" if lead > noise else "better" if lead < -noise else "about as well"
        return (
            f"{rule} as many questions by agreement alone did {how}: {per_thousand(simple.sum())} "
            f"wrong in 1,000, against {per_thousand(policy.sum())}."
        )
