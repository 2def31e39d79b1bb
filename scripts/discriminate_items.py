"""Measure, within each dev item of a shard, how confidence ranks right answers against wrong."""

from tactgate.base import layout
from tactgate.fitting.votes.discrimination_table import discrimination_table
from tactgate.pipeline.job import Job


def main(job: Job) -> None:
    where = {"split": "dev", "shard": job.shard}
    items, grades = (job.read(name.format(**where)) for name in (layout.SAMPLES, layout.GRADES))
    job.write(layout.SHARD_DISCRIMINATION.format(**where), discrimination_table(items, grades))
