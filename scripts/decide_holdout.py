"""Decide one shard of the holdout with the frozen policy and no gold."""

from tactgate.base import layout
from tactgate.pipeline import artifacts
from tactgate.pipeline.recorded import RecordedJob
from tactgate.tables.decisions import decide_items


def main(job: RecordedJob) -> None:
    policy, _ = artifacts.frozen_policy(job)
    items = job.read(layout.SAMPLES.format(split="holdout", shard=job.shard))
    job.write(layout.SHARD_DECISIONS.format(shard=job.shard), decide_items(policy, items))
