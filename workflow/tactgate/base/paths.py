"""Turn a path, a glob, a folder or a list of them into files."""

import glob
import math
from collections.abc import Sequence
from pathlib import Path

from tactgate.base.errors import InputError

SAMPLES_PER_SHARD = 2_500_000
TEXT_BYTES_PER_SAMPLE = (30, 120)  # the least and the most that are assumed
COMPRESSION_RATIO = 6
MAX_SHARDS = 512
FORMATS = (
    dict.fromkeys((".parquet", ".pq"), "parquet")
    | dict.fromkeys((".csv", ".tsv", ".txt"), "delimited")
    | dict.fromkeys((".jsonl", ".ndjson", ".json"), "json")
    | dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook")
)
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}

Patterns = str | Sequence[str]


def listed_patterns(patterns: Patterns) -> Sequence[str]:
    return [patterns] if isinstance(patterns, str) else patterns


def format_of(file: Path) -> str | None:
    name = file.with_suffix("") if file.suffix.lower() in COMPRESSIONS else file
    return FORMATS.get(name.suffix.lower())


def _tables_in(folder: Path) -> list[Path]:
    """List a folder's tables, skipping side files such as `_SUCCESS` and `~$book.xlsx`."""
    if (folder / "_delta_log").is_dir():
        raise InputError(f"{folder}: a Delta table also holds outdated files; export it as Parquet")
    return [
        file
        for file in folder.rglob("*")
        if format_of(file)
        and not any(part.startswith((".", "_", "~$")) for part in file.relative_to(folder).parts)
    ]


def _matches(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        found = _tables_in(path)
    else:
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207  (absolute)
        partitions = [match for match in found if "=" in match.name and match.is_dir()]
        found += [file for folder in partitions for file in _tables_in(folder)]
    return sorted({match for match in found if match.is_file() and match.name != "_SUCCESS"})


def all_present(patterns: Patterns | None) -> bool:
    return patterns is not None and all(map(_matches, listed_patterns(patterns)))


def expand(patterns: Patterns, must_exist: bool = True) -> list[Path]:
    """Return each matching file once, in a fixed order.

    A pattern with no match is an error if `must_exist`, and is otherwise returned as a path.
    """
    files: dict[Path, Path] = {}
    for pattern in listed_patterns(patterns):
        matches = _matches(pattern)
        if must_exist and not matches:
            is_folder = Path(pattern).expanduser().is_dir()
            cause = f"the folder has no {', '.join(FORMATS)} file" if is_folder else "no such file"
            raise InputError(f"{pattern}: {cause}")
        for match in matches or [Path(pattern)]:
            files.setdefault(match.resolve(), match)
    return list(files.values())


def count_shards(files: Sequence[Path]) -> int:
    """Return how many shards it takes for each to hold about `SAMPLES_PER_SHARD` samples."""
    sizes = {
        file: file.stat().st_size * (COMPRESSION_RATIO if file.suffix in COMPRESSIONS else 1)
        for file in files
        if file.is_file()
    }
    if sum(sizes.values()) < SAMPLES_PER_SHARD:
        return 1
    samples = sum(_parquet_values(f) or size // _sample_bytes(f) for f, size in sizes.items())
    return min(MAX_SHARDS, math.ceil(samples / SAMPLES_PER_SHARD))


def _sample_bytes(file: Path) -> int:
    """Estimate a sample's size from the first lines, unless they may each list several samples."""
    with file.open("rb") as stream:
        head = stream.read(1 << 14)
    least, most = TEXT_BYTES_PER_SAMPLE
    return least if b"[" in head else max(least, min(most, len(head) // (head.count(b"\n") + 1)))


def _parquet_values(file: Path) -> int:
    """Estimate a Parquet file's samples from its rows or lists, or return 0 for any other file."""
    if format_of(file) != "parquet":
        return 0
    import pyarrow.parquet as pq  # small studies start faster without it

    try:
        metadata = pq.read_metadata(file)
    except (OSError, ValueError):
        return 0
    if not metadata.num_rows:
        return 0
    group = metadata.row_group(0)
    columns = [group.column(at) for at in range(group.num_columns)]
    listed = [column.num_values for column in columns if column.num_values > group.num_rows]
    # A long answer, such as a JSON record, takes the memory of several samples.
    size = sum(c.total_uncompressed_size for c in columns if c.path_in_schema.startswith("answer"))
    values = max(min(listed, default=group.num_rows), size // TEXT_BYTES_PER_SAMPLE[0])
    return metadata.num_rows * values // max(1, group.num_rows)
