"""Read many spellings at once, each distinct one a single time."""

import threading
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers import Reading, plain_pattern, read_answer


class Lexicon:
    """Turns spellings into readings of one answer kind. Safe to share between threads."""

    def __init__(self, kind: str, prepare: Callable[[str], str] = str) -> None:
        self.kind = kind
        self.prepare = prepare  # must leave plain spellings as they are
        self._known: dict[str, Reading | None] = {}
        self._lock = threading.Lock()

    def read(self, spellings: pa.Array) -> pa.StructArray:
        """The key, shown and loose text of each distinct spelling; nulls where it is no answer."""
        special = pc.invert(pc.match_substring_regex(spellings, plain_pattern(self.kind)))
        wanted = spellings.filter(special).to_pylist()
        with self._lock:
            for spelling in wanted:
                if spelling not in self._known:
                    self._known[spelling] = read_answer(self.prepare(spelling), self.kind)
            readings = [self._known[spelling] for spelling in wanted]
        fields = [
            pa.array([reading and reading[at] for reading in readings], pa.string())
            for at in range(len(Reading._fields))
        ]
        merged = [pc.replace_with_mask(spellings, special, field) for field in fields]
        return pa.StructArray.from_arrays(merged, Reading._fields)
