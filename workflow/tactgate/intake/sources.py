"""Treat files and tables in memory alike, as sources of rows."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from tactgate.base import paths
from tactgate.base.errors import InputError
from tactgate.intake.cells import column_of
from tactgate.intake.files.batch import Chooser, ColumnBatch, batch_rows, single_array


class MemoryTable:
    """This source wraps a DataFrame or an Arrow stream, and converts only the columns read."""

    def __init__(self, table: Any, name: str) -> None:
        self.name = name
        if hasattr(table, "iloc"):
            levels = [n for n in table.index.names if n is not None and n not in table.columns]
            columns = [(n, table.index.get_level_values(n).to_series()) for n in levels]
            columns += table.items()
        else:
            table = pa.table(table)  # a stream can be read only once
            columns = list(zip(table.column_names, table.columns, strict=True))
        self.rows = len(table)
        self.names = [str(name) for name, _ in columns]
        self._columns = {str(name): column for name, column in columns}

    def __str__(self) -> str:
        return self.name

    def batches(self, choose: Chooser) -> Iterator[ColumnBatch]:
        chosen = choose(self.names)
        for start in range(0, self.rows, step := batch_rows(chosen)):
            rows = slice(start, start + step)
            columns = {role: _arrow(self._columns[header], rows) for role, header in chosen.items()}
            yield ColumnBatch(columns, self.names)


def _arrow(column: Any, rows: slice) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return single_array(column[rows])
    column = column.iloc[rows]
    if column.dtype != object:
        with suppress(pa.ArrowException, TypeError, UnicodeError):  # such as mixed categories
            return single_array(pa.array(column))
    return column_of(column.tolist())


Source = Path | MemoryTable


def sources_of(value: Any, name: str = "trajectories") -> list[Source]:
    """Return the sources in a DataFrame, an Arrow table, a path, a glob, a folder or a list."""
    values = value if isinstance(value, list | tuple) else [value]
    if not values:
        raise InputError(f"{name}: the list is empty")
    found: dict[object, Source] = {}
    for at, each in enumerate(values):
        if isinstance(each, MemoryTable):
            found[at] = each
        elif isinstance(each, str | os.PathLike):
            for file in paths.expand(os.fspath(each)):
                found.setdefault(file.resolve(), file)
        elif hasattr(each, "__arrow_c_stream__") and len(getattr(each, "shape", (0, 0))) == 2:
            found[at] = MemoryTable(each, name if len(values) == 1 else f"{name}[{at}]")
        else:
            raise InputError(
                f"{name} must be a DataFrame, an Arrow table, a path or a list of them, "
                f"not {type(each).__name__}"
            )
    return list(found.values())


def shards_for(sources: Sequence[Source]) -> int:
    """Count the shards as `paths.count_shards` does, but for tables in memory too."""
    rows = sum(source.rows for source in sources if isinstance(source, MemoryTable))
    files = paths.count_shards([source for source in sources if isinstance(source, Path)])
    return min(paths.MAX_SHARDS, max(files, math.ceil(rows / paths.SAMPLES_PER_SHARD)))


def name_files(files: Sequence[Source]) -> str:
    more = f" and {len(files) - 3} more" if len(files) > 3 else ""
    return ", ".join(map(str, files[:3])) + more
