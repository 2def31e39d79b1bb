"""Turn `apply` folders and returned labels into a verdict, an HTML page and gold to refit on."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from msgspec.structs import replace

from tactgate.answers.reader import Reader
from tactgate.base.errors import InputError
from tactgate.base.output import write_json
from tactgate.base.staging import staged
from tactgate.base.structs import as_json
from tactgate.monitoring import monitor_messages
from tactgate.monitoring.batches import (
    POLICY,
    QUEUE,
    SPOT_CHECKS,
    BatchFolder,
    edited_file,
    read_batches,
)
from tactgate.monitoring.page import monitor_page
from tactgate.monitoring.refit import refit_gold
from tactgate.monitoring.returned_labels import Grading, read_labels
from tactgate.monitoring.traffic import Traffic
from tactgate.monitoring.verdict import FALSE_ALARMS, Counts, Limits, assess, rows_reached
from tactgate.policy.document import PolicyDocument, read_policy
from tactgate.provenance.digests import file_digest
from tactgate.stats.metrics import interval, ratio
from tactgate.stats.ragged import Array
from tactgate.tables.parquet import write_table

RESULT, PAGE, REFIT_GOLD = "monitor.json", "monitor.html", "refit_gold.parquet"
MAX_MARKS = 0.05  # With more marks in `gold` per usable label than this, no estimate is given.


def _count(traffic: Traffic, items: Array, labels: pd.DataFrame) -> Counts:
    """Count the checks and errors among one batch's new items."""
    checks, queue = labels[labels["check"] >= 0], labels[labels["queued"]]
    places = np.sort(traffic.check[items][traffic.check[items] >= 0])
    reached = rows_reached(np.isin(places, checks["check"]))
    wrong = places.searchsorted(checks["check"][checks["wrong"]])
    spot = len(places), len(checks), len(wrong), reached, (wrong < reached).sum()
    reviewed = traffic.queued[items].sum()
    queued = reviewed, len(queue), queue["wrong"].sum()
    return Counts(*np.array([len(items) - reviewed, *spot, *queued]))


def _batch_figures(batch: BatchFolder, rows: Array, counts: Counts) -> dict[str, Any]:
    summary, signals = batch.summary, batch.decisions("agreement", "samples").take(rows)
    numbers = {name: int(count) for name, count in counts._asdict().items()}
    return {
        "folder": str(batch.folder),
        "items": len(rows),
        "repeated_items": summary.items - len(rows),
        **{name: count for name, count in numbers.items() if not name.startswith("reached")},
        "sampling_rate": summary.spot_checks.rate,
        "coverage": numbers["accepted"] / len(rows),
        "selective_risk": ratio(numbers["wrong"], numbers["answered"]),
        "selective_risk_interval": interval(numbers["wrong"], numbers["answered"]),
        **{name: pc.mean(signals[name]).as_py() for name in signals.column_names},
        "warnings": summary.warnings,
    }


def _applied_policy(batches: Sequence[BatchFolder]) -> PolicyDocument | None:
    for batch in batches:
        if POLICY in batch.summary.outputs:
            return read_policy(batch.folder / POLICY, batch.summary.policy_sha256)[1]
    return None


def monitor(
    folders: Sequence[Path], label_files: Sequence[Path], output: Path, columns: Mapping[str, str]
) -> dict[str, Any]:
    """Write the three files into `output`, and return the content of monitor.json.

    With no `label_files`, the labels are those that were filled into the folders' own sheets.
    `columns` has the user's names for the columns of label files.
    """
    if path := edited_file(output, RESULT, (PAGE, REFIT_GOLD)):
        raise InputError(f"{path} is not as `tactgate monitor` left it. Choose another folder")
    batches = read_batches(folders)
    policy = _applied_policy(batches)
    limits = Limits.of(policy) if policy else Limits()
    sheets = (batch.folder / name for batch in batches for name in (QUEUE, SPOT_CHECKS))
    untouched = {digest for batch in batches for digest in batch.summary.outputs.values()}
    given = label_files or filter(Path.exists, sheets)
    filled = [path for path in given if file_digest(path) not in untouched]
    # Without a policy nothing was drawn for a check, so how labels are read changes no figure.
    grading = Grading(Reader("exact"))
    if policy:
        grading = Grading(policy.answers, policy.dev.graded_by == "verdicts")
    traffic = Traffic.of(batches)
    labels = read_labels(filled, traffic, grading, columns)
    counted, figures, by_batch = [], [], labels.items.groupby("batch").indices
    for at, batch in enumerate(batches):
        if len(items := traffic.new_items(at)):
            counted.append(_count(traffic, items, labels.items.iloc[by_batch.get(at, [])]))
            figures.append(_batch_figures(batch, items - traffic.starts[at], counted[-1]))
    counts = Counts(*np.array(counted).T)
    verdict, findings = assess(counts, limits)
    if labels.set_aside["marks"] > MAX_MARKS * len(labels.items):
        # The labels that remain are the corrections, and they are no sample of the answers.
        for name in ("selective_risk", "error_capture"):
            findings[name] = replace(findings[name], estimate=None)
    distinct = sum(batch["items"] for batch in figures)
    risk, capture = findings["selective_risk"], findings["error_capture"]
    checks, answered = int(counts.checks.sum()), int(counts.answered.sum())
    queued, worked = int(counts.queued.sum()), int(counts.queue_answered.sum())
    result: dict[str, Any] = {
        "verdict": verdict,
        "policy_sha256": batches[0].summary.policy_sha256,
        "objective": policy and as_json(policy.objective),
        "false_alarm_rate": FALSE_ALARMS,
        "items": distinct,
        "repeated_items": int(traffic.starts[-1]) - distinct,
        "coverage": 1 - (findings["review_share"].estimate or 0),
        "selective_risk": risk.estimate,
        "selective_risk_interval": risk.interval,
        "error_capture": capture.estimate,
        "error_capture_interval": capture.interval,
        "spot_checks": {"requested": checks, "answered": answered, "unanswered": checks - answered},
        "review_queue": {"requested": queued, "answered": worked, "unanswered": queued - worked},
        "labels_set_aside": dict(labels.set_aside),
        "promises": {name: as_json(found) for name, found in findings.items() if found.verdict},
        "batches": figures,
    }
    result["summary"] = monitor_messages.summary(result)
    refit = refit_gold(traffic, labels, grading)
    result["warnings"] = monitor_messages.warnings(result, labels.marks, refit.without_samples)
    result["warnings"] += policy.reading_warnings() if policy else []
    errors = labels.items[labels.items["wrong"] & ~labels.items["queued"]]
    errors = errors.assign(folder=[str(batches[at].folder) for at in errors["batch"]])
    with staged(output, last=RESULT) as scratch:
        write_table(scratch / REFIT_GOLD, refit.gold)
        (scratch / PAGE).write_text(monitor_page(result, policy, errors), encoding="utf-8")
        result["outputs"] = {name: file_digest(scratch / name) for name in (PAGE, REFIT_GOLD)}
        write_json(scratch / RESULT, result)
    return result
