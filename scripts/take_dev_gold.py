"""Grade each dev item's answers against its gold."""

from tactgate.pipeline import artifacts
from tactgate.pipeline.grading import grade_split
from tactgate.pipeline.job import Job


def main(job: Job) -> None:
    grade_split(job, "dev", artifacts.study_reader(job))
