"""Tables as `choose_reader` takes them."""

import numpy as np
import pyarrow as pa

from tactgate.answers.reader import Reader
from tactgate.intake.labels.gold_rows import read_gold_rows
from tactgate.intake.shards import map_shards
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.tables.fingerprints import fingerprint, locate
from tactgate.tables.items import Items


def spelled(traces: pa.Table, gold: pa.Table) -> tuple[Items, np.ndarray, pa.Table]:
    """Items with their answers as spelled, the item of each row of gold, and those rows."""
    (shard,) = map_shards(lambda _, shard: shard, traces, TrajectoryReader({}, Reader("auto")), 1)
    rows = read_gold_rows(gold, {})
    item = locate(shard.fingerprints, fingerprint(rows["item_id"].combine_chunks()))
    kept = item.argsort(kind="stable")[(item < 0).sum() :]
    return shard.items, item[kept], rows.take(kept)
