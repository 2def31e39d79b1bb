"""Keep the append-only, hash-chained ledger of freezes, decisions, gold readings and scores.

The ledger is a JSON Lines file outside the results folder. Each entry has two hashes. `hash` chains
the events alone, so equal studies have equal chains, and job records quote that chain as a receipt.
`seal` chains the other fields too. An array, such as a set of items, is named by its SHA-256 and
stored once, under `data`. It stays on disk until it is asked for.
"""

import base64
import hashlib
import heapq
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from tactgate.base.errors import InputError
from tactgate.provenance.digests import compact_json, json_digest

FORMAT = 2
FREEZE, DECIDE, READ_GOLD, SCORE = "freeze", "decide", "read_gold", "score"
_UNCHAINED = ("time", "seal", "data", "from")
_LINKS = ("format", "n", "previous", "hash")
_ARRAY = re.compile(rb'"(?:[0-9a-f]{64}|fingerprints)": ?"')
_PIECE = 1 << 16  # longer than an entry without its arrays

Entry = dict[str, Any]
Receipt = list[Entry]
Arrays = dict[str, Callable[[], bytes]]  # by SHA-256


def chained_fields(entry: Mapping[str, Any]) -> Entry:
    return {name: entry[name] for name in sorted(entry) if name not in _UNCHAINED}


def event_of(entry: Mapping[str, Any]) -> Entry:
    """Return an entry's event, without the fields that say where and when it was entered."""
    return {name: value for name, value in chained_fields(entry).items() if name not in _LINKS}


def arrays_of(entries: Iterable[Entry]) -> Arrays:
    return {digest: read for entry in entries for digest, read in entry.get("data", {}).items()}


def _chained(event: Mapping[str, Any], earlier: Sequence[Entry]) -> Entry:
    body = event_of(event) | {"format": event.get("format", FORMAT), "n": len(earlier) + 1}
    body["previous"] = earlier[-1]["hash"] if earlier else None
    return body | {"hash": json_digest(body)}


def _seal(entry: Entry, earlier: Sequence[Entry]) -> str:
    previous = earlier[-1]["seal"] if earlier else None
    rest = "data" in entry if entry["format"] == 1 else [[*entry["data"]], entry.get("from")]
    return json_digest([previous, entry["hash"], entry["time"], rest])


def receipt_is_sound(receipt: Receipt) -> bool:
    return all(entry == _chained(entry, receipt[:at]) for at, entry in enumerate(receipt))


def unpack(text: str | bytes, digest: str, source: Path) -> bytes:
    try:
        if hashlib.sha256(array := base64.b64decode(text)).hexdigest() == digest:
            return array
    except (ValueError, TypeError):
        pass
    raise InputError(f"{source}: the items of an entry were altered")


