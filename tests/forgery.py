"""Tamper with results as a careful forger would, and see what the audit says."""

import json
from functools import cache

from tactgate.audit.procedure import audit
from tactgate.base import layout
from tactgate.provenance.digests import file_digest
from tactgate.provenance.job_records import read_records, sealed


def at_fault(results, **options):
    return {fault.file for check in audit(results, **options) for fault in check.faults}


def forge_records(results, records=None):
    """Bring the given job records, or all of them, into line with the files."""
    digest = cache(lambda name: file_digest(results / name))
    for job, record in (read_records(results)[0] if records is None else records).items():
        sides = {side: {n: digest(n) for n in record[side]} for side in ("inputs", "outputs")}
        (results / layout.job_record_name(job)).write_text(json.dumps(sealed(record | sides)))
