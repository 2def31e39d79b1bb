"""Find the confidence that a model states in its completion."""

import re
from collections.abc import Iterator

from tactgate.answers.extraction.reply import reply
from tactgate.answers.extraction.user_pattern import answer_group, compiled, last, nonempty_matches
from tactgate.answers.text.normalisation import lowered

_SCALE_CHARS, _NEAR = 16, 48
_CJK = "置信度|信心|把握|確信度|确信度|自信度|信頼度|신뢰도|확신도"
_WORDS = ("confiden", "certainty", "% sure", "% certain", *_CJK.split("|"))
_FIGURE = r"(?:[0-9]{1,3}(?:[.,][0-9]{1,20})?|\.[0-9]{1,20})(?![0-9])"
_AMOUNT = (
    rf"(?P<value>-?{_FIGURE})"
    rf"(?: ?(?P<percent>\\?[%％]|percent\b)| ?(?:/|out of) ?(?P<top>{_FIGURE}))?"
)
_BARE = re.compile(rf"(?<![0-9.]){_AMOUNT}", re.IGNORECASE)
_GAP = r"""[\s*_"'`$]{0,8}+"""
_STATED = re.compile(
    r"(?:(?:\b(?:with a|with|my|overall|final) ){0,3}<?\b(?:confidence|certainty)"
    rf"|(?:我的)?(?:{_CJK})(?:程度|水平|指[数數]|分[数數]|度)?)"
    r"(?:[ _](?:level|score|rating))?(?: in (?:this|my|the) answer)?"
    r"(?: ?\((?:[01] ?(?:-|–|to) ?(?P<scale>[0-9]{1,3})%?|(?P<scale_percent>%))\))?"
    rf"{_GAP}(?:(?P<box>:{_GAP}\\boxed\{{)|[:：=>是为為は은는]|is\b:?|of\b)?"
    rf"{_GAP}(?:(?:about|around|~) ?)?"
    rf"(?:(?:very )?(?:high|medium|moderate|low)\b ?\(?|(?=[-.0-9]))(?:{_AMOUNT})?"
    r"(?(box)\}\$?)"
    rf"|(?:\b(?:I am|I'm|with) (?:about )?)?(?<![0-9.,])(?P<share>{_FIGURE}) ?\\?% "
    r"(?:confident|sure|certain|certainty"
    r"|confidence(?! (?:interval|level|bound|band|limit|:)|:))\b",
    re.IGNORECASE,
)
_LABELLED = re.compile("[:：=>]")


def extract_confidence(text: str, pattern: str | None = None) -> float | None:
    """Find the last stated confidence, preferring a labelled one such as `Confidence: 35%`.

    Args:
        text: The whole completion.
        pattern: A regex for the statement, to be used instead of the usual forms.

    Returns:
        The confidence from 0 to 1, or None if there is none or it is out of range. `85%`, `0.85`,
        `0,85` and `8.5/10` are all 0.85. A bare number above 1 is a percentage.

    Example:
        >>> extract_confidence("The answer is B. Confidence: 8.5/10")
        0.85
    """
    text = reply(text)
    stated = list(_statements(text, pattern))
    labelled = [each for each in stated if pattern is None and _LABELLED.search(each[0])]
    found = last(labelled or stated)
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


def _statements(text: str, pattern: str | None) -> Iterator[re.Match[str]]:
    if pattern is not None:
        yield from nonempty_matches(compiled(pattern, "answers.stated_confidence"), text)
        return
    # The expression is slow, so it is tried only near the words that every form has.
    lower, done, end = lowered(text), 0, 0
    places = [at.start() for word in _WORDS if word in lower for at in re.finditer(word, lower)]
    for place in sorted(places):
        if place < done:
            continue
        # A statement that starts before `limit` ends well within the window.
        limit = place + 8 * _NEAR
        for found in _STATED.finditer(text, max(place - _NEAR, end), limit + 4 * _NEAR):
            if found.start() < limit:
                end = found.end()
                yield found
        done = limit


def without_confidence(text: str, pattern: str | None = None) -> str:
    """Replace each usual statement of confidence, then each `pattern` match, by a line break."""
    if pattern is not None:
        text = without_confidence(text)
    pieces, start = [], 0
    for found in _statements(text, pattern):
        pieces.append(text[start : found.start()])
        start = found.end()
    if not pieces:
        return text
    pieces.append(text[start:])
    for n in range(len(pieces) - 1):
        before = pieces[n].rstrip("*_\"'").rstrip(" \t([,;|–—，；（")
        pieces[n] = before.removesuffix(" -").removesuffix(" and")
        pieces[n + 1] = pieces[n + 1].removeprefix("</confidence>").lstrip(" \t*_)]%.,;）。")
    return "\n".join(pieces)
