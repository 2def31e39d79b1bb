"""Tell whether a list in a cell is an item's samples or one answer, and spread samples to rows."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.errors import InputError, few
from tactgate.intake.cells import any_true, as_text, is_list
from tactgate.intake.files.jsonlines import VERBATIM_JSON, json_column
from tactgate.stats import ragged
from tactgate.stats.candidates import is_channel

Columns = dict[str, pa.Array]

LIST = r"""(?s)^\s*\[\s*(["'\[{\d.+-].*|(?i:null|none|nan|true|false)\s*(,.*)?)?\]\s*$"""
_TEXTS = r"""(?s)^\s*\[\s*(["'{].*|null\s*(,.*)?)\]\s*$"""  # a completion may begin with [1]
_SAMPLE_COLUMNS = ("answer", "text", "finish_reason")
_HINT = "If each list is one answer, add a sample_index column"


def mostly_lists(column: pa.Array, of_texts: bool = False) -> bool:
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return is_list(column)
    if not any_true(pc.match_substring(column[:1000], "[")):
        return False
    filled = pc.greater(pc.binary_length(column), 0).true_count
    return 2 * pc.match_substring_regex(column, _TEXTS if of_texts else LIST).true_count > filled


def holds_samples(columns: Columns, lead: str, all_rows: Callable[[], Iterable[Columns]]) -> bool:
    """Return whether the lists in column `lead` are samples, as they are if an item has one row."""
    index = columns.get("sample_index")
    if index is not None and index.null_count < len(index):
        return mostly_lists(index)
    rows = pa.concat_tables(map(_owners, all_rows()))
    counts = rows.group_by(rows.column_names, use_threads=False).aggregate([([], "count_all")])
    repeated = counts.filter(pc.greater(counts["count_all"], 1))
    if not len(repeated):
        return True
    if 2 * len(repeated) > len(counts):
        others = (n for n in columns if n != lead and (is_channel(n) or n in _SAMPLE_COLUMNS))
        if any(mostly_lists(columns[name]) for name in others):
            return True
        if not _like_samples(columns[lead], len(rows) / len(counts)):
            return False
    raise InputError(
        f"item(s) {few(repeated['item_id'][:6].to_pylist())} have more than one row, but column "
        f"{lead!r} seems to list an item's samples on one. Remove or rename those rows. {_HINT}"
    )


def _owners(columns: Columns) -> pa.Table:
    """Return each row's item and model, since a pool may give each model a row of its own."""
    ids, model = columns["item_id"], columns.get("model")
    model = pa.nulls(len(ids)) if model is None or mostly_lists(model) else model
    return pa.table({"item_id": ids, "model": as_text("model", model)})


def _like_samples(column: pa.Array, rows_an_item: float) -> bool:
    """Return whether the lists are long, are of one length, and mostly repeat a value."""
    lists = [cell.split(",") for cell in as_text("answer", column[:200]).to_pylist() if cell]
    repeats = sum(len({part.strip("[] ") for part in parts}) < len(parts) for parts in lists)
    lengths = set(map(len, lists))
    return len(lengths) == 1 and max(lengths) > max(2, rows_an_item) and 2 * repeats > len(lists)


def parse_lists(name: str, column: pa.Array, pattern: str = LIST) -> pa.Array:
    """Parse the cells that are lists written as JSON. Any other cell becomes a list of one."""
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    if not any_true(listed := pc.match_substring_regex(column, pattern)):
        return column
    lists: list[list[Any]] = []
    for cell, is_listed in zip(column.to_pylist(), listed.to_pylist(), strict=True):
        try:
            lists.append(VERBATIM_JSON.decode(cell) if is_listed else [cell] if cell else [])
        except (ValueError, RecursionError):
            raise InputError(
                f"a list in column {name!r} is not valid JSON: {few([cell])}. Write it as "
                f'["a", "b"], or save the table as Parquet or JSON Lines. {_HINT}'
            ) from None
    offsets = ragged.offsets_of(np.array(list(map(len, lists))))
    members = json_column(list(chain.from_iterable(lists)))
    return pa.LargeListArray.from_arrays(offsets, members)


def spread_lists(columns: Columns) -> Columns:
    """Return a row for each position in the lists. A row of empty lists stays, with nulls."""
    lengths = {
        name: pc.list_value_length(column).fill_null(0).to_numpy()
        for name, column in columns.items()
        if is_list(column)
    }
    if not lengths:
        return columns
    sizes = np.maximum(np.max(list(lengths.values()), axis=0), 1)
    row = ragged.owners(sizes)
    spread = {name: column.take(row) for name, column in columns.items() if name not in lengths}
    for name, length in lengths.items():
        if (uneven := (length != sizes) & (length > 0)).any():
            ids = few(columns["item_id"].filter(uneven)[:6].to_pylist())
            raise InputError(f"list column {name!r} is shorter than the others for item(s) {ids}")
        source = ragged.spans(ragged.offsets_of(length)[:-1], sizes)
        spread[name] = columns[name].flatten().take(pa.array(source, mask=(length == 0)[row]))
    return spread
