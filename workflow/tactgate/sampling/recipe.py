"""Describe what is asked of a model apart from the question: the prompt and sampling settings."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from tactgate.base.errors import InputError, few
from tactgate.base.structs import Struct

# This key, beside a model's settings, holds what the server called the model in its responses.
REPORTED_MODEL = "reported_model"
# Other braces, as in a JSON example or in \boxed{answer}, are sent as they are.
_PLACEHOLDER = re.compile(r"(?<!\\boxed)\{([^\W\d][\w.]*)\}")
# This matches a name in braces, however it is spaced, but no LaTeX argument such as \frac{a}{b}.
_BRACED_NAME = re.compile(
    r"(?:\\[A-Za-z]{2,}\*?|[_^])(?:\{(?:[^{}]|\{[^{}]*\})*\})+"
    r"|\{(?P<name> *[^\W\d][\w. -]*(?:![rsa])?)\}"
)
_RESERVED_FIELDS = {
    "model": "--model",
    "messages": "--messages",
    "n": "--n",
    "seed": "--seed, which gives each sample a seed of its own",
    "logprobs": "--no-logprobs",
    "stream": "whole responses",
}


class Message(Struct, frozen=True):
    role: str
    content: str


class Recipe(Struct, frozen=True):
    """A recipe is a request without its question. Samples of one recipe are interchangeable."""

    model: str
    messages: list[Message]
    body: dict[str, Any]  # the request's other fields
    logprobs: bool = True

    def __post_init__(self) -> None:
        if "question" not in self.placeholders():
            raise InputError("the prompt must hold {question}, where each question goes")
        for name in sorted(self.body.keys() & _RESERVED_FIELDS.keys()):
            raise InputError(f"--extra-body cannot set `{name}`. Use {_RESERVED_FIELDS[name]}.")

    def placeholders(self) -> set[str]:
        return {name for m in self.messages for name in _PLACEHOLDER.findall(m.content)}

    def braced_names(self) -> set[str]:
        """Return everything in braces that may have been meant as a column's name."""
        found = (each["name"] for m in self.messages for each in _BRACED_NAME.finditer(m.content))
        return set(filter(None, found))

    def token_limit(self) -> int:
        """Return the most tokens that a sample may have, or 0 if that is left to the server."""
        limit = self.body.get("max_tokens") or self.body.get("max_completion_tokens")
        return limit if isinstance(limit, int) else 0

    def answer_fields(self) -> list[str]:
        """Return the fields of the reply, if a schema or the only tool names them."""
        match self.body:
            case {"response_format": {"json_schema": {"schema": {"properties": dict(fields)}}}}:
                return list(fields)
            case {"tools": [{"function": {"parameters": {"properties": dict(fields)}}}]}:
                return list(fields)
        return []

    def prompt(self, fields: Mapping[str, str]) -> list[dict[str, str]]:
        """Fill in the messages in one pass, so that braces in a question stay as they are."""

        def fill(text: str) -> str:
            return _PLACEHOLDER.sub(lambda found: fields.get(found[1], found[0]), text)

        return [{"role": m.role, "content": fill(m.content)} for m in self.messages]

    def settings(self) -> dict[str, Any]:
        """Return the settings that a config and a policy store. Free-form values become digests."""
        body = {
            name: value if isinstance(value, bool | int | float) else digest(value)
            for name, value in self.body.items()
        }
        prompt = digest(msgspec.to_builtins(self.messages))
        return body | {"model": self.model, "prompt": prompt, "logprobs": self.logprobs}


def digest(value: object) -> str:
    # Keys stay in their order, which in a schema is the order that the model writes them in.
    return "sha256:" + hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    """Describe the settings that differ, or return an empty string if none does."""

    def shown(value: object) -> str:
        return "unset" if value is None else few([value])

    return "; ".join(
        f"{name} was {shown(then.get(name))} and is now {shown(now.get(name))}"
        for name in sorted({*then, *now} - {REPORTED_MODEL})
        if then.get(name) != now.get(name)
    )
