"""Tamper with results as a careful forger would, and see what the audit says."""

import json

from tactgate.audit.procedure import audit
from tactgate.base import layout
from tactgate.provenance.digests import file_digest
from tactgate.provenance.job_records import read_records, sealed


def at_fault(results, **options):
    return {fault.file for check in audit(results, **options) for fault in check.faults}


def forge_records(results):
    """Bring every record into line with the files."""
    for job, record in read_records(results)[0].items():
        for side in ("inputs", "outputs"):
            record[side] = {name: file_digest(results / name) for name in record[side]}
        (results / layout.job_record_name(job)).write_text(json.dumps(sealed(record)))
