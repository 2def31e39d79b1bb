"""Keep the answers of the items that went onto a sheet, so that verdicts can name their samples."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tactgate.stats.candidates import NO_PRIMARY
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, locate
from tactgate.tables.grade_lookup import all_answers
from tactgate.tables.items import Items, nullable

# `row` is the item's row in the decisions. A primary answer without a sample_index has -1.
SENT_SAMPLES = pa.schema(
    {"row": pa.int64(), "sample_index": pa.int32(), "model": pa.string(), "answer": pa.string()}
)


def spill_answers(items: Items, scratch: Path) -> Path:
    """Put a shard's answers on disk until the spot checks have been drawn."""
    samples = replace(items.samples, confidence={}, tokens=None)
    path = scratch / f"{uuid4().hex}.arrow"
    replace(items, samples=samples, question=pa.nulls(len(items), pa.string())).write(path)
    return path


def write_sent_samples(path: Path, shards: Iterable[Path], ids: pa.Array, rows: Array) -> None:
    """Write the answers of the items with the given ids. `rows` are their rows in the decisions."""
    prints = fingerprint(ids)
    order = prints.argsort()
    prints, rows = prints[order], rows[order]
    with pq.ParquetWriter(path, SENT_SAMPLES, write_statistics=False) as writer:
        for items in map(Items.read, shards):
            at, samples = locate(prints, fingerprint(items.ids)), items.samples
            item, spelling, index = all_answers(items)
            model = np.full(len(item), -1)
            if samples.model is not None:
                model[: len(samples.model)] = samples.model
            sent = (at >= 0)[item] & (spelling != NO_PRIMARY)
            models = pa.array(samples.models, pa.string()).take(nullable(model[sent]))
            columns = [rows[at[item[sent]]], index[sent], models, items.shown(spelling[sent])]
            writer.write_table(pa.table(columns, schema=SENT_SAMPLES))
