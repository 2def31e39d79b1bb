"""Pick the spellings whose readings a policy records, to notice a later reader that differs."""

import re
from collections.abc import Mapping
from itertools import islice

from tactgate.answers.reader import Reader

_MAX_CHARS = 120
_EACH, _SHAPES = 100, 300
_MAX_SCANNED = 20_000
_LETTERS = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]+(?: [a-zA-Z]+)*")
_IDEOGRAPHS = re.compile(r"[^\W\d\x00-\x7f]+")


def _shape(spelling: str) -> str:
    return _IDEOGRAPHS.sub("é", _LETTERS.sub("a", re.sub("[0-9]+", "1", spelling)))


def witness(reader: Reader, spellings: Mapping[str, int]) -> dict[str, str | None]:
    """Key the commonest spellings not read as themselves, a random few, and one of each shape.

    `spellings` holds counts, in an order that is as good as random. Each mark of punctuation or
    currency comes before any second shape, since a change of reading often turns on one.
    """
    short = [spelling for spelling in spellings if len(spelling) <= _MAX_CHARS]
    common = sorted(short, key=spellings.__getitem__, reverse=True)[:_MAX_SCANNED]
    chosen = {*short[:_EACH], *islice((s for s in common[:1000] if reader.key(s) != s), _EACH)}
    by_shape = {_shape(spelling): spelling for spelling in reversed(common)}
    shapes = sorted(by_shape, key=lambda shape: (-spellings[by_shape[shape]], shape))
    by_mark = {mark: shape for shape in reversed(shapes) for mark in shape}
    ranked = dict.fromkeys([*sorted(by_mark.values()), *shapes])
    chosen.update(by_shape[shape] for shape in islice(ranked, _SHAPES))
    return {spelling: reader.key(spelling) for spelling in sorted(chosen)}
