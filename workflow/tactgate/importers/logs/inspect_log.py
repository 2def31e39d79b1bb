"""Read Inspect AI logs, as .eval archives or .json files. Every epoch and choice is a sample.

Scores are never read: a scorer's `answer` may depend on the target, and it takes a number even from
a truncated sample.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tactgate.base.errors import InputError, naming
from tactgate.importers.api.cache_hits import response_key
from tactgate.importers.api.tool_calls import forced_record
from tactgate.importers.log_entry import (
    LogEntry,
    Sample,
    Source,
    accepted,
    ending,
    from_tokens,
    get,
    identifier,
    message_text,
    objects,
    require,
    sample,
    tolerantly,
)
from tactgate.importers.logs.inspect_archive import Archive
from tactgate.importers.logs.inspect_transcript import Transcript, condense, unshuffled
from tactgate.importers.logs.json_files import read_document, starts_with

# A run that did not finish has only the journal's header.
_HEADERS = ("header.json", "_journal/start.json")
_REWRITTEN = re.compile(r"ANSWER: [A-Z](, [A-Z])*")


@dataclass(frozen=True)
class _Run:
    task: str | None
    model: str | None
    shuffled: bool


def read(source: Source) -> Iterator[LogEntry]:
    return _read_eval(source) if starts_with(source.path, b"PK") else _read_json(source)


def _read_eval(source: Source) -> Iterator[LogEntry]:
    with Archive(source.path) as archive:
        header = next((name for name in _HEADERS if name in archive.names), None)
        if header is None:
            raise InputError(
                f"{source.path}: this ZIP archive is not an Inspect log (no header.json)"
            )
        members = archive.samples()
        run = _run(archive.read(header), source, len(members))
        for done, name in enumerate(members, 1):
            yield _record(condense(archive.read_sample(name)), f"{source.path}, {name}", run)
            source.progress(done / len(members))


def _read_json(source: Source) -> Iterator[LogEntry]:
    path = source.path
    log = read_document(path, condense)
    with naming(path):
        require(log, ["eval"], "an Inspect log")
        entries = objects(log, "samples")
    run = _run(log, source, len(entries))
    records = [
        _record(entry, f"{path}, sample {number}", run) for number, entry in enumerate(entries, 1)
    ]
    for done, record in enumerate(sorted(records, key=lambda r: (r.id, r.epoch)), 1):
        yield record
        source.progress(done / len(records))


def _run(header: dict[str, Any], source: Source, samples: int) -> _Run:
    """Check a log's header, and read what holds for all of its samples."""
    with naming(source.path):
        if not samples:
            raise InputError("the log holds no samples. Was it run with --no-log-samples?")
        status = get(header, "status", str) or "started"
        if status != "success":
            source.note(f"{source.path} has the status {status!r}, so samples may be missing.")
        spec, steps = (
            get(header, "eval", dict) or {},
            objects(get(header, "plan", dict) or {}, "steps"),
        )
        shuffled = any(
            "multiple_choice" in str(step.get("solver"))
            and (get(step, "params", dict) or {}).get("shuffle")
            for step in steps
        )
        return _Run(get(spec, "task", str), get(spec, "model", str), shuffled)


def _record(entry: dict[str, Any], where: str, run: _Run) -> LogEntry:
    with naming(where):
        require(entry, ["id", "epoch"], "an Inspect sample")
        question, options = _question(entry), get(entry, "choices", list)
        last = question[-1] if isinstance(question, list) and question else question
        transcript = entry.get("transcript")
        if not isinstance(transcript, Transcript):
            transcript = Transcript(False, frozenset())
        samples = _samples(entry, transcript, run)
        return LogEntry(
            where,
            identifier(entry["id"], "id"),
            samples,
            gold=accepted(entry.get("target"), "target"),
            question=[question, options],
            task=run.task,
            group=run.task,
            epoch=get(entry, "epoch", int) or 1,
            receipt=entry.get("uuid"),
            key=response_key(transcript.response_id, samples),
            asked="\n".join(map(str, [last, *(options or [])])) if last else None,
            model=run.model,
        )


def _question(entry: dict[str, Any]) -> object:
    """Return only the input's text, because its messages get new ids in every run."""
    if isinstance(entry.get("input"), list):
        return [message_text(message) for message in objects(entry, "input")]
    return entry.get("input")


def _samples(entry: dict[str, Any], transcript: Transcript, run: _Run) -> list[Sample]:
    output = get(entry, "output", dict) or {}
    choices = objects(output, "choices") or [{}]
    samples = [
        tolerantly(_choice, entry, choice, index == 0) for index, choice in enumerate(choices)
    ]
    failed = entry.get("error") and not transcript.solved
    if failed or entry.get("invalidation") or output.get("error"):
        samples = [replace(s, status="error") if s.status == "ok" else s for s in samples]
    if (order := transcript.order(run.shuffled)) != "":
        samples = [_in_order(s, order, index == 0) for index, s in enumerate(samples)]
    if len(samples) == 1:
        written = get(get(output, "usage", dict) or {}, "output_tokens", int)
        samples = [replace(samples[0], tokens=written or samples[0].tokens)]
    return samples


def _choice(entry: dict[str, Any], choice: dict[str, Any], first: bool) -> Sample:
    message = get(choice, "message", dict) or {}
    text, reason = message_text(message), get(choice, "stop_reason", str)
    # `unknown` is Inspect's word for a provider that gives no reason.
    status = ending(None if reason == "unknown" else reason)
    if entry.get("limit") and status == "ok":
        status = "truncated"
    # Solvers put an agent's submission, or the letter of an unshuffled option, in `completion`.
    if first and (completion := get(entry.get("output") or {}, "completion", str)):
        submitted = _submission(message, completion)
        if reason == "tool_calls" and completion != text and not entry.get("limit"):
            status = "ok"
        text, status = (submitted, "ok") if submitted else (completion, status)
    arguments = [call.get("arguments") for call in objects(message, "tool_calls")]
    ended = (status == "ok" or reason == "tool_calls") and not entry.get("limit")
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


def _in_order(found: Sample, order: str | None, first: bool) -> Sample:
    """Map a sample's letters back to the original order of its shuffled options.

    Inspect does so only for the first choice, and only if it can read that choice.
    """
    if found.status != "ok" or not found.text or (first and _REWRITTEN.fullmatch(found.text)):
        return found
    if order is None:
        return replace(found, status="error", fault="its options were shuffled in an unknown way")
    text = unshuffled(found.text, order)
    return replace(found, text=text) if text else replace(found, status="error")
