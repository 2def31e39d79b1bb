"""Turn pooled D into the TACT vote exponent."""

from tactgate.base import layout
from tactgate.pipeline.job import Job
from tactgate.stats.tempering import derive_gamma


def main(job: Job) -> None:
    pooled = job.read(layout.POOLED)
    gamma = derive_gamma(pooled, pooled["samples_right"], pooled["samples_answered"])
    job.write(layout.GAMMA, {"figures": "development", **gamma})
