"""Read the samples in an OpenAI-compatible response, from a batch file or a live request."""

from dataclasses import replace
from typing import Any

from tactgate.answers.extraction.finish_reason import ends_in_tool_call, was_interrupted
from tactgate.base.errors import InputError, few
from tactgate.importers.api.tool_calls import forced_record
from tactgate.importers.log_entry import (
    Sample,
    Status,
    from_logprobs,
    from_tokens,
    get,
    join_parts,
    message_text,
    number,
    objects,
    sample,
    sample_or_error,
    status_of,
)


def read_response(body: dict[str, Any]) -> list[Sample]:
    if "choices" in body:
        choices = sorted(objects(body, "choices"), key=lambda c: get(c, "index", int) or 0)
        samples = [sample_or_error(_choice, choice) for choice in choices]
    elif "output" in body:
        samples = [sample_or_error(_output, body)]
    else:
        raise InputError(
            f"the response holds no generated text (no `choices` or `output`), only {few(body, 8)}"
        )
    written = usage(body)[1]
    if len(samples) == 1:
        return [replace(samples[0], tokens=written or samples[0].tokens)]
    # Usage covers all the choices or, from llama.cpp, just one, so a count of logprobs is better.
    return [replace(s, tokens=s.tokens or round(written / len(samples)) or None) for s in samples]


def usage(body: dict[str, Any]) -> tuple[int, int]:
    """Return the input and output tokens, or 0. Gemini counts reasoning only in the total."""
    counts = body.get("usage")

    def count(*names: str) -> int:
        found = [number(counts.get(name)) for name in names] if isinstance(counts, dict) else []
        return next((int(n) for n in found if n and 0 < n < 2**31), 0)

    read = count("prompt_tokens", "input_tokens")
    written = count("completion_tokens", "output_tokens")
    total = count("total_tokens")
    return read, max(written, total - read if read else 0)


def _choice(choice: dict[str, Any]) -> Sample:
    """Read a choice from /v1/chat/completions or /v1/completions."""
    reason = get(choice, "finish_reason", str) or ""
    status = status_of(reason)
    logprobs = get(choice, "logprobs", dict) or {}
    tokens, bare = objects(logprobs, "content"), get(logprobs, "token_logprobs", list) or []
    scores = from_tokens(tokens) if tokens else from_logprobs(bare)
    if status == "ok" and "message" not in choice and "text" not in choice:
        raise InputError(f"a choice has neither `message` nor `text`, only {few(choice, 8)}")
    message = get(choice, "message", dict)
    if message is None:
        text = get(choice, "text", str)
    elif refusal := get(message, "refusal", str):
        return sample(refusal, "refusal")
    else:
        text, arguments = message_text(message), _arguments(message)
        # Some servers say `stop` after a call, too.
        if arguments and (status == "ok" or ends_in_tool_call(reason)):
            record = forced_record(text, arguments)
            text, status = (record, "ok") if record else (text, "truncated")
    found = sample(text, status, scores, len(tokens or bare) or None)
    return replace(found, interrupted=True) if was_interrupted(reason) else found


def _arguments(message: dict[str, Any]) -> list[object]:
    """Return the arguments of each tool call in a chat message."""
    calls = [get(call, "function", dict) or {} for call in objects(message, "tool_calls")]
    if not calls and (older := get(message, "function_call", dict)):
        calls = [older]
    return [call.get("arguments") for call in calls]


def _output(body: dict[str, Any]) -> Sample:
    """Read the one sample in a body from /v1/responses."""
    output = objects(body, "output")
    replies = [e for e in output if e.get("type") == "message" and e.get("phase") != "commentary"]
    parts = [part for message in replies for part in objects(message, "content")]
    if refusal := join_parts(parts, "refusal", "refusal"):
        return sample(refusal, "refusal")
    text = join_parts(parts, "output_text", "text")
    status: Status = "error"
    if body.get("status") == "incomplete":
        details = get(body, "incomplete_details", dict) or {}
        status = "refusal" if details.get("reason") == "content_filter" else "truncated"
    elif body.get("status") in ("completed", None):
        calls = [entry.get("arguments") for entry in output if entry.get("call_id")]
        record = forced_record(text, calls)
        text, status = record or text, "ok" if record or not _awaits_a_tool(output) else "truncated"
    tokens = [token for part in parts for token in objects(part, "logprobs")]
    return sample(text, status, from_tokens(tokens))


def _awaits_a_tool(output: list[dict[str, Any]]) -> bool:
    """Return whether the output ends in a tool call, or has a `call_id` with no result yet."""
    calls = [(str(e.get("type")), e.get("call_id")) for e in output]
    answered = [call for kind, call in calls if kind.endswith("_output")]
    last = next((kind for kind, _ in reversed(calls) if kind != "reasoning"), "")
    return last.endswith(("_call", "_request")) or any(
        kind.endswith("_call") and call and call not in answered for kind, call in calls
    )
