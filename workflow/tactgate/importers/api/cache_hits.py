"""Tell a response that a cache serves again from a fresh one that happens to say the same.

A cache hit repeats the id and the text of an earlier response. Equal texts alone prove nothing,
since short replies are often equal. Nor do equal ids, since some servers give every response one
id, or the time, or a small random number. So a repeat counts only on a server whose ids vary and
have never been shared by two different responses.
"""

import re
from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from tactgate.importers.log_entry import ResponseKey, Sample

_UNIX_SECONDS = re.compile(r"(?<![0-9])1[0-9]{9}(?![0-9])")
# Two responses may share a small number, such as Ollama's, or a time in milliseconds by chance.
_WEAK_ID = re.compile(r"[a-z_-]*([0-9]{1,6}|[0-9]{13})")
# Repeats of weak ids count once there are this many among so many responses in a row.
_WEAK_REPEATS, _WEAK_WINDOW = 4, 16
_RANDOM_ID = re.compile(r"[0-9a-f-]{24,}|[0-9A-Za-z]{16,}")


def response_key(
    response_id: object, samples: Sequence[Sample], created: object = None
) -> ResponseKey | None:
    """Return what a cache hit would share with this response, or None if it has no id."""
    if not (isinstance(response_id, str | int) and str(response_id).strip() and samples):
        return None
    name = _UNIX_SECONDS.sub("", str(response_id))
    moment = str(created) if _WEAK_ID.fullmatch(name) else None
    return ResponseKey(name, hash((moment, *(sample.text for sample in samples))))


@dataclass(slots=True)
class _SeenResponse:
    content: int
    items: set[str]


class CacheDetector:
    """A detector watches one model for cache hits. It remembers the last `memory` ids, or all."""

    def __init__(self, memory: int | None = None) -> None:
        self._memory = memory
        self._seen: OrderedDict[str, _SeenResponse] = OrderedDict()
        self._recent: deque[bool] = deque(maxlen=_WEAK_WINDOW)
        self._ids_are_shared = self._beyond_chance = False

    def add(self, item: str, key: ResponseKey | None) -> bool:
        """Note a response, and return whether it repeats an earlier one of the same item."""
        if key is None:
            return False
        seen = self._seen.setdefault(key.id, _SeenResponse(key.content, set()))
        if self._memory and len(self._seen) > self._memory:
            self._seen.popitem(last=False)
        self._ids_are_shared |= seen.content != key.content
        repeat = seen.content == key.content and item in seen.items
        seen.items.add(item)
        self._recent.append(repeat)
        if repeat and (not _WEAK_ID.fullmatch(key.id) or sum(self._recent) >= _WEAK_REPEATS):
            self._beyond_chance = True
        return repeat

    def found_cache(self, finished: bool = False) -> bool:
        """Return whether the repeats so far are cache hits.

        While only one id has been seen, it may be the server's constant, and the next item will
        tell. If sampling has `finished` after one item, an id that looks random is no constant.
        """
        if self._ids_are_shared or not self._beyond_chance:
            return False
        if len(self._seen) > 1:
            return True
        ((name, seen),) = self._seen.items()
        looks_random = any(len(set(part)) >= 8 for part in _RANDOM_ID.findall(name))
        return finished and len(seen.items) == 1 and looks_random
