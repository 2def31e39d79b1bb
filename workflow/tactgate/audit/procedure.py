"""Run every audit check in order, without writing to the results folder or the ledger."""

from pathlib import Path

from tactgate.audit import event_order, files
from tactgate.audit.check import Check
from tactgate.audit.recompute import check_sources, recompute
from tactgate.audit.replay import replay
from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.pipeline.history import lost_from
from tactgate.pipeline.steps import ordered_records, producer

_HASHED = (
    ("policy hash", "freeze_policy", layout.POLICY, layout.POLICY_HASH, "policy_sha256"),
    (
        "decisions hash",
        "seal_decisions",
        layout.DECISIONS,
        layout.DECISIONS_HASH,
        "decisions_sha256",
    ),
)


def audit(
    results: Path, ledger: Path | None = None, workdir: Path | None = None, rerun: bool = False
) -> list[Check]:
    records, damaged = ordered_records(results)
    if not (records or damaged or any(map(producer, layout.files_in(results)))):
        raise InputError(f"{results}: not a results folder: it has no artifacts or records")
    workdir = workdir or event_order.find_workdir(results, records)
    ledger_path = ledger or event_order.ledger_of(results, records, workdir)
    lost = {name for name in lost_from(results) if not (results / name).exists()}
    checks = [
        files.check_records(results, records, damaged, lost),
        files.check_digests(results, records, lost),
        files.check_links(records, lost),
    ]
    for label, job, artifact, checksum, field in _HASHED:
        if job in records:
            digest = event_order.last_entry(records, job).get(field)
            checks.append(files.check_hash(label, results, artifact, checksum, digest))
    checks.append(event_order.check_order(results, records))
    checks.append(event_order.check_ledger(results, records, ledger_path, required=bool(ledger)))
    at_fault = {fault.file for check in checks for fault in check.faults}
    checks += replay(results, records, at_fault | lost)
    if rerun:
        checks.append(check_sources(records, workdir))
        if not checks[-1].faults:
            checks.append(recompute(results, records, workdir))
    return checks
