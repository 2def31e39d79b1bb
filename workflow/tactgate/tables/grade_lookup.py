"""Look up which answers are right in a table of grades."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.stats import ragged
from tactgate.stats.candidates import NO_PRIMARY
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint
from tactgate.tables.items import Items, codes, flags


def pack(item: Array, code: Array) -> Array:
    """Return one sortable number for each (item, code)."""
    return (item.astype(np.int64) << 32) + code + 2


def unpack(pairs: Array) -> tuple[Array, Array]:
    return pairs >> 32, (pairs & 0xFFFFFFFF) - 2


def among(values: Array, known: Array) -> Array:
    """Compute `np.isin` for sorted `known`."""
    return np.append(known, -1)[known.searchsorted(values)] == values


def all_answers(items: Items) -> tuple[Array, Array, Array]:
    """Return the item, spelling and sample_index of every sample and then of every primary."""
    samples = items.samples
    return (
        np.concatenate([ragged.owners(samples.sizes), np.arange(len(items))]),
        np.concatenate([samples.spelling, samples.primary]),
        np.concatenate([items.sample_index, items.primary_index]),
    )


def rows_for(items: Items, rows: pa.Table) -> tuple[Array, pa.Table]:
    """Return the item positions and gold rows of non-copies. `rows` is sorted by fingerprint."""
    of_items, of_rows = fingerprint(items.ids), rows["fingerprint"].to_numpy()
    first = of_rows.searchsorted(of_items)
    counts = (of_rows.searchsorted(of_items, "right") - first) * ~items.copy
    return ragged.owners(counts), rows.drop_columns("fingerprint").take(ragged.spans(first, counts))


def mark_correct(items: Items, grades: pa.Table) -> tuple[Array, Array]:
    """Return whether each sample is right, and whether each item's primary answer is."""
    lists = grades["right_answers"].combine_chunks()
    code = codes(pc.index_in(lists.flatten(), items.vocabulary.field("shown")))
    owner, samples = pc.list_parent_indices(lists).to_numpy(), items.samples
    if np.bincount(owner, minlength=1).max() <= 1:
        right = np.full(len(items), NO_PRIMARY - 1, dtype=samples.spelling.dtype)
        right[owner] = code
        return samples.spelling == right.repeat(samples.sizes), samples.primary == right
    item, spelling, _ = all_answers(items)
    correct = among(pack(item, spelling), pack(owner, code))
    return correct[: len(items.sample_index)], correct[len(items.sample_index) :]


def is_right(answers: pa.ChunkedArray, right_answers: pa.ChunkedArray) -> Array:
    lists = right_answers.combine_chunks()
    item = pc.list_parent_indices(lists).to_numpy()
    hit = flags(pc.equal(answers.take(item), lists.flatten()))
    return np.bincount(item[hit], minlength=len(lists)) > 0
