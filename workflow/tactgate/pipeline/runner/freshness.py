"""Judge which jobs' results are current, by their job records and the files' content alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tactgate.base.paths import expand
from tactgate.pipeline.hashing import DigestCache
from tactgate.pipeline.steps import ordered_records, producer
from tactgate.provenance.job_records import JobRecord, rule_of

# A spec is the code digest and settings that a rule would run with now.
Specs = Mapping[str, Mapping[str, Any]]


class Freshness:
    def __init__(self, results: Path, specs: Specs, digests: DigestCache) -> None:
        self.results, self._specs, self._digest = results, specs, digests
        self.records, _ = ordered_records(results)
        self.current: set[str] = set()
        for job, record in self.records.items():  # producers come before their consumers
            upstream = {producer(name, self.records) for name in record["inputs"]}
            if upstream <= self.current and self._unchanged(job, record):
                self.current.add(job)

    def _unchanged(self, job: str, record: JobRecord) -> bool:
        spec = self._specs.get(rule_of(job))
        if spec is None or any(record.get(name) != value for name, value in spec.items()):
            return False
        if not all((self.results / name).is_file() for name in record["outputs"]):
            return False
        patterns = filter(None, (spec["settings"].get(n) for n in ("trajectories", "gold")))
        files = {str(path) for pattern in patterns for path in expand(pattern, must_exist=False)}
        sources = {file: self._digest(Path(file)) for file in files | record["sources"].keys()}
        inputs = (self._digest(self.results / n) == d for n, d in record["inputs"].items())
        return sources == record["sources"] and all(inputs)

    def intact(self, artifact: str) -> bool:
        """Return whether the artifact is current, and still as its job wrote it."""
        job = producer(artifact, self.records)
        recorded = self.records[job]["outputs"].get(artifact) if job in self.current else None
        return recorded is not None and recorded == self._digest(self.results / artifact)

    def edited(self) -> list[str]:
        outputs = (name for job in sorted(self.current) for name in self.records[job]["outputs"])
        return [name for name in outputs if not self.intact(name)]
