"""Open a split's gold. Only the two rules that call `open_gold` ever read a gold file."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from tactgate.base import layout
from tactgate.base.errors import InputError, few
from tactgate.intake.labels.gold_rows import ANSWER_ROWS, GoldFilter, read_gold_rows
from tactgate.intake.sources import name_files
from tactgate.pipeline.job import Job
from tactgate.provenance.item_overlap import PRINTS, ItemSet
from tactgate.provenance.ledger import READ_GOLD, Entry
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, reordered
from tactgate.tables.items import flags


class SplitRoster(NamedTuple):
    """Opening a split's gold needs only this part of the roster, so the rest can be freed."""

    split: str
    seen: ItemSet
    traced: Array  # the fingerprints of both splits
    some_ids: list[str]
    answers_lists: bool


def _split_roster(roster: pa.Table, split: str) -> SplitRoster:
    in_split = flags(roster["dev"]) == (split == "dev")
    seen = ItemSet.of(roster.select(["fingerprint", *PRINTS]).filter(in_split))
    if split == "holdout":  # A copy is not scored, so its content must not count as read.
        counted = ~flags(roster["copy"])[in_split]
        seen = seen._replace(questions=seen.questions * counted, samples=seen.samples * counted)
    some_ids = roster["item_id"].take(in_split.nonzero()[0][:6]).to_pylist()
    lists = 2 * int(flags(roster["lists"])[in_split].sum()) > len(seen.items)
    return SplitRoster(split, seen, roster["fingerprint"].to_numpy(), some_ids, lists)


def split_rosters(job: Job, *splits: str) -> list[SplitRoster]:
    roster = job.read(layout.ROSTER)
    roster = roster.select(["item_id", "fingerprint", "dev", "copy", "lists", *PRINTS])
    found = [_split_roster(roster, split) for split in splits]
    del roster
    pa.default_memory_pool().release_unused()
    return found


def open_gold(
    job: Job, roster: SplitRoster, event: Mapping[str, Any], fields: Sequence[str]
) -> list[Entry]:
    """Write the gold rows of a split's items in order of `fingerprint`, and return the ledger.

    Rows of any other item are dropped by id, unread. The reading is entered in the ledger before
    any gold is written or quoted, unless the files have no gold for these items. A file may have a
    column for each of `fields` in place of its gold column.
    """
    split, seen = roster.split, roster.seen
    output = layout.of_split(layout.GOLD_ROWS, split)
    if job.settings["gold"] is None:
        job.write(output, _by_fingerprint(ANSWER_ROWS.empty_table()))
        return []
    wanted, files, found = GoldFilter(seen.items, roster.traced), job.sources("gold"), False

    def pick(ids: pa.Array) -> Array:
        nonlocal found
        found |= bool((keep := wanted(ids)).any())
        return keep

    def enter(seen: ItemSet) -> list[Entry]:
        prints = seen.fields()
        items = prints.pop("items")
        return job.enter({"event": READ_GOLD, "split": split, **event, **prints}, items)

    guesses: list[str] = []
    try:
        rows = read_gold_rows(
            files, job.settings["columns"], pick, fields, roster.answers_lists, guesses.append
        )
    except InputError:
        if found:  # The message may quote gold.
            enter(seen)
        raise
    if not len(rows):
        later = " If that gold comes later, set `gold: {dev: FILE, holdout: FILE}`."
        raise InputError(
            f"{name_files(files)}: no id in common with the {split} items, or none with a "
            f"value. This file has {few(wanted.example_ids)}; the trajectories have "
            f"{few(roster.some_ids)}.{later if split == 'holdout' else ''}"
        )
    rows = _by_fingerprint(rows)
    pa.default_memory_pool().release_unused()
    entries = enter(seen.with_gold(rows))
    untraced = {"without_traces": wanted.without_traces, "warnings": wanted.warnings + guesses}
    notes = {"files": name_files(files), "untraced": json.dumps(untraced)}
    job.write(output, rows.replace_schema_metadata(notes))
    return entries


def _by_fingerprint(rows: pa.Table) -> pa.Table:
    prints = fingerprint(rows["item_id"].combine_chunks())
    return reordered(rows.append_column("fingerprint", [prints]), prints.argsort(kind="stable"))
