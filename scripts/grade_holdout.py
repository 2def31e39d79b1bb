"""Grade each holdout item's answers against the revealed gold, as the frozen policy reads them."""

from tactgate.pipeline import artifacts
from tactgate.pipeline.grading import grade_split
from tactgate.pipeline.recorded import RecordedJob


def main(job: RecordedJob) -> None:
    grade_split(job, "holdout", artifacts.frozen_policy(job)[0].answers)
