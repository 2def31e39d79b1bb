"""The public trace sets beside the checkout, read and split as the workflow does it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tactgate.answers.reader import Reader
from tactgate.config import check_config
from tactgate.fitting.subsample import as_labelled
from tactgate.intake.labels.gold_rows import read_gold_rows
from tactgate.intake.shards import map_shards
from tactgate.intake.split import assign_sides, roster
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.stats.labelled import LabelledItems
from tactgate.tables.fingerprints import fingerprint, locate, uniform
from tactgate.tables.grades import grade
from tactgate.tables.items import flags
from tactgate.tables.lexicon import Lexicon

REAL = Path(__file__).resolve().parents[2] / "shared" / "data" / "real"
KINDS = {
    "cotuq_gsm8k_llama8b": "number",
    "cotuq_svamp_llama8b": "number",
    "lmu_gsm8k_llama3b": "number",
    "lmu_boolq_llama3b": "plain",
    "mav_math_gemini15flash": "math",
    "sal_math500_llama8b_beam_prm": "math",
    "trecdl19_pointwise": "plain",
}


def half_splits(
    folder: Path, kind: str, seeds: range
) -> Iterator[tuple[LabelledItems, LabelledItems]]:
    """(dev, holdout) for each `split.seed`."""
    config = check_config({"trajectories": "-", "gold": "-", "answers": {"kind": kind}})
    files, reader = [folder / "trajectories.parquet"], TrajectoryReader({}, Reader(kind))
    (shard,) = map_shards(lambda _, shard: shard, files, reader, 1)
    listed = roster(shard)
    items = Lexicon(Reader(kind)).match(shard.items)[0]
    rows = read_gold_rows([folder / "gold.parquet"], {})
    item = locate(shard.fingerprints, fingerprint(rows["item_id"].combine_chunks()))
    kept = item.argsort(kind="stable")[(item < 0).sum() :]
    grades = grade(items, item[kept], rows.take(kept), Lexicon(Reader(kind))).table
    for seed in seeds:
        split = config["split"] | {"seed": seed}
        order = np.argsort(uniform(shard.fingerprints, seed, "fit"))
        dev = flags(assign_sides(listed, split)["dev"])[order]
        sides = order[dev], order[~dev]
        first, second = (as_labelled(items.take(at), grades.take(at), split) for at in sides)
        yield first, second
