"""Read the rows of a label file: a filled-in sheet, or gold or verdicts as a study has them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.errors import InputError, error_prefix, few
from tactgate.intake import cells, wide
from tactgate.intake.columns import find_columns, with_clean_ids
from tactgate.intake.files.apostrophes import unescape_cells
from tactgate.intake.files.batch import ColumnBatch
from tactgate.intake.files.formats import read_batches
from tactgate.intake.labels.gold_rows import answer_rows, field_columns, field_objects, verdict_rows
from tactgate.intake.labels.ticks import read_ticks
from tactgate.intake.sources import Source

CHECK_ID = "check_id"
# A row has either `gold` or `correct`. A verdict is on the sample that `sample_index` and `model`
# name, or else on `answer`, or else on the answer that was shipped.
LABEL_ROWS = pa.schema(
    {
        "key": pa.string(),  # the row's check id, or else its item id
        "gold": pa.string(),
        "correct": pa.int8(),
        "answer": pa.string(),
        "sample_index": pa.int32(),
        "model": pa.string(),
    }
)
_IDS = (CHECK_ID, "item_id")
_ROLES = (*_IDS, "gold", "correct", "answer", "sample_index", "model")


def read_label_rows(
    source: Source, renames: Mapping[str, str], fields: Sequence[str], whole_lists: bool
) -> pa.Table:
    """Return a file's gold and verdicts as `LABEL_ROWS`, in its order and without blank rows.

    The other arguments are those of `read_gold_rows`. Unlike a study's gold, the file may name an
    id again to correct an earlier row, and a row may hold both a tick and a correction.
    """

    def choose(names: Sequence[str]) -> dict[str, str]:
        found = find_columns(names, _ROLES, {}) | find_columns(names, _ROLES, renames)
        if "gold" in found:
            return {role: found[role] for role in found.keys() - {"sample_index", "model"}}
        if "correct" in found and found.keys() & {"sample_index", CHECK_ID}:
            return found
        if named := field_columns(names, fields):
            own = (role for role in (*_IDS, "correct") if role in found)
            return {role: found[role] for role in own if found[role] not in named.values()} | named
        return found

    parts, before = [LABEL_ROWS.empty_table()], 0
    with error_prefix(source):
        for batch in read_batches(source, choose):
            parts.append(_rows(batch, before, fields, whole_lists))
            before += len(next(iter(batch.columns.values())))
    return pa.concat_tables(parts)


def _rows(batch: ColumnBatch, before: int, fields: Sequence[str], whole_lists: bool) -> pa.Table:
    keys = [cells.as_label(name, batch.columns[name]) for name in _IDS if name in batch.columns]
    values = {name: column for name, column in batch.columns.items() if name not in _IDS}
    if not keys or not values.keys() - {"answer", "sample_index", "model"}:
        raise InputError(
            "labels need the column 'item_id', and 'correct' or 'gold'; the file has "
            f"{few(batch.names, 20)}"
        )
    keyed = replace(batch, columns={"item_id": pc.coalesce(*keys), **values}, text_only=None)
    columns = with_clean_ids(keyed, {}, before)
    key = columns.pop("item_id")
    parts = _parts(pa.array(np.arange(len(key))), columns, fields, whole_lists)
    rows = pa.concat_tables(parts, promote_options="default").sort_by("item_id")
    found = {name: rows[name] for name in rows.column_names} | {"key": key.take(rows["item_id"])}
    blank = pa.nulls(len(rows))
    return pa.table([found.get(name, blank) for name in LABEL_ROWS.names], schema=LABEL_ROWS)


def _parts(
    number: pa.Array, columns: wide.Columns, fields: Sequence[str], whole_lists: bool
) -> Iterator[pa.Table]:
    """Yield the rows of gold and those of verdicts, with a row's number as its `item_id`."""
    if "sample_index" in columns:
        columns.pop("answer", None)
        yield verdict_rows(wide.spread_lists({"item_id": number, **columns}))
        return
    if by_field := {name: column for name, column in columns.items() if name not in _ROLES}:
        yield answer_rows(number, field_objects(by_field, fields), True)
    if "gold" in columns:
        rows = answer_rows(number, columns["gold"], whole_lists)
        gold = pc.utf8_trim_whitespace(unescape_cells(rows["gold"].combine_chunks()))
        yield pa.table({"item_id": rows["item_id"], "gold": cells.without_blanks(gold)}).drop_null()
    if "correct" in columns:
        ticks = {"item_id": number, "correct": read_ticks("correct", columns["correct"])}
        if "answer" in columns:
            shown = unescape_cells(cells.as_text("answer", columns["answer"]))
            ticks["answer"] = cells.without_blanks(shown)
        yield pa.table(ticks).filter(ticks["correct"].is_valid())
