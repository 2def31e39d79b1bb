"""Read gold as accepted answers, as records with a column per field, or as verdicts on samples."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.records.json_search import find_object, record_to_json
from tactgate.base.errors import InputError, error_prefix, few
from tactgate.intake import cells, wide
from tactgate.intake.columns import ID_HINT, find_columns, missing_column, read_with_ids
from tactgate.intake.files.batch import fold_name
from tactgate.intake.files.text import guess_warning
from tactgate.intake.labels.ticks import read_ticks
from tactgate.intake.sources import Source, name_files, sources_of
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, locate
from tactgate.tables.items import changes, flags

ANSWER_ROWS = pa.schema({"item_id": pa.string(), "gold": pa.string()})
# Whether other lists, such as [0, 1], are several answers is for grading to say.
_QUOTED_LIST = (
    r'(?s)^\s*\[\s*("([^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"\s*(,\s*|\]\s*$))+$'
)
_FIELD = "field:"
UNNUMBERED_PRIMARY = pa.scalar(-1, pa.int32())  # names a primary answer that has no sample_index


class GoldFilter:
    """This filter picks the gold rows of some items, and counts by id the items without traces.

    Both arguments are sorted fingerprints: `known` of the items to pick, and `traced` of every item
    in either split.
    """

    def __init__(self, known: Array, traced: Array) -> None:
        self.known, self.traced = known, traced
        self.example_ids: list[str] = []  # a few of the file's ids, for messages
        self._untraced: list[Array] = [np.zeros(0, np.uint64)]
        self._examples: list[str] = []

    def __call__(self, ids: pa.Array) -> Array:
        prints = fingerprint(ids)
        untraced = locate(self.traced, prints) < 0
        self.example_ids += ids[: 6 - len(self.example_ids)].to_pylist()
        self._untraced.append(prints[untraced])
        self._examples = sorted(
            {*self._examples, *pc.unique(ids.filter(untraced)).sort()[:4].tolist()}
        )
        return locate(self.known, prints) >= 0

    @property
    def without_traces(self) -> int:
        return int(ragged.run_heads(np.sort(np.concatenate(self._untraced))).sum())

    @property
    def warnings(self) -> list[str]:
        if not (count := self.without_traces):
            return []
        return [
            f"{count:,} item(s) have gold but no samples, such as {few(self._examples, 3)}. They "
            f"count in no score; if sampling failed on them, the figures for the other "
            f"{len(self.traced):,} flatter the model."
        ]


def read_gold_rows(
    sources: Any,
    columns: Mapping[str, str],
    wanted: Callable[[pa.Array], Array] | None = None,
    fields: Sequence[str] = (),
    whole_lists: bool = False,
    warn: Callable[[str], None] = warnings.warn,
) -> pa.Table:
    """Return the non-blank rows of (item_id, gold), or of (item_id, sample_index, correct).

    `wanted` picks rows by their ids before any gold value is looked at, so the gold of other items
    cannot even cause an error. Where there is no gold column, those named in `fields` make a JSON
    object. A list is several accepted answers, or with `whole_lists` one. Verdicts keep their
    `model`, if they have one.
    """
    sets: list[pa.Table] = []
    for source in (files := sources_of(sources, "gold")):
        with error_prefix(source):
            rows = pa.concat_tables(
                _read(source, columns, wanted, fields, whole_lists, warn), promote_options="default"
            )
            if sets and ("gold" in rows.column_names) != ("gold" in sets[0].column_names):
                raise InputError("gold files must all hold answers or all hold verdicts")
            sets += _split_at_restarts(rows)
    if len(sets) > 1 and "gold" in sets[0].column_names:
        with error_prefix(name_files(files)):
            _refuse_id_collisions(sets)
    return pa.concat_tables(sets, promote_options="default")


def _split_at_restarts(rows: pa.Table) -> list[pa.Table]:
    """Cut a file where its first ids, which end in a count, come round again."""
    if "gold" not in rows.column_names:
        return [rows]
    ids = rows["item_id"].combine_chunks()
    starts = np.flatnonzero(changes(ids))
    if len(starts) < 6 or not ids[0].as_py()[-1].isdigit():
        return [rows]
    ids = ids.take(starts)
    again = np.all([flags(pc.equal(ids[at : len(ids) - 2 + at], ids[at])) for at in range(3)], 0)
    cuts = starts[:-2][again]
    return [rows[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(rows)], strict=True)]


def _refuse_id_collisions(sets: Sequence[pa.Table]) -> None:
    """Refuse gold in which over 1 in 20 of the ids that two sets share have no answer in common."""
    rows = pa.concat_tables(
        part.append_column("set", [np.full(len(part), at)]) for at, part in enumerate(sets)
    )
    places = ("set", "count_distinct")
    by_item = rows.group_by("item_id").aggregate([places])
    shared = by_item.filter(pc.field("set_count_distinct") > 1)["item_id"]
    by_gold = rows.group_by(["item_id", "gold"]).aggregate([places])
    agreed = by_gold.filter(pc.field("set_count_distinct") > 1)["item_id"]
    disputed = shared.filter(pc.invert(pc.is_in(shared, agreed.combine_chunks())))
    if 20 * len(disputed) > len(shared):
        raise InputError(
            f"{len(disputed):,} id(s) come twice with different gold, such as "
            f"{few(disputed.sort()[:4].to_pylist(), 3)}. {ID_HINT}. If these are accepted answers "
            "to one question, put them in one file, sorted by item_id"
        )


def _read(
    source: Source,
    renames: Mapping[str, str],
    wanted: Callable[[pa.Array], Array] | None,
    fields: Sequence[str],
    whole_lists: bool,
    warn: Callable[[str], None],
) -> Iterator[pa.Table]:
    def choose(names: Sequence[str]) -> dict[str, str]:
        # The user's names for the joining columns may be those of the trajectories alone.
        joining = ("item_id", "sample_index", "model")
        found = find_columns(names, joining, {})
        found |= find_columns(names, (*joining, "gold", "correct"), renames)
        if "gold" not in found and {"correct", "sample_index"} <= found.keys():
            return found
        if "gold" not in found and (named := field_columns(names, fields)):
            return {role: found[role] for role in found.keys() & {"item_id"}} | named
        return {role: found[role] for role in ("item_id", "gold", "correct") if role in found}

    for batch, columns in read_with_ids(source, choose, renames):
        if len(columns) == 1:
            raise missing_column("gold", batch.names, renames)
        if wanted is not None:
            keep = wanted(columns["item_id"])
            columns = {name: column.filter(keep) for name, column in columns.items()}
        if "gold" in columns:
            yield answer_rows(columns["item_id"], columns["gold"], whole_lists)
        elif "correct" not in columns:
            yield answer_rows(columns.pop("item_id"), field_objects(columns, fields), True)
        elif "sample_index" in columns:
            yield verdict_rows(wide.spread_lists(columns))
        else:
            raise missing_column("sample_index", batch.names, renames)
    if batch.encoding:
        warn(guess_warning(source, batch.encoding))


def answer_rows(ids: pa.Array, gold: pa.Array, whole_lists: bool) -> pa.Table:
    """Return a row for each accepted answer in a column of gold."""
    columns = {"item_id": ids, "gold": gold}
    if not whole_lists:
        columns = wide.spread_lists(
            columns | {"gold": wide.parse_lists("gold", gold, _QUOTED_LIST)}
        )
    text = cells.without_blanks(cells.as_text("gold", columns["gold"]))
    return pa.table(columns | {"gold": text}).drop_null()


def verdict_rows(columns: wide.Columns) -> pa.Table:
    """Return the rows that have both a `sample_index` and a verdict in `correct`."""
    given = columns["sample_index"]
    primary = pc.equal(cells.as_text("sample_index", given), str(UNNUMBERED_PRIMARY))
    index = cells.as_index("sample_index", pc.if_else(primary, None, given))
    index = columns["sample_index"] = pc.if_else(primary, UNNUMBERED_PRIMARY, index)
    correct = columns["correct"] = read_ticks("correct", columns["correct"])
    if "model" in columns:
        columns["model"] = cells.as_label("model", columns["model"])
    return pa.table(columns).filter(pc.and_(index.is_valid(), correct.is_valid()))


def field_columns(names: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    """Find the columns that hold record fields. `vendor.name` is the field `name` in `vendor`."""
    paths = {fold_name(field): field for field in fields}
    found = {}
    for name in names:
        head, dot, rest = name.partition(".")
        if path := paths.get(fold_name(name)):
            found[_FIELD + path] = name
        elif path := paths.get(fold_name(head)):
            found[_FIELD + path + dot + rest] = name
    return found


def field_objects(columns: wide.Columns, fields: Sequence[str]) -> pa.Array:
    """Join field columns into JSON records. A blank cell is null, and a blank row has no gold."""
    names = (name.removeprefix(_FIELD) for name in columns)
    paths = [[name] if name in fields else name.split(".") for name in names]
    objects = []
    for row in zip(*(cells.as_text(n, c).to_pylist() for n, c in columns.items()), strict=True):
        record: dict[str, Any] = {}
        for (*parents, key), cell in sorted(zip(paths, row, strict=True), key=lambda pair: pair[0]):
            node = record
            for parent in parents:
                if not isinstance(node.get(parent), dict):
                    node[parent] = {}
                node = node[parent]
            node[key] = cell or None
            if cell and cell.lstrip().startswith(("[", "{")):
                found = find_object(f'{{"cell": {cell}}}')
                node[key] = found.record.get("cell", cell) if found and not found.start else cell
        objects.append(record_to_json(record) if any(row) else None)
    return pa.array(objects, pa.string())
