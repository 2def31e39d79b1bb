"""Count the requests for a certificate that have been tested on the same items."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tactgate.provenance.ledger import Entry, arrays_of
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import locate

TEST_RISK = "test_risk"


def count_tries(
    entries: Sequence[Entry], items: Array, request: str, confidence: float
) -> dict[str, Any]:
    """Count this request and every other one that was tested on any of these items.

    By the union bound, all of their certificates hold together with `confidence_left`.
    """
    spent = {request: 1 - confidence}
    for entry in entries:
        if entry["event"] == TEST_RISK and entry["request"] not in spent:
            tested = np.frombuffer(arrays_of(entries)[entry["items_sha256"]](), "<u8")
            if (locate(tested, items) >= 0).any():
                spent[entry["request"]] = 1 - entry["confidence"]
    return {"count": len(spent), "confidence_left": max(0.0, round(1 - sum(spent.values()), 9))}
