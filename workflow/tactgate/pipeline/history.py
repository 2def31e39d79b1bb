"""Keep every frozen policy in `results/history`, with what was sealed and scored under it.

An entry is a results folder of its own, named by its policy's hash. It is built from the job
records, so it holds only files that are as their jobs wrote them, and it appears by one rename.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tactgate.base import layout
from tactgate.base.output import write_json
from tactgate.pipeline.steps import ordered_records
from tactgate.provenance.job_records import JobRecord

Digest = Callable[[Path], str | None]
Records = dict[str, JobRecord]

SHARED_BYTES = 1 << 20  # Entries hard-link larger files to each other, never to current results.
_LAST_JOBS = ("write_report", "score_holdout", "seal_decisions", "freeze_policy")


def may_be_lost(name: str) -> bool:
    """Return whether an entry can do without this file, as it can without dev's and the samples."""
    return not name.startswith(("frozen/", "holdout/", layout.REPORT))


def result_key(records: Records) -> tuple[object, ...]:
    """Return what identifies a result: its policy, decisions and score, as far as they exist."""
    if not (freeze := records.get("freeze_policy")):
        return ()
    adopted = bool(freeze["settings"].get("policy"))
    found: list[object] = [freeze["outputs"][layout.POLICY], adopted]
    if "seal_decisions" in records:
        found.append(records["seal_decisions"]["receipt"][-1]["content_sha256"])
        if "score_holdout" in records:
            found.append(records["score_holdout"]["outputs"][layout.METRICS])
    return tuple(found)


@dataclass
class _Chain:
    """A chain is a job and all the jobs that led to it. `files` gives each digest and path."""

    records: Records = field(default_factory=dict)
    files: dict[str, tuple[str, Path]] = field(default_factory=dict)
    lost: set[str] = field(default_factory=set)


class History:
    def __init__(self, results: Path, digest: Digest) -> None:
        self.results, self.folder, self._digest = results, results / layout.HISTORY, digest
        folders = sorted(self.folder.glob("*/"))
        entries = ((folder, ordered_records(folder)[0]) for folder in folders)
        self.entries = {folder: records for folder, records in entries if result_key(records)}

    def find_entry(self, records: Records) -> Path | None:
        """Return the first entry that has this policy, and these decisions and score if any."""
        key = result_key(records)
        same = (at for at, other in self.entries.items() if result_key(other)[: len(key)] == key)
        return next(same, None) if key else None

    def has(self, name: str, digest: str | None) -> bool:
        return any(self._copies(name, digest))

    def _copies(self, name: str, digest: str | None) -> Iterator[Path]:
        for folder, records in self.entries.items():
            listed = ((name, digest) in r["outputs"].items() for r in records.values())
            if any(listed) and self._digest(folder / name) == digest:
                yield folder / name

    def keep(self, *folders: Path) -> None:
        """Add the first folder's results to the history. Earlier steps may lie in the others."""
        known = {folder: ordered_records(folder)[0] for folder in folders}
        for job in (job for job in _LAST_JOBS if job in known[folders[0]]):
            chain = self._trace(job, known)
            key, reported = result_key(chain.records), "write_report" in chain.records
            if not key or not all(map(may_be_lost, chain.lost)):
                continue
            if held := self.find_entry(chain.records):
                stored = self.entries[held]
                if reported and "write_report" not in stored and result_key(stored) == key:
                    self._store(chain, held)
                continue
            keys = {at: result_key(records) for at, records in self.entries.items()}
            begun = (at for at, other in keys.items() if other == key[: len(other)])
            names = (self.folder / f"{key[0]}{f'-{n}' * (n > 1)}" for n in count(1))
            self._store(chain, next(begun, None) or next(at for at in names if not at.exists()))

    def _trace(self, last: str, known: dict[Path, Records]) -> _Chain:
        chain, first = _Chain(), next(iter(known))
        writers = {
            output: (folder, job)
            for folder, records in reversed(known.items())
            for job, record in records.items()
            for output in record["outputs"].items()
        }

        def add(folder: Path, job: str) -> None:
            record = chain.records[job] = known[folder][job]
            chain.files[layout.job_record_name(job)] = "", folder / layout.job_record_name(job)
            for name, digest in record["outputs"].items():
                if found := [at / name for at in known if self._digest(at / name) == digest]:
                    chain.files[name] = digest, found[0]
            for read in record["inputs"].items():
                if read in writers and writers[read][1] not in chain.records:
                    add(*writers[read])

        add(first, last)
        held = {(name, digest) for name, (digest, _) in chain.files.items()}
        for job, record in known[first].items():  # Add the other dev jobs on the same inputs.
            of_dev = all(name.startswith("dev/") for name in record["outputs"])
            if of_dev and job not in chain.records and record["inputs"].items() <= held:
                add(first, job)
        for record in chain.records.values():
            for name, digest in (record["inputs"] | record["outputs"]).items():
                if chain.files.get(name, [None])[0] != digest:
                    chain.lost.add(name)
        return chain

    def _store(self, chain: _Chain, target: Path) -> None:
        (scratch := self.results / layout.SCRATCH).mkdir(exist_ok=True)
        with TemporaryDirectory(dir=scratch) as stage:
            new = Path(stage, "new")
            for name, (digest, source) in chain.files.items():
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                if name not in chain.lost and not self._link(new, name, digest, source):
                    shutil.copyfile(source, new / name)
            if chain.lost:
                write_json(new / layout.LOST, sorted(chain.lost))
            self.folder.mkdir(exist_ok=True)
            if target.exists():  # The entry grows, and keeps any file that a user put there.
                replaced = {*layout.files_in(target), layout.LOST}
                shutil.copytree(target, new, ignore=_ignoring(target, replaced), dirs_exist_ok=True)
                target.rename(Path(stage, "old"))
            new.rename(target)
        self.entries[target] = chain.records

    def _link(self, new: Path, name: str, digest: str, source: Path) -> bool:
        for copy in self._copies(name, digest) if source.stat().st_size > SHARED_BYTES else ():
            with suppress(OSError):  # not every file system has hard links
                (new / name).hardlink_to(copy)
                return True
        return False


def _ignoring(folder: Path, names: set[str]) -> Callable[[str, Sequence[str]], list[str]]:
    return lambda at, inside: [
        name for name in inside if Path(at, name).relative_to(folder).as_posix() in names
    ]


def lost_from(folder: Path) -> set[str]:
    try:
        return set(filter(may_be_lost, json.loads((folder / layout.LOST).read_bytes())))
    except (OSError, ValueError, TypeError, AttributeError):
        return set()
