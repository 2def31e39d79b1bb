"""Find the column for each role, such as `item_id` or `answer`, among a file's columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.errors import InputError, few
from tactgate.intake.cells import any_true, as_label
from tactgate.intake.files.batch import Chooser, ColumnBatch, fold_name
from tactgate.intake.files.formats import read_batches
from tactgate.intake.sources import Source
from tactgate.tables.items import changes

ID_HINT = "If two sets count their ids alike, give each set's ids a prefix, in its gold too"


def find_columns(
    names: Sequence[str], wanted: Iterable[str], renames: Mapping[str, str]
) -> dict[str, str]:
    """Map each wanted role to the file's column, using the user's name for it if there is one.

    A column that the user gave to one role does not also fill another by its name alone.
    """
    claimed = {fold_name(header) for header in renames.values()}
    by_fold: dict[str, list[str]] = {}
    for name in names:
        by_fold.setdefault(fold_name(name), []).append(name)
    found = {}
    for role in wanted:
        header = renames.get(role, role)
        if role in claimed and role not in renames:
            continue
        matches = by_fold.get(fold_name(header), [])
        if len(matches) > 1 and matches.count(header) != 1:
            raise InputError(f"several columns could be {role!r}: {few(matches)}")
        if matches:
            found[role] = header if header in matches else matches[0]
    return found


def missing_column(role: str, names: Sequence[str], renames: Mapping[str, str]) -> InputError:
    has = f"the file has {few(names, 20) or 'no columns'}"
    if role in renames:
        return InputError(f"no column {renames[role]!r}, which `columns: {role}` names; {has}")
    return InputError(f"no {role!r} column; {has}. Name yours with `columns: {{{role}: NAME}}`")


def _plain(column: pa.Array) -> pa.Array:
    """Decode the dictionaries and string views that most of Arrow's functions do not take."""
    if pa.types.is_dictionary(column.type):
        return _plain(column.dictionary).take(column.indices)
    kind = _without_views(column.type)
    return column if kind == column.type else column.cast(kind)


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_without_views(field.type)) for field in kind)
    if pa.types.is_large_list(kind) or pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        members = _without_views(kind.value_type)
        return kind if members == kind.value_type else pa.large_list(members)
    return pa.large_string() if kind == pa.string_view() else kind


def _clean_ids(ids: pa.Array) -> pa.Array:
    """Clean a column of ids. Ids come in runs, so only the first of each run is examined."""
    if ids.null_count or ids.type not in (pa.string(), pa.large_string(), pa.int64(), pa.int32()):
        return as_label("item_id", ids)
    heads = changes(ids)
    labels = as_label("item_id", firsts := ids.filter(heads))
    if not pa.types.is_integer(ids.type) and labels.cast(ids.type).equals(firsts):
        return ids.cast(pa.string())
    return labels.take(heads.cumsum() - 1)


def with_clean_ids(
    batch: ColumnBatch, renames: Mapping[str, str], rows_before: int
) -> dict[str, pa.Array]:
    """Return the batch's columns with clean item ids, and without wholly blank rows."""
    if "item_id" not in batch.columns:
        raise missing_column("item_id", batch.names, renames)
    columns = {name: _plain(column) for name, column in batch.columns.items()}
    if pa.types.is_nested(kind := columns["item_id"].type):
        raise InputError(f"column 'item_id' has type {kind}; it must hold text or numbers")
    ids = columns["item_id"] = _clean_ids(columns["item_id"])
    marks = {} if batch.text_only is None else {"text_only": batch.text_only}
    if not ids.null_count:
        return marks | columns
    for name, column in columns.items():
        lost = pc.and_(ids.is_null(), pc.invert(column.is_null(nan_is_null=True)))
        if column.type in (pa.string(), pa.large_string()):
            lost = pc.and_(lost, pc.not_equal(column, ""))
        if any_true(lost):
            rows = (rows_before + row + 1 for row in pc.indices_nonzero(lost)[:6].to_pylist())
            raise InputError(f"data row(s) {few(rows)} have a value for {name!r} but no item_id")
    return {name: column.filter(ids.is_valid()) for name, column in (marks | columns).items()}


def read_with_ids(
    source: Source, choose: Chooser, renames: Mapping[str, str]
) -> Iterator[tuple[ColumnBatch, dict[str, pa.Array]]]:
    """Yield each batch of a source, with the columns that `with_clean_ids` makes of it."""
    rows = 0
    for batch in read_batches(source, choose):
        yield batch, with_clean_ids(batch, renames, rows)
        rows += len(batch.columns["item_id"])
