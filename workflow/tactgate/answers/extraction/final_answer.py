"""Find the final answer of a completion or of a worked solution."""

import json
import re
from collections import deque

from tactgate.answers import markers
from tactgate.answers.extraction.boxed import MAX_PARTS, FoundAnswer, boxed, closing_run
from tactgate.answers.extraction.decoration import undecorated
from tactgate.answers.extraction.failures import is_refusal
from tactgate.answers.extraction.frames import IN_BRACKETS, find_frames
from tactgate.answers.extraction.reply import reply
from tactgate.answers.extraction.stated_confidence import without_confidence
from tactgate.answers.extraction.statements import Statement, first_clause, statements
from tactgate.answers.extraction.user_pattern import captured, compiled, last
from tactgate.answers.reading import MAX_ANSWER_CHARS, REPLY
from tactgate.answers.records.json_search import find_object
from tactgate.answers.text.normalisation import unwrap

_TAG = re.compile(
    r"<((?:final[_ ]?)?answer|答案)>((?:(?!</?\1>).)*+)</\1>", re.IGNORECASE | re.DOTALL
)
_HASHES = re.compile(r"####(?<!#####)(?!#)[ \t]*+([^\n]*+)")
_HEADING = re.compile(
    r"\W*+(?:(?:step|(?:final )?answer|solution|explanation)\b|步[骤驟]|(?:最[终終])?答案)",
    re.IGNORECASE,
)
_FIGURES = re.compile(r"[-+$]{0,2}[0-9.,/]++%?")
_FIELDS = ("final_answer", "finalanswer", "final answer", "answer", "答案", "答え", "정답")
_PROSE = re.compile(
    rf"{markers.PROSE}|[-=*/,:(?…\\{{：？]$|\.\.\.$|[a-z]{{2}}[.!?] |[。！？]"
    r"|[一-鿿ぁ-ん].*[，、].*[一-鿿]"
    r"|\\boxed|####|</?answer>",
    re.IGNORECASE,
)
_VERDICT = re.compile(markers.VERDICT)
_MAY_OPEN = re.compile(r"""\{\s*+["'}]""")  # much quicker than `find_object`, on LaTeX
_WORD = re.compile(r"(?<![\\\w])[^\W\d]{2,}")
_UNSPACED = re.compile("[一-鿿ぁ-ん]")
_MAX_BARE_CHARS, _MAX_BARE_WORDS, _MAX_BARE_UNSPACED = 80, 4, 9
_EDGE = 200
_MAY_FRAME = re.compile(r"[:：>]|[A-Z]\]")
_SHORT = re.compile(
    r"\W{0,3}(?:[^\W\d][\w<>=-]*(?: [^\W\d]+){0,2}|[0-9.]+(?:(?: ?/ ?| out of )[0-9]+)?)"
    r"[*\"'\]]*(?:$|[.,;] | [-–(]|\.$)"
)
_YES_OR_NO = "|".join(filter(str.isalpha, markers.YES + markers.NO))
_OPENS_WITH_VERDICT = re.compile(
    rf"\W{{0,3}}(?:(?i:{_YES_OR_NO})\**[.,:!，。]|[\w-]+(?: \w+)?\.?\n)"
)
_STAND_IN, _LEAD = "Record0", (":", "：", "follows", "below", "JSON", "如下")


def extract_answer(
    text: str, pattern: str | None = None, confidence_pattern: str | None = None
) -> str | None:
    """Find the final answer of a completion, leaving out any stated confidence.

    Args:
        text: The whole completion.
        pattern: A regex whose last match, or that match's first group, is the answer.
        confidence_pattern: A regex for a stated confidence that is not in a usual form.

    Returns:
        The answer as it was written, or None if the completion marks none.

    Example:
        >>> extract_answer("9 + 9 = 18, so the answer is 18. Confidence: 90%")
        '18'
    """
    return (extract_spelling(text, pattern, confidence_pattern) or "").partition(REPLY)[0] or None


def extract_spelling(
    text: str,
    pattern: str | None = None,
    confidence_pattern: str | None = None,
    whole_objects: bool = False,
) -> str | None:
    """Return the answer that a completion marks, then `REPLY` and the reply if that may matter.

    The reply may matter if it marks no answer, or if another of its frames could hold one.
    """
    if decoded(text) is not None and pattern is None:
        return _with_reply("", text.strip())
    text = reply(text)
    if pattern is not None:
        text = captured(compiled(pattern, "answers.pattern"), text)
        return without_confidence(text, confidence_pattern).strip() or None
    field = None if whole_objects else _json_field(text)
    if not field and (record := _record(text, whole_objects)):
        return _with_reply("", text if _has_alternative(text.replace(record, ""), "") else record)
    if whole_objects or field == "":
        return None
    rest = without_confidence(text if field is None else field, confidence_pattern)
    if field is not None:
        answer = box.answer if (box := boxed(rest)) else unwrap(rest)
    else:
        answer, text = _marked(rest) or _bold(rest) or _bare(rest) or _verdict(rest), rest
    if not answer or is_refusal(answer):
        return _with_reply("", answer or rest)
    return _with_reply(answer, text) if _has_alternative(text, answer) else answer


