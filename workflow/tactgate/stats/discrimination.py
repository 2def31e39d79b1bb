"""Measure whether confidence ranks right answers above wrong ones, within items and overall."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.candidates import (
    MAIN_CHANNEL,
    NO_PRIMARY,
    Candidates,
    Channel,
    Samples,
    is_measured,
)
from tactgate.stats.ragged import Array


class Discrimination(NamedTuple):
    """A discrimination says how well confidence ranks one item's right and wrong samples.

    Attributes:
        n_correct: The number of right samples.
        n_wrong: The number of wrong samples.
        n_pairs: The number of (right, wrong) pairs, `n_correct * n_wrong`.
        u: The Mann-Whitney U: pairs whose right sample is more confident, plus half of the ties.
        auc: The area under the ROC curve, `u / n_pairs`.
        d: Somers' D, `2 * auc - 1`. It is 1 for a perfect ranking, and -1 for the reverse.
        variance: The variance of `d` if confidence were unrelated to being right.

    Example:
        >>> item_discrimination([0.9, 0.2], [1, 0])
        Discrimination(n_correct=1, n_wrong=1, n_pairs=1, u=1.0, auc=1.0, d=1.0, variance=1.0)
    """

    n_correct: int
    n_wrong: int
    n_pairs: int
    u: float
    auc: float
    d: float
    variance: float


def discriminate(channel: Channel, right: Array) -> dict[str, Array]:
    """Return the fields of `Discrimination` for every item, given which candidates are right.

    An item without both a right and a wrong ranked sample has NaN for `auc`, `d` and `variance`.
    """
    hit = right[channel.candidate] & channel.ranked
    m, n1 = channel.size, channel.item_sum(hit)
    pairs = n1 * (m - n1)
    u = channel.item_sum(channel.twice_midrank * hit) / 2 - n1 * (n1 + 1) / 2
    starts, t = channel.ties
    tied = t > 1
    starts, t = starts[tied], t[tied] * channel.ranked[starts[tied]]
    untied = 1 - ragged.divide(
        np.bincount(channel.item[starts], t * t * t - t, len(m)), m * m * m - m
    )
    auc = ragged.divide(u, pairs, np.nan)
    return {
        "n_correct": n1.astype(np.int64),
        "n_wrong": (m - n1).astype(np.int64),
        "n_pairs": pairs.astype(np.int64),
        "u": u.astype(float),
        "auc": auc,
        "d": 2 * auc - 1,
        "variance": ragged.divide((m + 1) * untied, 3 * pairs, np.nan),
    }


def item_discrimination(
    confidences: Sequence[float] | Array, correct: Sequence[int] | Array
) -> Discrimination | None:
    """Measure how well confidence ranks one item's right samples above its wrong ones.

    This is the within-question discrimination of Taubenfeld et al. (2025). Ties count one half.

    Args:
        confidences: Each sample's confidence, on any scale. Only their order matters.
        correct: For each sample, 1 (or True) if it is right and 0 if it is wrong.

    Returns:
        Somers' D, the AUC and their counts, or None if all samples are right or all are wrong.

    Raises:
        ValueError: The vectors are empty or differ in length, a confidence is not finite, or a
            label is not 0 or 1.

    Example:
        >>> result = item_discrimination([0.8, 0.5, 0.5, 0.4], [1, 1, 0, 0])
        >>> result.auc, result.d
        (0.875, 0.75)
    """
    values, labels = np.asarray(confidences, dtype=float), np.asarray(correct)
    if values.ndim != 1 or values.shape != labels.shape or not len(values):
        raise ValueError("confidences and labels must be non-empty vectors of one length")
    if not np.isfinite(values).all():
        raise ValueError("every confidence must be finite")
    if not np.isin(labels, (0, 1)).all():
        raise ValueError("every label must be 0 or 1")
    values = np.unique(values, return_inverse=True)[1].astype(float)
    sizes, primary = np.array([len(values)]), np.array([NO_PRIMARY])
    keys, confidence = ("0", "1"), {MAIN_CHANNEL: values}
    candidates = Candidates(
        Samples(sizes, labels.astype(int), keys, np.arange(2), confidence, primary)
    )
    columns = discriminate(candidates.channel(), candidates.key == 1)
    result = Discrimination(**{name: column[0].item() for name, column in columns.items()})
    return result if result.n_pairs else None


def aggregate_items(n_pairs: Array, d: Array, variance: Array) -> dict[str, Any]:
    """Average D over the items that have one, weighted by pairs, with its standard errors and z."""
    informative = n_pairs > 0
    weight, d, variance = n_pairs[informative], d[informative], variance[informative]
    q, total = len(weight), weight.sum()
    counts = {"items": len(n_pairs), "informative_items": q, "pairs": total}
    if not q:
        return counts | dict.fromkeys(("d", "se_null", "se_jackknife", "se", "z")) | {"pairs": 0}
    weighted = (weight * d).sum()
    se_null = se_jackknife = float(np.sqrt((weight * variance * weight).sum()) / total)
    if q > 1:
        left_out = (weighted - weight * d) / (total - weight)
        se_jackknife = float(np.sqrt((q - 1) * left_out.var()))
    se = max(se_null, se_jackknife, float(0.5 / np.sqrt(total)))
    overall = float(weighted / total)
    errors = {"se_null": se_null, "se_jackknife": se_jackknife, "se": se}
    return counts | {"pairs": total.item(), "d": overall, **errors, "z": overall / se}


def aggregate_table(
    table: Mapping[str, Array], rows: Array | slice = slice(None)
) -> dict[str, Any]:
    return aggregate_items(table["n_pairs"][rows], table["d"][rows], table["variance"][rows])


def cross_item_auc(confidence: Array, correct: Array) -> float | None:
    """Return the AUC that ignores item boundaries, and so rewards knowing which items are easy."""
    known = is_measured(confidence)
    if not known.any():
        return None
    result = item_discrimination(confidence[known], correct[known])
    return None if result is None else result.auc
