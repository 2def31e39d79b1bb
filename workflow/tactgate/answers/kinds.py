"""Define the answer kinds, each of which reads one spelling with a pure function."""

from collections.abc import Callable
from typing import NamedTuple

from tactgate.answers.choice import read_choice
from tactgate.answers.dates import find_date
from tactgate.answers.latex.structures import LABEL, read_math
from tactgate.answers.numbers.final_number import read_number
from tactgate.answers.reading import Reading, canonical
from tactgate.answers.records.record_reader import STRUCTURAL, RecordReader
from tactgate.answers.text.phrases import read_plain, read_text
from tactgate.base.errors import InputError

_NUMBER = r"0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]"
_FIGURES = r"\$?(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?"
_TOKEN = "[a-z][a-z0-9]*(?:_[a-z0-9]+)*"
# Case folding only lowers these Latin, Cyrillic, kana, Han and Hangul letters, so ß is left out.
_LETTER = "A-Za-zÀ-ÖØ-Þà-öø-ÿЀ-џぁ-ゖァ-ヺー一-鿿가-힣"
# A backslash, a brace and `>` are left out, as they may mark a typeset comma or an end token.
_WORD_PART = rf"""[{_LETTER}0-9!"#$%&'()*+,./:;<=?@\[\]^_|~-]"""


def _read_exact(spelling: str) -> Reading | None:
    return canonical(spelling) if spelling.strip() else None


def _read_json(spelling: str) -> Reading | None:
    """Read every field as `plain`. Only a `Reader` knows each field's own kind."""
    return RecordReader({}, (), {}, read_answer).read(spelling)


class AnswerKind(NamedTuple):
    """A kind has a read function, and regexes (RE2 or `re`) to read simple spellings in bulk."""

    read: Callable[[str], Reading | None]
    unchanged: str | None = None  # every full match `s` reads as Reading(s, s, s)
    case_only: str | None = None  # every full match `s` reads as Reading(s.lower(), s, s.lower())
    reads_replies: bool = False  # whether a whole reply that marks no answer counts as the answer
    figures: str | None = None  # a full match without `NUMBER_WORDS` reads as its one number


_KINDS = {
    "plain": AnswerKind(
        read_plain,
        f"{_NUMBER}|{_TOKEN}",
        f"[{_LETTER}]{_WORD_PART}*(?: {_WORD_PART}+)*",
        figures=_FIGURES,
    ),
    "exact": AnswerKind(_read_exact, "[!-~][ -~]*"),
    "number": AnswerKind(
        read_number, _NUMBER, figures=rf"(?:[A-Za-z]+ )*{_FIGURES}(?: [A-Za-z]+)*\.?"
    ),
    "choice": AnswerKind(read_choice, "[A-Z]"),
    "text": AnswerKind(read_text, f"{_NUMBER}|{_TOKEN}", figures=_FIGURES),
    "sentence": AnswerKind(read_text, f"{_NUMBER}|{_TOKEN}", reads_replies=True),
    "math": AnswerKind(read_math, f"{_NUMBER}|{LABEL}", figures=_FIGURES),
    "json": AnswerKind(_read_json, reads_replies=True),
    "date": AnswerKind(lambda spelling: find_date(spelling) or read_plain(spelling)),
    # A `Reader` knows dev's labels, and reads whole replies for them.
    "label": AnswerKind(read_plain, reads_replies=True),
    "labels": AnswerKind(read_plain, reads_replies=True),
}
LABEL_KINDS = ("label", "labels")
KINDS = tuple(_KINDS)
FIELD_KINDS = (*(name for name, kind in _KINDS.items() if not kind.reads_replies), *STRUCTURAL)


def kind_named(name: str) -> AnswerKind:
    if name not in _KINDS:
        raise InputError(f"the answer kind is {name!r}; it must be one of {', '.join(KINDS)}")
    return _KINDS[name]


def read_answer(spelling: str, kind: str) -> Reading | None:
    """Read one spelling of an answer, without anything that is fitted on dev.

    Args:
        spelling: The answer as it was written.
        kind: One of `KINDS`. Any other name raises `InputError`.

    Returns:
        The reading, or None if the spelling holds no answer of this kind.

    Example:
        >>> read_answer("$18.00", "plain")
        Reading(key='18', shown='18', loose='18')
    """
    return kind_named(kind).read(spelling)
