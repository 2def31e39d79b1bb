"""Remove the markup, emoji and punctuation around a final answer."""

import re

from tactgate.answers import markers
from tactgate.answers.text.normalisation import unwrap

# The chess pieces, suits and accidentals of U+2654 to U+266F are parts of answers, and not emoji.
_EMOJI = (
    "\U0001f000-\U0001faff\u2600-\u2653\u2670-\u27bf\u2b00-\u2bff\u23e9-\u23ff\u25a0-\u25b2"
    "\u25b6\u200d\u20e3\ufe0f\ufffd"
)
_LEADING = re.compile(rf"(?:[{_EMOJI}\s:：→⇒•]|=>|->|#+ |\* |[->] (?=[A-Z*一-鿿]))++")
_TRAILING = re.compile(rf"[{_EMOJI}\s.,;。，；！、～]++")  # for the reversed text
_COPULA = re.compile(rf"(?<=.)(?:{markers.COPULA})$")
_HTML = re.compile(
    r"</?(?:b|i|u|p|em|strong|code|mark|span|div|br|h[1-6]|output|response|solution|result)"
    r"(?: [^<>]{0,80}|/)?>|~~[^~]{1,80}~~"
)
_BRACKETED = re.compile(r"[(（\[]([A-J])[)）\]]|<([-0-9.]+|[A-J])>")
_PAIRS = "*** == __ _ * \" ' “” ‘’ «» 「」 『』 【】 [[]]"
_FENCES = [
    (pair, pair) if len(set(pair)) == 1 else (pair[: len(pair) // 2], pair[len(pair) // 2 :])
    for pair in _PAIRS.split()
]
_MAX_LAYERS = 8


def undecorated(answer: str) -> str:
    """Reduce `✅ **"Paris"**!` to `Paris`. An answer that is nothing but an emoji stays."""
    if (word := answer.removesuffix(".")).isascii() and word.isalnum():
        return word
    text = _HTML.sub("", answer).strip()
    for _ in range(_MAX_LAYERS):
        inner = _strip_layer(text)
        if inner == text or not inner:
            break
        # Nothing within code or mathematics is decoration.
        if text[0] in "`$\\" and inner == unwrap(text):
            return inner.removesuffix(".")
        text = inner
    return text


def _strip_layer(text: str) -> str:
    if (inner := unwrap(text)) != text:
        return inner
    for left, right in _FENCES if text[:1] in _PAIRS else ():
        inner = text[len(left) : -len(right)]
        if text.startswith(left) and text.endswith(right) and inner and right not in inner:
            return inner
    if bracketed := _BRACKETED.fullmatch(text):
        return bracketed[1] or bracketed[2]
    if leading := _LEADING.match(text):
        return text[leading.end() :]
    if trailing := _TRAILING.match(text[::-1]):
        return text[: -trailing.end()]
    # After one digit, a variable or a bracket, the mark may be a factorial.
    if text.endswith("!") and not re.search(r"(?:(?<![\w.,])[0-9a-z]|[0-9a-z]\))!$", text):
        return text.rstrip("!")
    if "**" in text and not re.search(r"[\w)] ?\*\* ?[\w(]", text):
        return text.replace("**", "")
    return text if text.isascii() else _COPULA.sub("", text)
