"""Trace artifacts back to the rules that made them, through the job records."""

from collections.abc import Iterable
from typing import Any

from tactgate.pipeline.recorded import RecordedJob
from tactgate.pipeline.steps import STEPS, producer
from tactgate.provenance.digests import json_digest
from tactgate.provenance.job_records import rule_of


def lineage(job: RecordedJob, artifacts: Iterable[str]) -> list[dict[str, Any]]:
    """List the rules behind the artifacts in order, with their upstream rules and file digests."""
    jobs: set[str] = set()
    waiting = [str(producer(name)) for name in artifacts]
    while waiting:
        if (name := waiting.pop()) not in jobs:
            jobs.add(name)
            waiting += [str(producer(file)) for file in job.record(name)["inputs"]]
    rules = []
    for rule, step in STEPS.items():
        records = [job.record(name) for name in sorted(jobs) if rule_of(name) == rule]
        outputs = {name: d for record in records for name, d in record["outputs"].items()}
        inputs = {name for record in records for name in record["inputs"]}
        files = {name: outputs[name] for name in step.outputs.values() if name in outputs}
        if records:
            after = sorted({rule_of(str(producer(name))) for name in inputs})
            digest = next(iter(files.values()), json_digest(outputs))
            rules.append({"name": rule, "after": after, "files": files, "digest": digest})
    return rules
