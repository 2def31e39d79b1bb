"""Back up the files that a run could replace, and clear outdated ones after it."""

import shutil
from contextlib import suppress
from pathlib import Path

from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.base.output import atomic
from tactgate.pipeline.history import Digest, History
from tactgate.pipeline.steps import ordered_records, producer

_FORMAT_1_LEFTOVERS = "superseded"
_GIT_ATTRIBUTES = (
    "# These files are audited by their hashes, so git must not convert them.\n* -text\n"
)


class Backup:
    def __init__(self, results: Path, digest: Digest) -> None:
        self.results, self._digest = results, digest
        self.history = History(results, digest)
        self._copies: dict[str, Path] = {}

    def back_up(self) -> None:
        """Before any job runs, refuse to replace a foreign file, and back up the others."""
        results, (records, damaged) = self.results, ordered_records(self.results)
        written = {name: d for record in records.values() for name, d in record["outputs"].items()}
        unrecorded = []
        for name in (name for name in layout.files_in(results) if producer(name, records)):
            job, digest = producer(name, records), self._digest(results / name)
            if digest == written.get(name) or self.history.has(name, digest):
                continue
            ran = (
                job in records or job in damaged or (results / layout.LOGS / f"{job}.log").exists()
            )
            if not ran:
                raise InputError(
                    f"{results / name}: tactgate has no record of writing this file, and would "
                    "replace it. Move it, or set `results` to another folder"
                )
            unrecorded.append(name)
        if not (attributes := results / ".gitattributes").exists():
            attributes.write_text(_GIT_ATTRIBUTES)
        self._migrate(results / _FORMAT_1_LEFTOVERS)
        self.history.keep(results)
        for name in (layout.POLICY, layout.METRICS):  # A damaged input keeps them out of history.
            digest = self._digest(results / name)
            unrecorded += [name] if digest and not self.history.has(name, digest) else []
        self._copies = {name: self._set_aside(results / name, name) for name in unrecorded}

    def _set_aside(self, file: Path, name: str) -> Path:
        copy = self.results / layout.SET_ASIDE / str(self._digest(file))[:12] / name
        if not copy.exists():
            with atomic(copy) as partial:
                shutil.copyfile(file, partial)
        return copy

    def _migrate(self, folder: Path) -> None:
        if not (folder / layout.PROVENANCE).is_dir():
            return
        self.history.keep(folder, self.results)
        for file in (path for path in sorted(folder.rglob("*")) if path.is_file()):
            name = file.relative_to(folder).as_posix()
            kept = any(self._digest(at / name) == self._digest(file) for at in self.history.entries)
            if not kept:
                self._set_aside(file, name)
        scratch = self.results / layout.SCRATCH / folder.name  # so that a kill leaves all or none
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.parent.mkdir(exist_ok=True)
        shutil.rmtree(folder.rename(scratch))

    def replaced(self) -> list[tuple[Path, Path]]:
        """Return each file that was not as tactgate wrote it and is now gone, with its copy."""
        pairs = ((self.results / name, copy) for name, copy in self._copies.items())
        return [(file, copy) for file, copy in pairs if self._digest(file) != self._digest(copy)]

    def clear_outdated(self) -> None:
        """Remove the files of jobs whose inputs have since been rebuilt differently.

        A run that stops early, or has fewer shards or stages than the last, leaves such files.
        `frozen` may be in use, so it only loses its job record.
        """
        records, kept = ordered_records(self.results)[0], dict[str, str]()
        for job, record in records.items():
            if record["inputs"].items() <= kept.items():
                kept |= record["outputs"] | {layout.job_record_name(job): ""}
        outdated = [n for n in layout.files_in(self.results) if n not in kept]
        names = [n for n in outdated if producer(n) and not n.startswith("frozen/")]
        for name in (*names, *{*map(layout.job_record_name, records)} - kept.keys()):
            (self.results / name).unlink()
            with suppress(OSError):
                (self.results / name).parent.rmdir()
