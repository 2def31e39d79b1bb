"""Run each rule's program again on the stored artifacts, and compare what it would write."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from tactgate.audit import format1
from tactgate.audit.check import Check
from tactgate.audit.compare import same_artifact
from tactgate.audit.files import Records
from tactgate.base import layout
from tactgate.pipeline.job import Job, program
from tactgate.pipeline.recorded import RecordedJob, changed_since
from tactgate.pipeline.steps import STEPS, producer
from tactgate.policy.document import read_policy
from tactgate.provenance.digests import code_digest
from tactgate.provenance.job_records import FORMAT, JobRecord, rule_of

CHECKS = {
    "answers": "the kind, the matched answers and their counts follow from the spellings",
    "grades": "the grades and their counts follow from the gold",
    "D": "per-item and pooled D follow from dev",
    "gamma": "γ follows from pooled D",
    "selection": "the vote, the gate and their figures follow from dev",
    "policy": "the policy is the selected vote and gate",
    "decisions": "the decisions and the outlook follow from the policy",
    "metrics": "the scores follow from the decisions and the gold",
}
_FIT = ("selection", "policy")


class _Replay(RecordedJob):
    entries, enter = Job.entries, Job.enter  # A replay leaves the ledger alone.


def _count_gathered(job: RecordedJob) -> None:
    """Recount the shards' items, which is all that can be checked without the user's files."""
    counts = [len(job.read(name)) for name in job.each_shard(layout.GATHERED)]
    job.write(layout.INTAKE, job.read(layout.INTAKE) | {"shard_items": counts})


def _replay_of(job: str, record: JobRecord) -> tuple[str, Callable[[RecordedJob], None]] | None:
    """Return the check and the stand-in replay of a job whose own program is not run again."""
    if record["format"] == 1:
        return format1.REPLAYS.get(rule_of(job))
    return ("answers", _count_gathered) if job == "gather_items" else None


def _check_of(job: str, record: JobRecord) -> str | None:
    rule = rule_of(job)
    if rule == "freeze_policy" and record["settings"].get("policy"):
        return None  # The policy was adopted, and its hash is checked.
    if rule == "estimate_label_free" and record["format"] < FORMAT:
        return "selection"
    if own := _replay_of(job, record):
        return own[0]
    return STEPS[rule].check if rule in STEPS else None


def _ran_changed_code(results: Path, job: str, record: JobRecord) -> bool:
    """Return whether the job's reader or fitting has changed. Format 1 has its own replays."""
    changed = set() if record["format"] == 1 else changed_since(record)
    if "fitting" in changed and _check_of(job, record) == "selection":
        return True
    if "reader" not in changed:
        return False
    # Records are read again to be assembled, and to be graded by field.
    policy = layout.POLICY in record["inputs"] and read_policy(results / layout.POLICY)[1]
    return STEPS[rule_of(job)].reads_answers or bool(policy and policy.answers.kind == "json")


def replay(results: Path, records: Records, at_fault: set[str]) -> Iterator[Check]:
    """Yield each check. One that would read a faulty file is skipped, to blame no sound file."""
    for name, detail in CHECKS.items():
        jobs = {job: record for job, record in records.items() if _check_of(job, record) == name}
        read = {file for record in jobs.values() for file in record["inputs"] | record["outputs"]}
        # Without its job record, a job would be taken for the one that wrote the file in format 1.
        writers = {producer(file, known) for file in read for known in (records, ())}
        read |= {layout.job_record_name(str(writer)) for writer in writers}
        if not jobs:
            yield Check(name, "this study has no such step", skipped=True)
        elif name in _FIT and any(record["format"] < FORMAT for record in jobs.values()):
            yield Check(name, "an earlier release fitted this, so it is not replayed", skipped=True)
        elif faulty := read & at_fault:
            yield Check(name, f"needs {min(faulty)}, which is at fault or gone", skipped=True)
        else:
            check = Check(name, detail)
            for job, record in jobs.items():
                _replay_job(check, results, job, record)
            yield _allow_for_another_version(check, results, jobs)


def _allow_for_another_version(check: Check, results: Path, jobs: Records) -> Check:
    """Mark a failed check as skipped if another version read or fitted every file that differs."""
    if not (differing := {fault.file for fault in check.faults}):
        return check
    excused: set[str] = set()
    for job, record in jobs.items():
        if _ran_changed_code(results, job, record):
            excused |= {layout.job_record_name(job), *record["outputs"]}
    if not differing <= excused:
        return check
    files = ", ".join(sorted(differing))
    why = f"another version read or fitted these, and today's differs in {files}"
    return Check(check.name, why, skipped=True)


def _replay_job(check: Check, results: Path, name: str, record: JobRecord) -> None:
    rule = rule_of(name)
    own = _replay_of(name, record)
    with tempfile.TemporaryDirectory() as scratch:
        job = _Replay(name, record, results, Path(scratch, "stage"), threads=2)
        job.format = record["format"]
        try:
            job.run(own[1] if own else program(rule))
        except Exception as error:  # Forged files can hold anything at all.
            cause = f"names inputs that cannot be computed from ({type(error).__name__}: {error})"
            check.require(False, layout.job_record_name(name), cause)
            return
        cause = "differs from what its inputs give"
        if record["format"] == 1 or record["code"] != code_digest(rule):
            cause += " under this version of tactgate, which is not the one that wrote it"
        ignored = ("reader_version",) if "reader" in changed_since(record) else ()
        # These files have their own checks. A checksum depends on the library that wrote the bytes.
        elsewhere = (".sha256", layout.PRIOR_READS)
        for artifact in sorted(name for name in job.written if not name.endswith(elsewhere)):
            same = same_artifact(results / artifact, job.stage / artifact, ignored)
            check.require(same, artifact, cause)
