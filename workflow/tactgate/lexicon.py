"""Read many spellings at once, each distinct one a single time."""

import threading
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers import CASE_ONLY_PATTERNS, Reading, plain_pattern, read_answer
from tactgate.progress import Progress


class Lexicon:
    """Turns spellings into readings of one answer kind. Safe to share between threads."""

    def __init__(self, kind: str, prepare: Callable[[str], str] = str) -> None:
        self.kind = kind
        self.prepare = prepare  # must leave plain words and numbers as they are
        self._known: dict[str, Reading | None] = {}
        self._lock = threading.Lock()

    def read(self, spellings: pa.Array) -> pa.StructArray:
        """The key, shown and loose text of each distinct spelling; nulls where it is no answer."""
        # Arrow reads the simple ones, many times faster than `read_answer` would.
        simple, keys = pc.match_substring_regex(spellings, plain_pattern(self.kind)), spellings
        if pattern := CASE_ONLY_PATTERNS.get(self.kind):
            cased = pc.match_substring_regex(spellings, pattern)
            simple, keys = pc.or_(simple, cased), pc.if_else(cased, pc.ascii_lower(keys), keys)
        special = pc.invert(simple)
        wanted = spellings.filter(special).to_pylist()
        with self._lock:
            new, progress = [text for text in wanted if text not in self._known], Progress()
            for done, spelling in enumerate(new):
                self._known[spelling] = read_answer(self.prepare(spelling), self.kind)
                if not done % 100:
                    progress.say(f"read {done:,} of {len(new):,} new spellings")
            readings = [self._known[spelling] for spelling in wanted]
        fields = [
            pa.array([reading and reading[at] for reading in readings], pa.string())
            for at in range(len(Reading._fields))
        ]
        merged = [
            pc.replace_with_mask(known, special, field)
            for known, field in zip((keys, spellings, keys), fields, strict=True)
        ]
        return pa.StructArray.from_arrays(merged, Reading._fields)
