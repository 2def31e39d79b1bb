"""Read the `date` kind: a day, however it is written. Month names come from Babel's CLDR data."""

import datetime
import re
from collections import defaultdict
from functools import cache, lru_cache

from tactgate.answers.reading import Reading
from tactgate.answers.text.normalisation import fold, tidy, unwrap

# A month's name is looked up in each group of languages in turn.
_LANGUAGES = (
    "en en_GB",
    "de de_AT fr es pt it nl sv da nb fi pl cs ro hu tr ru uk el id ms ca ar he hi",
)
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th|er|º|°|\.)?"
_NAME = r"(?P<name>[^\W\d_][^\s\d.,/-]{1,13})\.?"
_YEAR = r"(?P<year>[12][0-9]{3})"
_LAYOUTS = (
    rf"{_YEAR} ?[-/.年년] ?(?P<month>[01]?[0-9]) ?[-/.月월] ?(?P<day>[0-3]?[0-9])(?: ?[日일])?",
    rf"(?P<one>[0-3]?[0-9])(?P<mark>[-/.]) ?(?P<two>[0-3]?[0-9])(?P=mark) ?{_YEAR}",
    rf"{_DAY}[- /]?(?:of |de |d')?{_NAME},?[- /]?(?:del? )?{_YEAR}",
    rf"{_NAME}[- ](?:the )?{_DAY},?[- ]{_YEAR}",
    rf"{_YEAR}\.?[- ]{_NAME}[- ]{_DAY}",
)
_DATES = [re.compile(rf"(?<![0-9/.-]){layout}(?![0-9]|[-/.][0-9])") for layout in _LAYOUTS]
_HAS_YEAR = re.compile("[12][0-9]{3}").search
_MIDNIGHT = re.compile(r"[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00:00)?")
# Beside a date, these words make the answer another day, a time or a span of days.
_QUALIFIER = re.compile(r"[0-9]|\b(?:not|or|before|after|until|since|between)\b|n't", re.IGNORECASE)
# A worked solution names several days, and concludes with its answer.
_CONCLUSION = re.compile(
    r"\b(?:[Tt]herefore|[Tt]hus|[Hh]ence|[Ss]o)\b[^.]* (?:is|was|be) ([^.]+)\.?$"
)
_MAX_DATE_CHARS, _LAST_CHARS = 40, 200


@cache
def _months(languages: str) -> dict[str, int]:
    from babel.dates import get_month_names

    meanings = defaultdict(set)
    for language in languages.split():
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in get_month_names(width, context, language).items():
                    meanings[fold(name).split()[-1].rstrip(".")].add(number)
    return {name: numbers.pop() for name, numbers in meanings.items() if len(numbers) == 1}


def _month(name: str) -> int:
    """Return the number of a month, or 0 if the name is unknown or ambiguous."""
    known = (_months(languages).get(fold(name)) for languages in _LANGUAGES)
    return next(filter(None, known), 0)


def date_spans(text: str, closing: bool = False) -> list[re.Match[str]]:
    """Find the dates in a text; if `closing`, only those with a known month that end a clause."""
    if not _HAS_YEAR(text):
        return []
    spans = [found for layout in _DATES for found in layout.finditer(text)]
    return [found for found in spans if not closing or _closes(found)]


def _closes(found: re.Match[str]) -> bool:
    name = found.groupdict().get("name")
    return found.string[found.end() :][:1] in ".,;*" and (not name or bool(_month(name)))


def _day(found: re.Match[str], day_first: bool | None) -> str | None:
    parts = found.groupdict()
    if "one" not in parts:
        day, month = int(parts["day"]), int(parts.get("month") or _month(parts["name"]))
    else:
        day, month = int(parts["one"]), int(parts["two"])
        if max(day, month) > 12 or day == month:
            month, day = sorted((day, month))
        elif day_first is None or (parts["mark"] == "." and not day_first):
            return None  # Month-first dates are not written with dots.
        elif not day_first:
            day, month = month, day
    try:
        return datetime.date(int(parts["year"]), month, day).isoformat()
    except ValueError:
        return None


@lru_cache(maxsize=1 << 14)
def find_date(spelling: str, day_first: bool | None = None) -> Reading | None:
    """Read the one day that a phrase names. Its key is the ISO date, and it is shown as written.

    `day_first` is the order of `03/04/2031`. Without it, such a date is not read.

    >>> find_date("Freitag, 14. März 2031").key
    '2031-03-14'
    """
    text = _MIDNIGHT.sub("", tidy(unwrap(spelling)))
    if len(text) > _MAX_DATE_CHARS and (conclusion := _CONCLUSION.search(text[-_LAST_CHARS:])):
        text = conclusion[1]
    for found in date_spans(text):
        if day := _day(found, day_first):
            rest = f"{text[: found.start()]} {text[found.end() :]}"
            return None if _QUALIFIER.search(rest) else Reading(day, found[0], day)
    return None
