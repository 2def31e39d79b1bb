"""The final answer of a completion or of a worked solution."""

import json
import re

from tactgate.answers.completion import captured, compiled, last_match, reply
from tactgate.answers.confidence import without_confidence
from tactgate.answers.spelling import brace_pairs, unwrap

_BOX = re.compile(r"\\(?:boxed|fbox)(?:\s{0,4}\{| (?P<bare>[^\s${}]{1,80}))")
_TAG = re.compile(r"<answer>((?:(?!</?answer>).)*+)</answer>", re.IGNORECASE | re.DOTALL)
_HASHES = re.compile(r"(?<!#)####(?!#)[ \t]*+([^\n]*+)")
_HEADING = re.compile(r"\W*+(?:step|(?:final )?answer|solution|explanation)\b", re.IGNORECASE)
_FIGURES = re.compile(r"[-+$]{0,2}[0-9.,/]++%?")
_MARKER = re.compile(
    r"\banswer(?: to (?:the|this|your) (?:question|problem))?[*_\"]{0,2}"
    r"(?: (?:is|would be|should be|must be)\b(?: therefore\b)?[*_]{0,2}[:,]?| ?[:=：])"
    r"|^[#* ]{0,8}(?:final )?answer[* \r]{0,4}$",
    re.IGNORECASE | re.MULTILINE,
)
_DISPLAY = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]", re.DOTALL)
_EMPHASIS = re.compile(r"\*\*(?!\s)(.+?)\*\*|\"([^\"]+)\"(?=[.,}]|$)")
_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|vs))(?<!\bMrs)\.\s|(?<=^[A-Z])\.\s|。"
    r"|\.\s(?=(?:I|It|This|The|That)\b)|,? \(?(?:because|since)\b|, (?:which|as|so|but)\b"
)
_REFUSAL = re.compile(
    r"\W*+(?:sorry\b|as an ai\b|unable to\b|i(?: am|['’]m) (?:sorry|afraid|unable|not|unsure)\b"
    r"|i (?:apologi[sz]e|refuse|decline|can ?not|can['’]t|won['’]t|will not|do not|don['’]t)\b"
    r"|not (?:sure|something i)\b|no (?:idea|comment)\b)",
    re.IGNORECASE,
)
# Words that open or carry a sentence, and so show that a short completion is no bare answer.
_PROSE = re.compile(
    r"\b(?:we|you|let|is|are|was|were|then|so|thus|therefore|hmm|answer|step|need)\b"
    r"|^(?:i|first|to|okay|sure|error)[ ,:']|\b(?:and|or|of|the|to|with)$|[-=*/,:(?…\\{]$|\.\.\.$"
    r"|[a-z]{2}[.!?] |\\boxed|####|</?answer>",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<![\\\w])[^\W\d]{2,}")
_MAX_BARE_CHARS, _MAX_BARE_WORDS = 80, 4
_MAX_TAIL_CHARS = 2_000
_MAX_MARKERS = 8


def extract_answer(
    text: str, pattern: str | None = None, confidence_pattern: str | None = None
) -> str | None:
    r"""The final answer of a completion, or None if it gives none.

    With `pattern`, its last match. Otherwise the first of these that is there: the last
    `\boxed{}`, an `<answer>` tag, a JSON `answer` field, `####`, the last "the answer is" or
    "Answer:", closing words in bold, or nothing but a short answer. A stated confidence, in a usual
    form or matching `confidence_pattern`, is left out.
    """
    text = reply(text)
    if pattern is not None:
        text = captured(compiled(pattern, "answers.pattern"), text)
    field = _json_field(text) if pattern is None else None
    text = without_confidence(text if field is None else field)
    if confidence_pattern is not None:
        text = without_confidence(text, confidence_pattern)
    if pattern is not None:
        return text.strip() or None
    answer: str | None = _boxed(text) or unwrap(captured(_TAG, text) if field is None else text)
    answer = answer or _after_hashes(text) or _after_marker(text) or _bold(text) or _bare(text)
    return answer if answer and not _REFUSAL.match(answer) else None


def extract_gold(spelling: str) -> str:
    r"""The final answer of gold that ends in `#### N` or holds `\boxed{}`; other gold, whole."""
    found = last_match(_HASHES, spelling)
    if found and found[1].strip() and not spelling[found.end() :].strip():
        return _boxed(found[1]) or found[1].strip()
    return _boxed(spelling) or spelling


def _boxed(text: str) -> str | None:
    boxes = list(_BOX.finditer(text))
    pairs = brace_pairs(text) if boxes else {}
    for box in reversed(boxes):
        if box["bare"]:
            return box["bare"].rstrip(".,") or None
        end = pairs.get(box.end() - 1)
        if end is not None and (inside := text[box.end() : end].strip()):
            return inside
    return None


def _json_field(text: str) -> str | None:
    """The answer of a JSON object, empty if it has none; None for any other text."""
    body = text.strip().removeprefix("```json").strip("`\r\n ")
    if not body.startswith("{"):
        return None
    try:
        record = json.loads(body, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return None
    fields = {name.lower(): value for name, value in record.items()}
    value = fields.get("final_answer", fields.get("answer"))
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value) if isinstance(value, str | bool) else ""


def _after_hashes(text: str) -> str | None:
    """`####` also starts a Markdown heading, which has text below it."""
    found = last_match(_HASHES, text)
    if not found or _HEADING.match(found[1]):
        return None
    line = found[1].strip()
    if _FIGURES.fullmatch(line) or not text[found.end() :].strip():
        return _first_clause(line)
    return None


def _after_marker(text: str) -> str | None:
    for marker in reversed(list(_MARKER.finditer(text))[-_MAX_MARKERS:]):
        tail = text[marker.end() : marker.end() + _MAX_TAIL_CHARS]
        if re.match(r"\*\*\s", tail):
            tail = tail[2:]
        tail = tail.lstrip()
        # "I hope the answer is correct" comments on an answer and gives none.
        if re.match(r"(?:correct|right|helpful|reasonable|consistent)\b", tail) and (
            marker[0].endswith("is")
        ):
            continue
        if display := _DISPLAY.match(tail):
            return (display[1] or display[2]).strip().removesuffix(".")
        if answer := _first_clause(tail.partition("\n")[0]):
            return answer
    return None


def _first_clause(line: str) -> str:
    if emphasis := _EMPHASIS.match(line):
        line = emphasis[1] or emphasis[2]
    elif end := _END.search(line):
        line = line[: end.start()]
    line = line.strip().rstrip(".,;")
    if line.count("**") == 1 and line.endswith("**"):
        line = line[:-2].rstrip(".")
    return unwrap(line) if line.strip("*?:$ ") else ""


def _bold(text: str) -> str | None:
    """Bold words that close a sentence and the completion. A line all in bold is a heading."""
    before, _, words = text.rstrip(". \r\n").removesuffix("**").rpartition("**")
    closes = text.rstrip(". \r\n").endswith("**") and before.rpartition("\n")[2].strip("#-* ")
    return _bare(words) if closes else None


def _bare(text: str) -> str | None:
    line = unwrap(text.strip().removesuffix("."))
    if len(line) > _MAX_BARE_CHARS or "\n" in line or _PROSE.search(line):
        return None
    return line.removesuffix(".") if len(_WORD.findall(line)) <= _MAX_BARE_WORDS else None
