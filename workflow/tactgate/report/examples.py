"""Pick the report's examples: accepted errors with their samples, and the commonest respellings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.stats.candidates import Candidates
from tactgate.tables.items import Items

MAX_ERRORS = 20
MAX_ANSWERS = 6
MAX_SPELLINGS = 8


def tally_answers(items: Items, item_id: str) -> dict[str, Any]:
    """Return an item's most frequent answers, with their counts and mean confidence."""
    one = items.take(np.array([pc.index(items.ids, item_id).as_py()]))
    candidates = Candidates(one.samples)
    means = candidates.channel().candidate_mean()
    texts = one.shown(candidates.spelling).to_pylist()
    return {
        "answers": [
            (
                texts[at],
                int(candidates.count[at]),
                None if np.isnan(means[at]) else float(means[at]),
            )
            for at in np.argsort(-candidates.count, kind="stable")[:MAX_ANSWERS]
        ],
        "other_answers": max(0, len(texts) - MAX_ANSWERS),
        "unanswered": int(one.samples.sizes[0] - candidates.answered[0]),
    }


def escaped_errors(errors: pa.Table, load_shard: Callable[[str], Items]) -> list[dict[str, Any]]:
    """Return the most trusted accepted errors. `load_shard` gives the items that include an id."""
    order = [("trust", "descending"), ("item_id", "ascending")]
    rows = errors.sort_by(order)[:MAX_ERRORS].to_pylist()
    return [row | tally_answers(load_shard(row["item_id"]), row["item_id"]) for row in rows]


def respellings(spellings: pa.Table) -> list[dict[str, Any]]:
    order = [("count", "descending"), ("raw", "ascending")]
    changed = spellings.filter(pc.not_equal(spellings["raw"], spellings["shown"]).fill_null(True))
    return changed.sort_by(order)[:MAX_SPELLINGS].to_pylist()
