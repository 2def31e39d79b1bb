"""The answer kinds, each a pure function of one spelling."""

from collections.abc import Callable
from typing import NamedTuple

from tactgate.answers.choice import read_choice
from tactgate.answers.dates import find_date
from tactgate.answers.latex.structures import LABEL, read_math
from tactgate.answers.numbers.final_number import read_number
from tactgate.answers.reading import Reading, itself
from tactgate.answers.records.record_reader import STRUCTURAL, RecordReader
from tactgate.answers.text.phrases import read_plain, read_text
from tactgate.base.errors import InputError

_NUMBER = r"0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]"
_FIGURES = r"\$?(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?"
_TOKEN = "[a-z][a-z0-9]*(?:_[a-z0-9]+)*"
# Latin, Cyrillic, kana, Han and Hangul letters that folding changes by lower case alone (not ß).
_LETTER = "A-Za-zÀ-ÖØ-Þà-öø-ÿЀ-џぁ-ゖァ-ヺー一-鿿가-힣"
# No backslash, brace or `>`, which may mark a typeset comma or an end token.
_WORD_PART = rf"""[{_LETTER}0-9!"#$%&'()*+,./:;<=?@\[\]^_|~-]"""


def _read_exact(spelling: str) -> Reading | None:
    return itself(spelling) if spelling.strip() else None


def _read_json(spelling: str) -> Reading | None:
    """With every field `plain`. A `Reader` knows each field's own kind."""
    return RecordReader({}, (), {}, read_answer).read(spelling)


class Kind(NamedTuple):
    """The regexes, for RE2 or `re`, let Arrow read simple spellings in bulk."""

    read: Callable[[str], Reading | None]
    unchanged: str | None = None  # every full match `s` reads as Reading(s, s, s)
    case_only: str | None = None  # every full match `s` reads as Reading(s.lower(), s, s.lower())
    reads_replies: bool = False  # whether a whole reply that marks no answer is one
    # A full match with none of `NUMBER_WORDS` reads as the one number in it.
    figures: str | None = None


_KINDS = {
    "plain": Kind(
        read_plain,
        f"{_NUMBER}|{_TOKEN}",
        f"[{_LETTER}]{_WORD_PART}*(?: {_WORD_PART}+)*",
        figures=_FIGURES,
    ),
    "exact": Kind(_read_exact, "[!-~][ -~]*"),
    "number": Kind(read_number, _NUMBER, figures=rf"(?:[A-Za-z]+ )*{_FIGURES}(?: [A-Za-z]+)*\.?"),
    "choice": Kind(read_choice, "[A-Z]"),
    "text": Kind(read_text, f"{_NUMBER}|{_TOKEN}", figures=_FIGURES),
    "sentence": Kind(read_text, f"{_NUMBER}|{_TOKEN}", reads_replies=True),
    "math": Kind(read_math, f"{_NUMBER}|{LABEL}", figures=_FIGURES),
    "json": Kind(_read_json, reads_replies=True),
    "date": Kind(lambda spelling: find_date(spelling) or read_plain(spelling)),
    # A `Reader` knows dev's labels, and reads whole replies for them.
    "label": Kind(read_plain, reads_replies=True),
    "labels": Kind(read_plain, reads_replies=True),
}
LABEL_KINDS = ("label", "labels")
KINDS = tuple(_KINDS)
FIELD_KINDS = (*(name for name, kind in _KINDS.items() if not kind.reads_replies), *STRUCTURAL)


def kind_named(name: str) -> Kind:
    if name not in _KINDS:
        raise InputError(f"the answer kind is {name!r}; it must be one of {', '.join(KINDS)}")
    return _KINDS[name]


def read_answer(spelling: str, kind: str) -> Reading | None:
    """Read one spelling; None when it holds no answer of this kind.

    >>> read_answer("$18.00", "plain")
    Reading(key='18', shown='18', loose='18')
    """
    return kind_named(kind).read(spelling)
