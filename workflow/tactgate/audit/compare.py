"""Compare a stored artifact's figures with those of a fresh one.

Prose is never compared, and a fresh artifact may hold more than the stored one, so a later release
may reword and add. Numbers may differ in another processor's last digits.
"""

import csv
import json
import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.intake.cells import is_list
from tactgate.provenance.digests import file_digest
from tactgate.tables.parquet import read_table

TOLERANCE = 1e-9
PROSE = ("reason", "rule", "status_reason", "summary", "warnings", "why")


def _is_prose(name: str, value: Any) -> bool:
    """Check the value as well as the name, because a user's group may be called `summary`."""
    texts = value if isinstance(value, list) else [value]
    return name in PROSE and all(isinstance(text, str) for text in texts)


def same_value(stored: Any, fresh: Any) -> bool:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        figures = (name for name, value in stored.items() if not _is_prose(name, value))
        return all(name in fresh and same_value(stored[name], fresh[name]) for name in figures)
    if isinstance(stored, list) and isinstance(fresh, list):
        return len(stored) == len(fresh) and all(map(same_value, stored, fresh))
    if {type(stored), type(fresh)} <= {int, float}:
        return math.isclose(stored, fresh, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return stored == fresh


def _same_column(a: pa.Array, b: pa.Array) -> bool:
    if len(a) != len(b) or a.type != b.type:
        return False
    if is_list(a):
        lengths = pc.list_value_length(a).equals(pc.list_value_length(b))
        return lengths and _same_column(a.flatten(), b.flatten())
    if pa.types.is_floating(a.type):
        x, y = (column.to_numpy(zero_copy_only=False) for column in (a, b))
        return np.allclose(x, y, TOLERANCE, 2 * TOLERANCE, equal_nan=True)
    return a.equals(b)


def same_table(stored: pa.Table, fresh: pa.Table) -> bool:
    names = [name for name in stored.column_names if name not in PROSE]
    pairs = ((stored[name].combine_chunks(), fresh[name].combine_chunks()) for name in names)
    return {*names} <= {*fresh.column_names} and all(_same_column(*pair) for pair in pairs)


def _number_or_text(cell: str) -> float | str:
    try:
        return float(cell)
    except (ValueError, TypeError):
        return cell


def _csv_rows(path: Path) -> list[dict[str, float | str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return [{k: _number_or_text(v) for k, v in row.items()} for row in csv.DictReader(file)]


def same_artifact(stored: Path, fresh: Path, ignored: Collection[str]) -> bool:
    """Return whether two files agree, apart from the top-level JSON fields in `ignored`."""
    if file_digest(stored) == file_digest(fresh):
        return True
    try:
        match stored.suffix:
            case ".json":
                fields = json.loads(stored.read_bytes()).items()
                kept = {name: value for name, value in fields if name not in ignored}
                return same_value(kept, json.loads(fresh.read_bytes()))
            case ".csv":
                return same_value(_csv_rows(stored), _csv_rows(fresh))
            case ".parquet":
                return same_table(read_table(stored), read_table(fresh))
            case ".arrow":
                return same_table(*(pa.ipc.open_file(str(p)).read_all() for p in (stored, fresh)))
    except (OSError, ValueError, AttributeError, OverflowError, pa.ArrowException):
        pass
    return False
