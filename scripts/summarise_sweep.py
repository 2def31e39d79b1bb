"""Write the sweep's tables, beside the published ones, and its figure."""

from tactgate.base import layout
from tactgate.pipeline.recorded import RecordedJob
from tactgate.sweep import PARTS
from tactgate.sweep.tables import summarise


def main(job: RecordedJob) -> None:
    parts = [job.input(layout.SWEEP_PART.format(shard=part)) for part in PARTS]
    outputs = (layout.SWEEP_ACCURACY, layout.SWEEP_TABLES, layout.SWEEP_FIGURE)
    summarise(parts, *map(job.output, outputs))
