"""Stream every file once, and spill each row to its item's shard. This is the first pass."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.progress import Progress
from tactgate.intake.files.batch import single_array
from tactgate.intake.sources import Source
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, locate, shard_of
from tactgate.tables.items import changes

ROWS_PER_SPILL = 1 << 16
ROWS_PER_PIECE = 1 << 11  # with many shards, more rows wait, so that no piece is tiny
BYTES_PER_SPILL = 1 << 26
_REPEATING = ("answer", "question", "group", "model")

NumberedTables = list[tuple[int, pa.Table]]  # tables, each with the number of its file


class Spill:
    """A spill holds rows by shard, in a folder or, without one, in memory.

    The `run` column gives each run of one item's rows its `item_id`, `fingerprint` and `file`.
    `only`, if given, holds the sorted fingerprints of the items to keep.
    """

    def __init__(self, folder: Path | None, shards: int, only: Array | None = None) -> None:
        self.only = only
        self.held: list[list[pa.Table]] = [[] for _ in range(shards)]
        self.paths = [folder / f"spill-{shard}" for shard in range(shards)] if folder else []
        for path in self.paths:
            path.touch()

    def fill(self, files: Sequence[Source], reader: TrajectoryReader) -> int:
        """Read the files on one thread while another spills them, and return the number of rows."""
        progress, rows = Progress(), 0
        with ThreadPoolExecutor(1) as spiller:
            waiting: deque[Future[None]] = deque()
            for tables in self._coalesced(files, reader):
                waiting.append(spiller.submit(self._add, tables))
                if len(waiting) > 2:
                    waiting.popleft().result()
                rows += sum(len(table) for _, table in tables)
                progress.say(f"read {rows:,} rows")
            for pending in waiting:
                pending.result()
        return rows

    def _coalesced(
        self, files: Sequence[Source], reader: TrajectoryReader
    ) -> Iterator[NumberedTables]:
        pending: NumberedTables = []
        rows = size = 0
        enough = max(ROWS_PER_SPILL, ROWS_PER_PIECE * len(self.held))
        for number, file in enumerate(files):
            for table in filter(len, reader.read(file)):
                pending.append((number, table))
                rows, size = rows + len(table), size + table.nbytes
                if rows >= enough or size >= BYTES_PER_SPILL:
                    yield pending
                    pending, rows, size = [], 0, 0
        if rows:
            yield pending

    def _add(self, tables: NumberedTables) -> None:
        table = pa.concat_tables([table for _, table in tables], promote_options="default")
        firsts = ragged.offsets_of(np.array([len(table) for _, table in tables]))[:-1]
        heads = changes(ids := single_array(table["item_id"]))
        heads[firsts] = True
        starts, lengths = ragged.runs(heads)
        prints = fingerprint(ids.take(starts))
        shard = shard_of(prints, len(self.held))
        order = shard.argsort(kind="stable")
        if self.only is not None:
            order = order[locate(self.only, prints[order]) >= 0]
        starts, lengths = starts[order], lengths[order]
        files = np.array([n for n, _ in tables], np.int32)[firsts.searchsorted(starts, "right") - 1]
        runs = pa.StructArray.from_arrays(
            [ids.take(starts), prints[order], files], ["item_id", "fingerprint", "file"]
        )
        table = table.drop_columns("item_id")
        if len(self.held) > 1 or self.only is not None:
            table = pc.take(table, ragged.spans(starts, lengths), boundscheck=False)
        cuts = shard[order].searchsorted(np.arange(len(self.held) + 1))
        ends = ragged.offsets_of(lengths).astype(np.int32)
        for number, (first, last) in enumerate(pairwise(cuts)):
            own = ends[first + 1 : last + 1] - ends[first]
            run = pa.RunEndEncodedArray.from_arrays(own, runs[first:last])
            self._keep(number, table.slice(ends[first], len(run)).append_column("run", run))

    def _keep(self, shard: int, piece: pa.Table) -> None:
        if not self.paths:
            self.held[shard].append(piece)
            return
        # Files differ in their columns, so each piece is a stream with a schema of its own.
        path = str(self.paths[shard])
        with pa.OSFile(path, "ab") as file, pa.ipc.new_stream(file, piece.schema) as out:
            out.write_table(piece)

    def pop(self, shard: int) -> pa.Table:
        """Remove and return a shard's rows in the order read, with every column of any file."""
        pieces, self.held[shard] = self.held[shard], []
        if self.paths:
            with pa.memory_map(str(self.paths[shard])) as file:
                while file.tell() < file.size():
                    pieces.append(pa.ipc.open_stream(file).read_all())
            self.paths[shard].unlink()
        table = pa.concat_tables(pieces, promote_options="default")
        columns = dict(zip(table.column_names, table.columns, strict=True))
        # Texts that repeat are encoded before they are put together, so each is held once.
        columns |= {name: columns[name].dictionary_encode() for name in columns.keys() & _REPEATING}
        return pa.table({name: single_array(column) for name, column in columns.items()})
