"""The `choice` kind: an option letter."""

import re

from tactgate.answers.reading import Reading, itself
from tactgate.answers.spelling import tidy, unwrap

_MARKUP = re.compile(r"\\[a-zA-Z]+|[*_`${}\"\\]")
_ALONE = re.compile(r"[(\[']? ?([A-Za-z]) ?[)\]']?[.:]?")
_OR_ANOTHER = re.compile(r"[)\]]? ?(?:,|/|&|or|and) ?[(\[]?[A-Z](?![\w'])(?! [a-z])")
_OPENING = re.compile(
    r"[(\[]?([A-Za-z])(?=[)\]:]|\.(?![A-Za-z]\.)| [-–—] )"
    r"|([B-HJ]|A(?! [a-z]))(?=[ ,])"
)
_NAMED = re.compile(
    r"\b(?i:answer(?: is|:)?:? (?:option |choice )?|(?:option|choice|letter) is:? )"
    r"(?:[(\[]([A-Za-z])(?=[)\]])"
    r"|([B-HJ-Z]|[AI](?! (?!because|since)[a-z])|[a-z](?=\.?$))(?![\w']))"
)
_MENTIONED = re.compile(r"(?<!\w)\(([A-Za-z])\)|\b(?i:option|choice) ([A-Z]|[a-z]$)(?![\w'])")


def read_choice(spelling: str) -> Reading | None:
    """Read `b`, `(B)`, `B. Paris` or `The answer is B`. Two letters, or none, are no answer."""
    text = tidy(_MARKUP.sub("", unwrap(spelling)))
    if alone := _ALONE.fullmatch(text):
        return itself(alone[1].upper())
    named = list(_NAMED.finditer(text))
    found = named[-1] if named else _OPENING.match(text)
    if found is None:
        mentions = list(_MENTIONED.finditer(text))
        if len({_letter(mention) for mention in mentions}) != 1:
            return None
        found = mentions[-1]
    return None if _OR_ANOTHER.match(text, found.end()) else itself(_letter(found))


def _letter(found: re.Match[str]) -> str:
    return (found[1] or found[2]).upper()
