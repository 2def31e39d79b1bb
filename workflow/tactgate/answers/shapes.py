"""Test quickly what a spelling looks like, for choosing a kind. No test parses a formula."""

import re

from tactgate.answers.choice import read_choice
from tactgate.answers.numbers.final_number import read_number
from tactgate.answers.numbers.numerals import currency, numeral, plain_commas
from tactgate.answers.numbers.units import unit_of
from tactgate.answers.text.normalisation import fold, tidy, unwrap
from tactgate.answers.text.phrases import read_plain

_MAX_CHARS = 300
# This RE2 pattern matches an answer that has members, in brackets or with commas between them.
SEVERAL = (
    r"^[\s$]*(?:\\left)?[\[({]|^[^a-z]*(?:, |[^0-9],|,[0-9]{1,2}(?:[^0-9]|$)|,[0-9]{4})[^a-z]*$"
)
_BEYOND_NUMBERS = re.compile(
    r"\\(?!(?:text|math)(?:bf|rm|it)?\b|[dt]?frac\b|boxed|times|cdot|approx|circ|q?quad)[a-zA-Z]{2}"
    r"|[√π∞±]|(?<![a-zA-Z])[a-ln-z)](?:\^[{0-9]|[²³])|\bsqrt\("
)
_MATH = re.compile(
    rf"{_BEYOND_NUMBERS.pattern}|\\(?:[dt]?frac|times|cdot|circ)|[0-9]\^[{{0-9]|[0-9]\W*\\text"
    r"|^(?=.*[0-9])(?!.*[a-zA-Z]{3})(?=.*(?<![a-zA-Z])[xyz](?![a-zA-Z]))[-+*/=<>≤≥(). 0-9a-z]*"
    r"[+=<>≤≥][-+*/(). 0-9a-z]+$"
)
_WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{4,}")
_WHOLE = re.compile("0|-?[1-9][0-9]*")
_FRACTION = re.compile(r"-?(?:[1-9][0-9]*/[1-9][0-9]*|\\[dt]?frac\{[0-9]+\}\{[0-9]+\})")
_DATE_OR_TIME = re.compile(r"[0-9][-/.][0-9]{1,2}[-/.][0-9]|[0-9]:[0-9]|[0-9]月[0-9]")
_OPTION = re.compile(r"\W*+(?:(?i:option|choice|answer)\W++)?[A-Ja-j]+\b")
_OPTIONS = re.compile(r"[A-J](?:, [A-J])*")
_WORDS = re.compile(r"(?=.*[^\W\d_]{2})(?:[^\W_]|[ .,'\"!?&\u0300-\u036f。、]|(?<=\w)-(?=\w))+")
_LAST_FIGURES = re.compile(r"([0-9]+(?:(?:[-/:,]|\.(?=[0-9]+\.))[0-9]+)*)([^0-9]*)$")
_UNIT = re.compile(r" ?(?:\\text\{ ?)?(%|°? ?[^\W\d_]+)")


def _short(spelling: str) -> str:
    return tidy(plain_commas(unwrap(spelling[:_MAX_CHARS])))


def is_math(spelling: str) -> bool:
    return bool(_MATH.search(_short(spelling)))


def is_beyond_numbers(spelling: str) -> bool:
    """Tell whether a spelling has a root, constant or variable, which `number` would ignore."""
    return bool(_BEYOND_NUMBERS.search(_short(spelling)))


def is_formula(spelling: str) -> bool:
    """Tell whether a spelling could answer a mathematics problem: it is not prose or a date."""
    text = _short(spelling)
    return len(_WORD.findall(text)) <= 2 and not re.search(r"[0-9][-/][0-9]+[-/][0-9]{2}", text)


def is_number(spelling: str) -> bool:
    """Tell whether a spelling is one number and nothing else, not even a unit."""
    if _WHOLE.fullmatch(spelling):
        return True
    reading = read_plain(spelling[:_MAX_CHARS])
    key = reading.key if reading else ""
    return bool(numeral(key) or _FRACTION.fullmatch(key)) and not currency(key)


def is_quantity(spelling: str) -> bool:
    text = _short(spelling)
    return not _DATE_OR_TIME.search(text) and read_number(text) is not None


def names_option(spelling: str) -> bool:
    reading = read_choice(spelling[:_MAX_CHARS])
    return bool(reading and _OPTIONS.fullmatch(reading.key))


def is_option(spelling: str) -> bool:
    """Tell whether a spelling opens with an option's letter, as gold would."""
    return bool(_OPTION.match(_short(spelling))) and names_option(spelling)


def is_words(spelling: str) -> bool:
    """Tell whether a spelling is words, with no punctuation but that of prose."""
    return bool(_WORDS.fullmatch(_short(spelling)))


def unit_or_word(spelling: str) -> str:
    """Return the unit beside the last number, or else the word that follows it."""
    figures = _LAST_FIGURES.search(fold(_short(spelling)))
    word = _UNIT.match(figures[2]) if figures else None
    return known_unit(spelling) or (word[1].replace(" ", "").removesuffix("s") if word else "")


def known_unit(spelling: str) -> str:
    """Return the well-known unit beside the last number. A dollar sign also fences LaTeX."""
    return unit_of(_short(spelling).replace("$", ""))


def ignored_part(spelling: str, kind: str) -> str | None:
    """Return the part of a spelling that the kind ignores but that might matter, or None."""
    if kind != "text" and _WHOLE.fullmatch(spelling):
        return None
    text = fold(_short(spelling))
    if kind == "text":
        return text.strip("\"'.。")
    if kind == "math":  # It ignores the terms of 6/8, the order of 2, 1 and the y of y = 5.
        found = re.fullmatch(
            r"[0-9]+/[0-9]+|[-0-9. ]+(?:,[-0-9. ]+)+|[a-z] ?=(?=[-0-9. ]+$).*", text
        )
        return text.replace(" ", "") if found else None
    if kind == "number" and (numeral(text) is None or currency(text)):
        figures = _LAST_FIGURES.search(text)
        compound = figures[1] if figures and numeral(figures[1]) is None else ""
        return compound + unit_or_word(text) or None
    return None
