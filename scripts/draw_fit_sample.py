"""Draw the dev items that votes and gates are fitted on: all with gold, unless dev is large.

It reads dev's shards and grades. It writes the sample, its grades, and what it shows of each
channel.
"""

import numpy as np

from tactgate.base import layout
from tactgate.evaluation.sanity_checks import dev_alignment, dev_warnings
from tactgate.fitting.grading import has_one_right_answer
from tactgate.fitting.subsample import as_labelled, describe_channels, draw
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job
from tactgate.tables.items import flags


def main(job: Job) -> None:
    split, shards = job.settings["split"], artifacts.shards(job, layout.SAMPLES, "dev")
    grades = artifacts.joined(job, layout.GRADES, "dev")
    eligible = flags(grades["gold"].is_valid())
    if not eligible.any():
        eligible = ~np.concatenate([shard().copy for shard in shards])
    items, rows = draw(shards, eligible, split["seed"], job.settings["fit"]["max_items"])
    job.write(layout.FIT_SAMPLE, items)
    job.write(layout.FIT_GRADES, grades := grades.take(rows))

    dev = as_labelled(items, grades, split)
    alignment = dev_alignment(items, dev, grades["gold"].combine_chunks())
    summary = {
        "figures": "development",
        "items": len(items),
        "eligible_items": int(eligible.sum()),
        "seed": split["seed"],
        "labelled": dev.has_gold,
        "one_right_answer": has_one_right_answer(dev),
        "alignment": alignment,
        "warnings": dev_warnings(alignment),
    }
    job.write(layout.FIT_SUMMARY, summary | describe_channels(dev))
