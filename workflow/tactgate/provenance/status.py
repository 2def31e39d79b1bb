"""Judge from the ledger whether a score tests decisions that were made in advance."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tactgate.provenance.item_overlap import ItemSet, same_items
from tactgate.provenance.ledger import DECIDE, READ_GOLD, SCORE, Entry, arrays_of
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import locate

PROSPECTIVE, POST_HOC, REVISED = "prospective", "post_hoc", "revised"


def readings(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Yield the readings of gold, except those that only repeat an earlier one."""
    seen = []
    for entry in (entry for entry in entries if entry["event"] == READ_GOLD):
        prints = [entry.get(f"{name}_sha256") for name in ItemSet._fields]
        if (key := [*prints, entry.get("held_out_sha256")]) not in seen:
            seen.append(key)
            yield entry


def gold_was_read(entries: Sequence[Entry], item_set: ItemSet) -> Array:
    arrays, read = arrays_of(entries), np.zeros(len(item_set.items), bool)
    for entry in readings(entries):
        read |= same_items(item_set, ItemSet.from_entry(entry, arrays))
    return read


def still_held_out(entries: Sequence[Entry], dev: ItemSet, holdout: ItemSet) -> int:
    """Count the dev items that were in a holdout before, and could still serve in one."""
    arrays, held, done = arrays_of(entries), np.zeros(len(dev.items), bool), set()
    for entry in entries:
        digest = entry.get("items_sha256" if entry["event"] == DECIDE else "held_out_sha256")
        if digest and digest not in done:
            done.add(digest)
            shared = locate(np.frombuffer(arrays[digest](), "<u8"), dev.items) >= 0
            if shared.any() and entry["event"] == READ_GOLD:  # Reused ids alone do not count.
                old = ItemSet.from_entry(entry, arrays)
                for side in (dev, holdout):
                    if (locate(old.items, side.items) >= 0).any():
                        shared &= same_items(side, old).any()
                        break
            held |= shared
        elif entry["format"] == 1 and entry.get("split") == "dev":  # Format 1 names no holdout.
            old = ItemSet.from_entry(entry, arrays)
            held |= (locate(old.items, holdout.items) >= 0).any()
    return int((held & ~gold_was_read(entries, dev)).sum()) if held.any() else 0


def _timing(entries: Sequence[Entry], decided: Entry, holdout: ItemSet) -> tuple[str, str]:
    identity = {name: decided[name] for name in ("event", "policy_sha256", "content_sha256")}
    first = next(entry for entry in entries if identity.items() <= entry.items())
    arrays = arrays_of(entries)
    for entry in readings(entries[: first["n"] - 1]):
        if shared := int(same_items(holdout, ItemSet.from_entry(entry, arrays)).sum()):
            source = f", from {entry['from']}" if "from" in entry else ""
            return POST_HOC, (
                f"gold for {shared:,} of these {len(holdout.items):,} items was read as "
                f"{entry['split']} (ledger entry {entry['n']}{source}) before these decisions "
                f"were recorded (entry {first['n']})"
            )
    decision_sets = set[tuple[str, str]]()
    for entry in (entry for entry in entries if entry.get("items_sha256") == first["items_sha256"]):
        if entry["event"] == READ_GOLD and entry["n"] > first["n"]:
            break
        if entry["event"] == READ_GOLD:  # Earlier decisions were on other items with these ids.
            decision_sets.clear()
        elif entry["event"] == DECIDE:
            decision_sets.add((entry["policy_sha256"], entry["content_sha256"]))
    reason = "these decisions were recorded before gold for any of these items was read"
    if len(decision_sets) > 1:
        reason += f"; so were {len(decision_sets) - 1} other set(s) of decisions"
    return PROSPECTIVE, reason


def _revision(entries: Sequence[Entry], reading: Entry, holdout: ItemSet) -> dict[str, Any]:
    """Describe how the gold differs from the gold that each item was first scored against."""
    arrays, old, first = arrays_of(entries), np.zeros_like(holdout.gold), dict[str, Any]()
    for score in (entry for entry in entries if entry["event"] == SCORE):
        names = ("policy_sha256", "decisions_sha256", "gold_sha256")
        wanted = {"event": READ_GOLD, **{name: score[name] for name in names}}
        if wanted.items() <= reading.items():
            break
        scored = ItemSet.from_entry(next(e for e in entries if wanted.items() <= e.items()), arrays)
        at = locate(scored.items, holdout.items)
        if (fresh := (at >= 0) & (old == 0) & same_items(holdout, scored)).any():
            old[fresh] = scored.gold[at[fresh]]
            first = first or {
                "added": int(((old == 0) & (holdout.gold != 0))[fresh].sum()),
                "first_score": score["figures"] | {"policy_sha256": score["policy_sha256"]},
            }
    changed = int(((old != 0) & (old != holdout.gold)).sum())
    return {"revision": {"changed": changed, **first}} if changed or first.get("added") else {}


def holdout_status(entries: Sequence[Entry], decided: Entry, reading: Entry) -> dict[str, Any]:
    """Return a score's status with its reason, and any revision of its gold.

    It is `prospective` only if the decisions were first recorded before any of their gold was read,
    and none of the gold that they were first scored against has changed since. `decided` and
    `reading` are the entries for the decisions and their gold. Decisions are known by their policy
    and content, not by the bytes of their file, which depend on pyarrow.
    """
    holdout = ItemSet.from_entry(reading, arrays_of(entries))
    status, reason = _timing(entries, decided, holdout)
    found = _revision(entries, reading, holdout) if "gold_sha256" in reading else {}
    if revision := found.get("revision"):
        status = REVISED if revision["changed"] and status == PROSPECTIVE else status
        edits = (
            f"{name} for {revision[name]:,}" for name in ("changed", "added") if revision[name]
        )
        reason += f". Gold was {' and '.join(edits)} item(s) after the first score"
        if (accuracy := revision["first_score"]["accuracy"]) is not None:
            reason += f", whose accuracy was {accuracy:.1%}"
    return {"status": status, "status_reason": reason, **found}


def score_event(metrics: Mapping[str, Any]) -> Entry:
    names = ("status", "revision", "policy_sha256", "decisions_sha256", "gold_sha256")
    rates = {name: metrics["gate"][name] for name in ("coverage", "selective_risk")}
    rates = {"accuracy": metrics["accuracy"], **rates}
    figures = {name: rate and round(rate, 6) for name, rate in rates.items()}
    return {"event": SCORE, "figures": figures} | {n: metrics[n] for n in names if n in metrics}
