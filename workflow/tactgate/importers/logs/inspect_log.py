"""Read Inspect AI logs, as .eval archives or .json files. Every epoch and choice is a sample.

Scores are never read: a scorer's `answer` may depend on the target, and it takes a number even from
a truncated sample.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from tactgate.base.errors import InputError, error_prefix
from tactgate.importers.api.cache_hits import response_key
from tactgate.importers.api.tool_calls import forced_record
from tactgate.importers.log_entry import (
    LogEntry,
    LogFile,
    Sample,
    from_tokens,
    get,
    gold_answers,
    identifier,
    message_text,
    objects,
    require,
    sample,
    sample_or_error,
    status_of,
)
from tactgate.importers.logs.inspect_archive import Archive
from tactgate.importers.logs.inspect_transcript import Transcript, condense, unshuffled
from tactgate.importers.logs.json_files import check_size, parse, starts_with

# A run that did not finish has only the journal's header.
_HEADERS = ("header.json", "_journal/start.json")
_REWRITTEN = re.compile(r"ANSWER: [A-Z](, [A-Z])*")


@dataclass(frozen=True)
class _Run:
    task: str | None
    model: str | None
    shuffled: bool


def read(source: LogFile) -> Iterator[LogEntry]:
    return _read_eval(source) if starts_with(source.path, b"PK") else _read_json(source)


def _read_eval(source: LogFile) -> Iterator[LogEntry]:
    with closing(Archive(source.path)) as archive:
        header = next((name for name in _HEADERS if name in archive.names), None)
        if header is None:
            raise InputError(
                f"{source.path}: this ZIP archive is not an Inspect log (no header.json)"
            )
        members = archive.samples()
        run = _run(archive.read(header), source, len(members))
        for done, name in enumerate(members, 1):
            yield _log_entry(condense(archive.read_sample(name)), f"{source.path}, {name}", run)
            source.progress(done / len(members))


def _read_json(source: LogFile) -> Iterator[LogEntry]:
    path = source.path
    with error_prefix(path):
        check_size(path.stat().st_size, " Convert it: inspect log convert FILE --to eval")
        log = parse(path.read_bytes(), dict, condense)
        require(log, ["eval"], "an Inspect log")
        samples = objects(log, "samples")
    run = _run(log, source, len(samples))
    entries = [_log_entry(s, f"{path}, sample {n}", run) for n, s in enumerate(samples, 1)]
    for done, entry in enumerate(sorted(entries, key=lambda e: (e.id, e.epoch)), 1):
        yield entry
        source.progress(done / len(entries))


def _run(header: dict[str, Any], source: LogFile, samples: int) -> _Run:
    with error_prefix(source.path):
        if not samples:
            raise InputError("the log holds no samples. Was it run with --no-log-samples?")
        status = get(header, "status", str) or "started"
        if status != "success":
            source.note(f"{source.path} has the status {status!r}, so samples may be missing.")
        spec = get(header, "eval", dict) or {}
        steps = objects(get(header, "plan", dict) or {}, "steps")
        shuffled = any(
            "multiple_choice" in str(step.get("solver"))
            and (get(step, "params", dict) or {}).get("shuffle")
            for step in steps
        )
        return _Run(get(spec, "task", str), get(spec, "model", str), shuffled)


def _log_entry(logged: dict[str, Any], where: str, run: _Run) -> LogEntry:
    with error_prefix(where):
        require(logged, ["id", "epoch"], "an Inspect sample")
        question, options = _question(logged), get(logged, "choices", list)
        last = question[-1] if isinstance(question, list) and question else question
        transcript = logged.get("transcript")
        if not isinstance(transcript, Transcript):
            transcript = Transcript(False, frozenset())
        samples = _samples(logged, transcript, run)
        return LogEntry(
            where,
            identifier(logged["id"], "id"),
            samples,
            gold=gold_answers(logged.get("target"), "target"),
            question=[question, options],
            task=run.task,
            group=run.task,
            epoch=get(logged, "epoch", int) or 1,
            entry_id=logged.get("uuid"),
            key=response_key(transcript.response_id, samples),
            question_text="\n".join(map(str, [last, *(options or [])])) if last else None,
            model=run.model,
        )


def _question(logged: dict[str, Any]) -> object:
    """Return only the input's text, because its messages get new ids in every run."""
    if isinstance(logged.get("input"), list):
        return [message_text(message) for message in objects(logged, "input")]
    return logged.get("input")


def _samples(logged: dict[str, Any], transcript: Transcript, run: _Run) -> list[Sample]:
    output = get(logged, "output", dict) or {}
    choices = objects(output, "choices") or [{}]
    samples = [
        sample_or_error(_choice, logged, choice, index == 0) for index, choice in enumerate(choices)
    ]
    failed = logged.get("error") and not transcript.solved
    if failed or logged.get("invalidation") or output.get("error"):
        samples = [replace(s, status="error") if s.status == "ok" else s for s in samples]
    if (order := transcript.order(run.shuffled)) != "":
        samples = [_unshuffle(s, order, index == 0) for index, s in enumerate(samples)]
    if len(samples) == 1:
        written = get(get(output, "usage", dict) or {}, "output_tokens", int)
        samples = [replace(samples[0], tokens=written or samples[0].tokens)]
    return samples


def _choice(logged: dict[str, Any], choice: dict[str, Any], first: bool) -> Sample:
    message = get(choice, "message", dict) or {}
    text, reason = message_text(message), get(choice, "stop_reason", str)
    # `unknown` is Inspect's word for a provider that gives no reason.
    status = status_of(None if reason == "unknown" else reason)
    if logged.get("limit") and status == "ok":
        status = "truncated"
    # Solvers put an agent's submission, or the letter of an unshuffled option, in `completion`.
    if first and (completion := get(logged.get("output") or {}, "completion", str)):
        submitted = _submission(message, completion)
        if reason == "tool_calls" and completion != text and not logged.get("limit"):
            status = "ok"
        text, status = (submitted, "ok") if submitted else (completion, status)
    arguments = [call.get("arguments") for call in objects(message, "tool_calls")]
    ended = (status == "ok" or reason == "tool_calls") and not logged.get("limit")
    if ended and (record := forced_record(text, arguments)):
        text, status = record, "ok"
    parts = objects(message, "content") if isinstance(message.get("content"), list) else []
    if any(part.get("refusal") for part in parts):
        status = "refusal"
    tokens = objects(get(choice, "logprobs", dict) or {}, "content")
    return sample(text, status, from_tokens(tokens), len(tokens) or None)


def _submission(message: dict[str, Any], completion: str) -> str | None:
    """Return what an agent submitted, which follows its last prose in the completion."""
    for call in objects(message, "tool_calls"):
        for value in (get(call, "arguments", dict) or {}).values():
            given = str(value).strip()
            before = completion.removesuffix(given)
            apart = not before or before.endswith("\n") or call.get("function") == "submit"
            if given and before != completion and apart:
                return given
    return None


def _unshuffle(found: Sample, order: str | None, first: bool) -> Sample:
    """Restore the original letters. Inspect does so only for a first choice that it can read."""
    if found.status != "ok" or not found.text or (first and _REWRITTEN.fullmatch(found.text)):
        return found
    if order is None:
        return replace(found, status="error", fault="its options were shuffled in an unknown way")
    text = unshuffled(found.text, order)
    return replace(found, text=text) if text else replace(found, status="error")
