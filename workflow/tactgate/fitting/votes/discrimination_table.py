"""Measure discrimination on each dev item, and combine the results by channel and by group."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from tactgate.stats import ragged
from tactgate.stats.candidates import MAIN_CHANNEL, Candidates
from tactgate.stats.discrimination import aggregate_table, discriminate
from tactgate.stats.ragged import Array
from tactgate.tables.grade_lookup import mark_correct
from tactgate.tables.groups import group_rows
from tactgate.tables.items import Items, flags
from tactgate.tables.parquet import to_arrays, with_nulls

_POOLED_FIELDS = ("n_pairs", "d", "variance")


def _measure(candidates: Candidates, right: Array) -> dict[str, Array]:
    columns = discriminate(candidates.channel(), right)
    columns["samples_answered"] = candidates.answered
    columns["samples_right"] = candidates.item_sum(candidates.count * right).astype(np.int64)
    for name in sorted(candidates.samples.confidence.keys() - {MAIN_CHANNEL}):
        other = discriminate(candidates.channel(name), right)
        columns |= {f"{name}.{field}": other[field] for field in _POOLED_FIELDS}
    return columns


def discrimination_table(items: Items, grades: pa.Table) -> pa.Table:
    """Return a row for each item with gold. Extra channels' columns are `<channel>.<field>`."""
    correct, _ = mark_correct(items, grades)
    parts = [_measure(p, p.per_candidate(correct[rows])) for _, rows, p in items.samples.blocks()]
    columns = {name: with_nulls(column) for name, column in ragged.stack(parts).items()}
    table = pa.table({"item_id": items.ids, "group": items.groups, **columns})
    return table.filter(flags(grades["gold"].is_valid()))


def pool_evidence(table: pa.Table) -> dict[str, Any]:
    """Return the content of `pooled.json`."""
    columns = to_arrays(table)
    channels: dict[str, Mapping[str, Array]] = {MAIN_CHANNEL: columns}
    for name in (name.removesuffix(".d") for name in columns if name.endswith(".d")):
        channels[name] = {field: columns[f"{name}.{field}"] for field in _POOLED_FIELDS}
    by_channel = {name: aggregate_table(fields) for name, fields in channels.items()}
    return {
        "figures": "development",
        **by_channel[MAIN_CHANNEL],
        "samples_answered": int(columns["samples_answered"].sum()),
        "samples_right": int(columns["samples_right"].sum()),
        "items_with_gold_in_pool": int((columns["samples_right"] > 0).sum()),
        "channels": by_channel,
        "groups": {
            g: aggregate_table(columns, rows) for g, rows in group_rows(table["group"]).items()
        },
    }
