"""Assign items to dev or holdout, by their own id or group and the seed, with copies together."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.errors import InputError, few
from tactgate.intake.assemble import AssembledShard
from tactgate.intake.copies import content_columns, find_copies
from tactgate.intake.trajectories import DEV
from tactgate.intake.wide import LIST
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import uniform, unit_fingerprints
from tactgate.tables.items import Items, flags


def roster(shard: AssembledShard) -> pa.Table:
    """Return a row for each item, with all that decides its split. `split` is the file's, or -1.

    `lists` says that most of an item's samples answer with a list, so its gold may be one too.
    """
    items = shard.items
    named = {"item_id": items.ids, "group": items.groups, "fingerprint": shard.fingerprints}
    return pa.table(
        named | {"split": shard.split, "lists": _answers_are_lists(items)} | content_columns(items)
    )


def _answers_are_lists(items: Items) -> Array:
    listed = flags(pc.match_substring_regex(items.vocabulary.field("shown"), LIST))
    if not listed.any():
        return np.zeros(len(items), dtype=bool)
    votes = np.append(np.where(listed, 1, -1), 0)[items.samples.spelling]
    return np.bincount(ragged.owners(items.samples.sizes), votes, len(items)) > 0


def assign_splits(roster: pa.Table, settings: Mapping[str, Any] | None) -> pa.Table:
    """Add `dev`, `copy` and `template` to all shards' rosters. Without settings, no item is dev.

    Of items that are evidently the same, one is the original and the rest are copies in its split.
    A split that the user fixed, by column or by group, is kept, and a dev item is then the
    original. A `template` is a question that unrelated items share, and its `question_print`
    becomes 0.
    """
    prints, split = roster["fingerprint"].to_numpy(), roster["split"].to_numpy()
    dev, fixed = np.zeros((2, len(roster)), dtype=bool)
    if settings:
        units, fixed = prints, split >= 0
        if settings["by"] == "group":
            ids, groups = (roster[name].combine_chunks() for name in ("item_id", "group"))
            units, fixed = unit_fingerprints(ids, groups, "group"), fixed | flags(groups.is_valid())
        drawn = uniform(units, settings["seed"], "split") < settings["dev_fraction"]
        dev = np.where(split < 0, drawn, split == DEV)
    members, family, template = find_copies(roster)
    order = np.lexsort((prints[members], ~(fixed & dev)[members], ~fixed[members], family))
    members, family = members[order], family[order]
    original = members[family.searchsorted(family)]
    dev[members] = np.where(fixed[members], dev[members], dev[original])
    copy = np.zeros(len(roster), dtype=bool)
    copy[members] = members != original
    columns = dict(zip(roster.column_names, roster.columns, strict=True))
    columns["question_print"] = roster["question_print"].to_numpy() * ~template
    sides = pa.table(columns | {"dev": dev, "copy": copy, "template": template})
    if settings:
        _check(sides, settings)
    return sides


def _check(sides: pa.Table, settings: Mapping[str, Any]) -> None:
    dev, copy, groups = flags(sides["dev"]), flags(sides["copy"]), sides["group"]
    if settings["by"] == "group":
        if groups.null_count == len(groups):
            raise InputError("split.by is group, but there is no 'group' column with values")
        in_dev, in_holdout = (pc.unique(groups.filter(side).drop_null()) for side in (dev, ~dev))
        if both := sorted(in_dev.filter(pc.is_in(in_dev, in_holdout)).to_pylist()):
            raise InputError(
                f"split.by is group, but the 'split' column divides group(s) {few(both)}"
            )
    needed = {"dev": dev, "holdout": ~dev} if settings["dev_fraction"] < 1 else {"dev": dev}
    for side, members in needed.items():
        if not members.any():
            hint = "; for a study without a holdout, set split.dev_fraction to 1" * (side != "dev")
            copies = f" ({copy.sum():,} as copies of others)" * bool(copy.any())
            raise InputError(
                f"the {side} split is empty: all {len(sides):,} item(s) are on the other "
                f"side{copies}. Check the 'split' column, or the split settings{hint}"
            )
        if copy[members].all():
            raise InputError(
                f"every {side} item is a copy of a dev item, by its question or its samples, so "
                "none is left to validate on. Give the holdout items of its own"
            )


def split_warnings(sides: pa.Table) -> list[str]:
    """Warn about the copies and templates that `assign_splits` found."""
    meanings = {
        "copy": "repeat another item under a new id, by their question or their samples. Each "
        "question counts once, and never on both sides of the split.",
        "template": "share their `question` with items whose answers are unrelated. It was taken "
        "for a template and not used to find copies; put the whole question in that column.",
    }
    warnings = []
    for name, meaning in meanings.items():
        if len(ids := sides["item_id"].filter(sides[name])):
            shown = few(ids.sort()[:4].to_pylist(), 3)
            warnings.append(f"{len(ids):,} of {len(sides):,} items, such as {shown}, {meaning}")
    return warnings
