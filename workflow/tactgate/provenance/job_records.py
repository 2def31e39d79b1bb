"""Read and seal job records, which give a job's code, settings, versions and file digests.

`inputs` and `outputs` are named within the results folder, and `sources` (the user's files) as the
config names them. A job record holds no time or host, so equal runs give equal job records.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.provenance.digests import json_digest

FORMAT = 3
# Raise this whenever the same dev comes to give another vote, gate or stopping rule.
FITTING = "4"

JobRecord = dict[str, Any]


def sealed(record: Mapping[str, Any]) -> JobRecord:
    body = {name: value for name, value in record.items() if name != "sha256"}
    return body | {"sha256": json_digest(body)}


def read_record(results: Path, job: str) -> JobRecord:
    path = results / layout.job_record_name(job)
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path}: this record is missing") from None
    except (OSError, ValueError, RecursionError):
        record = None
    if not isinstance(record, dict) or record != sealed(record) or record.get("job") != job:
        raise InputError(f"{path}: this record was altered after it was written")
    return record


def read_records(results: Path) -> tuple[dict[str, JobRecord], list[str]]:
    """Return the intact job records by job, and the jobs with damaged ones."""
    jobs = sorted(path.stem for path in (results / layout.PROVENANCE).glob("[!.]*.json"))
    records, damaged = {}, []
    for job in jobs:
        try:
            records[job] = read_record(results, job)
        except InputError:
            damaged.append(job)
    return records, damaged


def rule_of(job: str) -> str:
    return job.partition(".")[0]
