"""Draw a seeded subsample of items that is the same for any sharding."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tactgate.stats import ragged
from tactgate.stats.discrimination import cross_item_auc
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.metrics import ratio
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, uniform, unit_fingerprints
from tactgate.tables.grade_lookup import mark_correct
from tactgate.tables.items import Items

Shard = Callable[[], Items]
SAMPLES_PER_ITEM = 25  # By default, a subsample stops at this many times `max_items` samples.


def draw(
    shards: Sequence[Shard], eligible: Array, seed: int, max_items: int, max_samples: int = 0
) -> tuple[Items, Array]:
    """Return the items with the smallest seeded draws, in that order, and their rows."""
    draws, sizes = [], []
    for items in (shard() for shard in shards):
        draws.append(uniform(fingerprint(items.ids), seed, "fit"))
        sizes.append(items.samples.sizes)
    starts = ragged.offsets_of(np.array([len(part) for part in sizes]))
    drawn = np.concatenate(draws)
    rows = np.flatnonzero(eligible)
    max_samples = max_samples or max_items * SAMPLES_PER_ITEM
    if len(rows) > max_items:
        rows = rows[drawn[rows].argpartition(max_items)[:max_items]]
    rows = rows[drawn[rows].argsort()]
    rows = rows[ragged.offsets_of(np.concatenate(sizes)[rows])[:-1] < max_samples]
    stored = np.sort(rows)
    pieces = np.split(stored, stored.searchsorted(starts[1:-1]))
    parts = [
        shard().take(piece - start)
        for shard, piece, start in zip(shards, pieces, starts, strict=False)
    ]
    return Items.join(parts).take(stored.searchsorted(rows)), rows


def as_labelled(items: Items, grades: pa.Table, split: Mapping[str, Any]) -> LabelledItems:
    draws = uniform(unit_fingerprints(items.ids, items.groups, split["by"]), split["seed"], "fit")
    unit = np.unique(draws, return_inverse=True)[1]
    has_gold = not grades["gold"].null_count
    keys = grades["gold_keys"].to_numpy() if "gold_keys" in grades.column_names else None
    return LabelledItems(
        items.samples, *mark_correct(items, grades), unit, items.group_names(), has_gold, keys
    )


def describe_channels(dev: LabelledItems) -> dict[str, Any]:
    channels = {name: values[dev.candidates.row] for name, values in dev.samples.confidence.items()}
    correct = dev.correct[dev.candidates.row]
    return {
        "cross_item_auc": {name: cross_item_auc(c, correct) for name, c in channels.items()},
        "channel_coverage": {
            name: ratio(int((~np.isnan(c)).sum()), len(c)) or 0 for name, c in channels.items()
        },
    }
