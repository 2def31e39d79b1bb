"""Parse a response, whether it has just arrived or comes from the store."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from tactgate.importers.api.api_errors import read_error
from tactgate.importers.api.cache_hits import response_key
from tactgate.importers.api.responses import read_response, usage
from tactgate.importers.log_entry import ResponseKey, Sample, get, objects


@dataclass(frozen=True)
class Reply:
    samples: list[Sample]
    body: bytes
    tokens: int = 0  # read and written; 0 if the server does not say
    model: str | None = None  # as the server reports it
    key: ResponseKey | None = None
    is_error: bool = False  # whether the response is only an error that reports a cut-off sample


def read_reply(raw: bytes) -> Reply | None:
    """Read a response's body, or return None if it holds no sample."""
    body = parse_body(raw)
    if not objects(body, "choices"):
        unfinished = read_error(body).unfinished_sample()
        return Reply([unfinished], raw, is_error=True) if unfinished else None
    samples = read_response(body)
    read, written = usage(body)
    written = max(written, sum(sample.tokens or 0 for sample in samples))
    key = response_key(body.get("id"), samples, body.get("created"))
    return Reply(samples, raw, read + written, get(body, "model", str), key)


def parse_body(raw: bytes) -> dict[str, Any]:
    """Return the body's object, which Gemini puts in a list if it is an error, or an empty one."""
    body = None
    with suppress(ValueError, RecursionError):
        body = msgspec.json.decode(raw)
    if body is None:
        # `json` is slower, but it takes -Infinity, and a reply that was cut inside a character.
        with suppress(ValueError, RecursionError):
            body = json.loads(raw.decode("utf-8-sig", errors="replace"))
    body = body[0] if isinstance(body, list) and body else body
    return body if isinstance(body, dict) else {}
