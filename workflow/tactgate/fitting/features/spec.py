"""Fit the features' scales and labels, and the guards' ranges, to dev."""

from statistics import NormalDist

import numpy as np

from tactgate.fitting.features.members import fit_ensemble
from tactgate.fitting.features.word_weights import fit_word_weights
from tactgate.policy.features import FeatureSpec, Scale
from tactgate.policy.forms import AnyForm
from tactgate.policy.guards import USUAL_SHARE, Guards, Span
from tactgate.stats.candidates import Candidates
from tactgate.stats.labelled import LabelledItems, rounded
from tactgate.stats.ragged import Array

KNOTS = 64
MAX_LABELS = 16
MIN_LABEL_SHARE = 0.1
MIN_LABEL_CASES = 10


def fit_feature_spec(
    dev: LabelledItems, words: bool = False, form: AnyForm | None = None
) -> FeatureSpec:
    weights = fit_word_weights(dev.candidates) if words else None
    labels, records = tuple(find_labels(dev)), dev.gold_keys is not None
    scales = fit_scales(dev.candidates)
    return FeatureSpec(scales, labels, weights, fit_ensemble(dev), records, form)


def fit_guards(candidates: Candidates) -> Guards:
    def usual(counts: Array) -> int:
        return int(np.quantile(counts, 1 - USUAL_SHARE, method="lower")) if len(counts) else 0

    spans = {}
    for name in sorted(candidates.samples.confidence):
        channel = candidates.channel(name)
        if len(values := channel.value[channel.ranked]):
            expected = bool(channel.ranked.mean() >= USUAL_SHARE)
            spans[name] = Span(float(values.min()) + 0.0, float(values.max()) + 0.0, expected)
    return Guards(usual(candidates.samples.sizes), usual(candidates.answered), spans)


def fit_scales(candidates: Candidates) -> dict[str, Scale]:
    """Fit a map to normal scores for each confidence channel that varies.

    Knots are dev values themselves, never interpolated, so the map depends on ranks alone.
    """
    scales = {}
    for name in sorted(candidates.samples.confidence):
        channel = candidates.channel(name)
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


def find_labels(dev: LabelledItems) -> list[str]:
    """Return the answers that act as class labels: common, and often both right and wrong.

    Models over-use some labels, and a weight for each corrects that. Open-ended tasks have none.
    """
    samples = dev.samples
    seen = np.bincount(dev.candidates.key)
    right = np.bincount(dev.candidates.key, dev.right)
    common = seen >= MIN_LABEL_SHARE * len(dev)
    keys = np.flatnonzero(common & (np.minimum(right, seen - right) >= MIN_LABEL_CASES))
    keys = keys[np.argsort(-seen[keys], kind="stable")[:MAX_LABELS]]
    return sorted(str(samples.keys[at]) for at in samples.key_of.searchsorted(keys))
