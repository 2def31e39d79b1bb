"""Read many spellings at once, each distinct one a single time."""

import threading
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers import (
    CASE_ONLY_PATTERNS,
    MAX_ANSWER_CHARS,
    Reading,
    plain_pattern,
    read_answer,
)
from tactgate.progress import Progress

_READING = pa.struct([(name, pa.string()) for name in Reading._fields])
_NO_READING = (None,) * len(Reading._fields)


class Lexicon:
    """Turns spellings into readings of one answer kind. Safe to share between threads."""

    def __init__(self, kind: str, prepare: Callable[[str], str] = str) -> None:
        self.kind = kind
        self.prepare = prepare  # not applied to the spellings that Arrow reads in bulk
        # Plain tuples, because the garbage collector would keep rescanning a million named ones.
        self._known: dict[str, tuple[str | None, ...]] = {}
        self._lock = threading.Lock()

    def read(self, spellings: pa.Array) -> pa.StructArray:
        """The key, shown and loose text of each distinct spelling; nulls where it is no answer."""
        # Arrow reads the simple ones, many times faster than `read_answer` would.
        simple, keys = pc.match_substring_regex(spellings, plain_pattern(self.kind)), spellings
        if pattern := CASE_ONLY_PATTERNS.get(self.kind):
            cased = pc.match_substring_regex(spellings, pattern)
            simple, keys = pc.or_(simple, cased), pc.if_else(cased, pc.utf8_lower(keys), keys)
        too_long = pc.greater(pc.binary_length(spellings), MAX_ANSWER_CHARS)  # `prepare` may refuse
        special = pc.or_(pc.invert(simple), too_long)
        wanted = spellings.filter(special).to_pylist()
        readings, progress = [], Progress()
        with self._lock:
            for done, spelling in enumerate(wanted):
                if (reading := self._known.get(spelling)) is None:
                    found = read_answer(self.prepare(spelling), self.kind)
                    reading = self._known[spelling] = tuple(found or _NO_READING)
                if not done % 100:
                    progress.say(f"read {done:,} of {len(wanted):,} spellings")
                readings.append(reading)
        fields = pa.array(readings, _READING).flatten()
        merged = [
            pc.replace_with_mask(known, special, field)
            for known, field in zip((keys, spellings, keys), fields, strict=True)
        ]
        return pa.StructArray.from_arrays(merged, Reading._fields)
