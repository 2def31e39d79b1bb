"""Find a JSON object in a text and parse it, in one pass. Nothing is ever evaluated."""

import json
import re
from collections import deque
from collections.abc import Set
from typing import Any, NamedTuple

from tactgate.answers.reading import MAX_ANSWER_CHARS
from tactgate.base.surrogates import encodable

MAX_DEPTH = 20
_MAX_OBJECTS = 50

_NAME = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+')"""
_COMMENT = r"//[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/|#[^\n]*+"
# An array of objects is one value, so that none of several members is taken for the reply.
_OPENING = re.compile(
    rf"(?:\[\s*+)?\{{(?:\s|{_COMMENT}){{0,200}}+{_NAME}\s*+:|(?m:^)\{{\s*+\}}(?=[ \t\r]*+(?m:$))"
)
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[\[\]{{}}]|```", re.DOTALL)
_ENDS_LINE = re.compile(r"[ \t\r.`*]*+(?:\n|</|$)")
_LAX = re.compile(
    rf"{_STRING}|{_COMMENT}|\b(?:True|False|None|nan)\b|,(?=(?:\s|{_COMMENT})*+[\]}}])", re.DOTALL
)
_WORDS = {"True": "true", "False": "false", "None": "null", "nan": "null", ",": ""}
_ESCAPES = {"\\'": "'", '"': '\\"', "\\x": "\\u00"}
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class JsonNumber(str):
    """A JSON number is kept as it was typed, so that no float rounds it."""


_decode = json.JSONDecoder(
    parse_float=JsonNumber, parse_int=JsonNumber, parse_constant=lambda _: None, strict=False
).decode


class FoundObject(NamedTuple):
    record: dict[str, Any]
    start: int
    end: int


def find_object(text: str, names: Set[str] = frozenset()) -> FoundObject | None:
    """Find the record of a text: the last object that ends a line, or else the last of all.

    Return None if that object is malformed, cut off, too long or too deep: an earlier one is only a
    draft, and an inner one only a part. `names` are the fields that dev's records had. An object
    with few of them gives way to an earlier one with many, or to the record that it wraps.
    """
    if text.startswith('"') and (inner := _parse_json(text.rstrip())) and isinstance(inner, str):
        found = find_object(inner, names)
        return found and FoundObject(found.record, 0, len(text))
    shallow = text.startswith("{") and text.count("{") + text.count("[") <= MAX_DEPTH
    if shallow and isinstance(record := _parse_json(text), dict):
        return FoundObject(_unwrapped(record, names), 0, len(text))
    objects, at = deque[tuple[bool, int, FoundObject | None]](maxlen=_MAX_OBJECTS), 0
    while opening := _OPENING.search(text, at):
        at, closed = _closing_bracket(text, start := opening.start())
        record = _parse_lax_object(text[start:at]) if closed else None
        found = None if record is None else FoundObject(_unwrapped(record, names), start, at)
        objects.append((not closed or bool(_ENDS_LINE.match(text, at)), start, found))
    known = [len(names & found.record.keys()) if found else len(names) for *_, found in objects]
    likely = [each for each, count in zip(objects, known, strict=True) if 2 * count > max(known)]
    return max(likely or objects)[2] if objects else None


def _unwrapped(record: dict[str, Any], names: Set[str]) -> dict[str, Any]:
    """Return the record within a wrapper, such as `{"Order": {…}}` or a tool call."""
    known = len(names & record.keys())
    if not names or known == len(record) or "error" in record:
        return record
    inner = [
        _unwrapped(wrapped, names)
        for name, value in record.items()
        if name not in names and (wrapped := _as_object(value)) is not None
    ]
    better = [each for each in inner if len(names & each.keys()) > known]
    return better[0] if len(better) == 1 else record


def _as_object(value: Any) -> dict[str, Any] | None:
    """Return a value as an object, even if it is alone in a list or encoded as a string."""
    if isinstance(value, str) and value.startswith("{") and _closing_bracket(value, 0)[1]:
        value = _parse_json(value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value if isinstance(value, dict) else None


def _closing_bracket(text: str, start: int) -> tuple[int, bool]:
    """Return where the brackets at `start` end, and whether they close within `MAX_DEPTH`."""
    depth = deepest = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == "```":
            return token.end(), False
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        deepest = max(depth, deepest)
        if not depth:
            return token.end(), deepest <= MAX_DEPTH
    return len(text), False


def _parse_json(text: str) -> Any:
    try:
        return _decode(text) if len(text) <= MAX_ANSWER_CHARS else None
    except ValueError:
        return None


def _parse_lax_object(text: str) -> dict[str, Any] | None:
    """Parse an object, allowing Python's dict syntax, comments and trailing commas."""
    return _as_object(_parse_json(text) or _parse_json(_LAX.sub(_as_json, text)))


def _as_json(token: re.Match[str]) -> str:
    if not token[0].startswith("'"):
        return "" if token[0][0] in "/#" else _WORDS.get(token[0], token[0])
    inside = re.sub(r'\\.|"', lambda mark: _ESCAPES.get(mark[0], mark[0]), token[0][1:-1])
    return f'"{inside}"'


def record_to_json(value: Any) -> str:
    """Write a parsed value as valid JSON, with its names sorted and its numbers as typed."""
    if isinstance(value, dict):
        pairs = (f"{record_to_json(name)}: {record_to_json(value[name])}" for name in sorted(value))
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(record_to_json, value)) + "]"
    return value if isinstance(value, JsonNumber) else encodable(_quoted(value))
