"""Write large synthetic trajectory files, plain and awkward, a block at a time."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tactgate.stats.ragged import Array

K = 16
BLOCK_ITEMS = 62_500
SMALL_FILES = 1_000
TEXT_CHARS = 400
CASES = (
    "plain",
    "shuffled",
    "small_files",
    "distinct_numbers",
    "distinct_phrases",
    "distinct_prices",
    "huge_item",
    "unused_text",
)
FORMATS = ("plain", "csv", "jsonl")  # These hold the same rows, and `plain` is Parquet.


def _texts(prefix: str, numbers: Array) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _block(first: int, items: int, case: str) -> tuple[pa.Table, pa.Table]:
    rng = np.random.default_rng(first)
    sizes = np.full(items, K)
    if case == "huge_item" and not first:
        sizes[0] = 10_000
    item = np.arange(items).repeat(sizes)
    span = 1_000_000 if case.startswith("distinct") else 1_000
    words = {"distinct_phrases": "Étape ", "distinct_prices": "$"}.get(case, "")
    gold = rng.integers(span, size=items)
    right = rng.random(len(item)) < rng.beta(1.5, 1, items)[item]
    answer = (gold[item] + ~right * rng.geometric(0.4, len(item))) % span
    columns = {
        "item_id": _texts("item-", first + item),
        "sample_index": (np.arange(len(item)) - (sizes.cumsum() - sizes)[item]).astype(np.int32),
        "answer": _texts(words, answer),
        "confidence": 0.5 + 0.05 * right + rng.normal(0, 0.1, len(item)),
    }
    if case == "unused_text":
        letters = rng.integers(ord("a"), ord("q"), len(item) * TEXT_CHARS, dtype=np.uint8)
        offsets = np.arange(len(item) + 1, dtype=np.int32) * TEXT_CHARS
        columns["text"] = pa.StringArray.from_buffers(
            len(item), *map(pa.py_buffer, (offsets, letters))
        )
    answers = {"item_id": _texts("item-", first + np.arange(items)), "gold": _texts(words, gold)}
    return pa.table(columns), pa.table(answers)


def write_study(folder: Path, samples: int, case: str) -> None:
    """Write `traces/*`, `gold.parquet` and `config.yaml`, unless they are there already."""
    if (folder / "config.yaml").exists():
        return
    (traces := folder / "traces").mkdir(parents=True, exist_ok=True)
    items, gold = samples // K, []

    def blocks() -> Iterator[pa.Table]:
        for first in range(0, items, BLOCK_ITEMS):
            rows, answers = _block(first, min(BLOCK_ITEMS, items - first), case)
            gold.append(answers)
            yield rows

    if case == "shuffled":
        table = pa.concat_tables(blocks())
        order = np.random.default_rng(0).permutation(len(table))
        pq.write_table(table.take(order), traces / "all.parquet")
    elif case == "small_files":
        table = pa.concat_tables(blocks())
        rows = -(-len(table) // SMALL_FILES)
        for part in range(SMALL_FILES):
            pq.write_table(table.slice(part * rows, rows), traces / f"{part:04d}.parquet")
    elif case in FORMATS[1:]:
        with (traces / f"all.{case}").open("wb") as file:
            for frame in map(pl.DataFrame, blocks()):
                if case == "csv":
                    frame.write_csv(file, include_header=not file.tell())
                else:
                    frame.write_ndjson(file)
    else:
        stream = blocks()
        table = next(stream)
        with pq.ParquetWriter(traces / "all.parquet", table.schema) as writer:
            writer.write_table(table)
            for table in stream:
                writer.write_table(table)
    pq.write_table(pa.concat_tables(gold), folder / "gold.parquet")
    (folder / "config.yaml").write_text("trajectories: 'traces/*'\ngold: gold.parquet\n")


if __name__ == "__main__":
    write_study(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
