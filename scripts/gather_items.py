"""Check the trajectories, gather each item's samples, and assign each item to dev or the holdout.

It reads the user's trajectories. It writes shards with the answers as spelled, and the roster of
items.
"""

import pyarrow as pa

from tactgate.answers.reader import Reader
from tactgate.base import layout
from tactgate.base.errors import error_prefix
from tactgate.intake import census
from tactgate.intake.assemble import AssembledShard
from tactgate.intake.shards import map_shards
from tactgate.intake.sources import name_files
from tactgate.intake.split import assign_splits, roster, split_warnings
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job
from tactgate.tables.answer_prints import modal_answer_prints


def main(job: Job) -> None:
    settings, files = job.settings, job.sources("trajectories")
    adopts, names = settings["policy"], job.each_shard(layout.GATHERED)
    answers = artifacts.study_reader(job) if adopts else Reader("auto", **settings["extraction"])

    def reader(keep_text: bool) -> TrajectoryReader:
        return TrajectoryReader(settings["columns"], answers, keep_text, not adopts)

    def write(number: int, shard: AssembledShard) -> pa.Table:
        job.write(names[number], shard.items)
        return roster(shard).append_column("answer_print", [modal_answer_prints(shard.items)])

    samples = reader(False)
    rosters = list(map_shards(write, files, samples, len(names), job.scratch, job.threads))
    with error_prefix(name_files(files)):
        assigned = assign_splits(pa.concat_tables(rosters), settings["split"])
    job.write(layout.ROSTER, assigned.drop_columns(["bits", "usual_answer", "usual_share"]))
    warnings = [*samples.warnings, *split_warnings(assigned)]
    warnings += census.copy_warning(files[0], reader(True))
    job.write(layout.INTAKE, {"shard_items": list(map(len, rosters)), "warnings": warnings})
