"""Refuse, for a study, the log of a service that stopped sampling once an item looked settled."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tactgate.base.errors import InputError
from tactgate.stats import ragged
from tactgate.stats.candidates import Samples
from tactgate.stats.stopped_samples import looks_stopped
from tactgate.tables.items import Items, codes

MAX_ITEMS, MAX_SAMPLES = 5_000, 200_000  # a random sample of this size is enough to tell
MIN_WORDS = 3  # the words that the average answer needs for overlap to count


def _with_word_overlap(items: Items) -> Samples:
    """Add a channel with the share of words that each answer has in common with the one before.

    Sentences and records are seldom equal, so a stopping rule judges their agreement by parts.
    """
    samples = items.samples
    if len(np.unique(samples.sizes)) < 2:
        return samples
    shown = items.vocabulary.field("shown").to_pylist()
    words = [*(set(re.findall(r"\w+", text.casefold())) for text in shown), set()]
    if sum(map(len, words)) < MIN_WORDS * len(shown):
        return samples
    given = [set[str](), *(words[spelling] for spelling in samples.spelling.tolist())]
    overlap = np.array([len(a & b) / max(len(a | b), 1) for a, b in pairwise(given)])
    overlap[ragged.run_heads(ragged.owners(samples.sizes))] = np.nan
    return replace(samples, confidence=samples.confidence | {"word overlap": overlap})


def refuse_stopped(items: Items) -> None:
    """Raise an error if the number of an item's samples follows what its first ones said."""
    if looks_stopped(_with_word_overlap(items), codes(items.groups.dictionary_encode().indices)):
        raise InputError(
            "trajectories: these samples seem to have been stopped early, since the number that an "
            "item has follows the agreement or confidence of its first ones. A policy that is "
            "fitted or validated on such a log looks safer than it is. Draw the same number of "
            "samples for every item of a study, or decide this log with `tactgate apply`. If some "
            "parts were given more samples beforehand, name the parts in a `group` column. If "
            "failed samples were dropped, keep them as rows with a blank answer"
        )
