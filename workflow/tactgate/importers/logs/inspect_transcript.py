"""Extract what only an Inspect sample's transcript can tell, and then free the transcript."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tactgate.answers import extract_answer

BULK = ("events", "events_data", "messages", "attachments", "store")
_LETTERS = string.ascii_uppercase


@dataclass(frozen=True)
class Transcript:
    solved: bool  # scoring began before any error, so an error is the scorer's
    orders: frozenset[str]  # in each prompt, the original letters of options A, B, ...
    response_id: object = None  # the id that a cache would repeat with the sample's output

    def order(self, shuffled: bool) -> str | None:
        """Return the option order that the model saw: "" for the original, or None if unknown.

        After shuffling, Inspect also logs the prompt as if it had not.
        """
        changed = [order for order in self.orders if not _LETTERS.startswith(order)]
        if len(changed) > 1 or (shuffled and not self.orders):
            return None
        return changed[0] if changed else ""


def condense(logged: dict[str, Any]) -> dict[str, Any]:
    """Replace a sample's bulky fields with a `Transcript`. Any other object is left as it is."""
    if "epoch" in logged and "output" in logged:
        bulk = {key: logged.pop(key, None) for key in BULK}
        events = [e for e in _listed(bulk["events"]) if isinstance(e, dict)]
        prompts = [e.get("input") for e in events if e.get("event") == "model"]
        texts = _strings([prompts, bulk["events_data"], bulk["attachments"]])
        logged["transcript"] = Transcript(
            _solved(logged, events), _orders(logged, texts), _response_id(logged, events)
        )
    return logged


def unshuffled(text: str, order: str) -> str | None:
    """Rewrite a reply in the original letters as Inspect does, or return None if it is unclear."""
    answer = (extract_answer(text) or "").upper()
    letters = re.sub(r"\bAND\b|[\s,.()]", "", answer)
    if not letters or set(letters) - set(_LETTERS[: len(order)]):
        return None
    return "ANSWER: " + ", ".join(sorted({order[_LETTERS.index(letter)] for letter in letters}))


def _solved(logged: dict[str, Any], events: list[dict[str, Any]]) -> bool:
    for event in events:
        if event.get("event") == "error":
            return False
        if event.get("type") in ("scorers", "scorer"):
            return True
    return any("await scorer(" in text for text in _strings(logged.get("error")))


def _response_id(logged: dict[str, Any], events: list[dict[str, Any]]) -> object:
    """Return the id that a cache repeats: the server's for a proxy, the message's for Inspect."""
    message = _message_id(logged)
    for event in events:
        if message and _message_id(event) == message and not event.get("cache"):
            match event.get("call"):
                case {"response": {"id": response}}:
                    return response
    return message


def _message_id(parent: dict[str, Any]) -> object:
    match parent.get("output"):
        case {"choices": [{"message": {"id": message}}, *_]}:
            return message
    return None


def _orders(logged: dict[str, Any], texts: Iterator[str]) -> frozenset[str]:
    options = [str(option) for option in _listed(logged.get("choices"))]
    if not 1 < len(options) <= len(_LETTERS):
        return frozenset()
    question = logged["input"].strip() if isinstance(logged.get("input"), str) else ""
    orders = set()
    for text in texts:
        if question not in text:
            continue
        # Worked examples come before the question, and may have the same options.
        shown = f"{text[text.rfind(question) if question else 0 :]}\n"
        left = dict(enumerate(options))
        order = ""
        for letter in _LETTERS[: len(options)]:
            at = next((at for at, o in left.items() if f"\n{letter}) {o}\n" in shown), None)
            if at is None:
                break
            order += _LETTERS[at]
            del left[at]
        else:
            orders.add(order)
    return frozenset(orders)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _strings(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            waiting += value.values() if isinstance(value, dict) else value