def decoded(text: str) -> str | None:
    """Return what a text holds if it is a JSON string with escapes, and so was encoded twice."""
    if not (text.startswith('"') and "\\" in text):
        return None
    try:
        inner = json.loads(text)
    except ValueError:
        return None
    return decoded(inner) or inner


def _with_reply(answer: str, text: str) -> str | None:
    """Join an answer and its reply, cutting the reply's middle if the result is too long."""
    text, half = text.strip().replace(REPLY, " "), (MAX_ANSWER_CHARS - len(answer)) // 2 - 2
    if len(answer) + len(text) >= MAX_ANSWER_CHARS:
        text = f"{text[:half]}\n{text[-half:]}" if half > 0 and not text.startswith("{") else ""
    return answer + REPLY + text if text else answer or None


def _has_alternative(text: str, answer: str) -> bool:
    """Tell whether a reply also opens or closes with something as short as a label."""
    if len(text) < len(answer) + 3:
        return False
    if _OPENS_WITH_VERDICT.match(text) or (not answer and _MAY_OPEN.search(text)):
        return True
    ends = text if len(text) < 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    values = [*find_frames(ends).values()] if _MAY_FRAME.search(ends) else []
    values += IN_BRACKETS.findall(text) if "[[" in text else []
    return any(_SHORT.match(value) and undecorated(value) != answer for value in values)


def extract_gold(spelling: str) -> str:
    r"""Find the final answer of gold that is a worked solution.

    Args:
        spelling: The gold as it was written.

    Returns:
        The answer in a closing `#### N` or in `\boxed{}`. Any other gold is returned whole.

    Example:
        >>> extract_gold("9 + 9 = 18\n#### 18")
        '18'
    """
    if spelling.startswith("{") and (record := find_object(spelling)) and not record.start:
        return spelling
    found = last(_HASHES.finditer(spelling))
    if found and found[1].strip() and not spelling[found.end() :].strip():
        spelling = found[1].strip()
    return box.answer if (box := boxed(spelling)) else spelling


def _record(text: str, always: bool) -> str | None:
    """Return the JSON object that may be the whole answer, unless the reply marks another."""
    if not _MAY_OPEN.search(text) or not (found := find_object(text)):
        return None
    before, after = text[: found.start].rstrip(), text[found.end :].lstrip()
    rest = f"{before.removesuffix('json').rstrip('`')} {_STAND_IN}\n{after.lstrip('`')}"
    marked = "" if always or not (before or after) else _marked(rest)
    # Words such as "as follows" lead up to the object.
    leads = not marked or _STAND_IN in marked or (not after.strip("`") and marked.endswith(_LEAD))
    return text[found.start : found.end] if leads else None


def _marked(text: str) -> str:
    """Return the last box, tag or `####`, unless a later statement plainly gives another answer."""
    fences = [found for cue, find in _FENCES if cue in text and (found := find(text))]
    fenced = max(fences, key=lambda found: found.end) if fences else None
    stated = statements(text[fenced.end :] if fenced else text)
    if fenced and not stated and "=" in fenced.answer:  # It may justify an option chosen before.
        stated = [s for s in statements(text)[:1] if s.labelled and _is_option(s.answer)]
    if not stated:
        return fenced.answer if fenced else ""
    final = stated[0]  # A later "the answer is" may only explain a labelled answer.
    if stated[-1].labelled and not (_FIGURES.fullmatch(final.answer) or _is_option(final.answer)):
        final = stated[-1]
    return final.answer if not fenced or _overrules(final, fenced.answer) else fenced.answer


def _is_option(answer: str) -> bool:
    return bool(re.match(r"\(?[A-J](?:[).:,]|$)", answer))


def _overrules(statement: Statement, fenced: str) -> bool:
    answer = statement.answer
    if re.search(rf"(?<![\w.-]){re.escape(unwrap(fenced)[:200])}(?!\w|\.[0-9])", answer):
        return False
    if _is_option(answer):
        return True
    if _is_option(unwrap(fenced)):  # What follows gives the option's value.
        return False
    if _FIGURES.fullmatch(answer):  # A decimal after a formula is its rounded value.
        return "." not in answer or "=" in fenced or bool(_FIGURES.fullmatch(fenced))
    return statement.labelled and bool(_bare(answer))


