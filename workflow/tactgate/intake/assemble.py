"""Turn one shard's rows into items, and refuse contradictions. This is the second pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers import Reading
from tactgate.base.errors import InputError, few
from tactgate.base.limits import MAX_SAMPLES_PER_ITEM
from tactgate.intake.columns import ID_HINT
from tactgate.intake.sources import Source
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_ANSWER, NO_PRIMARY, Samples, is_channel, is_measured
from tactgate.stats.ragged import Array
from tactgate.tables.content_prints import question_prints
from tactgate.tables.items import (
    Items,
    changes,
    codes,
    known_tokens,
    nullable,
    recode,
    used_models,
)


@dataclass(frozen=True)
class AssembledShard:
    items: Items  # in order of fingerprint, with their answers as spelled
    fingerprints: Array
    split: Array  # each item's DEV or HOLDOUT where the file says so, else -1
    rows: Array  # the row of the given table that each sample came from


def _stable_order(prints: Array) -> Array:
    """Return a stable argsort. Where items have many runs, this is twice as fast as NumPy's."""
    order = prints.argsort()
    return order[ragged.sort_within(ragged.runs(ragged.run_heads(prints[order]))[1], order)]


class _Rows:
    """A table's rows are viewed here in order of item."""

    def __init__(self, table: pa.Table, files: Sequence[Source]) -> None:
        self.table, self.files = table, files
        runs = self.column("run")
        ends, (ids, prints, file) = runs.run_ends.to_numpy(), runs.values.flatten()
        by_item = _stable_order(prints.to_numpy())
        lengths, prints = np.diff(ends, prepend=0)[by_item], prints.to_numpy()[by_item]
        self.order = ragged.spans(ends[by_item] - lengths, lengths)
        is_first = ragged.run_heads(prints)
        owner, ids = is_first.cumsum() - 1, ids.take(by_item)
        self._run_item, self._run_file = owner, file.to_numpy()[by_item]
        self.sizes = np.bincount(owner, lengths).astype(np.int64)
        self.item = np.arange(len(self.sizes), dtype=np.int32).repeat(self.sizes)
        self.fingerprints, self.ids = prints[is_first], ids.filter(is_first)
        self.refuse(
            owner[changes(ids) & ~is_first],
            "share a 64-bit fingerprint with another id; rename them",
        )
        limit = MAX_SAMPLES_PER_ITEM
        self.refuse(np.flatnonzero(self.sizes > limit), f"have over {limit:,} samples")

    def column(self, name: str) -> pa.Array:
        return self.table[name].chunk(0)

    def coded(self, name: str) -> Array:
        """Return a column of whole numbers in item order, with -1 where it is null or absent."""
        if name not in self.table.column_names:
            return np.full(len(self.order), -1, dtype=np.int8)
        return codes(self.column(name))[self.order]

    def refuse(self, items: Array, cause: str) -> None:
        if len(items):
            items = np.unique(items)
            numbers = np.unique(self._run_file[np.isin(self._run_item, items[:6])])
            files = ", ".join(str(self.files[number]) for number in numbers[:3])
            ids = sorted(self.ids.take(items).to_pylist())
            raise InputError(f"{files}: item(s) {few(ids)} {cause}")

    def shared(self, values: Array, conflict: str) -> Array:
        """Return the one value that each item's non-blank rows share, and refuse a conflict."""
        value = ragged.segment_max(values, self.sizes, -1)
        self.refuse(self.item[(values >= 0) & (values != value[self.item])], conflict)
        return value

    def models(self) -> tuple[Array | None, tuple[str, ...]]:
        """Return each row's model as a number, and the sorted names that the numbers index."""
        if "model" not in self.table.column_names:
            return None, ()
        named = self.column("model").dictionary_encode()
        return used_models(codes(named.indices), named.dictionary.to_pylist())

    def sort_by_index(self, primary: Array, model: Array | None) -> tuple[Array, Array]:
        """Order each item's rows by sample_index, or as read where it has none, then by model.

        Return each row's index, and a mask of the items whose file gave one.
        """
        index = self.coded("sample_index").astype(np.int32, copy=False)
        numbered = np.ones(len(self.sizes), dtype=bool)
        if (blank := index < 0).any():
            numbered = np.bincount(self.item, ~blank, len(self.sizes)) > 0
            partly = blank & ~primary & numbered[self.item]
            self.refuse(self.item[partly], "have a sample_index on some rows only")
            position = ragged.spans(np.zeros_like(self.sizes), self.sizes).astype(np.int32)
            index = np.where(numbered[self.item], index, position)
        key = index
        if model is not None:
            key = index.astype(np.int64) * (model.max() + 2) + model[self.order]
        same_item = self.item[1:] == self.item[:-1]
        if (same_item & (key[1:] <= key[:-1])).any():
            within = ragged.sort_within(self.sizes, key)
            self.order, index, key = self.order[within], index[within], key[within]
            repeated = same_item & (key[1:] == key[:-1])
            self.refuse(
                self.item[1:][repeated], f"have a repeated (item_id, sample_index). {ID_HINT}"
            )
        return index, numbered

    def questions(self, model: Array | None) -> pa.Array:
        """Return each item's question, first in sort order. Only its models may differ on it."""
        if "question" not in self.table.column_names:
            return pa.nulls(len(self.sizes), pa.string())
        texts, code = _sorted_codes(self.column("question"))
        at = np.flatnonzero(code[self.order] >= 0)
        item, code = self.item[at], code[self.order[at]]
        first = np.full(len(self.sizes), len(texts))
        np.minimum.at(first, item, code)
        if (code != first[item]).any():
            asked = np.zeros_like(item) if model is None else model[self.order[at]]
            prints = question_prints(texts)[code]
            order = np.lexsort((asked, item))
            differs = ragged.run_heads(prints[order]) & ~ragged.run_heads(item[order], asked[order])
            self.refuse(
                item[order][differs],
                f"have more than one question. {ID_HINT}. If these are prompts for one question, "
                "name each in a `model` column",
            )
        return texts.take(pa.array(first, mask=first == len(texts)))


