"""A confidence that the model states in its completion."""

import re

from tactgate.answers.completion import answer_group, compiled, last_match, reply

_SETTING = "answers.stated_confidence"
_SCALE_CHARS = 16
_FIGURE = r"(?:[0-9]{1,3}(?:[.,][0-9]{1,20})?|\.[0-9]{1,20})(?![0-9])"
_AMOUNT = (
    rf"(?P<value>-?{_FIGURE})"
    rf"(?: ?(?P<percent>\\?%|percent\b)| ?(?:/|out of) ?(?P<top>{_FIGURE}))?"
)
_BARE = re.compile(rf"(?<![0-9.]){_AMOUNT}", re.IGNORECASE)
_GAP = r"""[\s*_"'`$]{0,8}+"""
_STATED = re.compile(
    r"(?:\b(?:with a|with|my|overall|final) ){0,3}<?\b(?:confidence|certainty)"
    r"(?:[ _](?:level|score|rating))?(?: in (?:this|my|the) answer)?"
    r"(?: ?\((?:[01] ?(?:-|–|to) ?(?P<scale>[0-9]{1,3})%?|(?P<scale_percent>%))\))?"
    rf"{_GAP}(?:(?P<box>:{_GAP}\\boxed\{{)|[:=>]|is\b:?|of\b)?{_GAP}(?:(?:about|around|~) ?)?"
    rf"(?:(?:very )?(?:high|medium|moderate|low)\b ?\(?|(?=[-.0-9]))(?:{_AMOUNT})?"
    r"(?(box)\}\$?)"
    rf"|(?:\b(?:I am|I'm|with) (?:about )?)?(?<![0-9.,])(?P<share>{_FIGURE}) ?\\?% "
    r"(?:confident|sure|certain|certainty"
    r"|confidence(?! (?:interval|level|bound|band|limit|:)|:))\b",
    re.IGNORECASE,
)


def extract_confidence(text: str, pattern: str | None = None) -> float | None:
    """The last stated confidence, from 0 to 1; None if there is none or it is out of range.

    `85%`, `0.85`, `0,85` and `8.5/10` are all 0.85. A bare figure above 1 is a percentage.
    """
    text = reply(text)
    found = last_match(_STATED if pattern is None else compiled(pattern, _SETTING), text)
    if found and pattern is not None:
        # The user's group often stops short of the `%` or `/10` that gives its scale.
        start, end = found.span(answer_group(found))
        found = _BARE.search(text, start, end + _SCALE_CHARS)
        if found and found.start() >= end:
            return None
    return _fraction(found.groupdict()) if found else None


def _fraction(parts: dict[str, str | None]) -> float | None:
    figure = parts["value"] or parts.get("share")
    if not figure:
        return None
    value = float(figure.replace(",", "."))
    if parts["percent"] or parts.get("share") or parts.get("scale_percent"):
        top = 100.0
    elif scale := parts["top"] or parts.get("scale"):
        top = float(scale.replace(",", "."))
    else:
        top = 100.0 if value > 1 else 1.0
    return value / top if top and 0 <= value <= top else None


def _may_state(text: str) -> bool:
    """A scan for words that every default form has, many times faster than the expression."""
    folded = text.casefold()
    return any(word in folded for word in ("confiden", "certain", "% sure"))


def without_confidence(text: str, pattern: str | None = None) -> str:
    """Cut each statement of confidence, with the marks around it, leaving a line break."""
    if pattern is None and not _may_state(text):
        return text
    regex = _STATED if pattern is None else compiled(pattern, _SETTING)
    pieces, start = [], 0
    for found in regex.finditer(text):
        if found[0]:
            pieces.append(text[start : found.start()])
            start = found.end()
    if not pieces:
        return text
    pieces.append(text[start:])
    for n in range(len(pieces) - 1):
        before = pieces[n].rstrip("*_\"'").rstrip(" \t([,;|–—")
        pieces[n] = before.removesuffix(" -").removesuffix(" and")
        pieces[n + 1] = pieces[n + 1].removeprefix("</confidence>").lstrip(" \t*_)]%.,;")
    return "\n".join(pieces)
