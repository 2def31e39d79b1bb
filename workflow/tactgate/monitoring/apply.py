"""Apply a frozen policy to unlabelled files, writing decisions, a review queue and spot checks."""

import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reader import VERSION
from tactgate.base.errors import InputError
from tactgate.base.output import write_json
from tactgate.base.paths import Patterns, expand
from tactgate.base.staging import check_targets, staged
from tactgate.base.structs import as_json
from tactgate.evaluation import drift
from tactgate.intake.census import copy_warning
from tactgate.intake.labels.label_files import CHECK_ID
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.library.serving import Policy
from tactgate.library.table_io import map_items
from tactgate.monitoring.batches import (
    DECISIONS,
    POLICY,
    PRINT_COLUMNS,
    PRINTS,
    QUEUE,
    SAMPLES,
    SPOT_CHECKS,
    SUMMARY,
    BatchSummary,
    SpotChecks,
    edited_file,
    read_summary,
)
from tactgate.monitoring.sent_samples import spill_answers, write_sent_samples
from tactgate.monitoring.sheets import check_ids, other_answers, write_sheet
from tactgate.monitoring.verdict import Limits
from tactgate.policy.document import PROFILED
from tactgate.provenance.digests import file_digest
from tactgate.stats.metrics import ratio
from tactgate.stats.ragged import Array
from tactgate.tables.content_prints import content_prints
from tactgate.tables.decisions import decide_items
from tactgate.tables.items import Items, flags
from tactgate.tables.parquet import to_arrays, write_table

OUTPUTS = (DECISIONS, QUEUE, SPOT_CHECKS, POLICY, SAMPLES, PRINTS)
_FOR_REVIEWERS = ["question", "other_answers"]
_FOR_SCORING = re.compile("trust$|answer_|.*:")  # other votes' and other models' columns
_FIRST = (
    CHECK_ID,
    "item_id",
    "question",
    "answer",
    "other_answers",
    "correct",
    "gold",
    "reason",
    "disputed_fields",
)


def _sheet(decided: pa.Table, batch: str, rows: Array) -> pa.Table:
    shown = (n for n in decided.column_names if not _FOR_SCORING.match(n))
    table = decided.select(list(shown)).take(rows).append_column(CHECK_ID, check_ids(batch, rows))
    for name in ("correct", "gold"):
        table = table.append_column(name, pa.nulls(len(rows), pa.string()))
    first = (name for name in _FIRST if name in table.column_names)
    return table.select(list(dict.fromkeys([*first, *table.column_names])))


def _write_sheets(
    decided: pa.Table, batch: str, wanted: int, seed: int, folder: Path
) -> tuple[Array, SpotChecks]:
    """Write both sheets, and return the rows of the queue and the draw of the spot checks."""
    accept = flags(pc.equal(decided["decision"], "ACCEPT"))
    accepted, queue = np.flatnonzero(accept), np.flatnonzero(~accept)
    riskiest_first = queue[decided["trust"].to_numpy()[queue].argsort(kind="stable")]
    write_sheet(folder / QUEUE, _sheet(decided, batch, riskiest_first))
    # Each batch has a draw of its own, in random order, so that the top of its sheet is one too.
    random = np.random.default_rng([seed, *batch.encode()])
    drawn = random.choice(accepted, min(wanted, len(accepted)), replace=False)
    rate = ratio(len(drawn), len(accepted))
    rates = pa.array([rate] * len(drawn), pa.float64())
    write_sheet(
        folder / SPOT_CHECKS, _sheet(decided, batch, drawn).append_column("sampling_rate", rates)
    )
    return queue, SpotChecks(len(drawn), rate, seed, drawn.tolist())


def _batch_name(decisions: Path, questions: Array) -> str:
    """Name a batch by its decisions, and by its questions if it has any."""
    with decisions.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(questions[questions != 0].tobytes())
    return f"b{digest.hexdigest():.10}"


def _holds_another_batch(folder: Path, summary: BatchSummary) -> bool:
    """Return whether the folder holds a different batch, or a different draw of spot checks."""
    if not (folder / SUMMARY).exists():
        return False
    stored = read_summary(folder)
    old, new = ((s.policy_sha256, s.batch, s.spot_checks.rows) for s in (stored, summary))
    return old != new


def check_folder(folder: Path, force: bool) -> None:
    """Refuse to replace a sheet that a reviewer edited, or a file that `apply` did not write."""
    if not force and (path := edited_file(folder, SUMMARY, OUTPUTS)):
        raise InputError(
            f"{path} is not as `tactgate apply` left it. Choose another folder, or pass --force "
            "to replace it"
        )


def apply_policy(
    policy: Policy,
    traces: Patterns,
    columns: Mapping[str, str],
    folder: Path,
    force: bool = False,
    spot_checks: int | None = None,
    seed: int = 0,
) -> BatchSummary:
    """Decide the traces, and write the batch into `folder`. Only `force` replaces another batch."""
    files, document = expand(traces), policy.parts
    check_targets(folder, (*OUTPUTS, SUMMARY), files, force=True)
    check_folder(folder, force)

    def decide(scratch: Path, items: Items) -> tuple[pa.Table, Counter[str], Path]:
        table = decide_items(document, items)
        others = other_answers(items, table["answer"].combine_chunks())
        table = table.append_column("question", items.question.cast(pa.large_string()))
        for name, prints in zip(PRINT_COLUMNS, content_prints(items).T, strict=True):
            table = table.append_column(name, pa.array(prints))
        sums = drift.count_confidence(document, items.samples)
        return table.append_column("other_answers", others), sums, spill_answers(items, scratch)

    with staged(folder, last=SUMMARY) as stage:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as noted:
            shards = map_items(
                partial(decide, stage.parent), document, files, columns, stage.parent
            )
        sums = Counter[str]()
        for _, counted, _ in shards:
            sums.update(counted)
        decided = pa.concat_tables(table for table, *_ in shards).sort_by("item_id")
        write_table(stage / PRINTS, prints := decided.select(PRINT_COLUMNS))
        decided = decided.drop_columns(list(PRINT_COLUMNS))
        write_table(stage / DECISIONS, decided.drop_columns(_FOR_REVIEWERS))
        (stage / POLICY).write_bytes(policy.content)
        batch = _batch_name(stage / DECISIONS, prints["question_print"].to_numpy())
        wanted = Limits.of(document).enough_checks() if spot_checks is None else spot_checks
        queue, drawn = _write_sheets(decided, batch, wanted, seed, stage)
        sent = np.append(queue, np.array(drawn.rows, dtype=int))
        ids = decided["item_id"].take(sent).combine_chunks()
        write_sent_samples(stage / SAMPLES, (path for *_, path in shards), ids, sent)
        summary = BatchSummary(
            policy_sha256=policy.sha256,
            reader_version=VERSION,
            misread=document.answers.misread(),
            batch=batch,
            items=len(decided),
            reviewed=len(queue),
            warnings=document.reading_warnings()
            + [str(note.message) for note in noted if note.category is UserWarning]
            + drift.drift_warnings(document, to_arrays(decided.select(PROFILED)), sums)
            + copy_warning(files[0], TrajectoryReader(columns, document.answers, True, False)),
            outputs={name: str(file_digest(stage / name)) for name in OUTPUTS},
            spot_checks=drawn,
        )
        write_json(stage / SUMMARY, as_json(summary))
        if not force and _holds_another_batch(folder, summary):
            raise InputError(
                f"{folder} holds another batch, whose queue and spot checks may still be needed. "
                "Give each batch a folder of its own, or pass --force to replace this one"
            )
    return summary
