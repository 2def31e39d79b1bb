"""Find the gold that was read by other studies in the working folder, or for an adopted policy."""

import base64
import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.provenance.ledger import FREEZE, READ_GOLD, Entry, arrays_of, event_of, unpack

REGISTER = Path(".tactgate-ledgers")  # the ledgers that a search of the folder would miss
_DEPTH = 2


def _ledgers_in(folder: Path, depth: int) -> Iterator[Path]:
    """Yield the ledgers under a folder, skipping any subfolder with a config of its own."""
    yield from folder.glob("*.ledger")
    for inner in folder.glob("[!.]*/") if depth else ():
        if not any(inner.glob("config.yaml")):
            yield from _ledgers_in(inner, depth - 1)


def _is_a_ledger(path: Path) -> bool:
    """Check the file's first bytes, because accounting files also end in `.ledger`."""
    try:
        with path.open("rb") as file:
            return file.read(2) == b'{"'
    except OSError:
        return False


def neighbours(own: Path) -> list[Path]:
    """Return the working folder's other ledgers, and make sure that they will find `own` too."""
    listed = REGISTER.read_text(encoding="utf-8").splitlines() if REGISTER.is_file() else []
    found = {p.resolve(): p for p in sorted([*_ledgers_in(Path(), _DEPTH), *map(Path, listed)])}
    beside = own.suffix == ".ledger" and own.resolve().parent == Path.cwd()
    if not found.pop(own.resolve(), None) and not beside:
        with REGISTER.open("a", encoding="utf-8") as file:
            file.write(f"{own}\n")
    return list(filter(_is_a_ledger, found.values()))


def ledger_behind(frozen: Path) -> list[Path]:
    """Return the ledger of the study that holds a `frozen` folder, if it is in its usual place."""
    return list(
        filter(
            _is_a_ledger, [layout.default_ledger(layout.owning_results(frozen.resolve().parent))]
        )
    )


def readings_before(entries: Sequence[Entry], policy: str, dev_items: str) -> list[Entry]:
    """Return the gold readings before a policy was first frozen, except that of its own dev."""
    kept: list[Entry] = []
    for entry in entries:
        if event_of(entry) == {"event": FREEZE, "policy_sha256": policy}:
            break
        if entry["event"] == READ_GOLD and entry["items_sha256"] != dev_items:
            left_out = ("policy_sha256", "decisions_sha256", "held_out_sha256")
            event = {name: value for name, value in event_of(entry).items() if name not in left_out}
            kept += [event] if event not in kept else []
    return kept


def prior_reads(entries: Sequence[Entry], policy: str, dev_items: str) -> dict[str, Any]:
    """Return `readings_before` with the readings' items, to be stored beside the policy."""
    arrays, kept = arrays_of(entries), readings_before(entries, policy, dev_items)
    named = sorted({value for event in kept for value in event.values() if value in arrays})
    data = {digest: base64.b64encode(arrays[digest]()).decode() for digest in named}
    return {"policy_sha256": policy, "readings": kept, "data": data}


def read_prior_reads(file: Path, policy: str) -> list[Entry]:
    try:
        stored = json.loads(file.read_bytes())
        data = {d: partial(unpack, text, d, file) for d, text in stored["data"].items()}
        for read in data.values():
            read()
        entries = [event | {"data": data, "time": None} for event in stored["readings"]]
        named = {d for e in entries for name, d in e.items() if name.endswith("_sha256")}
        if stored["policy_sha256"] == policy and named == data.keys():
            return entries
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(
        f"{file}: missing, unreadable or another policy's. It lists the gold that was read before "
        "the policy was frozen; copy the whole frozen folder"
    )
