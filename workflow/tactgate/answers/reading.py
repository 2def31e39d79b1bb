"""Define the reading of an answer's spelling, and when a reading matches gold."""

from typing import NamedTuple

MAX_ANSWER_CHARS = 10_000
# Answers are extracted before the kind is chosen, so a spelling keeps its whole reply where some
# kind may need it. The reply follows this character, after the answer that it marks, if any.
REPLY = "\x02"


class Reading(NamedTuple):
    """A reading is an answer in canonical form. Samples are one answer exactly if keys are equal.

    Args:
        key: The canonical form that votes are counted by.
        shown: The spelling to ship. Different keys never share one.
        loose: The key without its unit, which is only compared with gold.

    Example:
        >>> Reading(key="5 €", shown="€5.00", loose="5").shown
        '€5.00'
    """

    key: str
    shown: str
    loose: str


def canonical(text: str) -> Reading:
    return Reading(text, text, text)


def matches(answer: Reading, gold: Reading) -> bool:
    """Tell whether an answer is right.

    Args:
        answer: The reading of a sample.
        gold: The reading of an accepted answer.

    Returns:
        True if they agree. One side may leave out the unit, but two units must be the same.

    Example:
        >>> matches(Reading("5 €", "€5", "5"), Reading("5", "5", "5"))
        True
    """
    return answer.key == gold.key or answer.key == gold.loose or answer.loose == gold.key
