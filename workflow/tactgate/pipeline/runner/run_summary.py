"""Write the last lines of a run. They show only results that are current and unedited."""

import json
import re
import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path

from tactgate.base import layout
from tactgate.base.errors import ERROR_PREFIX
from tactgate.base.paths import Patterns
from tactgate.pipeline.history import History
from tactgate.pipeline.runner.freshness import Freshness
from tactgate.report import findings

WIDTH, LABEL_WIDTH = 100, 14


def format_rows(rows: Sequence[tuple[str, str]]) -> list[str]:
    """Wrap each text beside its label, and replace the control characters that users may write."""
    return [
        textwrap.fill(
            re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text),
            WIDTH,
            initial_indent=label.ljust(LABEL_WIDTH),
            subsequent_indent=" " * LABEL_WIDTH,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for label, text in rows
    ]


def _next_step(found: Sequence[str], stage: str, holdout_gold: Patterns | None) -> str | None:
    if layout.METRICS in found or layout.SUMMARY not in found:
        return None
    if stage == "decide" and layout.OUTLOOK in found:
        where = f"at {holdout_gold}" if holdout_gold else "(set gold.holdout in the config)"
        return f"Waiting for holdout gold {where}. Run again when it is there."
    if stage == "freeze" and layout.POLICY in found:
        return "There is no holdout (split.dev_fraction is 1): these are development figures only."
    return "This run read no holdout gold. When the settings are final, run the default target."


def _history_rows(freshness: Freshness, history: History) -> list[tuple[str, str]]:
    results, rows, entry = freshness.results, [], None
    if freshness.intact(layout.POLICY):
        entry = history.find_entry({job: freshness.records[job] for job in freshness.current})
        digest = freshness.records["freeze_policy"]["outputs"][layout.POLICY]
        rows += [("Frozen", str(results / layout.POLICY)), ("SHA-256", digest)]
        rows += [("Lasting copy", str(entry))] if entry else []
    elif (results / layout.POLICY).exists():
        rows.append(("Frozen", f"{results / 'frozen'} still holds an earlier policy."))
    if others := len(history.entries.keys() - {entry}):
        folder = "" if results == Path("results") else f" {shlex.quote(str(results))}"
        command = f"tactgate history{folder}"
        rows.append(("History", f"{others} other result(s) are kept; `{command}` lists them."))
    return rows


def summary_lines(
    freshness: Freshness,
    history: History,
    stage: str,
    holdout_gold: Patterns | None,
    notes: Sequence[tuple[str, str]],
) -> list[str]:
    results = freshness.results
    names = [name for name in findings.SOURCES if freshness.intact(name)]
    edited = freshness.edited()
    found = {} if edited else {name: json.loads((results / name).read_bytes()) for name in names}
    rows = findings.findings(found) + _history_rows(freshness, history)
    rows += [("Warning", text) for text in dict.fromkeys(findings.study_warnings(found))]
    for name in edited:
        rows.append(("Warning", f"{results / name} was edited. Delete it and run again."))
    rows += notes
    reports = [name for name in (layout.REPORT, layout.DEV_REPORT) if freshness.intact(name)]
    rows += [("Report", str(results / name)) for name in reports[:1]]
    if freshness.intact(layout.SWEEP_TABLES):
        rows.append(("Sweep", str(results / layout.SWEEP_TABLES)))
    if step := _next_step(list(found), stage, holdout_gold):
        rows.append(("Next", step))
    return ["", *format_rows(rows)]


def strict_failure(freshness: Freshness) -> str | None:
    """Return why `--strict` fails this study, or None if it passes."""
    if freshness.edited() or not freshness.intact(layout.METRICS):
        return "there is no current, unedited score"
    metrics = json.loads((freshness.results / layout.METRICS).read_bytes())
    if metrics["status"] != "prospective":
        return f"the score is {metrics['status'].replace('_', ' ')}, not prospective"
    if metrics["promise"]["verdict"] == "broken":
        return "the promise is broken"
    return None if metrics["gate"]["accepted"] else "nothing is accepted"


def failure_lines(logs: Sequence[Path], since: float) -> list[str]:
    recent = (log for log in logs if log.is_file() and log.stat().st_mtime >= since)
    lines = (line for log in recent for line in log.read_text(errors="replace").splitlines())
    return [*dict.fromkeys(line for line in lines if line.startswith(ERROR_PREFIX))]
