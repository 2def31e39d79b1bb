"""Define the batches of named columns that the reader of every file format yields."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

BATCH_ROWS = 1 << 19
# Repeated texts are stored once, so their size on disk says nothing of their size in memory.
BATCH_TEXTS = 1 << 14

# A chooser takes a file's column names, and returns {role: name} for the columns to read.
Chooser = Callable[[Sequence[str]], dict[str, str]]


@dataclass(frozen=True)
class ColumnBatch:
    columns: dict[str, pa.Array]
    names: Sequence[str]  # every column that the file has, for messages
    text_only: pa.Array | None = None  # JSON rows with no `answer` key, as opposed to a null one
    encoding: str | None = None  # the code page, if one had to be guessed


def fold_name(name: str) -> str:
    """Normalise a column name, so that names match whatever their letter case and spacing."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def batch_rows(chosen: dict[str, str]) -> int:
    return BATCH_TEXTS if chosen.keys() & {"text", "question"} else BATCH_ROWS


def single_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
