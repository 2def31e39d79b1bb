"""Join the monitored batches, and count each item in the first batch that had it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from tactgate.monitoring.batches import BatchFolder
from tactgate.monitoring.repeats import first_occurrences
from tactgate.stats.ragged import Array, offsets_of
from tactgate.tables.items import flags


@dataclass(frozen=True)
class Traffic:
    """An item's number is its row in the decisions of all batches, put end to end."""

    batches: Sequence[BatchFolder]
    starts: Array  # the number of each batch's first item, and then the total
    first: Array  # for each item, the number that it had when it first came
    queued: Array  # whether each item is in the review queue
    check: Array  # each item's place on its batch's spot checks, or -1

    @staticmethod
    def of(batches: Sequence[BatchFolder]) -> "Traffic":
        starts = offsets_of(np.array([batch.summary.items for batch in batches]))
        queued = [flags(pc.equal(b.decisions("decision")["decision"], "REVIEW")) for b in batches]
        check = np.full(starts[-1], -1)
        for start, batch in zip(starts, batches, strict=False):
            check[start:][batch.summary.spot_checks.rows] = range(batch.summary.spot_checks.count)
        return Traffic(batches, starts, first_occurrences(batches), np.concatenate(queued), check)

    def new_items(self, batch: int) -> Array:
        """Return the numbers of a batch's items that no earlier batch had."""
        items = np.arange(self.starts[batch], self.starts[batch + 1])
        return items[self.first[items] == items]

    def requested(self, items: Array) -> Array:
        """Return a mask of the items that are in a review queue or drawn for a spot check."""
        return self.queued[items] | (self.check[items] >= 0)

    def batch_of(self, items: Array) -> Array:
        return self.starts.searchsorted(items, "right") - 1

    def describe(self, items: Array) -> pd.DataFrame:
        """Return the `batch`, `check`, `queued`, `item_id` and `answer` of items, by number."""
        items = np.unique(items)
        parts = np.split(items, items.searchsorted(self.starts[1:-1]))
        texts = pd.concat(
            batch.decisions("item_id", "answer").take(part - start).to_pandas()
            for batch, part, start in zip(self.batches, parts, self.starts, strict=False)
        )
        columns = {"check": self.check[items], "queued": self.queued[items]}
        return texts.set_axis(items).assign(batch=self.batch_of(items), **columns)
