"""Find the frames of a reply: the places where it puts a value, such as `[[B]]` or `Score: 4`.

A reply can have several, and only dev can show which of them holds the answer.
"""

import re

from tactgate.answers.extraction.boxed import boxed
from tactgate.answers.extraction.stated_confidence import without_confidence

# These name the frames. A frame with a key is named by the key in lower case and a colon: `score:`.
BRACKETS, BOX = "[[]]", r"\boxed{}"
MARKED = "the marked answer"  # what the extraction finds by itself
OPENING = "the opening"

IN_BRACKETS = re.compile(r"\[\[ ?([^\[\]\n]{1,60}?) ?\]\]")
# `_AFTER_KEY` finds where a key may end, and `_KEY` then looks back from there.
_AFTER_KEY = re.compile(r"[:：]|(?<=[^\W\d])>|(?<=[A-Z]{3})\]")
_KEY = re.compile(
    r"(?:(?<![^\W\d])[^\W\d]{1,24}[ -])?[^\W\d]{1,24}(?=(?: \([^()]*\))?[\"'*_ ]{0,3}$)"
)
_VALUE = re.compile(
    r"[*_]{0,2}\s*+(?:(?P<list>\[[^\[\]]*+\](?!\]))|(?P<bullets>(?:[-*•] [^\n]{1,60}(?:\n|$)){2,})"
    r"|[\"'](?P<quoted>[^\"\n]*)[\"'](?=\s*(?:[,}]|$))|(?P<line>[^\n]*?)(?=</|\n|\s*\}?$))"
)
_KEY_CHARS, _VALUE_CHARS, _MAX_KEYS = 60, 400, 40


def find_frames(reply: str) -> dict[str, str]:
    """Return the value in each frame, ordered by where the frame last occurs.

    >>> find_frames("Clarity: poor\\n**Score:** 4/5")
    {'clarity:': 'poor', 'score:': '4/5'}
    """
    reply, found = without_confidence(reply), []
    marks = list(_AFTER_KEY.finditer(reply))
    for mark in marks[:_MAX_KEYS] + marks[_MAX_KEYS:][-_MAX_KEYS:]:
        before = reply[max(mark.start() - _KEY_CHARS, 0) : mark.start()].rpartition("\n")[2]
        if not (key := _KEY.search(before)):
            continue
        opener = before[: key.start()][-1:] + mark[0]
        value = _VALUE.match(reply[mark.end() : mark.end() + _VALUE_CHARS])
        if value and (mark[0] in ":：" or opener in ("<>", "[]")):
            text = value[value.lastgroup or 0].strip()
            if value["bullets"]:
                text = ", ".join(line[2:].strip() for line in text.splitlines())
            if text and not text.startswith("[["):
                found.append((mark.start(), key[0].lower().replace("_", " ").strip() + ":", text))
    if "[[" in reply:
        found += [(each.start(), BRACKETS, each[1]) for each in IN_BRACKETS.finditer(reply)]
    if "box" in reply and (box := boxed(reply)):
        found.append((box.end, BOX, box.answer))
    frames: dict[str, str] = {}
    for _, name, text in sorted(found):
        frames.pop(name, None)
        frames[name] = text
    return frames
