"""Whether a score is a test of decisions made in advance, by the ledger's account."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tactgate.provenance.item_overlap import ItemSet, same_items
from tactgate.provenance.ledger import DECIDE, READ_GOLD, SCORE, Entry, arrays_of
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import locate

PROSPECTIVE, POST_HOC, REVISED = "prospective", "post_hoc", "revised"


def readings(entries: Sequence[Entry]) -> Iterator[Entry]:
    """The readings of gold, but for those that only repeat one."""
    seen = []
    for entry in (entry for entry in entries if entry["event"] == READ_GOLD):
        prints = [entry.get(f"{name}_sha256") for name in ItemSet._fields]
        if (key := [*prints, entry.get("held_out_sha256")]) not in seen:
            seen.append(key)
            yield entry


def spent(entries: Sequence[Entry], ours: ItemSet) -> Array:
    """Which of these items have had their gold read."""
    arrays, read = arrays_of(entries), np.zeros(len(ours.items), bool)
    for entry in readings(entries):
        read |= same_items(ours, ItemSet.entered(entry, arrays))
    return read


def still_held_out(entries: Sequence[Entry], dev: ItemSet, holdout: ItemSet) -> int:
    """How many of these dev items were in a holdout before, and could still serve in one."""
    arrays, held, done = arrays_of(entries), np.zeros(len(dev.items), bool), set()
    for entry in entries:
        digest = entry.get("items_sha256" if entry["event"] == DECIDE else "held_out_sha256")
        if digest and digest not in done:
            done.add(digest)
            theirs = locate(np.frombuffer(arrays[digest](), "<u8"), dev.items) >= 0
            if theirs.any() and entry["event"] == READ_GOLD:  # but not if only the ids are the same
                old = ItemSet.entered(entry, arrays)
                for side in (dev, holdout):
                    if (locate(old.items, side.items) >= 0).any():
                        theirs &= same_items(side, old).any()
                        break
            held |= theirs
        elif entry["format"] == 1 and entry.get("split") == "dev":  # which names no holdout
            old = ItemSet.entered(entry, arrays)
            held |= (locate(old.items, holdout.items) >= 0).any()
    return int((held & ~spent(entries, dev)).sum()) if held.any() else 0


def _timing(entries: Sequence[Entry], decided: Mapping[str, Any], ours: ItemSet) -> tuple[str, str]:
    identity = {name: decided[name] for name in ("event", "policy_sha256", "content_sha256")}
    first = next(entry for entry in entries if identity.items() <= entry.items())
    arrays = arrays_of(entries)
    for entry in readings(entries[: first["n"] - 1]):
        if shared := int(same_items(ours, ItemSet.entered(entry, arrays)).sum()):
            source = f", from {entry['from']}" if "from" in entry else ""
            return POST_HOC, (
                f"gold for {shared:,} of these {len(ours.items):,} items was read as "
                f"{entry['split']} (ledger entry {entry['n']}{source}) before these decisions "
                f"were recorded (entry {first['n']})"
            )
    rivals = set[tuple[str, str]]()
    for entry in (entry for entry in entries if entry.get("items_sha256") == first["items_sha256"]):
        if entry["event"] == READ_GOLD and entry["n"] > first["n"]:
            break
        if entry["event"] == READ_GOLD:  # those before it were about other items with these ids
            rivals.clear()
        elif entry["event"] == DECIDE:
            rivals.add((entry["policy_sha256"], entry["content_sha256"]))
    others = f"; so were {len(rivals) - 1} other set(s) of decisions" if len(rivals) > 1 else ""
    reason = "these decisions were recorded before gold for any of these items was read"
    return PROSPECTIVE, reason + others


def _revision(
    entries: Sequence[Entry], reading: Mapping[str, Any], ours: ItemSet
) -> dict[str, Any]:
    """How this gold differs from that which each of these items was first scored against."""
    arrays, old, first = arrays_of(entries), np.zeros_like(ours.gold), dict[str, Any]()
    for score in (entry for entry in entries if entry["event"] == SCORE):
        names = ("policy_sha256", "decisions_sha256", "gold_sha256")
        wanted = {"event": READ_GOLD, **{name: score[name] for name in names}}
        if wanted.items() <= reading.items():
            break
        theirs = ItemSet.entered(next(e for e in entries if wanted.items() <= e.items()), arrays)
        at = locate(theirs.items, ours.items)
        if (fresh := (at >= 0) & (old == 0) & same_items(ours, theirs)).any():
            old[fresh] = theirs.gold[at[fresh]]
            first = first or {
                "added": int(((old == 0) & (ours.gold != 0))[fresh].sum()),
                "first_score": score["figures"] | {"policy_sha256": score["policy_sha256"]},
            }
    changed = int(((old != 0) & (old != ours.gold)).sum())
    return {"revision": {"changed": changed, **first}} if changed or first.get("added") else {}


def holdout_status(
    entries: Sequence[Entry], decided: Mapping[str, Any], reading: Mapping[str, Any]
) -> dict[str, Any]:
    """`prospective` only if these decisions were first recorded before any of their gold was read,
    and none of the gold that they were first scored against has changed since.

    `decided` and `reading` are the entries for the decisions and their gold. Decisions are known by
    their policy and content, not by the bytes of their file, which depend on pyarrow.
    """
    ours = ItemSet.entered(reading, arrays_of(entries))
    status, reason = _timing(entries, decided, ours)
    found = _revision(entries, reading, ours) if "gold_sha256" in reading else {}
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
    """What the ledger keeps of a score."""
    names = ("status", "revision", "policy_sha256", "decisions_sha256", "gold_sha256")
    rates = {name: metrics["gate"][name] for name in ("coverage", "selective_risk")}
    rates = {"accuracy": metrics["accuracy"], **rates}
    figures = {name: rate and round(rate, 6) for name, rate in rates.items()}
    return {"event": SCORE, "figures": figures} | {n: metrics[n] for n in names if n in metrics}
