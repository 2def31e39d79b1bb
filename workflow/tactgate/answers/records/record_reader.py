"""Read the `json` kind, whose answer is an object with a kind for each field.

A record's key is JSON too, in the record's shape. It has each value's key in place of the value,
no field that is empty or ignored, and an unordered list's members sorted behind a leading `true`.
So keys can be compared and voted on by field with no reader at hand.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from tactgate.answers.numbers.units import unit_of, with_unit
from tactgate.answers.reading import Reading
from tactgate.answers.records.json_search import JsonNumber, find_object, record_to_json
from tactgate.base.surrogates import encodable

STRUCTURAL = ORDERED, UNORDERED, IGNORED = "ordered", "unordered", "ignored"
MEMBERS = "[]"  # the suffix of a list's path, as in `items[].price`
NULL = False  # the key of an empty value, in a field where that differs from a missing one
_UNIT = re.compile(r'(?<=[0-9]) \[[^\[\]"]{1,12}\](?=")')

key_text = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


@lru_cache(maxsize=1 << 12)
def child_path(path: str, name: str) -> str:
    name = name.replace("\\", "\\\\").replace(".", "\\.")
    return f"{path}.{name}" if path else name or "."


def top_level_names(paths: Iterable[str]) -> list[str]:
    heads = (re.findall(r"^(?:\\.|[^.\\])*?(?=\.|\[\]|$)", path, re.DOTALL)[0] for path in paths)
    return sorted({re.sub(r"\\(.)", r"\1", head) for head in heads})


def is_unordered(key: Any) -> bool:
    return isinstance(key, list) and key[0] is True


def unordered(members: list[Any]) -> list[Any]:
    return [True, *sorted(members, key=key_text)]


@lru_cache(maxsize=1 << 14)
def fields_of(key: str) -> Mapping[str, str]:
    """Return a key's values by path, such as `ship_to.city`. A list is one field."""
    return dict(_flattened(json.loads(key), ""))


def _flattened(key: dict[str, Any], path: str) -> Iterator[tuple[str, str]]:
    for name, value in key.items():
        if isinstance(value, dict):
            yield from _flattened(value, child_path(path, name))
        else:
            yield child_path(path, name), key_text(value)


def walk(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record, or its key, and then each value within it, with their paths."""
    yield path, value
    if isinstance(value, dict):
        for name, each in value.items():
            yield from walk(each, child_path(path, name))
    elif isinstance(value, list):
        for member in value:
            yield from walk(member, path + MEMBERS)


def usual_units(kinds: Mapping[str, str], spellings: Iterable[str]) -> dict[str, str]:
    """Return the commonest unit of each number field that has one in the given records."""
    units = Counter(
        (path, unit)
        for found in filter(None, map(find_object, spellings))
        for path, value in walk(found.record)
        if kinds.get(path) == "number" and isinstance(value, str) and (unit := unit_of(value))
    )
    return dict(sorted(units, key=lambda pair: (pair[0], units[pair], pair[1])))


def without_units(key: str) -> str:
    return _UNIT.sub("", key) if " [" in key else key


def is_accepted(key: str, gold_keys: Collection[str]) -> bool:
    return key in gold_keys or without_units(key) in gold_keys


def scalar_text(value: str | bool) -> str:
    return encodable(value) if isinstance(value, str) else str(value).lower()


class RecordReader:
    """A record reader reads each field of a JSON object by the field's own kind.

    `kinds` is by path, and defaults to `plain` and `ordered`. Null differs from missing in the
    `nulls` fields. `units` has each number field's implied unit, and `read` reads a value by kind.
    """

    def __init__(
        self,
        kinds: Mapping[str, str],
        nulls: Collection[str],
        units: Mapping[str, str],
        read: Callable[[str, str], Reading | None],
    ) -> None:
        self._kinds, self._nulls, self._read = kinds, frozenset(nulls), read
        self._units, self._names = units, frozenset(top_level_names(kinds))
        self._value_key = lru_cache(maxsize=1 << 14)(self._read_value)

    def read(self, spelling: str) -> Reading | None:
        if (found := find_object(spelling, self._names)) is None:
            return None
        key = encodable(key_text(self.key(found.record) or {}))
        return Reading(key, record_to_json(found.record), without_units(key))

    def key(self, value: Any, path: str = "") -> Any:
        """Return the key of the value at a path, or None if it is ignored, null or empty."""
        kind = self._kinds.get(path, "plain")
        key: Any = None
        if kind == IGNORED:
            return None
        if isinstance(value, dict):
            keys = ((name, self.key(each, child_path(path, name))) for name, each in value.items())
            key = {name: each for name, each in keys if each is not None}
        elif isinstance(value, list):
            members = [self.key(member, path + MEMBERS) for member in value]
            key = unordered(members) if members and kind == UNORDERED else members
        elif value is not None:
            typed = isinstance(value, JsonNumber) and kind == "number"  # JSON has one convention.
            key = self._value_key(scalar_text(value), "plain" if typed else kind, path)
        return key or (NULL if path in self._nulls else None)

    def _read_value(self, text: str, kind: str, path: str) -> str:
        """Return a value's key, as `plain` if its kind cannot read it (`unknown` as a number)."""
        own = None if kind in STRUCTURAL else self._read(text, kind)
        if own and kind == "number" and unit_of(text) not in ("", self._units.get(path, "$")):
            own = with_unit(own, unit_of(text))
        reading = own or self._read(text, "plain")
        return reading.key if reading else ""

    def spell(self, key: str, spellings: Sequence[str]) -> str:
        """Write the record for a key assembled from samples, in the samples' own spellings."""
        found = filter(None, map(find_object, sorted(spellings)))
        return record_to_json(self._spelled(json.loads(key), "", [each.record for each in found]))

    def _spelled(self, key: Any, path: str, given: list[Any]) -> Any:
        if path and (same := [value for value in given if self.key(value, path) == key]):
            return _commonest(same)
        if isinstance(key, dict):
            objects = [value for value in given if isinstance(value, dict)]
            record = {}
            for name, values in _by_name(objects).items():
                inner = child_path(path, name)
                if name in key:
                    record[name] = self._spelled(key[name], inner, values)
                elif 2 * len(values) > len(objects):  # A usual field stays if empty or ignored.
                    blank = [value for value in values if self.key(value, inner) is None]
                    record |= {name: _commonest(blank)} if blank else {}
            return record
        if not isinstance(key, list):
            return None
        lists, path = [value for value in given if isinstance(value, list)], path + MEMBERS
        if not is_unordered(key):
            return [
                self._spelled(member, path, [each[at] for each in lists if at < len(each)])
                for at, member in enumerate(key)
            ]
        members: dict[str, list[Any]] = {}
        for member in (member for each in lists for member in each):
            members.setdefault(key_text(self.key(member, path)), []).append(member)
        wanted = Counter(map(key_text, key[1:]))
        return [m for text, each in members.items() for m in [_commonest(each)] * wanted[text]]


def _by_name(objects: list[dict[str, Any]]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for each in objects:
        for name, value in each.items():
            values.setdefault(encodable(name), []).append(value)
    return values


def _commonest(values: list[Any]) -> Any:
    texts = [
        (type(value), value) if isinstance(value, str) else record_to_json(value)
        for value in values
    ]
    return values[texts.index(Counter(texts).most_common(1)[0][0])]
