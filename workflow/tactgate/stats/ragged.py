"""Work on flat arrays that are cut into consecutive segments, one for each item."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Work on this many elements at a time stays in the processor's cache.
BLOCK = 1 << 16
_START = np.zeros(1, dtype=np.int64)


def offsets_of(sizes: Array) -> Array:
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def owners(sizes: Array) -> Array:
    """Return the segment that each element belongs to."""
    return np.arange(len(sizes)).repeat(sizes)


def spans(starts: Array, sizes: Array) -> Array:
    """Return the indices `start ... start + size - 1` of every span, end to end."""
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)


def run_heads(*columns: Array) -> Array:
    """Return True where any column differs from its previous element."""
    heads = np.empty(len(columns[0]), dtype=bool)
    heads[:1], rest = True, heads[1:]
    np.not_equal(columns[0][1:], columns[0][:-1], out=rest)
    for column in columns[1:]:
        rest |= column[1:] != column[:-1]
    return heads


def runs(heads: Array) -> tuple[Array, Array]:
    """Return the start and length of each run."""
    starts = heads.nonzero()[0]
    ends = starts.copy()
    ends[:-1], ends[-1:] = starts[1:], len(heads)
    return starts, ends - starts


def distinct(values: Array) -> Array:
    values = np.sort(values)
    return values[run_heads(values)]


def sort_within(sizes: Array, keys: Array) -> Array:
    """Return the permutation that sorts `keys` inside each segment; equal keys come in any order.

    Both methods are several times faster than a lexsort on (segment, key): small whole numbers are
    packed with their segment and position into one word, and otherwise segments of one size are
    sorted together as the rows of a matrix.
    """
    if len(sizes) == 1 or not len(keys):
        return keys.argsort()
    if len(keys) <= 256:  # On so few keys, the overhead of NumPy calls dominates.
        return np.lexsort((keys, owners(sizes)))
    if keys.dtype.kind == "i":
        low, shift = int(keys.min()), int(sizes.max()).bit_length()
        span = int(keys.max()) - low + 1
        if (words := len(sizes) * span << shift) < 1 << 63:
            word = np.int32 if words < 1 << 31 else np.int64
            first = offsets_of(sizes)[:-1].repeat(sizes)
            packed = (np.arange(len(sizes)) * span - low).repeat(sizes) + keys
            packed = ((packed << shift) + (np.arange(len(keys)) - first)).astype(word)
            packed.sort()
            return first + (packed & ((1 << shift) - 1))
    starts = offsets_of(sizes)[:-1]
    order = np.empty(len(keys), dtype=np.int64)
    by_size = sizes.argsort()
    for first, count in zip(*runs(run_heads(sizes[by_size])), strict=True):
        base = starts[by_size[first : first + count], None]
        cells = base + np.arange(sizes[by_size[first]])
        order[cells] = base + keys[cells].argsort(axis=1)
    return order


def segment_max(values: Array, sizes: Array, empty: float) -> Array:
    if len(sizes) == 1 and len(values):
        return np.maximum.reduceat(values, _START)
    if np.count_nonzero(sizes) == len(sizes):
        return np.maximum.reduceat(values, np.add.accumulate(sizes, dtype=np.int64) - sizes)
    result = np.full(len(sizes), empty, dtype=values.dtype)
    filled = sizes > 0
    result[filled] = np.maximum.reduceat(values, offsets_of(sizes)[:-1][filled])
    return result


def blocks(sizes: Array) -> Iterator[tuple[slice, slice]]:
    """Yield runs of whole segments, of about `BLOCK` elements, as (segments, elements) slices.

    There is always at least one, so that empty input still yields typed, empty output.
    """
    offsets = offsets_of(sizes)
    cuts = np.unique(offsets[:-1].searchsorted(np.arange(0, max(offsets[-1], 1), BLOCK)))
    for start, stop in zip(cuts, [*cuts[1:], len(sizes)], strict=True):
        yield slice(start, stop), slice(offsets[start], offsets[stop])


def stack(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """Join the columns of consecutive blocks."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def rounded_to(values: Array, decimals: int) -> Array:
    """Compute `values.round(decimals)`, in half the time on a few values."""
    return np.rint(values * (scale := 10.0**decimals)) / scale


def divide(numerator: Array, denominator: Array, undefined: float = 0.0) -> Array:
    if np.count_nonzero(denominator) == len(numerator):
        return numerator / denominator
    result = np.full(len(numerator), undefined)
    return np.divide(numerator, denominator, out=result, where=denominator != 0)
