"""Check the job records, the artifacts' digests, and the links between rules."""

from collections.abc import Mapping
from pathlib import Path

from tactgate.audit.check import Check
from tactgate.base import layout
from tactgate.base.errors import few
from tactgate.pipeline.history import History
from tactgate.pipeline.steps import producer
from tactgate.provenance.digests import checksum_line, file_digest
from tactgate.provenance.job_records import JobRecord

Records = Mapping[str, JobRecord]


def _of_format_1(records: Records) -> list[str]:
    """Return the jobs of format 1, which alone can have written what is now another rule's file."""
    return [job for job, record in records.items() if record["format"] == 1]


def _earlier_policy(results: Path) -> bool:
    """Return whether the history holds every file that is in `frozen`."""
    names = [name for name in layout.files_in(results) if producer(name) == "freeze_policy"]
    kept = History(results, file_digest)
    return all(kept.has(name, file_digest(results / name)) for name in names)


def check_records(results: Path, records: Records, damaged: list[str], lost: set[str]) -> Check:
    check = Check("records", f"{len(records)} records are intact, and account for every artifact")
    for job in damaged:
        check.require(False, layout.job_record_name(job), "was altered")
    present = [name for name in layout.files_in(results) if producer(name, records)]
    if layout.POLICY in present and "freeze_policy" not in records and _earlier_policy(results):
        present = [name for name in present if producer(name) != "freeze_policy"]
        check.detail += "; frozen/ is an earlier policy, to be audited in the history"
    read = (name for record in records.values() for name in record["inputs"] if name not in lost)
    for name in [*present, *read]:
        job = str(producer(name, [*_of_format_1(records), *damaged]))
        check.require(job in records or job in damaged, layout.job_record_name(job), "is missing")
        if job in records:
            check.require(name in records[job]["outputs"], name, "is not in its rule's record")
    return check


def check_digests(results: Path, records: Records, lost: set[str]) -> Check:
    outputs = {name: d for record in records.values() for name, d in record["outputs"].items()}
    outputs = {name: d for name, d in outputs.items() if name not in lost}
    check = Check("digests", f"{len(outputs)} artifacts match their recorded SHA-256")
    if lost:
        check.detail += f"; {len(lost)} were gone when this was kept: {few(sorted(lost), 3)}"
    for name, recorded in outputs.items():
        digest = file_digest(results / name) if producer(name, records) else None
        check.require(digest == recorded, name, "was altered" if digest else "is missing")
    return check


def check_links(records: Records, lost: set[str]) -> Check:
    links = [(job, *link) for job, record in records.items() for link in record["inputs"].items()]
    links = [link for link in links if link[1] not in lost]
    check = Check("links", f"each of {len(links)} inputs is what an earlier rule wrote")
    older = _of_format_1(records)
    for job, name, digest in links:
        if writer := records.get(str(producer(name, older))):
            check.require(writer["outputs"].get(name) == digest, name, f"is not what {job} read")
    return check


def check_hash(
    label: str, results: Path, artifact: str, checksum: str, entered: str | None
) -> Check:
    """Check an artifact against its .sha256 file and the hash that was `entered` in the ledger."""
    check = Check(label, f"{entered}, in {checksum} and in the ledger's receipt")
    check.require(file_digest(results / artifact) == entered, artifact, "is not the one entered")
    line = (results / checksum).read_bytes() if (results / checksum).is_file() else b""
    expected = checksum_line(str(entered), artifact).encode()
    check.require(line == expected, checksum, "does not hold the hash that was entered")
    return check
