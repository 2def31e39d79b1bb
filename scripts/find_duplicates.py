"""Draw the dev items for a label-free estimate, and find which of their texts are duplicates.

Shards hold no text, so the drawn items are read again from the user's trajectories.
"""

import numpy as np
import pyarrow as pa

from tactgate.base import layout
from tactgate.fitting.subsample import draw
from tactgate.fitting.votes.duplicates import duplicate_groups
from tactgate.intake.assemble import assemble
from tactgate.intake.scatter import Spill
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job
from tactgate.tables.fingerprints import fingerprint, locate
from tactgate.tables.items import flags
from tactgate.tables.lexicon import Lexicon

MAX_SAMPLES = 100_000  # The samples' whole texts are held in memory.


def main(job: Job) -> None:
    settings, answers = job.settings, artifacts.study_reader(job)
    (fit_items, dev), roster = artifacts.fit_sample(job), job.read(layout.ROSTER)
    untouched = fingerprint(fit_items.ids)[dev.calibration(settings["certify"] and dev.has_gold)]
    eligible = locate(np.sort(untouched), roster["fingerprint"].to_numpy()) < 0
    eligible = (eligible & ~flags(roster["copy"]))[flags(roster["dev"])]
    limits = settings["split"]["seed"], settings["fit"]["max_items"], MAX_SAMPLES
    drawn, _ = draw(artifacts.shards(job, layout.SAMPLES, "dev"), eligible, *limits)

    files = job.sources("trajectories")
    spill = Spill(job.scratch, 1, np.sort(fingerprint(drawn.ids)))
    spill.fill(files, TrajectoryReader(settings["columns"], answers, keep_text=True))
    shard = assemble(table := spill.pop(0), files)
    items, groups = Lexicon(answers).match(shard.items)[0], np.arange(len(shard.rows))
    if "text" in table.column_names:
        groups = duplicate_groups(items.samples.sizes, table["text"].take(shard.rows).to_pylist())
    job.write(layout.CONSENSUS_SAMPLE, items)
    job.write(layout.DUPLICATES, pa.table({"duplicate_group": groups}))
