"""A split's items with gold, for the curves and comparisons that no artifact holds."""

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
class Judged:
    """Each item stands for its side of the gate, as in `metrics.json`, by `weight` (in all, 1)."""

    table: pa.Table
    columns: dict[str, Array]
    weight: Array | None  # None where a side of the gate has no gold

    @staticmethod
    def of(table: pa.Table) -> "Judged":
        known = flags(table["gold"].is_valid()) & flags(table["correct"].is_valid())
        tally = Tally.of(flags(table["accept"]), flags(table["correct"]), known)
        columns = to_arrays(table := table.filter(known))
        weights = tally.weights and np.where(columns["accept"], *tally.weights) / tally.items
        return Judged(table, columns, weights)

    def risk_by_coverage(self) -> tuple[Array, Array]:
        assert self.weight is not None
        trust = self.columns["trust"]
        risk = risk_curve(trust, self.columns["correct"], self.weight)
        at = np.unique(np.linspace(len(risk) // 20, len(risk) - 1, CURVE_POINTS).astype(int))
        return self.weight[np.argsort(-trust)].cumsum()[at], risk[at]

    def calibration(self, learned: bool) -> tuple[Array, Array, Array]:
        """The mean score, share right and size of bins that hold about equal numbers of items."""
        assert self.weight is not None
        score = self.columns[PROBABILITY if learned else "support"]
        if len(edges := np.unique(score)[1:]) >= CALIBRATION_BINS:
            steps = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS
            edges = np.unique(np.quantile(score, steps, method="lower"))
        bins = edges.searchsorted(score, "right")
        sizes, total, right = (
            np.bincount(bins, self.weight * v) for v in (1, score, self.columns["correct"])
        )
        return (
            total[sizes > 0] / sizes[sizes > 0],
            right[sizes > 0] / sizes[sizes > 0],
            sizes[sizes > 0],
        )

    def against_agreement(self) -> str | None:
        """How the policy compares with accepting as many items by agreement alone, item by item."""
        weight, accept = self.weight, self.columns["accept"]
        if weight is None or not accept.any():
            return None
        _, level = np.unique(-self.columns["agreement"], return_inverse=True)
        mass = np.bincount(level, weight)
        taken = ((weight @ accept - (mass.cumsum() - mass)) / mass).clip(0, 1)[level]
        majority = self.columns.get("correct_majority")
        ours = weight * (accept & ~self.columns["correct"])
        theirs = weight * taken * ~(self.columns["correct"] if majority is None else majority)
        lead, noise = (theirs - ours).sum(), 1.96 * np.linalg.norm(theirs - ours) + 1e-12
        rule = "Accepting" if majority is None else "Accepting the majority's answer to"
        how = "worse" if lead > noise else "better" if lead < -noise else "about as well"
        return (
            f"{rule} as many questions by agreement alone did {how}: {per_thousand(theirs.sum())} "
            f"wrong in 1,000, against {per_thousand(ours.sum())}."
        )
