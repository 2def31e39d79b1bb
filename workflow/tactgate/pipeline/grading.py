"""Grade a split's shards against its gold rows, for dev and for the holdout alike."""

import json
from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reader import Reader
from tactgate.base import layout
from tactgate.base.errors import InputError, error_prefix, few
from tactgate.pipeline.job import Job
from tactgate.tables.grade_lookup import rows_for
from tactgate.tables.grades import grade, graded_by
from tactgate.tables.lexicon import Lexicon


def gold_files_of(rows: pa.Table) -> str:
    return (rows.schema.metadata or {}).get(b"files", b"gold").decode()


def grade_split(job: Job, split: str, reader: Reader) -> None:
    """Write a split's grades. A copy of another item gets no gold, so that the two count once."""
    rows, lexicon = job.read(layout.of_split(layout.GOLD_ROWS, split)), Lexicon(reader)

    def work(samples: str, output: str) -> tuple[dict[str, int], list[str]]:
        items = job.read(samples)
        grades = grade(items, *rows_for(items, rows), lexicon)
        job.write(output, grades.table.append_column("copy", [items.copy]))
        copies = int(items.copy.sum())
        missing = grades.table["gold"].null_count - copies
        counted = {"items": len(items), "copies": copies, "without_gold": missing}
        return counted | {"with_several_answers": grades.several}, grades.conflicts.to_pylist()

    counts, conflicts = Counter[str](), []
    with error_prefix(gold_files_of(rows)):
        names = (job.each_shard(pattern, split) for pattern in (layout.SAMPLES, layout.GRADES))
        for counted, disputed in job.map(work, *names):
            counts.update(counted)
            conflicts += disputed
        if len(rows) and counts["without_gold"] + counts["copies"] == counts["items"]:
            raise InputError(_why_no_gold(split, rows, counts, reader.kind))
    summary = _describe(split, counts, sorted(conflicts))
    if untraced := json.loads((rows.schema.metadata or {}).get(b"untraced", "{}")):
        summary |= untraced | {"warnings": summary["warnings"] + untraced["warnings"]}
    job.write(
        layout.of_split(layout.GRADING, split),
        summary | {"graded_by": graded_by(rows, reader.kind)},
    )


def _why_no_gold(split: str, rows: pa.Table, counts: Counter[str], kind: str) -> str:
    if not counts["without_gold"]:
        return f"every {split} item is a copy of an item on the other side"
    if "gold" not in rows.column_names:
        return f"no {split} item has a verdict for every one of its answers"
    values = few(pc.unique(rows["gold"])[:6].to_pylist())
    return f"no gold value reads as an answer under answers.kind {kind}: {values}"


def _describe(split: str, counts: Counter[str], conflicts: list[str]) -> dict[str, Any]:
    warnings = []
    if missing := counts["without_gold"]:
        warnings.append(f"{missing:,} of {counts['items']:,} {split} items have no usable gold.")
    if conflicts:
        warnings.append(
            f"Verdicts conflict in {len(conflicts):,} {split} item(s), such as {few(conflicts)}: "
            "one answer was judged both right and wrong. It is right if most verdicts say so."
        )
    return {**counts, "verdict_conflicts": len(conflicts), "warnings": warnings}
