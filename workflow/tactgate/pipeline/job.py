"""A rule's program reaches files only through its job.

So one program runs under Snakemake, in the audit and in `tactgate.fit`, and its job record is
complete by construction.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, TypeVar

from tactgate.base import layout
from tactgate.base.installation import script
from tactgate.provenance.job_records import FORMAT
from tactgate.provenance.ledger import Entry

T = TypeVar("T")


class Job(ABC):
    """A job reads and writes artifacts by name, and a name's suffix gives the type.

    That is `Items` (.arrow), an Arrow table (.parquet), rows (.csv), plain data (.json), or bytes.
    """

    # The audit sets an older format here, to leave out the guards that its release lacked.
    format = FORMAT

    def __init__(
        self, name: str, settings: Mapping[str, Any], scratch: Path | None, threads: int
    ) -> None:
        self.name, self.shard = name, name.partition(".")[2]
        self.settings, self.scratch, self.threads = settings, scratch, threads
        self._workers = ThreadPoolExecutor(threads)
        self._pending: list[Future[Any]] = []

    @abstractmethod
    def read(self, name: str) -> Any: ...

    @abstractmethod
    def write(self, name: str, value: Any) -> None: ...

    @abstractmethod
    def sources(self, setting: str) -> list[Any]:
        """Return the sources of the user's `trajectories` or `gold`."""

    def entries(self) -> list[Entry]:
        """Return the ledger's entries so far. Only a job that Snakemake runs has a ledger."""
        return []

    def enter(self, event: Mapping[str, Any], fingerprints: bytes | None = None) -> list[Entry]:
        """Add an event about some items to the ledger, and return all of the ledger's entries."""
        return []

    def each_shard(self, pattern: str, split: str = "") -> list[str]:
        shards = layout.shard_names(self.settings["shards"])
        return [pattern.format(split=split, shard=shard) for shard in shards]

    def map(self, work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        return list(self._workers.map(work, *arguments))

    def meanwhile(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start work on the job's threads. The job succeeds only if the work does."""
        self._pending.append(self._workers.submit(work, *arguments))
        return self._pending[-1]

    def run(self, main: Callable[[Any], None]) -> None:
        main(self)
        for work in self._pending:
            work.result()


@cache
def program(rule: str) -> Callable[[Job], None]:
    """Load the `main` function of a rule's script."""
    spec = spec_from_file_location(rule, script(rule))
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module.main
