"""Recognise what stands in place of an answer: a tool's marker, a service's error or a refusal."""

import re
from http import HTTPStatus

from tactgate.answers import markers
from tactgate.answers.text.normalisation import fold, unwrap

_WORDS = (
    "invalid|error|failed|failure|timeout|timed out|missing|refused|refusal|empty|blank|blocked"
    "|filtered|truncated|unpars(?:e?able|ed)|unknown|unk|na|none|null|nan|n/a|pad"
    "|(?:no|invalid|empty)[ _-]?(?:answer|response|output|match)"
    "|(?:parse|parsing|extraction|api)[ _-]?(?:error|failed|failure)"
)
_STATUS = "|".join(
    rf"{status.value}\W{{1,3}}{status.phrase}"
    + (f"|{status.phrase}(?:[.:]|$)" if status in (400, 429, 500, 502, 503, 504) else "")
    for status in HTTPStatus
    if status >= 400
)
# Case tells NA from sodium, and Python's None from a reply of "none".
_MARKER = (
    r"^ *(?:NA|NaT|None|(?i:-?nan|null|undefined|n/a|\\N|invalid|error|timeout|\[object object\]"
    rf"|[\[<] ?(?:{_WORDS}) ?[\]>]|\((?:null|empty|blank|error|no (?:answer|response))\)"
    r"|(?:no|invalid|empty)[ _-]?(?:answer|response|output)(?: found)?\.?"
    r"|(?:parse|parsing|extraction|api)[ _-]?(?:error|failed|failure)"
    r"|#(?:n/a(?: n/a)?|na|(?:value|ref|div/0|name|num|null|error|spill|calc)[!?]?)"
    r"|(?:\[error\]|(?:api |http )?error(?: code)?:) .*"
    rf"|(?:(?:http\S* ?|error |status )*(?:{_STATUS})"
    r"|(?:http\S* |error |status |code ){1,3}\(?[45]\d\d\b).*"
    r"|<!doctype html.*|<html.*|traceback \(most recent call last\).*"
    r"""|\[?\s*\{\s*(?:["']\w+["']: ?["']error["'],\s*)?"""
    r"""["'](?:error|detail)["']: ?(?:\{|["'][^"']).*"""
    r")|[A-Za-z.]*(?:API[A-Za-z]*|RateLimit|Timeout|Connection|BadRequest|Server)Error[:(].*"
    r"|[a-z_.]*[A-Z][A-Za-z]+(?:Error|Exception|Timeout): .*) *$"
)
_FAILURE = re.compile(_MARKER, re.DOTALL | re.ASCII)
_REFUSAL = re.compile(rf"\W*+(?:{markers.REFUSAL})", re.IGNORECASE)
_SERVICE, _FAULT = (re.compile(rf"\b(?:{words})\b") for words in (markers.SERVICE, markers.FAULT))
_JARGON = re.compile(
    rf"\W*+(?:(?:{markers.SERVICE}|{markers.FAULT}|{markers.ERROR_FILLER}|\d+)\b[\W_]*+)++"
)
_SET_PHRASE = re.compile(rf"\W*+(?:{markers.ERROR_PHRASES})")
_OPENING_CHARS = 200
# Arrow prefilters with this pattern, which matches every failure and whatever may wrap one.
MAY_FAIL = (
    rf"(?s){_MARKER}|^\s|[\s>]$|^[\\$*`].*[}})\]$*`]$"
    rf"|(?i:^\W*(?:{markers.REFUSAL}|{markers.ERROR_PHRASES})|(?:^|[^a-z])(?:{markers.FAULT}))"
)


def is_refusal(text: str) -> bool:
    """Tell whether a text opens as a refusal does. A title, such as "I Will Not Bow", does not."""
    found = _REFUSAL.match(text)
    return bool(found) and not (" " in text and text.replace("'", "").replace("’", "").istitle())


def _is_service_error(text: str) -> bool:
    """Tell whether a text opens with a stock error phrase, or jargon naming a part and a fault."""
    opening = text[:_OPENING_CHARS].lower().replace("_", " ")
    jargon = _JARGON.match(opening)
    named = jargon and _SERVICE.search(jargon[0]) and _FAULT.search(jargon[0])
    return bool(named or _SET_PHRASE.match(opening))


def failure(spelling: str) -> str | None:
    """Return a spelling, case-folded, if it marks a failure, and None if it may be an answer.

    >>> failure("[invalid]"), failure("Request timed out."), failure("Paris")
    ('[invalid]', 'request timed out.', None)
    """
    text = unwrap(spelling)
    failed = _FAILURE.match(text) or is_refusal(text) or _is_service_error(text)
    return fold(text) if failed else None
