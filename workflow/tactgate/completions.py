"""Apply the `answers` settings to whole completions, alike in the workflow and the library."""

from collections.abc import Mapping, Sequence
from typing import Any

from tactgate.answers import extract_answer, extract_confidence
from tactgate.pool import MAIN_CHANNEL


def read_completions(
    texts: Sequence[str | None], settings: Mapping[str, Any]
) -> tuple[list[str | None], list[float | None] | None]:
    """Each text's final answer and, if the settings ask for it, its stated confidence."""
    stated = settings["stated_confidence"]
    pattern = stated if isinstance(stated, str) else None
    answers = [extract_answer(t, settings["pattern"], pattern) if t else None for t in texts]
    if not stated:
        return answers, None
    return answers, [extract_confidence(text, pattern) if text else None for text in texts]


def stated_channel(has_main_channel: bool) -> str:
    return f"{MAIN_CHANNEL}_stated" if has_main_channel else MAIN_CHANNEL
