"""Write the self-contained report on every stage that the inputs allow."""

from tactgate.base import layout
from tactgate.pipeline.lineage import lineage
from tactgate.pipeline.recorded import RecordedJob
from tactgate.pipeline.steps import stage_artifacts
from tactgate.report.page import render


def main(job: RecordedJob) -> None:
    stage = job.settings["stage"]
    names = stage_artifacts(stage, job.settings)
    job.write(layout.REPORT, render(job, stage, names, lineage(job, names)).encode())
