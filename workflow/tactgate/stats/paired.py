"""Compare two policies on the same items, and allow for the number of comparisons."""

import math

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.ragged import Array


def aurc_parts(trust: Array, correct: Array) -> Array:
    """Return each item's part in AURC: its own error, and its effect on the others' ranks.

    The parts are influence values: their mean is AURC, and their spread gives its standard error.
    """
    order, n = np.argsort(-trust), len(trust)
    starts, lengths = ragged.runs(ragged.run_heads(trust[order]))

    def shared(values: Array) -> Array:
        return (np.add.reduceat(values, starts) / lengths).repeat(lengths)

    def from_here_on(values: Array) -> Array:
        return shared((values / np.arange(1, n + 1))[::-1].cumsum()[::-1])

    wrong = (~correct[order]).astype(float)
    curve = shared(wrong).cumsum() / np.arange(1, n + 1)
    parts = np.empty(n)
    parts[order] = wrong * from_here_on(np.ones(n)) - from_here_on(curve) + curve.mean()
    return parts


def z_score(differences: Array, unit: Array) -> float:
    """Return the mean over its standard error. Items of one unit may depend on each other."""
    if not len(differences):
        return 0.0
    spread = np.linalg.norm(np.bincount(unit, differences))
    return round(float(differences.sum() / spread), 9) if spread > 1e-9 else 0.0


def two_sided(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def holm(p_values: Array) -> Array:
    """Return Holm's adjusted p-values, which bound the chance of any false finding."""
    order = p_values.argsort(kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)
