"""Measure what a gate sees of an item: how its samples agree, and back the shipped answer."""

import numpy as np

from tactgate.policy.features import Columns
from tactgate.policy.prediction import Prediction
from tactgate.stats import ragged
from tactgate.stats.candidates import at
from tactgate.stats.ragged import Array

SIGNALS = ("agreement", "margin", "entropy", "distinct", "support", "confidence")
# These scales bring a value of each decade to 13 digits. Past 1e22, powers of ten are inexact.
_DECADES, _SCALES = 10.0 ** np.arange(-9, 13), 10.0 ** np.arange(22, -1, -1)


def measure_signals(prediction: Prediction, k: Array) -> Columns:
    """Return the signals of items that should have `k` samples. Missing ones count as failed."""
    candidates, shipped = prediction.candidates, prediction.candidate
    count, size = candidates.count.astype(float), np.maximum(k, 1.0)
    top = margin = candidates.item_max(count)
    if candidates.contested:
        leads = count == top[candidates.item]
        margin = (top - candidates.item_max(count * ~leads)) * (candidates.item_count(leads) == 1)
    # A sample with no answer is an outcome of its own, and adds 1·ln 1 = 0 to this sum.
    concentration = candidates.item_sum(count * np.log(count))
    scale = size * np.log(size)
    # Rounding keeps a value that is on a threshold on it.
    return {
        "samples": k,
        "agreement": top / size,
        "margin": margin / size,
        "entropy": ragged.rounded_to(ragged.divide(scale - concentration, scale), 12) + 0.0,
        "distinct": candidates.distinct,
        "support": at(count, shipped, 0) / size,
        "confidence": _significant(at(candidates.channel().candidate_mean(), shipped, np.nan)),
        "has_answer": prediction.spelling >= 0,
    }


def _significant(values: Array) -> Array:
    """Drop the last bits of a mean, on any scale: three samples at 0.7 must give 0.7."""
    scale = _SCALES[_DECADES.searchsorted(np.abs(values), "right")]
    return np.where(scale < 1e22, np.rint(values * scale) / scale, values)
