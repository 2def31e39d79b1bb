"""Compute selective-prediction metrics, exact intervals and McNemar's test. 0/0 is None."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.ragged import Array


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Tally:
    """A tally counts what a gate did with some items, not all of which need have gold.

    Coverage needs no gold. The other figures take the items with gold on each side of the gate
    for a random sample of that side, and are None where a side that they need has none.
    """

    accepted: float
    reviewed: float
    accepted_known: float  # accepted items with gold
    reviewed_known: float
    escaped: float  # known errors among the accepted
    caught: float  # known errors among the reviewed

    @classmethod
    def of(cls, accept: Array, correct: Array, known: Array | bool = True) -> "Tally":
        wrong, review = known & ~correct, ~accept
        masks = accept, review, accept & known, review & known, accept & wrong, review & wrong
        return cls(*(int(np.count_nonzero(mask)) for mask in masks))

    def times(self, factor: float) -> "Tally":
        return Tally(*(factor * count for count in astuple(self)))

    @property
    def items(self) -> float:
        return self.accepted + self.reviewed

    @property
    def coverage(self) -> float:
        return ratio(self.accepted, self.items) or 0.0

    @property
    def selective_risk(self) -> float | None:
        return ratio(self.escaped, self.accepted_known)

    @property
    def weights(self) -> tuple[float, float] | None:
        """Return how many items each accepted item with gold stands for, and each reviewed one."""
        accepted = ratio(self.accepted, self.accepted_known) if self.accepted else 0.0
        reviewed = ratio(self.reviewed, self.reviewed_known) if self.reviewed else 0.0
        if accepted is None or reviewed is None:
            return None
        return accepted or reviewed, reviewed or accepted

    def _capture(self, caught: float, escaped: float) -> float | None:
        if (weights := self.weights) is None:
            return None
        return ratio(weights[1] * caught, weights[1] * caught + weights[0] * escaped)

    @property
    def error_capture(self) -> float | None:
        return self._capture(self.caught, self.escaped)

    def figures(self) -> dict[str, Any]:
        vouched = not self.accepted and self.reviewed_known
        return {
            "accepted": self.accepted,
            "reviewed": self.reviewed,
            "coverage": ratio(self.accepted, self.items),
            "selective_accuracy": ratio(self.accepted_known - self.escaped, self.accepted_known),
            "selective_risk": self.selective_risk,
            "error_capture": self.error_capture,
            "review_precision": ratio(self.caught, self.reviewed_known),
            "escaped_errors": self.escaped if self.accepted_known or vouched else None,
        }

    def intervals(self, level: float = 0.95) -> dict[str, Any]:
        """Return exact intervals. Error capture's is found on the known errors, then weighted."""
        known, capture = self.accepted_known, None
        if self.error_capture is not None:
            shares = interval(self.caught, self.caught + self.escaped, level) or []
            capture = [self._capture(share, 1 - share) for share in shares]
        return {
            "coverage": interval(self.accepted, self.items, level),
            "selective_accuracy": interval(known - self.escaped, known, level),
            "selective_risk": interval(self.escaped, known, level),
            "error_capture": capture,
            "review_precision": interval(self.caught, self.reviewed_known, level),
        }


def interval(successes: float, trials: float, level: float = 0.95) -> list[float] | None:
    """Return the exact (Clopper-Pearson) two-sided interval."""
    from scipy.special import betaincinv

    if not trials:
        return None
    tail, failures = (1 - level) / 2, trials - successes
    low = betaincinv(successes, failures + 1, tail) if successes else 0.0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0
    return [float(low), float(high)]


def binomial_tail(errors: Any, trials: Any, rate: float) -> Array:
    """Return P(Binomial(trials, rate) ≤ errors), continued smoothly between whole counts."""
    from scipy.special import betainc

    right = np.asarray(trials, dtype=float) - errors
    return np.where(right > 0, betainc(np.maximum(right, 1e-9), errors + 1, 1 - rate), 1.0)


def mcnemar(wins: float, losses: float) -> float:
    """Return the exact two-sided p-value for paired wins against losses."""
    return min(1.0, 2 * float(binomial_tail(min(wins, losses), wins + losses, 0.5)))


def risk_curve(trust: Array, correct: Array, weight: Array | None = None) -> Array:
    """Return the error rate among the k most trusted items. Tied items share their mean error."""
    return _curve(trust, correct, weight)[0]


def _curve(trust: Array, correct: Array, weight: Array | None) -> tuple[Array, Array]:
    order = np.argsort(-trust)
    weight = np.ones(len(trust)) if weight is None else weight[order]
    starts, lengths = ragged.runs(ragged.run_heads(trust[order]))
    errors, mass = (
        (np.add.reduceat(values, starts) / lengths).repeat(lengths)
        for values in (~correct[order] * weight, weight)
    )
    return errors.cumsum() / mass.cumsum(), mass


def aurc(trust: Array, correct: Array, weight: Array | None = None) -> float | None:
    """Return the area under `risk_curve`; lower is better."""
    if not len(trust):
        return None
    risks, mass = _curve(trust, correct, weight)
    return float(np.average(risks, weights=mass))
