from tactgate import layout
from tactgate.decisions import decide_items
from tactgate.files.parquet import write_table
from tactgate.items import Items
from tactgate.provenance.job import Job
from tactgate.steps.frozen import read_policy


def decide_holdout(job: Job) -> None:
    """Decide one shard of the holdout with the frozen policy and no gold."""
    items = Items.read(job.input(layout.SAMPLES.format(split="holdout", shard=job.shard)))
    decisions = decide_items(read_policy(job)[0], items)
    write_table(job.output(layout.SHARD_DECISIONS.format(shard=job.shard)), decisions)
