r"""Find the answer in `\boxed{}`, or in a closing run of boxes that each hold a part of it."""

import re
from typing import NamedTuple

from tactgate.answers.text.normalisation import brace_pairs

_BOX = re.compile(r"\\(?:boxed|fbox)(?:\s{0,4}\{| (?P<bare>[^\s${}]{1,80}))")
_LAYOUT = re.compile(r"\\(?:text(?:rm)?|q?quad|[,;: ()\[\]\\])|[$*{}&~]")
_NAME = re.compile(r"(?<![\w\\])([a-zA-Z](?:_\w)?) ?= ?$")
_JOINER = re.compile(
    r"[\s,;./:，、；]*(?:(?:and|or|或者?|和|与|與|及|と|または|와|과|또는)\s*)?"
    r"(?:[-•] |\(?[a-z0-9]{1,3}[.)] )?\s*(?:[a-zA-Z](?:_ ?\w)? ?=)?\s*"
)
_AND = re.compile(r"[^.!?\n。]*(?:\band\b|[和与與及])[^.!?\n。]*")
_MOVES_ON = re.compile(
    r"\b(?:so|then|thus|therefore|hence|but|not|rather|wait|actually|instead|finally|final|answer"
    r"|result|total|sum|gives?|get|which)\b|所以|因此|故|答案",
    re.IGNORECASE,
)
_SCALE = re.compile(
    r"(?:\\\)|[$* ]){0,4}(?P<scale>(?:[十百千]?[萬万億亿])+(?!一)|[만억](?= ?원)"
    r"|(?<= )(?:thousand|[mb]illion|trillion)\b)"
)
_MINUS = re.compile(r"(?:[負负]|零下|マイナス|마이너스)(?:\\\(|[$* ]){0,4}$")
MAX_PARTS, _MAX_GAP = 32, 80


class FoundAnswer(NamedTuple):
    answer: str
    end: int  # the offset in the reply at which the answer ends


def boxed(text: str) -> FoundAnswer | None:
    r"""Return the boxed answer: `2, 9` for `\boxed{2} and \boxed{9}`. Skip empty or open boxes."""
    opened = list(_BOX.finditer(text))[-MAX_PARTS:]
    if not opened:
        return None
    first = opened[0].start()
    pairs, boxes = brace_pairs(text[first:]), []
    braced = not all(box["bare"] for box in opened)
    for box in opened:
        if bare := (box["bare"] or "").rstrip(".,;:!"):
            # In "the \boxed command", the word that follows is prose.
            if not (bare.isalpha() and (len(bare) > 1 or (braced and bare.islower()))):
                boxes.append((box.start(), bare, box.end()))
        elif (close := pairs.get(box.end() - 1 - first)) is not None:
            boxes.append((box.start(), text[box.end() : first + close].strip(), first + close + 1))
    return closing_run(text, boxes)


def closing_run(text: str, boxes: list[tuple[int, str, int]]) -> FoundAnswer | None:
    """Join the last box to those before it that share its answer. Each is (start, text, end)."""
    if not (boxes := [box for box in boxes if box[1]]):
        return None
    run = [boxes.pop()]
    while boxes and _joins(text, boxes[-1][2], run[0][0]):
        run.insert(0, boxes.pop())
    if len(run) == 1:
        return _with_outer_sign_and_scale(text, *run[0])
    if (sign := text[run[0][2] : run[1][0]].strip("$ ")) in ("/", ":"):
        return FoundAnswer(sign.join(inside for _, inside, _ in run), run[-1][2])
    names = [_NAME.search(_LAYOUT.sub(" ", text[max(at - 12, 0) : at]).rstrip()) for at, *_ in run]
    parts = [inside for _, inside, _ in run]
    if len({name[1][0] for name in names if name}) > 1:
        parts = [
            f"{name[1]} = {part}" if name else part for name, part in zip(names, parts, strict=True)
        ]
    return FoundAnswer(", ".join(dict.fromkeys(parts)), run[-1][2])


def _with_outer_sign_and_scale(text: str, start: int, inside: str, end: int) -> FoundAnswer:
    if not inside.replace(",", "").replace(".", "").removeprefix("-").isdecimal():
        return FoundAnswer(inside, end)
    if _MINUS.search(text, max(start - 12, 0), start) and inside[0] != "-":
        inside = "-" + inside
    if scale := _SCALE.match(text, end):
        inside, end = f"{inside} {scale['scale']}", scale.end()
    return FoundAnswer(inside, end)


def _joins(text: str, start: int, end: int) -> bool:
    if not 0 <= end - start <= _MAX_GAP:
        return False
    gap = re.sub(" +", " ", _LAYOUT.sub(" ", text[start:end]))
    if _JOINER.fullmatch(gap):
        return "." not in gap.partition("\n")[0]
    return bool(_AND.fullmatch(gap)) and not _MOVES_ON.search(gap)
