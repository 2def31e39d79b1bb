"""Describe the form of dev's answers. An answer of another form is never accepted.

Samples agree perfectly when a service returns the same error every time, so agreement means
something only for an answer that looks like those on which it was measured.
"""

import json
import re
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from typing import Any

from tactgate.answers.dates import date_spans
from tactgate.answers.records.record_reader import walk
from tactgate.base.structs import Struct

_NUMBER = re.compile(
    r"[-+]?[0-9]+(?:\.[0-9]+)?(?:/[0-9]+|e-?[0-9]+)?(?: ?[%€£¥₹]| \[(?P<unit>[^\]]{1,20})\])?"
).fullmatch
_ISO_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}").fullmatch
_WORDS = re.compile(r"(?<!\S)[^\W\d_]{2,}[.,:!?]?(?!\S)").findall
_TYPE_NAME = re.compile(
    r"(?:optional|list)?\W*(?:str|string|text|number|int|integer|float|bool|boolean|array|object|date)?"
    r"\W*(?:(?:or )?null|none)?|<.*>|[ymd]{2,4}\W[ymd]{2}\W[ymd]{2,4}"
).fullmatch


class Form(Struct, frozen=True, tag_field="name", kw_only=True, omit_defaults=True):
    """A form tests an answer's key. `also` lists dev's answers that fail the test."""

    also: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        """This phrase completes "the answer is not ...", as "a number" does."""
        raise NotImplementedError

    def fits(self, key: str) -> object:
        raise NotImplementedError

    def admits(self, key: str) -> bool:
        return bool(self.fits(key)) or key in self._also

    @cached_property
    def _also(self) -> frozenset[str]:
        return frozenset(self.also)


class Numbers(Form, frozen=True, tag="number"):
    units: tuple[str, ...] | None = None  # the only units that a number may have, if set

    @property
    def description(self) -> str:
        return "a number"

    def fits(self, key: str) -> object:
        number = _NUMBER(key)
        return number and (self.units is None or number["unit"] in (None, *self.units))


class Dates(Form, frozen=True, tag="date"):
    parsed: bool = True  # whether the `date` kind gave the keys, which are then ISO dates

    @property
    def description(self) -> str:
        return "a date"

    def fits(self, key: str) -> object:
        if self.parsed:
            return _ISO_DATE(key)
        return any(len(found[0]) >= len(key) - 1 for found in date_spans(key))


class Labels(Form, frozen=True, tag="label"):
    labels: tuple[str, ...]

    @property
    def description(self) -> str:
        return "one of its labels"

    @cached_property
    def _labels(self) -> frozenset[str]:
        return frozenset(self.labels)

    def fits(self, key: str) -> object:
        return key in self._labels


class LabelSets(Labels, frozen=True, tag="labels"):
    @property
    def description(self) -> str:
        return "a set of its labels"

    def fits(self, key: str) -> object:
        return key != "[]" and self._labels.issuperset(json.loads(key))


class Phrases(Form, frozen=True, tag="phrase"):
    """An open answer must not be much wordier than dev's were."""

    most_words: int

    @property
    def description(self) -> str:
        return "as short as they were"

    def fits(self, key: str) -> object:
        return key.count(" ") < self.most_words or count_words(key) <= self.most_words


class Records(Form, frozen=True, tag="record"):
    """`fields` has dev's paths, each with the form of its values if they had one.

    It is None where names vary from record to record.
    """

    fields: dict[str, Numbers | Dates | None] | None
    least_fields: int

    @property
    def description(self) -> str:
        return "a record with its fields and kinds of value"

    def fits(self, key: str) -> object:
        values = values_of(key)
        if len({path for path, _ in values}) < self.least_fields or _is_template(values):
            return False
        if self.fields is None:
            return all(path != "error" for path, _ in values)
        return all(
            path in self.fields and ((form := self.fields[path]) is None or form.admits(value))
            for path, value in values
        )


AnyForm = Numbers | Dates | Labels | LabelSets | Phrases | Records


def option_form(keys: Collection[str]) -> Labels | None:
    """Return the options from A to the last letter among the keys, or None if answers are sets."""
    letters = [key for key in keys if len(key) == 1]
    if not letters or len(keys) > 1.5 * len(letters):
        return None
    return Labels(tuple(sorted({*keys, *map(chr, range(ord("A"), ord(max(letters))))})))


def count_words(key: str) -> int:
    return len(_WORDS(key))


@lru_cache(maxsize=1 << 12)
def values_of(key: str) -> tuple[tuple[str, str], ...]:
    """Return the path and the key of each value in a record's key."""
    return tuple((path, value) for path, value in walk(json.loads(key)) if isinstance(value, str))


def _is_template(values: Iterable[tuple[str, Any]]) -> bool:
    """Tell whether a model echoed its schema, giving each field's type or name as the value."""
    echoes = [bool(_TYPE_NAME(value)) or path.lower().endswith(value) for path, value in values]
    return len(echoes) > 1 and all(echoes)
