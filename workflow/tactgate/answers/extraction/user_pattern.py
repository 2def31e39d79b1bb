"""Match a user's regular expression against a reply, within a time limit."""

import re
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from tactgate.base.errors import InputError, few

MAX_SECONDS = 5.0  # for one reply


class Regex:
    """A pattern has the syntax of `re`, but runs in the `regex` package, which can time out."""

    def __init__(self, pattern: str, setting: str) -> None:
        import regex

        try:
            re.compile(pattern)
            self._compiled = regex.compile(pattern, regex.VERSION0)
        except (re.error, regex.error, OverflowError, RecursionError) as error:
            raise InputError(f"{setting} is not a valid regular expression: {error}") from None
        self._setting = setting  # the pattern's name in error messages
        self.groups = self._compiled.groups

    def finditer(self, text: str) -> list[re.Match[str]]:
        return self._run(lambda: list(self._compiled.finditer(text, timeout=MAX_SECONDS)), text)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._run(lambda: self._compiled.fullmatch(text, timeout=MAX_SECONDS), text)

    def _run(self, match: Any, text: str) -> Any:
        try:
            return match()
        except TimeoutError:
            raise InputError(
                f"{self._setting} took over {MAX_SECONDS:g} s on a text of {len(text):,} "
                f"characters that begins {few([text])}. Rewrite it without repeats that overlap, "
                "such as `(a+)+` or `.*.*`"
            ) from None


compiled = lru_cache(maxsize=64)(Regex)


def nonempty_matches(regex: Regex, text: str) -> list[re.Match[str]]:
    return [found for found in regex.finditer(text) if found[0]]


def last(matches: Iterable[re.Match[str]]) -> re.Match[str] | None:
    return next(iter(deque(matches, maxlen=1)), None)


def answer_group(found: re.Match[str]) -> int:
    """Return the first group that took part in a match, or 0 for the whole match."""
    return next((n for n, group in enumerate(found.groups(), 1) if group is not None), 0)


def captured(regex: Regex, text: str) -> str:
    """Return what the last match captured, trimmed, or an empty string if nothing matches."""
    found = last(nonempty_matches(regex, text))
    return found[answer_group(found)].strip() if found else ""
