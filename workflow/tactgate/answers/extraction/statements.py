"""Find the answer that a reply states in words: "the answer is", "Answer:", 答案是, 정답은."""

import re
from functools import cache
from typing import NamedTuple

from tactgate.answers import markers
from tactgate.answers.dates import date_spans
from tactgate.answers.extraction.decoration import undecorated
from tactgate.answers.text.normalisation import brace_pairs, lowered

_CLOSERS = r"""(?:[*_"\]】]|</\w{1,6}>){0,3}"""
_HEADING = re.compile(r"(?:^|\n)[\W_]{0,12}(?:final |correct |最[终終]|正[确確]|최종 )?$")
_FINAL, _DISOWNED = re.compile(markers.FINAL), re.compile(markers.DISOWNED)
_SUPPOSING = re.compile(r"(?:^|[.\n] ?)(?:if|had|otherwise|without)\b[^.\n]*$")
_REMARK = re.compile(markers.REMARK)
_RETRACTION = re.compile(markers.RETRACTION)
_CLOSED = re.compile(r"^(?:\*\*|__|</\w{1,6}>)(?=\s)")
_CUES = [(cue, marker) for marker in markers.MARKERS for cue in marker.cues.split()]
_DENIAL = re.compile(r"not (?=[^a-z]|[a-j]\b)")
_BLOCK = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|```(?:\w*\n)?(.+?)```", re.DOTALL)
_BULLETS = re.compile(r"(?:[-*•] [^\n]{1,40}(?:\n|$)){2,}")
_EMPHASIS = re.compile(r"\*\*(?!\s)(.+?)\*\*|\"([^\"]+)\"(?=[.,}]|$)")
_GOES_ON = re.compile(
    r"\s*(?:,|,? ?and|or|[&、，和或与與及と]) ?\*\*|[/^万萬亿億千百만억]"
    r"| (?:thousand|[mb]illion|trillion)"
)
_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|vs))(?<!\bMrs)\.\s|(?<=^[A-Z])\.\s|[。！；]"
    r"|\.\s(?=(?:I|It|This|The|That)\b)|(?<=!)\s(?=[A-Z])|(?<=[0-9A-J])，(?=[一-鿿]|[A-J][一-鿿]{2})"
    rf"|{markers.REASON}"
)
_DATE_CHARS = 24
_MAX_TAIL_CHARS, _MAX_LEAD_CHARS, _MAX_MARKERS = 10_000, 120, 8


class Statement(NamedTuple):
    answer: str
    labelled: bool  # whether it follows "Answer:" or "the final answer is"


@cache
def _regex(marker: markers.Marker) -> re.Pattern[str]:
    return re.compile(
        rf"{marker.noun}{marker.adjectives}{_CLOSERS}(?:(?P<verb>{marker.verbs})"
        r"(?:[*_]{0,2}[:：,])?| ?[:=：]| [-–—→] |(?<=】)|(?P<heading>[ \r]{0,4}\n))"
    )


def statements(text: str) -> list[Statement]:
    """Return the last few statements of an answer in a text, the latest first."""
    lower = lowered(text)
    if not (cued := [marker for cue, marker in _CUES if cue in lower]):
        return []
    found = [match for marker in dict.fromkeys(cued) for match in _regex(marker).finditer(lower)]
    found.sort(key=re.Match.end, reverse=True)
    stated, denied = [], set()
    for marker in found[: 4 * _MAX_MARKERS]:
        lead = lower[max(marker.start() - _MAX_LEAD_CHARS, 0) : marker.start()]
        verb = marker["verb"] or ""
        if lead[-1:].isalpha() and lead[-1].isascii() and marker[0][0].isascii():
            continue
        if (marker["heading"] and not _HEADING.search(lead)) or _DISOWNED.search(lead[-24:]):
            continue
        if "would" in verb and _SUPPOSING.search(lead):
            continue
        answer = _answer(text[marker.end() : marker.end() + _MAX_TAIL_CHARS])
        if verb and _DENIAL.match(answer.lower()):
            denied.add(answer[4:])
        elif answer in denied or _RETRACTION.search(lower, marker.end(), marker.end() + 48):
            break
        elif answer and answer[-1] not in "?？" and not (verb and _REMARK.match(answer.lower())):
            labelled = not verb or bool(_FINAL.search(lead[-8:]))
            stated.append(Statement(answer, labelled))
            if labelled or len(stated) == _MAX_MARKERS:
                break
    return stated


def _answer(tail: str) -> str:
    tail = _CLOSED.sub("", tail).lstrip()
    if block := _BLOCK.match(tail):
        return block[block.lastindex or 0].strip().removesuffix(".")
    if tail.startswith("{") and "\n" in tail[: (end := brace_pairs(tail).get(0, 0))]:
        return tail[: end + 1]
    if bullets := _BULLETS.match(tail):
        return ", ".join(first_clause(line[2:]) for line in bullets[0].splitlines())
    return first_clause(tail.partition("\n")[0])


def first_clause(line: str) -> str:
    """Return the start of a line, up to the end of its sentence or to a reason."""
    if (word := line.removesuffix(".")).isascii() and word.isalnum():
        return word
    if emphasis := _EMPHASIS.match(line):
        if _GOES_ON.match(line, emphasis.end()):
            return first_clause(line.replace("**", ""))
        line = emphasis[1] or emphasis[2]
    elif end := _END.search(line):
        for date in date_spans(line[: end.start() + _DATE_CHARS], closing=True):
            if date.start() < end.start() < date.end():  # The dot is that of "Mar. 14, 2031".
                return undecorated(line[: date.end()])
        line = line[: end.start()]
    return undecorated(line) if line.strip("*?:$. \r") else ""
