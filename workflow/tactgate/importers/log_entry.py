"""Define the entries that every log reader yields, and read a log's fields with type checks."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from tactgate.answers.extraction.finish_reason import is_finished
from tactgate.base import values
from tactgate.base.errors import InputError, few
from tactgate.base.values import label
from tactgate.stats.candidates import NO_LOGPROB

Status = Literal["ok", "truncated", "refusal", "error"]
STATUSES: tuple[Status, ...] = get_args(Status)

_SMALL_COUNT = re.compile(r"[0-9]{1,9}(\.0)?")
_REFUSED = re.compile("refus|filter|safety|block|prohibited|guardrail", re.IGNORECASE)
_CUT_OFF = re.compile("length|token|limit|window|trunc|tool|function|repetition", re.IGNORECASE)
# A token with twenty likelier ones has a probability of at most 1 in 21.
_OUTSIDE_TOP_20 = -math.log(21)
_TYPE_NAMES = {dict: "an object", list: "a list", str: "text", int: "a whole number"}


@dataclass(frozen=True)
class LogFile:
    """A log file comes with the options for reading it, and callbacks for progress and notes."""

    path: Path
    id_column: str | None = None
    gold_column: str | None = None
    group_column: str | None = None
    progress: Callable[[float], None] = lambda fraction: None
    note: Callable[[str], None] = lambda message: None


@dataclass(frozen=True)
class Confidence:
    """A confidence sums up a sample's scores. `unusable` means that they are there but invalid."""

    value: float | None = None
    lowest: float | None = None
    unusable: bool = False


@dataclass(frozen=True)
class Sample:
    text: str | None
    status: Status
    confidence: Confidence = Confidence()
    tokens: int | None = None
    fault: str | None = None  # why the log's entry for it could not be read
    interrupted: bool = False  # the server broke it off, so another request may take its place


class ResponseKey(NamedTuple):
    """A response shares this key with any copy of it that a cache serves. See `cache_hits`."""

    id: str
    content: int


@dataclass(frozen=True)
class LogEntry:
    """An entry is one line, row or archive member, and holds some samples for one question."""

    where: str
    id: str
    samples: list[Sample]
    gold: list[str] = field(default_factory=list)
    question: object = None  # in any form; entries that differ here are never one item
    task: str | None = None
    group: str | None = None
    epoch: int = 1  # the repetition, where one file rightly holds several entries for one id
    # The log's own id for the entry tells a second, equal response from a repeated line.
    entry_id: object = None
    key: ResponseKey | None = None
    is_error: bool = False  # the service reported an error, which may stand for a cut-off sample
    question_text: str | None = None  # as a person would read it
    model: str | None = None
    split: str | None = None

    @property
    def failed(self) -> bool:
        """Return whether the request gave nothing at all, so that a retry may take its place."""
        return not self.samples


def sample(
    text: str | None,
    status: Status = "ok",
    scores: Confidence | None = None,
    tokens: int | None = None,
) -> Sample:
    """Make a sample. An empty one has failed, whether or not the log says why."""
    if status == "ok" and not (text and text.strip()):
        status = "error"
    return Sample(values.text(text), status, scores or Confidence(), tokens)


def sample_or_error(read: Callable[..., Sample], *entry: object) -> Sample:
    """Call `read`, and turn an InputError into a failed sample so that the file is still read."""
    try:
        return read(*entry)
    except InputError as error:
        return Sample(None, "error", fault=str(error))


def completion(text: object, scores: Confidence | None = None, tokens: int | None = None) -> Sample:
    """Make a sample from a bare completion, which comes with no finish reason."""
    if not isinstance(text, str | None):
        return Sample(None, "error", fault=f"a completion should be text, not {few([text])}")
    return sample(text, "ok", scores, tokens)


def status_of(reason: str | None) -> Status:
    """Return the status for a provider's finish reason."""
    if (finished := is_finished(reason or "")) is None:
        raise InputError(f"the finish reason {few([reason])} is not known")
    if finished or not reason:
        return "ok"
    if _REFUSED.search(reason):
        return "refusal"
    return "truncated" if _CUT_OFF.search(reason) else "error"


