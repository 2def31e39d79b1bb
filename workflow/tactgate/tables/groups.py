"""Find the rows of each group, for figures by `group`."""

import numpy as np
import pyarrow as pa

from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.items import codes

MAX_SLICES = 1_000


def group_rows(groups: pa.ChunkedArray) -> dict[str, Array]:
    """Return the rows of the `MAX_SLICES` largest groups by name. Ungrouped items are left out."""
    if groups.null_count == len(groups):
        return {}
    encoded = groups.combine_chunks().dictionary_encode()
    code = codes(encoded.indices) + 1
    sizes = np.bincount(code)
    order, starts = code.argsort(kind="stable"), ragged.offsets_of(sizes)
    largest = np.argsort(-sizes[1:], kind="stable")[:MAX_SLICES]
    names = encoded.dictionary.take(largest).to_pylist()
    named = sorted(zip(names, largest + 1, strict=True))
    return {name: order[starts[at] : starts[at + 1]] for name, at in named}
