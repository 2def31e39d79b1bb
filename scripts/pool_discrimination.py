"""Pool per-item D, with its standard errors, overall and by channel and group."""

from tactgate.base import layout
from tactgate.fitting.votes.discrimination_table import pool_evidence
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job


def main(job: Job) -> None:
    table = artifacts.by_id(job, layout.SHARD_DISCRIMINATION)
    job.write(layout.DISCRIMINATION, table)
    job.write(layout.POOLED, pool_evidence(table))
