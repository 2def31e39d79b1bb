"""Compare stopping early on the holdout with the same policy on every sample."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.evaluation.scoring import WeightedItems, columns_of
from tactgate.policy.document import PolicyDocument
from tactgate.stats.metrics import Tally, ratio
from tactgate.tables.decisions import ALL_SAMPLES
from tactgate.tables.items import flags


def _sampling(samples: pa.ChunkedArray, tokens: pa.ChunkedArray | None = None) -> dict[str, Any]:
    figures = {"mean": pc.mean(samples).as_py(), "max": pc.max(samples).as_py()}
    return figures if tokens is None else figures | {"tokens": pc.mean(tokens).as_py()}


def summarise_savings(scored: pa.Table, policy: PolicyDocument) -> dict[str, Any]:
    """Return `samples` for `metrics.json` and, for a policy that stops early, `all_samples`."""
    if not policy.stopping:
        return {"samples": _sampling(scored["samples"])}
    scored = scored.filter(~flags(scored["copy"]))
    columns = columns_of(scored)
    items, known, stopped = WeightedItems(columns), columns["known"], columns["accept"]
    accept, correct = (flags(scored[name + ALL_SAMPLES]) for name in ("accept", "correct"))
    # Gold is weighted by the decisions that were made, as those are what it was collected after.
    sides = [items.share(side) for side in (accept, accept & ~correct, ~accept & ~correct)]
    taken, escaped, caught = (share or 0.0 for share in sides)
    tally, early = Tally.of(accept, correct, known), items.tally
    gate = tally.figures() | {
        "selective_accuracy": ratio(taken - escaped, taken),
        "selective_risk": ratio(escaped, taken),
        "error_capture": ratio(caught, caught + escaped),
        "review_precision": ratio(caught, 1 - taken) if items.tally.weights else None,
        "aurc": items.aurc(scored["trust" + ALL_SAMPLES].to_numpy(), correct),
    }
    used = _sampling(scored["samples_used"], scored["tokens_used"])
    every = _sampling(scored["samples"], scored["tokens" + ALL_SAMPLES])
    unsettled = int(np.count_nonzero(scored["needs_samples"]))
    ran_out = f" {unsettled:,} ran out of samples unsettled, and were reviewed." * bool(unsettled)
    return {
        "samples": used | {"unsettled": unsettled},
        "all_samples": {
            "samples": every,
            **items.measured("accuracy", correct),
            "gate": gate,
            # A win is an item that is correct, accepted or escaped only when stopping early.
            "paired": {
                "correct": items.paired(columns["correct"], correct),
                "accepted": items.paired(stopped & known, accept & known),
                "escaped": items.paired(
                    stopped & ~columns["correct"] & known, accept & ~correct & known
                ),
            },
            "summary": (
                f"Stopping early used {used['mean']:.1f} samples an item in place of "
                f"{every['mean']:.3g}, and accepted {early.coverage:.0%} of items in place of "
                f"{tally.coverage:.0%}.{ran_out}"
            ),
        },
    }
