"""Write samples as the trajectories table, a row group at a time, and count what goes in."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tactgate.answers import MAX_ANSWER_CHARS
from tactgate.answers.extraction.final_answer import extract_spelling
from tactgate.answers.reading import REPLY
from tactgate.base import values
from tactgate.base.errors import InputError, few
from tactgate.base.limits import MAX_SAMPLES_PER_ITEM
from tactgate.importers.item_assignment import Item
from tactgate.importers.log_entry import LogEntry, Status

SCHEMA = pa.schema(
    {
        "item_id": pa.string(),
        "sample_index": pa.int32(),
        "answer": pa.string(),
        "text": pa.string(),
        "status": pa.string(),
        "finish_reason": pa.string(),
        "confidence": pa.float64(),
        "confidence_min": pa.float64(),
        "group": pa.string(),
        "split": pa.string(),
        "model": pa.string(),
        "tokens": pa.int64(),
        "question": pa.string(),
        "text_only": pa.bool_(),
        "stopped_early": pa.bool_(),
    }
)
_OPTIONAL = SCHEMA.names[SCHEMA.names.index("confidence") :]
# The status is also written as a `finish_reason`, which is what readers of the table look for.
_FINISH_REASONS: dict[Status, str] = {
    "ok": "stop",
    "truncated": "length",
    "refusal": "content_filter",
    "error": "error",
}

_ROWS_PER_GROUP = 5_000
_CHARS_PER_GROUP = 2**24


@dataclass
class SampleCounts:
    statuses: Counter[str] = field(default_factory=Counter)
    faults: int = 0
    first_fault: str = ""
    # These three count finished samples only.
    objects: int = 0
    unanswered: int = 0
    overlong: int = 0
    unanswered_example: str = ""
    confident: int = 0
    unusable: int = 0
    # Repeats are the finished samples after an item's first. Copies have that first one's text.
    repeats: int = 0
    copies: int = 0


def write_trajectories(
    assigned: Iterable[tuple[Item, LogEntry]],
    path: Path,
    pattern: str | None,
    stopped_early: bool = False,
) -> SampleCounts:
    """Write `path`, leaving out each optional column that is null throughout."""
    counts = SampleCounts()
    empty = set(_OPTIONAL)
    with pq.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        for table in _tables(_rows(assigned, pattern, stopped_early, counts)):
            empty = {name for name in empty if table[name].null_count == len(table)}
            writer.write_table(table)
    if empty:
        _drop_columns(path, empty)
    return counts


def _rows(
    assigned: Iterable[tuple[Item, LogEntry]],
    pattern: str | None,
    stopped_early: bool,
    counts: SampleCounts,
) -> Iterator[dict[str, Any]]:
    for item, entry in assigned:
        if item.samples + len(entry.samples) > MAX_SAMPLES_PER_ITEM:
            raise InputError(
                f"{item.where}: the item {few([item.id])} has more samples than the limit of "
                f"{MAX_SAMPLES_PER_ITEM:,}"
            )
        shared = {
            "item_id": item.id,
            "group": item.group,
            "split": entry.split,
            "model": values.label(entry.model, "a model"),
            "question": values.text(entry.question_text),
            "stopped_early": stopped_early or None,
        }
        for sample in entry.samples:
            counts.statuses[sample.status] += 1
            counts.confident += sample.confidence.value is not None
            counts.unusable += sample.confidence.unusable
            if sample.fault:
                counts.faults += 1
                counts.first_fault = counts.first_fault or f"{entry.where}: {sample.fault}"
            answer = None
            if sample.text and sample.status == "ok":
                answer = _answer(sample.text, pattern, counts)
                if item.first_text is None:
                    item.first_text = hash(sample.text)
                else:
                    counts.repeats += 1
                    counts.copies += item.first_text == hash(sample.text)
            marked, kept, _ = (answer or "").partition(REPLY)
            yield shared | {
                "sample_index": item.samples,
                "answer": marked or None,
                "text_only": bool(kept) or None,
                "text": sample.text,
                "status": sample.status,
                "finish_reason": _FINISH_REASONS[sample.status],
                "confidence": sample.confidence.value,
                "confidence_min": sample.confidence.lowest,
                "tokens": sample.tokens,
            }
            item.samples += 1


def _answer(text: str, pattern: str | None, counts: SampleCounts) -> str | None:
    answer = values.text(extract_spelling(text, pattern))
    if answer and answer.startswith((REPLY + "{", REPLY + "```")):
        counts.objects += 1
    elif answer is None or answer.startswith(REPLY):
        counts.unanswered += 1
        counts.unanswered_example = counts.unanswered_example or text.rstrip()[-50:]
    elif len(answer) > MAX_ANSWER_CHARS:
        counts.overlong += 1
        return None
    return answer


def _tables(rows: Iterable[dict[str, Any]]) -> Iterator[pa.Table]:
    held: list[dict[str, Any]] = []
    size = 0
    for row in rows:
        held.append(row)
        size += len(row["text"] or "") + len(row["question"] or "")
        if len(held) >= _ROWS_PER_GROUP or size >= _CHARS_PER_GROUP:
            yield pa.Table.from_pylist(held, SCHEMA)
            held, size = [], 0
    if held:
        yield pa.Table.from_pylist(held, SCHEMA)


def _drop_columns(path: Path, names: set[str]) -> None:
    schema = pa.schema([column for column in SCHEMA if column.name not in names])
    full = path.rename(path.with_suffix(".full"))
    with pq.ParquetFile(full) as file, pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for group in range(file.num_row_groups):
            writer.write_table(file.read_row_group(group, schema.names))
    full.unlink()
