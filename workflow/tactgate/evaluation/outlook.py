"""Say what gain a holdout could detect, before its gold is read."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.stats.metrics import binomial_tail
from tactgate.tables.items import flags

LEVEL = 0.05
POWER = 0.8


def detectable_gain(differing: int, items: int) -> float | None:
    """Return the true gain in accuracy that McNemar's exact test would find four times in five.

    It supposes that one of two differing answers is always right. Where both can be wrong, fewer
    items count in the test, and a slightly smaller gain is detectable.
    """
    losses = np.arange(max(0, differing // 2 - 2 * math.isqrt(differing) - 2), differing // 2 + 1)
    significant = losses[2 * binomial_tail(losses, differing, 0.5) <= LEVEL]
    if not len(significant):
        return None
    from scipy.special import betaincinv

    most = significant.max()
    win_rate = betaincinv(differing - most, most + 1, POWER)
    return float((2 * win_rate - 1) * differing / items)


def outlook(decisions: pa.Table, method: str) -> dict[str, Any]:
    items, majority = len(decisions), decisions["answer_majority"]
    votes: dict[str, dict[str, Any]] = {}
    for name in decisions.column_names:
        if name.startswith("answer_") and name != "answer_majority":
            differing = int(flags(pc.not_equal(decisions[name], majority)).sum())
            votes[name.removeprefix("answer_")] = {
                "differing": differing,
                "largest_possible_gain": differing / items,
                "detectable_gain": detectable_gain(differing, items),
            }
    method = method if method in votes else "tact"
    differing, gain = votes[method]["differing"], votes[method]["detectable_gain"]
    reach = f"a gain of about {100 * gain:.2g} points or more" if gain else "no gain at all"
    return {
        "items": items,
        "accepted": int(flags(pc.equal(decisions["decision"], "ACCEPT")).sum()),
        "votes": votes,
        "summary": (
            f"{method} and majority differ on {differing:,} of {items:,} items, so this holdout "
            f"could detect {reach}."
        ),
    }
