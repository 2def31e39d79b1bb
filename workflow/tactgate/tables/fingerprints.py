"""Hash item ids to 64 bits. The hashes order, shard and split items, so they never change."""

from concurrent.futures import ThreadPoolExecutor
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.stats.ragged import Array

_TAIL_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], dtype=np.uint64)


def mix(values: Array) -> Array:
    """Apply the SplitMix64 step (Steele, Lea and Flood), a bijection that scatters every bit."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _words(texts: pa.Array) -> tuple[Array, Array, Array]:
    """Return the eight bytes from each offset as a number, and each text's offset and length."""
    _, offset_buffer, data = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, 4 * texts.offset)
    padded = bytes(data[offsets[0] : offsets[-1]]) + bytes(8)
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    return words, offsets[:-1] - offsets[0], np.diff(offsets)


def by_id(table: pa.Table) -> pa.Table:
    """Compute `table.sort_by("item_id")` several times as fast.

    Most ids differ within eight bytes of their common prefix, and numbers sort faster than texts.
    """
    if not len(table):
        return table
    ids = table["item_id"].combine_chunks()
    shared = len(commonprefix([end.encode() for end in pc.min_max(ids).as_py().values()]))  # noqa: RUF071
    words, at, size = _words(ids)
    keys = (words[at + shared] & _TAIL_MASKS[np.minimum(size - shared, 8)]).byteswap()
    order = keys.argsort()
    if not np.diff(keys[order]).all():
        both = pa.table({"key": keys, "id": ids})
        order = pc.sort_indices(both, [("key", "ascending"), ("id", "ascending")])
    return reordered(table, order)


def reordered(table: pa.Table, order: Array | pa.Array) -> pa.Table:
    """Compute `table.take(order)` two columns at a time, to avoid an interim copy of the table."""

    def take(column: pa.ChunkedArray) -> pa.Array:
        return pc.take(column.combine_chunks(), order, boundscheck=False)

    with ThreadPoolExecutor(2) as threads:
        return pa.table(list(threads.map(take, table.columns)), schema=table.schema)


def fingerprint(texts: pa.Array) -> Array:
    """Fold each text's length and then its UTF-8 bytes, eight at a time, through `mix`."""
    if not len(texts):
        return np.zeros(0, np.uint64)
    words, at, left = _words(texts)
    hashes = mix(left.astype(np.uint64))
    rows: Array | slice = slice(None)
    while len(at):
        hashes[rows] = mix(hashes[rows] ^ (words[at] & _TAIL_MASKS[np.minimum(left, 8)]))
        at, left = at + 8, left - 8
        if not (more := left > 0).all():
            rows, at, left = np.arange(len(hashes))[rows][more], at[more], left[more]
    return hashes


def unit_fingerprints(ids: pa.Array, groups: pa.Array, by: str) -> Array:
    """Hash the unit that must stay together: an item, or its whole group if it has one."""
    return fingerprint(pc.coalesce(groups, ids) if by == "group" else ids)


def uniform(fingerprints: Array, seed: int, purpose: str) -> Array:
    """Return a seeded number in [0, 1) for each fingerprint. Different purposes are independent."""
    salt = fingerprint(pa.array([f"{purpose}:{seed}"]))
    return (mix(fingerprints ^ salt) >> np.uint64(11)) / 2.0**53


def shard_of(fingerprints: Array, shards: int) -> Array:
    """Assign shards by ranges of fingerprints, so that any number of shards gives one order."""
    return ((fingerprints >> np.uint64(32)) * np.uint64(shards) >> np.uint64(32)).astype(np.uint16)


def locate(known: Array, wanted: Array) -> Array:
    """Return the position of each wanted fingerprint among the sorted known ones, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    order, at = wanted.argsort(), np.empty(len(wanted), dtype=np.int64)
    at[order] = known[:-1].searchsorted(wanted[order])  # in order, the search stays in the cache
    return np.where(known[at] == wanted, at, -1)
