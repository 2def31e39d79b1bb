"""Decide which spellings are one answer, and find the answer in a completion.

Importing this package loads no heavy library.
"""

from tactgate.answers.extraction.final_answer import extract_answer, extract_gold
from tactgate.answers.extraction.stated_confidence import extract_confidence
from tactgate.answers.kinds import KINDS, read_answer
from tactgate.answers.reading import MAX_ANSWER_CHARS, Reading, matches

__all__ = [
    "KINDS",
    "MAX_ANSWER_CHARS",
    "Reading",
    "extract_answer",
    "extract_confidence",
    "extract_gold",
    "matches",
    "read_answer",
]
