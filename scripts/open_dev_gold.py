"""Take the dev items' rows from the user's gold, and enter the reading in the ledger.

The job stops first if some dev items were in a holdout whose gold is still unread.
"""

from typing import Any

from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.fitting.subsample import draw
from tactgate.pipeline import artifacts
from tactgate.pipeline.gold_access import open_gold, split_rosters
from tactgate.pipeline.overrides import RESPLIT, is_overridden
from tactgate.provenance.status import still_held_out
from tactgate.tables.field_names import field_names
from tactgate.tables.items import flags

NAMING_ITEMS = 1_000  # The JSON answers of this many items show which gold columns are fields.


def main(job: Any) -> None:
    shards, in_dev = artifacts.shards(job, layout.GATHERED), flags(job.read(layout.ROSTER)["dev"])
    fields = field_names(draw(shards, in_dev, 0, NAMING_ITEMS)[0])
    dev, holdout = split_rosters(job, "dev", "holdout")
    if job.settings["gold"] is not None and (entries := job.entries()):
        moved = still_held_out(entries, dev.seen, holdout.seen)
        if moved and not is_overridden(job.results, RESPLIT):
            raise InputError(
                f"the split has changed: {moved:,} dev item(s) were in the holdout before, and "
                "their gold is still unread. Once it is read they can never test a policy, and "
                "any former dev item in the new holdout makes its score post hoc. Put `split` "
                "back as it was, or run the target `resplit` (tactgate run resplit) to go on"
            )
    open_gold(job, dev, {"held_out": holdout.seen.items.astype("<u8").tobytes()}, fields)
