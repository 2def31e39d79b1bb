"""Read the `math` kind, keying lists, tuples, intervals, matrices and relations part by part."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from tactgate.answers.latex.evaluation import formula_key, relation_key
from tactgate.answers.latex.formula import MAX_NESTING, Unreadable
from tactgate.answers.latex.notation import plain_latex
from tactgate.answers.latex.trailing_unit import split_unit
from tactgate.answers.numbers.numerals import GROUPED, currency, numeral, plain_commas, rational
from tactgate.answers.reading import Reading, canonical
from tactgate.answers.text.normalisation import fold, tidy, unwrap

MAX_MATH_CHARS = 1_000
# 2^{100} is shipped as it was written, and not as its 31 digits.
_MAX_SHOWN_DIGITS = 24

# Labels such as c01 or ans_7 are not formulas.
LABEL = "[a-z][0-9]+|[a-z]{2,}_[0-9]+"
_LABEL = re.compile(LABEL, re.IGNORECASE | re.ASCII)
_WORDS = re.compile(r"[^\W\d_](?:[^\W\d_]|[ '.]|(?<=[^\W\d_]{2})-)+")
_FRACTION = re.compile(r"(-?) ?(?:\\frac\{(-?[0-9]+)\}\{([0-9]+)\}|([0-9]+) ?/ ?([0-9]+))")
_VARIABLE = r"(?:[a-zA-Z]|\\(?:alpha|beta|theta|lambda|phi))(?:_\w+)?"
_ASSIGNMENT = re.compile(rf"({_VARIABLE}) ?(?:=|\\in(?![a-z])|\\approx) ?(.+)", re.DOTALL)
_MATRIX = re.compile(
    r"[(\[]? ?\\begin\{([pb]?matrix|array(?=\} ?\{[lcr]+\}))\}(?:(?<=y\}) ?\{[lcr]+\})?"
    r"((?:(?!\\begin).)*)\\end\{\1\} ?[)\]]?",
    re.DOTALL,
)
_OPEN, _CLOSE = r"[(\[{]|\\langle|\\begin", r"[)\]}]|\\rangle|\\end"
_COMMA = r",(?: (?:and|or) )?|;"
_CONJUNCTION = r"| (?:and|or) "
_ORDER = r"<|>|\\[lg]e(?![a-z])"
_REVERSED = {">": "<", r"\ge": r"\le"}
_NAMED = {
    r"\infty": r"\infty",
    r"+\infty": r"\infty",
    r"-\infty": r"-\infty",
    r"\mathbb{R}": r"(-\infty,\infty)",
}


def read_math(spelling: str) -> Reading | None:
    """Read mathematics by value. What cannot be read is compared as normalised text."""
    shown = unwrap(spelling)
    text = tidy(plain_commas(shown))
    sign = currency(text)
    if (value := numeral(text)) is not None:
        return Reading(f"{value} [{sign}]", shown, value) if sign else canonical(value)
    if len(shown) > MAX_MATH_CHARS:
        key = tidy(shown)
        return Reading(key, shown, key)
    if not shown:
        return None
    if _LABEL.fullmatch(shown):
        return Reading(shown.lower(), shown, shown.lower())
    quantity, unit = split_unit(plain_latex(shown))
    loose = _key(quantity, 0) or tidy(shown)
    if sign or unit:
        return Reading(f"{loose} [{sign}{unit}]", shown, loose)
    if len(loose) <= _MAX_SHOWN_DIGITS and _simple_number(loose) == loose:
        return canonical(loose)
    return Reading(loose, shown, loose)


def _simple_number(text: str) -> str | None:
    """Read a numeral or a plain fraction, as most answers are, without the parser."""
    if fraction := _FRACTION.fullmatch(text):
        top, bottom = (int(part) for part in fraction.groups()[1:] if part)
        return rational(Fraction(-top if fraction[1] else top, bottom)) if bottom else None
    # In mathematics 007 is 7, as AIME answers are written.
    return numeral(re.sub(r"^0+(?=[0-9]+$)", "", text.removesuffix("°").strip()))


def _split(text: str, separator: str) -> list[str]:
    """Split outside all brackets; the separators are kept, at the odd positions."""
    parts, depth, start = [], 0, 0
    for found in re.finditer(f"({_OPEN})|({_CLOSE})|{separator}", text):
        if found.lastindex:
            depth += 1 if found[1] else -1
        elif depth == 0:
            parts += [text[start : found.start()].strip(), found[0]]
            start = found.end()
    return [*parts, text[start:].strip()]


def _enclosed(text: str) -> tuple[str, str, str] | None:
    """Return the opening bracket, contents and closing bracket, if one pair spans the text."""
    found = re.fullmatch(r"([(\[{]|\\\{|\\langle)(.*?)([)\]}]|\\\}|\\rangle)", text, re.DOTALL)
    if not found:
        return None
    depth = 0
    for bracket in re.finditer(f"({_OPEN})|{_CLOSE}", found[2]):
        depth += 1 if bracket[1] else -1
        if depth < 0:
            return None
    return None if depth else (found[1], found[2].strip(), found[3])


@lru_cache(maxsize=16_384)
def _key(text: str, depth: int) -> str:
    if (number := _simple_number(text)) is not None:
        return number
    if depth > MAX_NESTING:
        return _as_text(text)
    if _LABEL.fullmatch(text) or _WORDS.fullmatch(text):
        return fold(text)
    for structure in (_list, _relation, _union, _matrix, _bracketed):
        if (key := structure(text, depth + 1)) is not None:
            return key
    if named := _NAMED.get(text.replace(" ", "")):
        return named
    try:
        return formula_key(text)
    except Unreadable:
        return _as_text(text)


def _as_text(text: str) -> str:
    """Drop the spaces that separate nothing, and the case of words."""
    text = " ".join(re.sub(r"\\text\{([^{}]*)\}", r" \1 ", text.replace("\n", r"\\")).split())
    text = re.sub(r"(?<![a-zA-Z\\])[a-zA-Z]{4,}", lambda word: word[0].lower(), text)
    return re.sub(r"(?<!\w) | (?!\w)", "", text)


def _list(text: str, depth: int) -> str | None:
    r"""Key a list of solutions in any order: `1, -2`, `x = 1 or x = -2`, `3 \pm \sqrt{2}`."""
    if ", " in text:  # Beside a comma and a space, the comma of 1,000 separates thousands.
        text = re.sub(
            rf"(?:^|(?<=[ $]))(?:{GROUPED})(?![0-9])", lambda n: n[0].replace(",", ""), text
        )
    parts = _split(text, _COMMA if re.search(_ORDER, text) else _COMMA + _CONJUNCTION)[::2]
    members = []
    for part in parts:
        if part.count(r"\pm") == 1 and not part.startswith(r"\{"):
            members += [part.replace(r"\pm", sign).strip() for sign in "+-"]
        else:
            members.append(part)
    if len(members) == 1:
        return None
    if not all(members):
        return _as_text(text)
    assignments = [_ASSIGNMENT.fullmatch(member) for member in members]
    named = len({found[1] for found in assignments if found}) > 1
    keys = [
        f"{found[1]}={_key(found[2], depth)}" if found and named else _key(member, depth)
        for member, found in zip(members, assignments, strict=True)
    ]
    return "{" + ",".join(sorted(keys)) + "}"


def _relation(text: str, depth: int) -> str | None:
    found = _ASSIGNMENT.fullmatch(text)
    if found and not _mentions_variable(found[2]):
        return _key(found[2], depth)
    parts = _split(text, rf"=|\\approx|\\ne(?![a-z])|{_ORDER}")
    sides, signs = parts[::2], parts[1::2]
    if not signs:
        return None
    if not all(sides) or re.search(" (?:and|or) ", text):
        return _as_text(text)
    if signs == [r"\approx"] and not _mentions_variable(text):
        return _key(sides[0], depth)
    if set(signs) <= _REVERSED.keys():
        sides, signs = sides[::-1], [_REVERSED[sign] for sign in reversed(signs)]
    if len(signs) == 1 and signs != [r"\approx"] and (key := _rearranged(sides, signs[0])):
        return key
    keys = [_key(side, depth) for side in sides]
    if set(signs) == {"="}:
        # Working such as `3 + 4 = 7` comes to its one value.
        return "=".join(sorted(set(keys)))
    return "".join(f"{key} {sign} " for key, sign in zip(keys, signs, strict=False)) + keys[-1]


def _rearranged(sides: list[str], sign: str) -> str | None:
    """Key a relation so that `3x + y - 6 = 0`, `y = -3x + 6` and `6x + 2y = 12` are the same."""
    if any(_WORDS.fullmatch(side) and len(side) > 2 for side in sides):
        return None
    with suppress(Unreadable):
        return relation_key(sides[0], sign, sides[1])
    return None


def _mentions_variable(text: str) -> bool:
    letters = re.sub(r"\\(?:begin|end)\{\w+\}|\\(?!alpha|beta|theta|lambda|phi)[a-zA-Z]+", "", text)
    return bool(re.search("[a-df-hj-zA-Z]", letters))


def _union(text: str, depth: int) -> str | None:
    parts = _split(text, r"\\cup(?![a-z])")[::2]
    if len(parts) == 1 or r"\cap" in text or r"\setminus" in text:
        return None
    return " ∪ ".join(sorted(_key(part, depth) for part in parts))


def _matrix(text: str, depth: int) -> str | None:
    found = _MATRIX.fullmatch(text)
    if not found:
        return None
    lines = found[2].strip().split("\n")
    rows = [",".join(_key(cell.strip(), depth) for cell in line.split("&")) for line in lines]
    # A column is a vector, which is also written as a tuple.
    return f"({','.join(rows)})" if "&" not in found[2] else f"matrix({';'.join(rows)})"


def _bracketed(text: str, depth: int) -> str | None:
    """Key a set, or a tuple or interval, in which order and the type of bracket matter."""
    if text.startswith(r"\text{") and (words := _enclosed(text.removeprefix(r"\text"))):
        return _key(words[1], depth)
    if not (enclosed := _enclosed(text)):
        return None
    left, inside, right = enclosed
    if left.endswith("{") and right.endswith("}"):
        return _key(inside, depth)
    parts = _split(inside, ",")[::2]
    if len(parts) == 1:
        return _key(inside, depth) if left + right == "()" else None
    if (left, right) == (r"\langle", r"\rangle"):
        left, right = "()"
    return left + ",".join(_key(part, depth) for part in parts) + right
