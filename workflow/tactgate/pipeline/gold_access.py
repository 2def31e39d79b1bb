"""Open a split's gold. Only the two rules that call this ever read a gold file."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from tactgate.base import layout
from tactgate.base.errors import InputError, few
from tactgate.intake.labels.gold_rows import ANSWER_ROWS, Wanted, read_gold_rows
from tactgate.intake.sources import name_files
from tactgate.pipeline.job import Job
from tactgate.provenance.item_overlap import PRINTS, ItemSet
from tactgate.provenance.ledger import READ_GOLD, Entry
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, reordered
from tactgate.tables.items import flags


class Side(NamedTuple):
    """What it takes of the roster to open a split's gold, so that the rest need not be held."""

    split: str
    seen: ItemSet
    traced: Array  # the fingerprints of both splits
    some_ids: list[str]
    answers_lists: bool


def _side(roster: pa.Table, split: str) -> Side:
    ours = flags(roster["dev"]) == (split == "dev")
    seen = ItemSet.of(roster.select(["fingerprint", *PRINTS]).filter(ours))
    if split == "holdout":  # a copy is not scored, so what it holds cannot spend the holdout
        counted = ~flags(roster["copy"])[ours]
        seen = seen._replace(questions=seen.questions * counted, samples=seen.samples * counted)
    some_ids = roster["item_id"].take(ours.nonzero()[0][:6]).to_pylist()
    lists = 2 * int(flags(roster["lists"])[ours].sum()) > len(seen.items)
    return Side(split, seen, roster["fingerprint"].to_numpy(), some_ids, lists)


def sides(job: Job, *splits: str) -> list[Side]:
    roster = job.read(layout.ROSTER)
    roster = roster.select(["item_id", "fingerprint", "dev", "copy", "lists", *PRINTS])
    found = [_side(roster, split) for split in splits]
    del roster
    pa.default_memory_pool().release_unused()
    return found


def open_gold(job: Job, side: Side, event: Mapping[str, Any], fields: Sequence[str]) -> list[Entry]:
    """Keep the rows of the split's items, in order of their `fingerprint`. Rows of any other item
    are dropped by id, unread. Returns the ledger.

    The reading is entered before anything of it is written or said, unless the files prove to have
    no gold for these items. Gold may have a column for each of `fields` in place of its own.
    """
    split, seen = side.split, side.seen
    if job.settings["gold"] is None:
        job.write(layout.of_split(layout.GOLD_ROWS, split), _in_order(ANSWER_ROWS.empty_table()))
        return []
    wanted, files, found = Wanted(seen.items, side.traced), job.sources("gold"), False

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
            files, job.settings["columns"], pick, fields, side.answers_lists, guesses.append
        )
    except InputError:
        if found:  # the message may quote it
            enter(seen)
        raise
    if not len(rows):
        later = " If that gold comes later, set `gold: {dev: FILE, holdout: FILE}`."
        raise InputError(
            f"{name_files(files)}: no id in common with the {split} items, or none with a "
            f"value. This file has {few(wanted.theirs)}; the trajectories have "
            f"{few(side.some_ids)}.{later if split == 'holdout' else ''}"
        )
    rows = _in_order(rows)
    pa.default_memory_pool().release_unused()
    entries = enter(seen.with_gold(rows))
    untraced = {"without_traces": wanted.without_traces, "warnings": wanted.warnings + guesses}
    notes = {"files": name_files(files), "untraced": json.dumps(untraced)}
    job.write(layout.of_split(layout.GOLD_ROWS, split), rows.replace_schema_metadata(notes))
    return entries


def _in_order(rows: pa.Table) -> pa.Table:
    prints = fingerprint(rows["item_id"].combine_chunks())
    return reordered(rows.append_column("fingerprint", [prints]), prints.argsort(kind="stable"))
