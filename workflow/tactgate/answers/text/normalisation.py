"""Remove differences of spelling that never change an answer: wrappers, space, Unicode, case."""

import re
import unicodedata
from functools import lru_cache

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_LOOKALIKES = str.maketrans("−‐‑‘’“”", "---''\"\"")
# NFKC would also flatten powers and fractions, turning 2² into 22 and 1½ into 11⁄2.
_SAME_CHARACTER = (
    "<wide>",
    "<narrow>",
    "<small>",
    "<isolated>",
    "<initial>",
    "<medial>",
    "<final>",
)
_COMMAND = re.compile(r"\\(?:boxed|fbox|text|textbf|textit|textrm|mathbf|mathrm|mbox)\s*\{")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_FENCES = (("$$", "$$"), ("$", "$"), (r"\(", r"\)"), (r"\[", r"\]"), ("**", "**"), ("`", "`"))
_END_TOKEN = re.compile(r"(?:<[|｜][\w▁]{3,30}[|｜]>|</s>|<(?:eos|pad|end_of_turn)>|\s)+")
_MAX_WRAPPERS = 8


def brace_pairs(text: str) -> dict[int, int]:
    """Map the position of each balanced `{` to that of its `}`. Escaped braces do not count."""
    pairs, opened = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            pairs[opened.pop()] = brace.start()
    return pairs


def unwrap(spelling: str) -> str:
    r"""Trim a spelling and remove what encloses it (`\boxed{}`, `$…$`, bold) and end tokens."""
    trimmed = text = (spelling if spelling.isascii() else spelling.translate(_INVISIBLE)).strip()
    for _ in range(_MAX_WRAPPERS):
        inner = _inside(text)
        if inner is None:
            return text
        text = inner.strip()
    return trimmed


def _inside(text: str) -> str | None:
    if text.endswith(">"):
        *_, ending = None, *_END_TOKEN.finditer(text)
        return text[: ending.start()] if ending and ending.end() == len(text) else None
    if not text.startswith(("\\", "$", "*", "`")):
        return None
    if command := _COMMAND.match(text):
        whole = brace_pairs(text).get(command.end() - 1) == len(text) - 1
        return text[command.end() : -1] if whole else None
    for left, right in _FENCES:
        if text.startswith(left) and text.endswith(right) and len(text) > len(left + right):
            inner = text[len(left) : -len(right)]
            if right not in inner.replace(r"\$", ""):
                return inner
    return None


@lru_cache(maxsize=8192)
def _ordinary(character: str) -> str:
    form = unicodedata.decomposition(character)
    ligature = form.startswith("<compat>") and not character.isnumeric()
    if ligature or form.startswith(_SAME_CHARACTER):
        return unicodedata.normalize("NFKC", character)
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    return character


def tidy(text: str) -> str:
    """Put text in one Unicode form, with single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", "".join(map(_ordinary, text))).translate(_LOOKALIKES)
    return " ".join(text.split())


@lru_cache(maxsize=1)  # Several searches in a row lower the same reply.
def lowered(text: str) -> str:
    """Lower a text's case, keeping every offset. İ is the one letter that would grow."""
    return text.replace("İ", "I").lower()


def fold(text: str) -> str:
    """Tidy text and drop its letter case."""
    folded = tidy(text).casefold()
    return folded if folded.isascii() else unicodedata.normalize("NFC", folded)