def _tagged(text: str) -> FoundAnswer | None:
    tags = deque(_TAG.finditer(text), maxlen=MAX_PARTS)
    return closing_run(text, [(tag.start(), _tag_answer(tag[2]), tag.end()) for tag in tags])


def _tag_answer(tag: str) -> str:
    return ("" if "</" in tag else _marked(tag)) or undecorated(tag.strip()[: MAX_ANSWER_CHARS + 1])


def _json_field(text: str) -> str | None:
    """Return the answer field of a closing JSON object, or "" if a lone object has none."""
    body, whole = text.strip(), True
    if body.endswith("```"):
        before, _, body = body[:-3].rpartition("```")
        body, whole = body.removeprefix("json").strip(), not before
    if not body.startswith("{"):
        return None
    try:
        record = json.loads(body, parse_float=str, parse_int=str)
        names = {name.lower(): name for name in record}
        name = next((names[field] for field in _FIELDS if field in names), None)
        if name is None:
            return "" if whole else None
        value = record[name]
        members = value if isinstance(value, list) else [value]
        if any(isinstance(member, dict | list) for member in members):
            return json.dumps(json.loads(body)[name], ensure_ascii=False)
    except (ValueError, RecursionError):
        return None
    return ", ".join(str(member) for member in members if member is not None) or " "


def _after_hashes(text: str) -> FoundAnswer | None:
    """Find the answer after `####`, unless that starts a Markdown heading with text below it."""
    found = last(_HASHES.finditer(text))
    if not found or _HEADING.match(found[1]):
        return None
    line = found[1].strip()
    if not (_FIGURES.fullmatch(line) or not text[found.end() :].strip()):
        return None
    answer = box.answer if (box := boxed(line)) else first_clause(line[: MAX_ANSWER_CHARS + 1])
    return FoundAnswer(answer, found.end()) if answer else None


def _in_brackets(text: str) -> FoundAnswer | None:
    """Find a judge's closing `[[B]]`. Elsewhere in a reply, such brackets may be a link."""
    found = last(IN_BRACKETS.finditer(text))
    closes = found and "," not in found[1] and not text[found.end() :].strip(" \n.*\"'`")
    return FoundAnswer(found[1], found.end()) if found and closes else None


_FENCES = (("[[", _in_brackets), ("box", boxed), ("</", _tagged), ("####", _after_hashes))


def _verdict(text: str) -> str:
    """Return the B of a closing "so option B is correct", if the reply calls no other right."""
    closing = re.split(r"[.。\n]|[,，] ?(?:so|所以|因此|故)", text.rstrip(".。!* \n")[-200:])[-1]
    if not (found := _VERDICT.search(closing)) or found.end() < len(closing):
        return ""
    lead = closing[: found.start()]
    if re.search(r"\b(?:[A-J]|if|whether|not)\b|[A-J][^A-Za-z]|如果|假[设設]|若|不", lead):
        return ""
    return found[1] if set(_VERDICT.findall(text)) == {found[1]} else ""


def _bold(text: str) -> str:
    """Return the bold words that close the reply's last sentence. An all-bold line is a heading."""
    if "**" not in (line := text.rstrip().rpartition("\n")[2]):
        return ""
    *before, words, after = ["", *line.rsplit("**", 2 * MAX_PARTS)]
    if len(before) < 2 or not "".join(before).strip("#-* ") or undecorated(f"x {after}") != "x":
        return ""
    parts = [words]
    while len(before) > 3 and re.fullmatch(r",? ?(?:and|or|[,、和或])? ?", before[-1]):
        parts.insert(0, before[-2])
        del before[-2:]
    return _bare(", ".join(parts))


def _bare(text: str) -> str:
    if len(text := text.strip()) > 2 * _MAX_BARE_CHARS or text.endswith(("...", ",", "，", "、")):
        return ""
    line = undecorated(text)
    quoted = text[:1] in "\"'“" and line.istitle()  # "I Love Lucy"
    if len(line) > _MAX_BARE_CHARS or "\n" in line or (_PROSE.search(line) and not quoted):
        return ""
    unspaced = len(_UNSPACED.findall(line))
    if unspaced > _MAX_BARE_UNSPACED or (unspaced > 6 and text.endswith("。")):
        return ""
    return line if len(_WORD.findall(line)) <= _MAX_BARE_WORDS else ""