def from_tokens(tokens: list[dict[str, Any]]) -> Confidence:
    """Compute confidence from a chat API's tokens, less the empty end token that llama.cpp adds."""
    if len(tokens) > 1 and tokens[-1].get("token") == "" and not tokens[-1].get("bytes"):
        tokens = tokens[:-1]
    return from_logprobs([token.get("logprob") for token in tokens])


def from_logprobs(logprobs: Sequence[object]) -> Confidence:
    """Return the mean and the lowest token log-probability, or neither if any token lacks one.

    -9999 marks a token outside the top 20. It counts as the sample's least likely other token, or
    as 1 in 21 if that is less: dropping it would void just the least sure samples.
    """
    if not logprobs:
        return Confidence()
    values = [value for value in map(number, logprobs) if value is not None]
    if len(values) < len(logprobs):
        return Confidence(unusable=True)
    if min(values) <= NO_LOGPROB:
        floor = min([_OUTSIDE_TOP_20, *(value for value in values if value > NO_LOGPROB)])
        values = [max(value, floor) for value in values]
    return Confidence(math.fsum(value / len(values) for value in values), min(values))


def number(value: Any) -> float | None:
    """Return a finite number, bare or quoted, as a float, and anything else as None."""
    try:
        read = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return read if math.isfinite(read) and not isinstance(value, bool) else None


def get(parent: dict[str, Any], key: str, kind: type) -> Any:
    """Return a field of the given type, or None if it is null or absent."""
    value = parent.get(key)
    if kind is int and isinstance(value, str | float) and _SMALL_COUNT.fullmatch(str(value)):
        # A data frame writes 200 back as 200.0 once its column has a gap.
        return int(float(value))
    if value is not None and not isinstance(value, kind):
        raise InputError(f"`{key}` should be {_TYPE_NAMES[kind]}, not {few([value])}")
    return value


def objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Return a field that lists objects, or an empty list if it is null or absent."""
    values = get(parent, key, list) or []
    if not all(isinstance(value, dict) for value in values):
        raise InputError(f"`{key}` should be a list of objects, not {few(values, 2)}")
    return values


def join_parts(parts: list[dict[str, Any]], kind: str, key: str) -> str:
    """Join with newlines the texts under `key` in a message's parts of one type."""
    return "\n".join(get(part, key, str) or "" for part in parts if part.get("type") == kind)


def message_text(message: dict[str, Any]) -> str | None:
    """Return a chat message's text, without its reasoning, images and tool use."""
    if not isinstance(message.get("content"), list):
        return get(message, "content", str)
    return join_parts(objects(message, "content"), "text", "text")


def require(row: dict[str, Any], keys: Sequence[str], what: str) -> None:
    """Refuse a row of another format, and name that format if its fields give it away."""
    missing = [key for key in keys if key not in row]
    if missing:
        raise InputError(
            f"this is not {what}: it has no {few(missing)}. Its fields are "
            f"{few(row, 12) or 'none'}.{format_hint(row)}"
        )


def format_hint(row: dict[str, Any]) -> str:
    marks = {
        "lm-eval": {"doc_id", "resps"},
        "openai-batch": {"custom_id", "response"},
        "inspect": {"eval", "status"},
        "hf-wide": {"completions"} if "completions" in row else {"doc", "model_response"},
    }
    fits = [name for name, keys in marks.items() if keys <= row.keys()]
    return f" Try `tactgate import {fits[0]}`." if fits else ""


def identifier(value: object, name: str) -> str:
    if isinstance(value, bool | dict | list) or (found := label(value, f"`{name}`")) is None:
        raise InputError(f"`{name}` should be text or a whole number, not {few([value])}")
    return found


def gold_answers(value: object, name: str) -> list[str]:
    """Return the accepted answers in a gold field, which holds none, one or a list."""
    answers = []
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, dict | list | bytes):
            raise InputError(f"`{name}` should be an answer or a list of them, not {few([value])}")
        if entry is not None and not (isinstance(entry, float) and math.isnan(entry)):
            answers.append(str(entry).strip())
    return [answer for answer in answers if answer]
