"""What one spelling of an answer comes to, and when that is right."""

from typing import NamedTuple

MAX_ANSWER_CHARS = 10_000
# Answers are extracted before the kind is chosen, so a spelling keeps its whole reply where some
# kind may need it. The reply follows this character, after the answer that it marks, if any.
REPLY = "\x02"


class Reading(NamedTuple):
    """Two samples are one answer exactly when their keys are equal.

    `shown` is the spelling to ship; different keys never share one. `loose` is the key without
    its unit, and serves only against gold.
    """

    key: str
    shown: str
    loose: str


def itself(text: str) -> Reading:
    """The reading of a spelling that is already canonical."""
    return Reading(text, text, text)


def matches(answer: Reading, gold: Reading) -> bool:
    """Whether an answer is right. One side may leave out the unit; two units must agree."""
    return answer.key == gold.key or answer.key == gold.loose or answer.loose == gold.key
