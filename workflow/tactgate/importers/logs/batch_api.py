"""Read OpenAI Batch output and error files, and vLLM's `run-batch` output of the same layout."""

from collections.abc import Iterator
from typing import Any

from tactgate.base.errors import InputError, error_prefix
from tactgate.importers.api.api_errors import read_error
from tactgate.importers.api.cache_hits import response_key
from tactgate.importers.api.responses import read_response
from tactgate.importers.log_entry import LogEntry, LogFile, Sample, get, identifier, require
from tactgate.importers.logs.json_files import read_rows


def read(source: LogFile) -> Iterator[LogEntry]:
    for where, row in read_rows(source):
        with error_prefix(where):
            if "custom_id" in row and "url" in row and "response" not in row:
                raise InputError("this file holds a batch's requests. Import its output file.")
            outcome = "error" if "error" in row else "response"
            require(row, ["custom_id", outcome], "a batch output file")
            body, samples = _response(row)
            entry = LogEntry(
                where,
                identifier(row["custom_id"], "custom_id"),
                samples,
                entry_id=row.get("id"),
                key=response_key(body.get("id"), samples, body.get("created")),
                is_error=not body,
                model=get(body, "model", str),
            )
        yield entry


def _response(row: dict[str, Any]) -> tuple[dict[str, Any], list[Sample]]:
    """Return a request's body, or an empty one if it failed, and the samples that it gave."""
    response = get(row, "response", dict) or {}
    if row.get("error") or (get(response, "status_code", int) or 200) >= 300:
        return {}, _unfinished(row.get("error") or response.get("body"))
    # Early vLLM has no envelope around the body.
    body = get(response, "body", dict) if "body" in response else response
    if not body or body.get("error"):
        return {}, _unfinished(body)
    samples = read_response(body)
    return body, [] if all(sample.interrupted for sample in samples) else samples


def _unfinished(error: object) -> list[Sample]:
    found = read_error(error).unfinished_sample()
    return [found] if found else []
