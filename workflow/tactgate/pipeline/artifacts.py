"""Read the artifacts that several programs share, as typed values."""

from functools import partial
from typing import Any

import pyarrow as pa

from tactgate.answers.reader import Reader
from tactgate.base import layout
from tactgate.base.structs import from_json
from tactgate.fitting.subsample import Shard, as_labelled
from tactgate.pipeline.job import Job
from tactgate.policy.document import PolicyDocument, parse_policy, read_policy, with_guards_of
from tactgate.stats.labelled import LabelledItems
from tactgate.tables import fingerprints
from tactgate.tables.items import Items


def shards(job: Job, pattern: str, split: str = "") -> list[Shard]:
    """Return a function that reads each shard, so that only a few need be in memory at once."""
    return [partial(job.read, name) for name in job.each_shard(pattern, split)]


def joined(job: Job, pattern: str, split: str = "") -> pa.Table:
    return pa.concat_tables(job.map(job.read, job.each_shard(pattern, split)))


def by_id(job: Job, pattern: str, split: str = "") -> pa.Table:
    return fingerprints.by_id(joined(job, pattern, split))


def fit_sample(job: Job) -> tuple[Items, LabelledItems]:
    items = job.read(layout.FIT_SAMPLE)
    return items, as_labelled(items, job.read(layout.FIT_GRADES), job.settings["split"])


def study_reader(job: Job) -> Reader:
    """Return the reader that dev chose, or that of the external policy which the study uses."""
    if pinned := job.settings.get("policy"):
        return read_policy(pinned["path"], pinned["sha256"])[1].answers
    return from_json(job.read(layout.KIND)["reader"], Reader)


def frozen_policy(job: Any) -> tuple[PolicyDocument, str]:
    """Return the policy and its SHA-256, both checked against the freeze's job record."""
    digest = job.read(layout.POLICY_HASH).split()[0].decode()
    return with_guards_of(parse_policy(job.input(layout.POLICY).read_bytes()), job.format), digest
