"""Read and write per-item tables as Parquet, and convert their columns to and from NumPy."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tactgate.stats.ragged import Array

_MOSTLY_DISTINCT = (
    "item_id",
    "fingerprint",
    "question_print",
    "samples_print",
    "confidence",
    "p_correct",
    "trust",
)


def write_table(path: Path, table: pa.Table) -> None:
    """Write a table so that the bytes depend on its content alone, not on how it was chunked."""
    repetitive = [name for name in table.column_names if name not in _MOSTLY_DISTINCT]
    pq.write_table(table.combine_chunks(), path, use_dictionary=repetitive, write_statistics=False)


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(columns)


def with_nulls(values: Array) -> pa.Array:
    """Convert to Arrow with null in place of NaN, which stands for "undefined" in NumPy."""
    return pa.array(values, mask=values != values)


def to_arrays(table: pa.Table) -> dict[str, Array]:
    """Return the numeric and boolean columns, with NaN for null."""
    numeric = (field.name for field in table.schema if pa.types.is_primitive(field.type))
    return {name: table[name].combine_chunks().to_numpy(zero_copy_only=False) for name in numeric}
