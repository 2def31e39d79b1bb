"""Run a job in a results folder: check what it reads, stage what it writes, and record both."""

import platform
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from tactgate.answers.reader import VERSION
from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.base.paths import expand
from tactgate.base.progress import Progress
from tactgate.base.staging import staged
from tactgate.pipeline.hashing import DigestCache
from tactgate.pipeline.job import Job
from tactgate.pipeline.steps import producer
from tactgate.pipeline.storage import load, store
from tactgate.provenance.digests import file_digest
from tactgate.provenance.job_records import (
    FITTING,
    FORMAT,
    JobRecord,
    read_record,
    read_records,
    sealed,
)
from tactgate.provenance.ledger import Entry, Ledger, Receipt
from tactgate.provenance.other_studies import neighbours

LIBRARIES = (
    "tactgate",
    "snakemake",
    "numpy",
    "scipy",
    "pyarrow",
    "math_verify",
    "sympy",
    "rfc8785",
)
_OWN_VERSIONS = {"reader": str(VERSION), "fitting": FITTING}


class RecordedJob(Job):
    """A recorded job writes under `stage`, a folder laid out like `results`."""

    def __init__(
        self, name: str, spec: Mapping[str, Any], results: Path, stage: Path, threads: int = 1
    ) -> None:
        super().__init__(name, spec["settings"], stage.parent, threads)
        self.spec, self.results, self.stage = spec, results, stage
        self.written: set[str] = set()
        self.digest: Callable[[Path], str | None] = file_digest
        self._recorded = {path.stem for path in (results / layout.PROVENANCE).glob("*.json")}
        self._records: dict[str, JobRecord] = {}
        self._inputs: dict[str, str] = {}
        self._sources: dict[str, Future[str | None]] = {}
        self.receipt: Receipt = []
        self._progress = Progress()

    def record(self, job: str) -> JobRecord:
        if job not in self._records:
            self._records[job] = read_record(self.results, job)
        return self._records[job]

    def input(self, name: str) -> Path:
        """Return an artifact's path, after checking the file against its producer's job record."""
        path, job = self.results / name, str(producer(name, self._recorded))
        if name not in self._inputs:
            self._progress.say(f"{self.name} is reading {name}")
            digest = self.digest(path)
            if digest is None or digest != self.record(job)["outputs"].get(name):
                raise InputError(
                    f"{path}: it no longer matches the record that {job} made when it wrote it, "
                    "so it was changed since. Delete the file and run again to rebuild it"
                )
            self._inputs[name] = digest
        return path

    def output(self, name: str) -> Path:
        """Return where to write an artifact. It is moved into place only if the job succeeds."""
        self._progress.say(f"{self.name} is writing {name}")
        self.written.add(name)
        (self.stage / name).parent.mkdir(parents=True, exist_ok=True)
        return self.stage / name

    def read(self, name: str) -> Any:
        return load(self.input(name))

    def write(self, name: str, value: Any) -> None:
        store(self.output(name), value)

    def sources(self, setting: str) -> list[Any]:
        return self.add_sources(expand(self.settings[setting]) if self.settings[setting] else [])

    def add_sources(self, paths: list[Path]) -> list[Path]:
        """List the user's files in the job record. They are hashed while the program runs."""
        self._sources |= {str(path): self.meanwhile(self.digest, path) for path in paths}
        return paths

    @property
    def ledger(self) -> Ledger:
        named = self.settings["ledger"]
        return Ledger(Path(named).expanduser() if named else layout.default_ledger(self.results))

    @property
    def _receipts(self) -> list[Receipt]:
        return [record.get("receipt", []) for record in read_records(self.results)[0].values()]

    def learn(self, others: Mapping[str, list[Entry]]) -> None:
        self.ledger.learn(others, self._receipts)

    def _sync_ledger(self) -> None:
        self.learn({str(path): Ledger(path).entries() for path in neighbours(self.ledger.path)})

    def entries(self) -> list[Entry]:
        self._sync_ledger()
        return self.ledger.entries()

    def enter(self, event: Mapping[str, Any], fingerprints: bytes | None = None) -> list[Entry]:
        self._sync_ledger()
        self.receipt, entries = self.ledger.append(event, fingerprints, self._receipts)
        return entries

    def write_record(self) -> JobRecord:
        names = sorted(self.written)
        digests = self.map(file_digest, [self.stage / name for name in names])
        record = {
            "format": FORMAT,
            "job": self.name,
            **self.spec,
            "sources": {path: digest.result() for path, digest in self._sources.items()},
            "inputs": dict(sorted(self._inputs.items())),
            "outputs": dict(zip(names, digests, strict=True)),
            "versions": versions(),
            **({"receipt": self.receipt} if self.receipt else {}),
        }
        self.write(layout.job_record_name(self.name), sealed(record))
        return record


def execute(
    main: Callable[[Any], None], name: str, spec: Mapping[str, Any], results: Path, threads: int = 1
) -> list[str]:
    """Run a job, put its files into `results`, and return their names."""
    # The old record goes first and the new one comes last, so after a kill in between the job
    # counts as never run.
    with staged(results, layout.SCRATCH, last=layout.job_record_name(name)) as stage:
        job = RecordedJob(name, spec, results, stage, threads)
        job.digest = digests = DigestCache(results)
        job.run(main)
        outputs = job.write_record()["outputs"]
    for output, digest in outputs.items():
        digests.remember(results / output, digest)
    return sorted(job.written)


@cache
def versions() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **_OWN_VERSIONS, **versions}


def changed_since(record: JobRecord) -> set[str]:
    """Return which of `reader` and `fitting` had another version when the job ran."""
    return {name for name, now in _OWN_VERSIONS.items() if record["versions"].get(name) != now}
