"""Freeze each confidence channel's distribution on dev as a step function to normal scores."""

from statistics import NormalDist
from typing import Any

import numpy as np

from tactgate.fitting.labelled import rounded
from tactgate.pool import Pool

KNOTS = 64


def fit_scales(pool: Pool) -> dict[str, dict[str, Any]]:
    """The scales that `features.normal_scores` reads, for the channels that vary at all.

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
        scales[name] = {"knots": (knots + 0.0).tolist(), "scores": scores}
    return scales
