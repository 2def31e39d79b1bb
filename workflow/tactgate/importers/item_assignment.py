"""Assign each log entry to an item. Two questions never become one item by sharing an id."""

import hashlib
import json
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tactgate.answers.extraction.user_pattern import Regex
from tactgate.base.errors import InputError, error_prefix, few
from tactgate.base.limits import MAX_ID_CHARS
from tactgate.base.values import text
from tactgate.importers.api.cache_hits import CacheDetector
from tactgate.importers.log_entry import LogEntry, sample

PLACEHOLDERS = ("task", "file", "folder", "n")
_KEEP_APART = (
    "Keep different questions apart with --prefix '{task}/' or '{n}/' (the file's position)"
)


@dataclass(slots=True)
class Item:
    """An item keeps only this much while its samples stream past."""

    id: str
    unprefixed: str
    where: str
    question: bytes | None
    gold: list[str]
    group: str | None
    samples: int = 0
    first_text: int | None = None  # the hash of the first finished sample's text


@dataclass(slots=True)
class _Request:
    """A request is one id as the log spells it. With --id-pattern, an item has several."""

    item: Item
    where: str
    file: int
    answered: bool = False
    failures: int = 0
    # An entry with an id of its own is recognised in any file, by its digest here.
    digests: tuple[bytes, ...] = ()


class ItemAssigner:
    """An assigner gives out item ids, drops repeated entries, and refuses ids that collide."""

    def __init__(self, prefix: str, id_pattern: Regex | None, merge: bool) -> None:
        _check_prefix(prefix)
        self.by_id: dict[str, Item] = {}
        self.duplicates = 0
        self.retried = 0
        self._prefix, self._id_pattern, self._merge = prefix, id_pattern, merge
        self._models: dict[int, str | None] = {}
        self._requests: dict[tuple[str, str], _Request] = {}
        self._cut_off: list[tuple[Item, LogEntry, int]] = []
        self._detectors: dict[str | None, CacheDetector] = defaultdict(CacheDetector)
        self._first_copies: dict[str | None, str] = {}

    def assign(
        self, entries: Iterable[LogEntry], path: Path, number: int
    ) -> Iterator[tuple[Item, LogEntry]]:
        """Pair one file's entries with their items. Errors are held back for `failures`."""
        names = {"file": path.stem, "folder": path.resolve().parent.name, "n": number}
        seen: dict[tuple[str, str, int], list[bytes]] = {}
        for entry in entries:
            with error_prefix(entry.where):
                item = self._item(entry, self._prefix.format(task=entry.task or path.stem, **names))
                request = self._requests.setdefault(
                    (item.id, entry.id), _Request(item, entry.where, number)
                )
                content = _digest([entry.entry_id, entry.samples])
                earlier = seen.setdefault((item.id, entry.id, entry.epoch), [])
                if content in earlier or content in request.digests:
                    self.duplicates += 1
                    continue
                if (earlier or request.file != number) and not self._merge:
                    raise _repeated(entry, request, same_file=request.file == number)
                earlier.append(content)
            if entry.entry_id is not None:
                request.digests += (content,)
            if entry.failed:
                request.failures += 1
                continue
            request.answered = True
            if entry.is_error:
                self._cut_off.append((item, entry, number))
                continue
            self._models[number] = entry.model
            if self._detectors[entry.model].add(item.id, entry.key):
                self._first_copies.setdefault(entry.model, entry.where)
            yield item, entry

    def check_for_cache(self) -> None:
        """Refuse logs in which a cache served a response again. Call it after the last file."""
        for model, where in self._first_copies.items():
            if self._detectors[model].found_cache(finished=True):
                raise InputError(
                    f"{where}: this response has the id and the text of an earlier one, so a "
                    "cache served it again. Copies are no samples, and their agreement would "
                    "pass for certainty. Sample again with the cache off."
                )

    def failures(self) -> Iterator[tuple[Item, LogEntry]]:
        """After the last file, yield each cut-off reply and an error per unanswered request."""
        for item, entry, file in self._cut_off:
            yield item, replace(entry, model=self._model_of(file))
        for request in self._requests.values():
            if request.answered:
                self.retried += request.failures
            else:
                self.retried += request.failures - 1
                failed, model = [sample(None, "error")], self._model_of(request.file)
                yield request.item, LogEntry(request.where, request.item.id, failed, model=model)

    def _model_of(self, file: int) -> str | None:
        """Return the model for an error, which names none, from its file or the one before."""
        before = max((n for n in self._models if n <= file), default=None)
        return self._models.get(before or min(self._models, default=0))

    def _item(self, entry: LogEntry, prefix: str) -> Item:
        unprefixed = self._unprefixed(entry.id)
        question = None if entry.question is None else _digest(entry.question)
        name = text(prefix + unprefixed) or ""
        for label in (name, entry.group or ""):
            if len(label) > MAX_ID_CHARS:
                raise InputError(f"{few([label])} is over the limit of {MAX_ID_CHARS:,} characters")
        item = self.by_id.setdefault(
            name, Item(name, unprefixed, entry.where, question, entry.gold, text(entry.group))
        )
        # A run without targets may be merged with one that has them.
        item.question, item.gold = item.question or question, item.gold or entry.gold
        if item.unprefixed != unprefixed or question not in (None, item.question):
            difference = "another question"
        elif entry.gold and set(entry.gold) != set(item.gold):
            difference = "another gold answer"
        else:
            return item
        raise InputError(f"the id {few([name])} has {difference} at {item.where}. {_KEEP_APART}.")

    def _unprefixed(self, log_id: str) -> str:
        if self._id_pattern is None:
            return log_id
        match = self._id_pattern.fullmatch(log_id)
        if not (match and match[1]):
            raise InputError(f"the id {few([log_id])} does not match --id-pattern as a whole")
        return match[1]


def _repeated(entry: LogEntry, first: _Request, same_file: bool) -> InputError:
    apart = "If they are different questions, give them different ids" if same_file else _KEEP_APART
    return InputError(
        f"the id {few([entry.id])} is also at {first.where}. {apart}. If these are more samples "
        "or a retry of the same question, add --merge."
    )


def _check_prefix(prefix: str) -> None:
    try:
        known = all(
            name is None or (name in PLACEHOLDERS and not spec and not conversion)
            for _, name, spec, conversion in string.Formatter().parse(prefix)
        )
    except ValueError:
        known = False
    if not known:
        names = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
        raise InputError(f"--prefix {prefix!r}: the placeholders are {names}")


def _digest(value: object) -> bytes:
    try:
        text = json.dumps(value, sort_keys=True, default=repr)
    except RecursionError:
        raise InputError(
            "the record is nested too deeply; the limit is about 1,000 levels"
        ) from None
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
