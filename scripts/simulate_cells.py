"""Run every estimator and baseline on one part of the simulated cells."""

from tactgate.base import layout
from tactgate.pipeline.recorded import RecordedJob
from tactgate.sweep.runs import run_part


def main(job: RecordedJob) -> None:
    run_part(job.shard, job.output(layout.SWEEP_PART.format(shard=job.shard)))
