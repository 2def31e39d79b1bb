"""Count what the trajectories hold, and warn about what looks wrong."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.errors import InputError
from tactgate.intake.sources import Source
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_PRIMARY
from tactgate.tables.items import Items, changes

LONG_TEXT = 60


def count_items(items: Items) -> Counter[Any]:
    """Return counts that add up over shards. `describe` turns their total into a summary."""
    samples = items.samples
    answered = samples.spelling >= 0
    counts: Counter[Any] = Counter()
    counts["items"], counts["samples"] = len(items), len(answered)
    counts["samples_without_answer"] = int((~answered).sum())
    with_answer = ragged.segment_max(answered, samples.sizes, False)
    counts["items_without_answer"] = int((~with_answer).sum())
    counts["items_with_one_sample"] = int((samples.sizes < 2).sum())
    counts["primary_answers"] = int((samples.primary != NO_PRIMARY).sum())
    counts["items_with_group"] = len(items) - items.groups.null_count
    for name, values in samples.confidence.items():
        counts["missing", name] = int((np.isnan(values) & answered).sum())
    for size, count in zip(*np.unique(samples.sizes, return_counts=True), strict=True):
        counts["size", int(size)] = int(count)
    return counts


def describe(counts: Mapping[Any, int]) -> dict[str, Any]:
    def table(kind: str) -> dict[Any, int]:
        pairs = (key for key in counts if isinstance(key, tuple) and key[0] == kind)
        return {name: counts[kind, name] for _, name in sorted(pairs)}

    sizes = table("size")
    return {name: count for name, count in counts.items() if isinstance(name, str)} | {
        "samples_per_item": {"min": min(sizes, default=0), "max": max(sizes, default=0)},
        "answers_without_confidence": table("missing"),
    }


def merge_spellings(shards: Iterable[pa.Table]) -> pa.Table:
    """Return each spelling once, in sorted order, with its count over all shards."""
    every = pa.concat_tables(shards)
    texts = every.drop_columns("count")
    texts = texts.cast(pa.schema(dict.fromkeys(texts.column_names, pa.large_string())))
    order = pc.sort_indices(texts["raw"])
    heads = np.flatnonzero(changes(texts["raw"].take(order).combine_chunks()))
    counts = np.add.reduceat(every["count"].take(order).to_numpy(), heads)
    return texts.take(order.take(heads)).append_column("count", [counts])


def copy_warning(path: Source, reader: TrajectoryReader) -> list[str]:
    """Warn if, at the start of a file, every item's samples are one and the same long text."""
    try:
        table = next(reader.read(path, extract=False))
    except InputError:  # a `text` column that no setting uses may hold anything
        return []
    name = "text" if "text" in table.column_names else "answer"
    if (pc.mean(pc.binary_length(table[name])).as_py() or 0) < LONG_TEXT:
        return []
    table = table.filter(table[name].is_valid())
    item, text = (
        table[column].combine_chunks().dictionary_encode().indices.to_numpy()
        for column in ("item_id", name)
    )
    one_text = np.zeros(item.max() + 1, dtype=text.dtype)
    one_text[item] = text
    if len(item) == len(one_text) or (one_text[item] != text).any():
        return []
    return [
        f"In {path}, each item's samples are the same long text, so they are not independent and "
        "their agreement means nothing. Check for a fixed seed, a cache or temperature 0."
    ]


def shortage_warnings(summary: Mapping[str, Any]) -> list[str]:
    """Warn of too few answers or samples, given the summary of both splits together."""
    warnings = []
    if summary["samples_without_answer"] > summary["samples"] / 4:
        share = summary["samples_without_answer"] / summary["samples"]
        warnings.append(
            f"{share:.0%} of the samples have no answer. See prepared/spellings.parquet."
        )
    single = summary["items_with_one_sample"] > summary["items"] / 2
    if single and not summary["answers_without_confidence"]:  # one entry per channel
        warnings.append("Most items have one sample and no confidence, and those go to review.")
    return warnings
