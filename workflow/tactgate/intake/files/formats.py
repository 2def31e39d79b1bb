"""Stream the wanted columns of a table, in any supported format."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from tactgate.base import paths
from tactgate.base.errors import InputError
from tactgate.intake.files.batch import Chooser, ColumnBatch, batch_rows, fold_name
from tactgate.intake.files.delimited import read_delimited
from tactgate.intake.files.grid import read_workbook
from tactgate.intake.files.jsonlines import read_json
from tactgate.intake.sources import MemoryTable, Source

PARQUET_BATCH_BYTES = 1 << 27
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def read_batches(source: Source, choose: Chooser) -> Iterator[ColumnBatch]:
    """Yield at least one batch, or raise an InputError. Its message does not name the file."""
    read = source.batches if isinstance(source, MemoryTable) else partial(_read_path, source)
    empty = True
    try:
        for batch in read(choose):
            empty = False
            yield batch
    except FileNotFoundError:
        raise InputError("no such file") from None
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot be read; it may be truncated or damaged ({error})") from None
    if empty:
        raise InputError("the file has no rows")


def _read_path(path: Path, choose: Chooser) -> Iterator[ColumnBatch]:
    """Read a file, adding a column for each folder such as `split=dev` unless the file has it."""
    pairs = (part.split("=", 1) for part in path.parts[:-1] if "=" in part)
    partitions = {unquote(name): unquote(value) for name, value in pairs}

    def added(names: Sequence[str]) -> list[str]:
        own = set(map(fold_name, names)) if partitions else ()
        return [name for name in partitions if fold_name(name) not in own]

    def choose_own(names: Sequence[str]) -> dict[str, str]:
        chosen = choose([*names, *added(names)])
        return {role: header for role, header in chosen.items() if header in names}

    for batch in _read_file(path, choose_own):
        if (more := added(batch.names)) and batch.columns:
            names, rows = [*batch.names, *more], len(next(iter(batch.columns.values())))
            values = {role: partitions[n] for role, n in choose(names).items() if n in more}
            columns = {
                role: pa.repeat(pa.scalar(None if value == HIVE_NULL else value, pa.string()), rows)
                for role, value in values.items()
            }
            batch = replace(batch, columns=batch.columns | columns, names=names)
        yield batch


def _read_file(path: Path, choose: Chooser) -> Iterator[ColumnBatch]:
    if (form := paths.format_of(path)) is None:
        raise InputError(
            f"unknown file type; the name must end in {', '.join(paths.FORMATS)}, "
            f"with {', '.join(paths.COMPRESSIONS)} after it if it is compressed"
        )
    if not path.stat().st_size:
        raise InputError("the file is empty")
    if form in ("delimited", "json"):
        return (read_json if form == "json" else read_delimited)(path, choose)
    compression = paths.COMPRESSIONS.get(path.suffix.lower())
    if form == "parquet" and not compression:
        return _read_parquet(path, choose)
    with pa.input_stream(str(path), compression) as stream:
        content = io.BytesIO(stream.read())
    return (_read_parquet if form == "parquet" else read_workbook)(content, choose)


def _read_parquet(source: Path | io.BytesIO, choose: Chooser) -> Iterator[ColumnBatch]:
    with pq.ParquetFile(source, pre_buffer=False, buffer_size=1 << 20) as file:
        names = file.schema_arrow.names
        chosen = choose(names)
        if not file.metadata.num_rows:  # writers leave such parts in a folder
            yield ColumnBatch(dict.fromkeys(chosen, pa.nulls(0)), names)
            return
        wanted = list(dict.fromkeys(chosen.values()))
        rows = _parquet_batch_rows(file.metadata, wanted, batch_rows(chosen))
        for batch in file.iter_batches(rows, columns=wanted, use_threads=False):
            yield ColumnBatch({role: batch[header] for role, header in chosen.items()}, names)


def _parquet_batch_rows(metadata: pq.FileMetaData, wanted: list[str], most: int) -> int:
    """Choose a batch's rows: fewer if the first row group holds lists or long texts."""
    group = metadata.row_group(0)
    chunks = [group.column(at) for at in range(group.num_columns)]
    chunks = [chunk for chunk in chunks if chunk.path_in_schema.split(".")[0] in wanted]
    values = max([1, *(chunk.num_values for chunk in chunks)])
    size = max(1, sum(chunk.total_uncompressed_size for chunk in chunks))
    share = min(most / values, PARQUET_BATCH_BYTES / size)
    return max(1, int(group.num_rows * share))
