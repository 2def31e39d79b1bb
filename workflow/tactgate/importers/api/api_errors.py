"""Read the error in a response of an OpenAI-compatible API."""

import json
from dataclasses import dataclass
from typing import Any

from tactgate.importers.log_entry import Sample, sample

# Groq's codes for a reply that was generated, but did not come to a whole record or tool call.
_UNFINISHED_CODES = {"json_validate_failed", "tool_use_failed", "output_parse_failed"}
_UNFINISHED_MESSAGE = "model output limit was reached"


@dataclass(frozen=True)
class ApiError:
    """An error from a gateway also holds the message and codes of the provider behind it."""

    message: str
    codes: frozenset[str]  # every `code` and `type` that is given as text
    status: int | None  # an HTTP status that is given as the code
    generated: str | None  # what the model had written when the request failed

    def unfinished_sample(self) -> Sample | None:
        """Return the cut-off sample that this error stands for, if it stands for one.

        The model did reply in that case, and asking again would favour short replies.
        """
        if self.codes & _UNFINISHED_CODES or _UNFINISHED_MESSAGE in self.message:
            return sample(self.generated, "truncated")
        return None


def read_error(body: object) -> ApiError:
    """Read a failed request's body. OpenRouter puts the real cause in `error.metadata.raw`."""
    errors = [_error_in(body)]
    if isinstance(metadata := errors[0].get("metadata"), dict) and metadata.get("raw"):
        errors.append(_error_in(metadata["raw"]))

    def texts(*keys: str) -> list[str]:
        return [e[key] for e in errors for key in keys if isinstance(e.get(key), str)]

    code = errors[0].get("code")
    return ApiError(
        message=": ".join(str(error["message"]) for error in errors if error.get("message")),
        codes=frozenset(texts("code", "type")),
        status=code if isinstance(code, int) else None,
        generated=next(iter(texts("failed_generation")), None),
    )


def _error_in(body: object) -> dict[str, Any]:
    """Find the error object in a body, which may be JSON text, a list of one, or plain words."""
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except (ValueError, RecursionError):
            return {"message": body}
    body = body[0] if isinstance(body, list) and body else body
    error = (body.get("error") or body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}
