"""Write the study from the store. Of an existing config, only what sampling knows is rewritten."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from tactgate.base.errors import InputError
from tactgate.base.staging import staged
from tactgate.importers.item_assignment import Item
from tactgate.importers.log_entry import LogEntry
from tactgate.importers.sample_table import SampleCounts, write_trajectories
from tactgate.importers.starter_config import (
    CONFIG,
    GOLD,
    NO_GOLD,
    TRAJECTORIES,
    config_text,
    setting,
)
from tactgate.sampling.questions import Question
from tactgate.sampling.recipe import REPORTED_MODEL, differences
from tactgate.sampling.store import STORE, Series, Store


def write_study(
    folder: Path,
    store: Store,
    questions: Sequence[Question],
    gold: pa.Table | None,
    answers: dict[str, str],
    reported: Mapping[str, str | None],
) -> tuple[SampleCounts, list[str]]:
    series = store.series()
    try:
        before = (folder / CONFIG).read_text("utf-8-sig") if (folder / CONFIG).exists() else None
        text = before or config_text("sample", "auto", None, gold is not None)
        config = yaml.safe_load(text)
        recorded = config.get("sampling") or {}
        sampling = {s.name: _entry(s, recorded.get(s.name), reported.get(s.name)) for s in series}
        changes: dict[str, Any] = {"sampling": sampling}
        changes["answers"] = (config.get("answers") or {}) | answers
    except (yaml.YAMLError, UnicodeError, AttributeError, TypeError):
        raise InputError(
            f"{folder / CONFIG} is not a config. Mend or delete it; the samples are stored."
        ) from None
    if gold is not None and config.get("gold") == NO_GOLD:
        changes["gold"] = GOLD
    for key, value in changes.items():
        if config.get(key) != value:
            text = _with_setting(text, key, value)
    with staged(folder) as new:
        stopped_early = any(s.stopped_early for s in series)
        pattern = changes["answers"].get("pattern")
        placed = _log_entries(store, questions)
        tally = write_trajectories(placed, new / TRAJECTORIES, pattern, stopped_early)
        if gold is not None:
            pq.write_table(gold, new / GOLD)
        if text != before:
            (new / CONFIG).write_text(text, "utf-8")
    return tally, [TRAJECTORIES, *([] if gold is None else [GOLD]), *[CONFIG] * (text != before)]


def _entry(series: Series, recorded: dict[str, Any] | None, reported: str | None) -> dict[str, Any]:
    """Return a model's `sampling` entry. A correct one is kept, as a policy's hash covers it."""
    if recorded and not differences(recorded, series.settings):
        return recorded
    return series.settings | ({REPORTED_MODEL: reported} if reported else {})


def _log_entries(store: Store, questions: Sequence[Question]) -> Iterator[tuple[Item, LogEntry]]:
    series = store.series()
    for q in questions:
        item = Item(q.id, q.id, STORE, None, [], q.group)
        for s in series:
            samples = [*store.samples(s.name, q.id, range(s.samples), failures=True).values()]
            yield (
                item,
                LogEntry(STORE, q.id, samples, question_text=q.text, model=s.name, split=q.split),
            )


def _with_setting(text: str, key: str, value: object) -> str:
    """Replace or add one top-level setting, and keep the user's comments round it."""
    root: Any = yaml.compose(text)
    if root.flow_style:
        return yaml.safe_dump(yaml.safe_load(text) | {key: value}, sort_keys=False)
    for name, last in root.value:
        if name.value == key:
            while isinstance(last, yaml.CollectionNode) and not last.flow_style:
                last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
            rest = text[last.end_mark.index :]
            rest = rest if last.end_mark.column else "\n" + rest
            return text[: name.start_mark.index] + setting(key, value) + rest
    return f"{text.rstrip()}\n\n{setting(key, value)}\n"
