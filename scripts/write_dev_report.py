"""Write the report on dev alone, before anything is frozen."""

from tactgate.base import layout
from tactgate.pipeline.lineage import lineage
from tactgate.pipeline.recorded import RecordedJob
from tactgate.pipeline.steps import stage_artifacts
from tactgate.report.page import render


def main(job: RecordedJob) -> None:
    names = stage_artifacts("dev", {**job.settings, "fits": True})
    job.write(layout.DEV_REPORT, render(job, "dev", names, lineage(job, names)).encode())
