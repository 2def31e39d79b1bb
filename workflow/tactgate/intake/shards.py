"""Run both passes, which turn trajectory files into one assembled shard at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from tactgate.base.errors import InputError
from tactgate.base.progress import Progress
from tactgate.intake.assemble import AssembledShard, assemble
from tactgate.intake.scatter import Spill
from tactgate.intake.sources import name_files, sources_of
from tactgate.intake.trajectories import TrajectoryReader

T = TypeVar("T")


def map_shards(
    work: Callable[[int, AssembledShard], T],
    sources: Any,
    reader: TrajectoryReader,
    shards: int,
    scratch: Path | None = None,
    threads: int = 1,
) -> Iterator[T]:
    """Yield `work(number, shard)` for each shard in order, assembling at most `threads` at once.

    `sources` is anything that `sources_of` takes. Rows wait in `scratch`, or else in memory.
    """
    files = sources_of(sources)
    spill = Spill(scratch, shards)
    if not spill.fill(files, reader):
        raise InputError(f"{name_files(files)}: the file has no rows")
    progress = Progress()

    def run(shard: int) -> T:
        return work(shard, assemble(spill.pop(shard), files))

    with ThreadPoolExecutor(threads) as workers:
        for done, result in enumerate(workers.map(run, range(shards)), 1):
            progress.say(f"checked {done} of {shards} shards")
            yield result
