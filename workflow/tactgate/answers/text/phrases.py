"""Read the `plain` and `text` kinds, which compare answers as words, and numbers by value."""

import re
import unicodedata

from tactgate.answers.numbers.numerals import currency, numeral, plain_commas
from tactgate.answers.reading import Reading, canonical
from tactgate.answers.text.normalisation import fold, unwrap
from tactgate.answers.text.words import ARTICLES

_OPTION = re.compile(r"\([a-j]\)")
# Marks that carry meaning are kept: those of 3.1, 3,1, 1/2, -5, 50%, C# and snake_case.
_MARK = re.compile(
    r"(?=[^\w\s]|_)(?:(?P<kept>(?<=[0-9])[-.,:/](?=[0-9])|(?<![\w.])[-.](?=[$.]?[0-9])|(?<=\w)#|%"
    r"|(?<=[a-z0-9])_++(?=[a-z0-9]))|(?P<silent>[.'])|[^\w\s]|_)"
)


def read_plain(spelling: str) -> Reading | None:
    """Read a spelling so that only answers that are certainly the same share a key."""
    shown = unwrap(spelling)
    key = fold(plain_commas(shown))
    if not key:
        return None
    return _by_value(key, shown)


def read_text(spelling: str) -> Reading | None:
    """Read as `plain` does, then ignore punctuation and English articles."""
    reading = read_plain(spelling)
    if reading is None or numeral(reading.key) is not None:
        return reading
    words = _MARK.sub(_without_punctuation, reading.key).split()
    # A closing "a" is a name, as in "vitamin A".
    kept = [word for word in words[:-1] if word not in ARTICLES] + words[-1:]
    return _by_value(" ".join(kept) or reading.key, reading.shown)


def _by_value(key: str, shown: str) -> Reading:
    value = numeral(key)
    if value is None:
        # The brackets of an option, such as (B), may be left out as a unit may.
        return Reading(key, shown, key[1] if _OPTION.fullmatch(key) else key)
    unit = currency(key)
    return Reading(f"{value} {unit}", shown, value) if unit else canonical(value)


def _without_punctuation(mark: re.Match[str]) -> str:
    if mark["silent"]:
        return ""
    return mark[0] if mark["kept"] or unicodedata.category(mark[0])[0] != "P" else " "
