"""Gather and hash the decisions, say what they could show, and enter them in the ledger.

It reads the shards' decisions and samples. It writes the sealed table, its hash and the outlook.
"""

from collections import Counter

from tactgate.answers.reader import VERSION
from tactgate.base import layout
from tactgate.evaluation import drift
from tactgate.evaluation.outlook import outlook
from tactgate.pipeline import artifacts
from tactgate.pipeline.recorded import RecordedJob
from tactgate.policy.document import PROFILED
from tactgate.provenance.digests import checksum_line, file_digest
from tactgate.provenance.ledger import DECIDE
from tactgate.tables.content_digests import decisions_digest, item_set
from tactgate.tables.parquet import to_arrays


def main(job: RecordedJob) -> None:
    policy, policy_sha256 = artifacts.frozen_policy(job)
    decisions = artifacts.by_id(job, layout.SHARD_DECISIONS)
    written = job.meanwhile(job.write, layout.DECISIONS, decisions)
    shards, sums = artifacts.shards(job, layout.SAMPLES, "holdout"), Counter[str]()
    for counted in job.map(lambda shard: drift.count_confidence(policy, shard().samples), shards):
        sums.update(counted)
    warnings = drift.drift_warnings(policy, to_arrays(decisions.select(PROFILED)), sums)
    expected = outlook(decisions, policy.vote.method) | {"reader_version": VERSION}
    job.write(layout.OUTLOOK, expected | {"warnings": policy.reading_warnings() + warnings})

    written.result()
    digest = str(file_digest(job.output(layout.DECISIONS)))
    job.write(layout.DECISIONS_HASH, checksum_line(digest, layout.DECISIONS).encode())
    event = {"event": DECIDE, "policy_sha256": policy_sha256, "decisions_sha256": digest}
    event["content_sha256"] = decisions_digest(decisions)
    job.enter(event, item_set(decisions["item_id"]))
