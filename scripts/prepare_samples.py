"""Match equal answers without gold, and split each shard into dev and holdout.

It reads the gathered shards and the reader. It writes each split's shards, their counts, and how
each spelling was read. It stops first if the samples prove to have been stopped early.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from tactgate.base import layout
from tactgate.fitting.subsample import draw
from tactgate.intake import census, stopped_logs
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job
from tactgate.stats import ragged
from tactgate.tables.items import flags
from tactgate.tables.lexicon import Lexicon

SPLITS = ("dev", "holdout")


def main(job: Job) -> None:
    lexicon, intake = Lexicon(artifacts.study_reader(job)), job.read(layout.INTAKE)
    roster, starts = job.read(layout.ROSTER), ragged.offsets_of(np.array(intake["shard_items"]))
    in_dev, copy = flags(roster["dev"]), flags(roster["copy"])
    outputs = {split: job.each_shard(layout.SAMPLES, split) for split in SPLITS}
    if job.format >= 3:  # Earlier releases accepted such a log, and the audit replays them.
        limits = stopped_logs.MAX_ITEMS, stopped_logs.MAX_SAMPLES
        drawn, _ = draw(artifacts.shards(job, layout.GATHERED), ~copy, 0, *limits)
        stopped_logs.refuse_stopped(lexicon.match(drawn)[0])

    def prepare(number: int, name: str) -> tuple[dict[str, Counter[Any]], pa.Table]:
        rows, counted = slice(starts[number], starts[number + 1]), {}
        items, spellings = lexicon.match(replace(job.read(name), copy=copy[rows]))
        for split, members in zip(SPLITS, (in_dev[rows], ~in_dev[rows]), strict=True):
            part = items.take(np.flatnonzero(members))
            job.write(outputs[split][number], part)
            counted[split] = census.count_items(part)
        return counted, spellings

    done = job.map(prepare, range(job.settings["shards"]), job.each_shard(layout.GATHERED))
    counts: dict[str, Counter[Any]] = {split: Counter() for split in (*SPLITS, "all")}
    for counted, _ in done:
        for split, more in counted.items():
            counts[split].update(more)
            counts["all"].update(more)
    spellings = census.merge_spellings(spellings for _, spellings in done)
    summary = {split: census.describe(total) for split, total in counts.items()}
    warnings = [*intake["warnings"], *census.shortage_warnings(summary["all"])]
    job.write(layout.SUMMARY, summary | {"spellings": len(spellings), "warnings": warnings})
    job.write(layout.SPELLINGS, spellings)
