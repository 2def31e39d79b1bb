"""Choose from dev the conventions in which its samples and its gold write numbers and dates."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import product

from tactgate.answers.dates import date_spans
from tactgate.answers.numbers.conventions import DECIMAL_COMMA, RATING, Conventions
from tactgate.answers.numbers.numerals import GROUPED

Pairs = Sequence[tuple[str, str]]

# These patterns match the numbers that only one convention allows.
_ONLY_COMMA = re.compile(rf"(?<![0-9.,])(?!(?:{GROUPED})(?![0-9]))[0-9.]+,[0-9]+(?![.,]?[0-9])")
_ONLY_POINT = re.compile(
    r"(?<![0-9.,])(?:0\.[0-9]+|[0-9,]+\.(?:[0-9]{1,2}|[0-9]{4,}))(?![.,]?[0-9])"
)
_PAIR = re.compile(r"^[0-9]+,(?:0|[1-9][0-9]*)$")
_LIST = re.compile("[0-9],[0-9]{1,2},[0-9]")
_MIN_SIGNS, _MIN_RATIO = 3, 5  # the signs that a convention needs, and their ratio to the other's


def fit_conventions(
    answers: Sequence[str], gold: Sequence[str], pairs: Pairs
) -> tuple[Conventions, Conventions]:
    """Return the conventions of the answers and of gold.

    Each side's own numbers decide, where only one convention allows them. Otherwise the convention
    under which more of the (answer, gold) `pairs` match is chosen.
    """
    commas = _resolve_unknown(
        [_decimal_comma(answers), _decimal_comma(gold)],
        [pair for pair in pairs if any(map(DECIMAL_COMMA.search, pair))],
        lambda comma, text: Conventions(decimal_comma=comma).read(text, "number"),
    )
    orders = _resolve_unknown(
        [_day_first(answers), _day_first(gold)],
        [pair for pair in pairs if any(map(date_spans, pair))],
        lambda first, text: Conventions(day_first=first).read(text, "date"),
    )
    of_answers = Conventions(bool(commas[0]), orders[0], _out_of(pairs))
    return of_answers, Conventions(bool(commas[1]), orders[1])


def _clear_majority(yes: int, no: int) -> bool | None:
    return yes > no if max(yes, no) >= max(_MIN_SIGNS, _MIN_RATIO * min(yes, no)) else None


def _count(pattern: re.Pattern[str], texts: Iterable[str]) -> int:
    return sum(1 for text in texts if pattern.search(text))


def _decimal_comma(texts: Sequence[str]) -> bool | None:
    """Detect a decimal comma. `3,1` counts only if common, amid other numbers and no lists."""
    commas = _count(_ONLY_COMMA, texts)
    commas *= commas >= 0.1 * len(texts) and not _count(_LIST, texts)
    commas *= _count(_PAIR, texts) < len(texts)
    return _clear_majority(commas, _count(_ONLY_POINT, texts))


def _day_first(texts: Sequence[str]) -> bool | None:
    spans = [found for text in texts for found in date_spans(text) if "one" in found.re.groupindex]
    first = sum(int(found["one"]) > 12 or found["mark"] == "." for found in spans)
    return _clear_majority(first, sum(int(found["two"]) > 12 for found in spans))


def _resolve_unknown(
    known: list[bool | None], pairs: Pairs, read: Callable[[bool, str], tuple[str, ...] | None]
) -> list[bool | None]:
    """Decide each unknown side by the reading that clearly matches more, or as the other side."""
    if None not in known:
        return known
    keys = {
        (side, t): (read(side, t) or [None])[0] for side in (False, True) for p in pairs for t in p
    }
    ways = product(*([False, True] if side is None else [side] for side in known))
    hits = {
        way: sum(keys[way[0], a] == keys[way[1], g] is not None for a, g in pairs) for way in ways
    }
    margin = max(_MIN_SIGNS, 0.1 * len(pairs))
    best = [way for way in hits if hits[way] > max(hits.values()) - margin]
    answer, gold = (side[0] if len({*side}) == 1 else None for side in zip(*best, strict=True))
    return [gold if answer is None else answer, answer if gold is None else gold]


def _out_of(pairs: Pairs) -> int | None:
    """Return the 100 of `85/100`, if gold is then 85 and not the fraction."""
    ratings = [(RATING.match(answer), gold) for answer, gold in pairs]
    tops = Counter(int(found["top"]) for found, gold in ratings if found and found["score"] == gold)
    least = max(_MIN_SIGNS, 0.05 * len(pairs))
    return min((top for top in tops if tops[top] >= least), default=None)
