"""What the features and the guards need to know of dev: scales, ranges and recurring answers."""

from statistics import NormalDist

import numpy as np

from tactgate.fitting.overlap import fit_word_weights
from tactgate.fitting.panel import fit_panel
from tactgate.policy.features import Basis, Scale
from tactgate.policy.forms import AnyForm
from tactgate.policy.guards import USUAL_SHARE, Guards, Span
from tactgate.stats.labelled import Labelled, rounded
from tactgate.stats.pool import Pool
from tactgate.stats.ragged import Array

KNOTS = 64
MAX_LABELS = 16
MIN_LABEL_SHARE = 0.1
MIN_LABEL_CASES = 10


def fit_basis(dev: Labelled, words: bool = False, form: AnyForm | None = None) -> Basis:
    weights = fit_word_weights(dev.pool) if words else None
    labels, records = tuple(find_labels(dev)), dev.gold_keys is not None
    return Basis(fit_scales(dev.pool), labels, weights, fit_panel(dev), records, form)


def fit_guards(pool: Pool) -> Guards:
    def usual(counts: Array) -> int:
        return int(np.quantile(counts, 1 - USUAL_SHARE, method="lower")) if len(counts) else 0

    spans = {}
    for name in sorted(pool.samples.confidence):
        channel = pool.channel(name)
        if len(values := channel.value[channel.ranked]):
            expected = bool(channel.ranked.mean() >= USUAL_SHARE)
            spans[name] = Span(float(values.min()) + 0.0, float(values.max()) + 0.0, expected)
    return Guards(usual(pool.samples.sizes), usual(pool.answered), spans)


def fit_scales(pool: Pool) -> dict[str, Scale]:
    """A scale for each of the channels that vary at all.

    Knots are dev values themselves, never interpolated, so the function depends on ranks alone.
    """
    scales = {}
    for name in sorted(pool.samples.confidence):
        channel = pool.channel(name)
        values = np.sort(channel.value[channel.ranked])
        if not len(values) or values[0] == values[-1]:
            continue
        knots = np.unique(values[(2 * np.arange(KNOTS) + 1) * len(values) // (2 * KNOTS)])
        edges = np.column_stack([values.searchsorted(knots, side) for side in ("left", "right")])
        below = np.concatenate([[0], edges.ravel(), [len(values)]])
        quantiles = ((below[:-1] + below[1:]) / 2 + 0.5) / (len(values) + 1)
        scores = [rounded(NormalDist().inv_cdf(q)) for q in quantiles]
        scales[name] = Scale(tuple((knots + 0.0).tolist()), tuple(scores))
    return scales


def find_labels(dev: Labelled) -> list[str]:
    """Answers that act as class labels, such as yes and no: common, and both right and wrong.

    Models over-use some labels, and a weight for each corrects that. Open-ended tasks have none.
    """
    samples = dev.samples
    seen = np.bincount(dev.pool.option_key)
    right = np.bincount(dev.pool.option_key, dev.right)
    usable = (seen >= MIN_LABEL_SHARE * len(dev)) & (
        np.minimum(right, seen - right) >= MIN_LABEL_CASES
    )
    keys = np.flatnonzero(usable)
    keys = keys[np.argsort(-seen[keys], kind="stable")[:MAX_LABELS]]
    return sorted(str(samples.keys[at]) for at in samples.key_of.searchsorted(keys))
