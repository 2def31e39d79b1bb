"""Does confidence rank right answers above wrong ones? Within an item, then pooled over items."""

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
    n_correct: int
    n_wrong: int
    n_pairs: int
    u: float
    auc: float
    d: float
    variance: float  # of D, if confidence said nothing


def discriminate(channel: Channel, right: Array) -> dict[str, Array]:
    """The fields of `Discrimination` for every item, given which options are right.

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
    """Somers' D and the AUC of one item's confidences against its 0/1 labels.

    Returns None when every sample is right or every sample is wrong. Raises ValueError on empty
    or unequal vectors, a confidence that is not finite, or a label other than 0 and 1. This is the
    within-question discrimination of Taubenfeld et al. (2025), with ties counting one half.

    >>> item_discrimination([0.8, 0.5, 0.5, 0.4], [1, 1, 0, 0]).d
    0.75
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


def pool_items(n_pairs: Array, d: Array, variance: Array) -> dict[str, Any]:
    """Pair-weighted D over the items that have one, with its standard errors and z."""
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
    pooled = float(weighted / total)
    errors = {"se_null": se_null, "se_jackknife": se_jackknife, "se": se}
    return counts | {"pairs": total.item(), "d": pooled, **errors, "z": pooled / se}


def pool_table(table: Mapping[str, Array], rows: Array | slice = slice(None)) -> dict[str, Any]:
    """`pool_items` on some rows of what `discriminate` returned."""
    return pool_items(table["n_pairs"][rows], table["d"][rows], table["variance"][rows])


def cross_item_auc(confidence: Array, correct: Array) -> float | None:
    """The AUC that ignores item boundaries. It rewards knowing which questions are easy."""
    known = is_measured(confidence)
    if not known.any():
        return None
    result = item_discrimination(confidence[known], correct[known])
    return None if result is None else result.auc
