"""Let dev show the conventions in which its samples and its gold write numbers and dates."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import product

from tactgate.answers.dates import date_spans
from tactgate.answers.numbers.conventions import DECIMAL_COMMA, RATING, Conventions
from tactgate.answers.numbers.numerals import GROUPED

Pairs = Sequence[tuple[str, str]]

# Figures that only one convention allows.
_ONLY_COMMA = re.compile(rf"(?<![0-9.,])(?!(?:{GROUPED})(?![0-9]))[0-9.]+,[0-9]+(?![.,]?[0-9])")
_ONLY_POINT = re.compile(
    r"(?<![0-9.,])(?:0\.[0-9]+|[0-9,]+\.(?:[0-9]{1,2}|[0-9]{4,}))(?![.,]?[0-9])"
)
_PAIR = re.compile(r"^[0-9]+,(?:0|[1-9][0-9]*)$")
_LIST = re.compile("[0-9],[0-9]{1,2},[0-9]")
_LEAST, _CLEAR = 3, 5  # a convention needs this many signs, and this many times the other's


def fit_conventions(
    answers: Sequence[str], gold: Sequence[str], pairs: Pairs
) -> tuple[Conventions, Conventions]:
    """Return the conventions of the answers and of gold.

    Each side's own figures tell, where only one convention allows them. Where they leave it open,
    the reading under which more of the (answer, gold) `pairs` match does.
    """
    commas = _matching(
        [_decimal_comma(answers), _decimal_comma(gold)],
        [pair for pair in pairs if any(map(DECIMAL_COMMA.search, pair))],
        lambda comma, text: Conventions(decimal_comma=comma).read(text, "number"),
    )
    orders = _matching(
        [_day_first(answers), _day_first(gold)],
        [pair for pair in pairs if any(map(date_spans, pair))],
        lambda first, text: Conventions(day_first=first).read(text, "date"),
    )
    ours, theirs = (Conventions(bool(c), o) for c, o in zip(commas, orders, strict=True))
    return Conventions(ours.decimal_comma, ours.day_first, _out_of(pairs)), theirs


def _clear(yes: int, no: int) -> bool | None:
    return yes > no if max(yes, no) >= max(_LEAST, _CLEAR * min(yes, no)) else None


def _count(pattern: re.Pattern[str], texts: Iterable[str]) -> int:
    return sum(1 for text in texts if pattern.search(text))


def _decimal_comma(texts: Sequence[str]) -> bool | None:
    """`3,1` may be a pair. It is a decimal only among many, beside other numbers and no lists."""
    commas = _count(_ONLY_COMMA, texts)
    commas *= commas >= 0.1 * len(texts) and not _count(_LIST, texts)
    commas *= _count(_PAIR, texts) < len(texts)
    return _clear(commas, _count(_ONLY_POINT, texts))


def _day_first(texts: Sequence[str]) -> bool | None:
    spans = [found for text in texts for found in date_spans(text) if "one" in found.re.groupindex]
    first = sum(int(found["one"]) > 12 or found["mark"] == "." for found in spans)
    return _clear(first, sum(int(found["two"]) > 12 for found in spans))


def _matching(
    known: list[bool | None], pairs: Pairs, read: Callable[[bool, str], tuple[str, ...] | None]
) -> list[bool | None]:
    """Settle an open side by the reading that clearly matches more, or else by the other side."""
    if None not in known:
        return known
    keys = {
        (side, t): (read(side, t) or [None])[0] for side in (False, True) for p in pairs for t in p
    }
    ways = product(*([False, True] if side is None else [side] for side in known))
    hits = {
        way: sum(keys[way[0], a] == keys[way[1], g] is not None for a, g in pairs) for way in ways
    }
    best = [way for way in hits if hits[way] > max(hits.values()) - max(_LEAST, 0.1 * len(pairs))]
    ours, theirs = (side[0] if len({*side}) == 1 else None for side in zip(*best, strict=True))
    return [theirs if ours is None else ours, ours if theirs is None else theirs]


def _out_of(pairs: Pairs) -> int | None:
    """Return the 100 of `85/100`, if gold is then 85 and not the fraction."""
    ratings = [(RATING.match(answer), gold) for answer, gold in pairs]
    tops = Counter(int(found["top"]) for found, gold in ratings if found and found["score"] == gold)
    return next((top for top in sorted(tops) if tops[top] >= max(_LEAST, 0.05 * len(pairs))), None)