def _line_without_arrays(file: BinaryIO) -> bytes:
    """Read a line, replacing each array's text with its offset in the file and its length."""
    line = b""
    while opening := _ARRAY.search(piece := file.readline(_PIECE)):
        stop = start = file.seek(opening.end() - len(piece), os.SEEK_CUR)
        while (text := file.read(_PIECE)) and b'"' not in text:
            stop += len(text)
        stop = file.seek(stop + max(0, text.find(b'"')))
        line += piece[: opening.end()] + b"%d %d" % (start, stop - start)
    return line + piece


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _array(self, start: int, size: int, digest: str) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            return unpack(file.read(size), digest, self.path)

    def _parse(self, line: bytes) -> Entry:
        entry = json.loads(line)
        if "fingerprints" in entry:  # format 1
            entry["data"] = {entry["items_sha256"]: entry.pop("fingerprints")}
        for digest, place in entry.get("data", {}).items():
            start, size = map(int, place.split())
            entry["data"][digest] = partial(self._array, start, size, digest)
        return entry

    def _read(self) -> tuple[list[Entry], int]:
        """Return the entries and where the last ends, ignoring half a line that a kill left."""
        entries: list[Entry] = []
        if not self.path.exists():
            return entries, 0
        with self.path.open("rb") as file:
            end = 0
            while line := _line_without_arrays(file):
                try:
                    entry = self._parse(line)
                    sound = chained_fields(entry) == _chained(entry, entries)
                    sound &= entry["seal"] == _seal(entry, entries)
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    if b'{"'.startswith(line[:2]) and line[-1:] != b"\n" and not file.read(1):
                        break
                    sound = False
                if not sound:
                    raise InputError(
                        f"{self.path}: the ledger's chain breaks at line {len(entries) + 1}: "
                        "that entry was altered, or one before it was removed"
                    )
                entries.append(entry)
                end = file.tell() - len(line) + len(line.rstrip())
        return entries, end

    def entries(self) -> list[Entry]:
        """Return every entry, checked against the chain. An array is checked when it is read."""
        return self._read()[0]

    def check_holds(self, entries: Sequence[Entry], receipts: Sequence[Receipt]) -> None:
        """Refuse a ledger that has forgotten what the results folder has receipts for."""
        for receipt in receipts:
            if list(map(chained_fields, entries[: len(receipt)])) != receipt:
                raise InputError(
                    f"{self.path}: the ledger lacks entries that the results have receipts for. "
                    "Put the study's ledger back; a new study needs a new results folder"
                )

    def _add(self, new: Iterable[tuple[Entry, Arrays]], receipts: Sequence[Receipt]) -> list[Entry]:
        """Append events. One from another ledger is added only once, and one of this study's
        unless it repeats the last entry, as when a killed step runs again."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.path.resolve()}.lock"):
            entries, end = self._read()
            self.check_holds(entries, receipts)
            for event, arrays in new:
                if event_of(event) in map(event_of, entries if "from" in event else entries[-1:]):
                    continue
                named, stored = event_of(event).values(), arrays_of(entries)
                data = {d: read for d, read in arrays.items() if d in named and d not in stored}
                time = event.get("time") or datetime.now(UTC).isoformat(timespec="seconds")
                entry = event | _chained(event_of(event), entries) | {"data": data, "time": time}
                entries.append(entry | {"seal": _seal(entry, entries)})
                end = self._write(entries[-1], end)
        return entries

    def _write(self, entry: Entry, end: int) -> int:
        head = compact_json({name: value for name, value in entry.items() if name != "data"})
        with self.path.open("r+b" if end else "wb") as file:
            file.seek(end)
            file.write(b"\n" * bool(end))
            file.truncate()
            file.write(head[:-1].encode() + b',"data":{')
            for at, (digest, read) in enumerate(entry["data"].items()):
                opening = b"," * bool(at) + f'"{digest}":"'.encode()
                file.writelines([opening, base64.b64encode(read()), b'"'])
            file.write(b"}}\n")
            file.flush()
            os.fsync(file.fileno())
            return file.tell() - 1

    def learn(self, others: Mapping[str, list[Entry]], receipts: Sequence[Receipt] = ()) -> None:
        """Copy, in order of time, the entries of other ledgers that this one lacks."""

        def copies(name: str) -> list[tuple[Entry, Arrays]]:
            arrays = arrays_of(others[name])
            return [(event_of(e) | {"time": e["time"], "from": name}, arrays) for e in others[name]]

        if any(others.values()):
            self._add(heapq.merge(*map(copies, others), key=lambda c: c[0]["time"] or ""), receipts)

    def append(
        self,
        event: Mapping[str, Any],
        fingerprints: bytes | None = None,
        receipts: Sequence[Receipt] = (),
    ) -> tuple[Receipt, list[Entry]]:
        """Record an event about the items with these sorted little-endian fingerprints.

        A value of the event that is bytes is stored as an array too, and `NAME` becomes
        `NAME_sha256`. The result is a receipt and all entries. The receipt is the chain up to the
        *first* time this very event was recorded, so a repeated run leaves the same artifacts.
        """
        given = {**event, **({} if fingerprints is None else {"items": fingerprints})}
        event, arrays = {}, Arrays()
        for name, value in given.items():
            if isinstance(value, bytes):
                event[f"{name}_sha256"] = digest = hashlib.sha256(value).hexdigest()
                arrays[digest] = partial(bytes, value)
            else:
                event[name] = value
        event |= {} if fingerprints is None else {"items": len(fingerprints) // 8}
        entries = self._add([(event, arrays)], receipts)
        first = next(known for known in entries if event_of(known) == event)
        return list(map(chained_fields, entries[: first["n"]])), entries