def _sorted_codes(column: pa.Array) -> tuple[pa.Array, Array]:
    """Return the sorted distinct texts, and each row's index among them or -1 if it is empty."""
    encoded = column.dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    if len(order) and not encoded.dictionary[order[0]].as_py():
        order = order[1:]
    place = np.full(len(encoded.dictionary), NO_ANSWER)
    place[order] = np.arange(len(order))
    return encoded.dictionary.take(order).cast(pa.string()), recode(codes(encoded.indices), place)


def assemble(table: pa.Table, files: Sequence[Source]) -> AssembledShard:
    rows = _Rows(table, files)
    count = len(rows.sizes)
    primary = rows.coded("is_primary") == 1
    primaries = np.bincount(rows.item[primary], minlength=count)
    rows.refuse(np.flatnonzero(primaries > 1), "have more than one primary answer")
    model, models = rows.models()
    index, numbered = rows.sort_by_index(primary, model)
    primary = rows.coded("is_primary") == 1
    split = np.full(count, -1, dtype=np.int8)
    if "split" in table.column_names:
        split = rows.shared(rows.coded("split"), f"are in both splits, dev and holdout. {ID_HINT}")
    groups = pa.nulls(count, pa.string())
    if "group" in table.column_names:
        named = rows.column("group").dictionary_encode()
        group = codes(named.indices)[rows.order]
        group = rows.shared(group, f"are in more than one group. {ID_HINT}")
        groups = named.dictionary.take(nullable(group))

    raw, spelling = _sorted_codes(rows.column("answer"))
    vocabulary = pa.StructArray.from_arrays([raw] * 3, Reading._fields)
    primary_spelling = np.full(count, NO_PRIMARY, dtype=np.int32)
    primary_index = np.full(count, -1, dtype=np.int32)
    source = rows.order
    if primaries.any():
        primary_spelling[rows.item[primary]] = spelling[source[primary]]
        primary_index[rows.item[primary]] = index[primary]
        source, index = source[~primary], index[~primary]

    def measured(name: str) -> Array:
        values = rows.column(name).to_numpy(zero_copy_only=False)[source]
        values[~is_measured(values)] = np.nan
        return values

    samples = Samples(
        rows.sizes - primaries,
        spelling[source],
        raw,
        np.arange(len(raw), dtype=np.int32),
        {name: measured(name) for name in sorted(filter(is_channel, table.column_names))},
        primary_spelling,
        *used_models(None if model is None else model[source], models),
        known_tokens(measured("tokens")) if "tokens" in table.column_names else None,
    )
    about = rows.questions(model), numbered, np.zeros(count, dtype=bool)
    items = Items(rows.ids, groups, samples, vocabulary, index, primary_index, *about)
    return AssembledShard(items, rows.fingerprints, split, source)
