"""Read back the frozen policy."""

from tactgate import layout
from tactgate.policy import Policy
from tactgate.provenance.job import Job


def read_policy(job: Job) -> Policy:
    job.input(layout.POLICY_HASH)
    return Policy.load(job.input(layout.POLICY))
