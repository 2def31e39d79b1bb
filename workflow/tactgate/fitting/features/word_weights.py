"""Weigh words by how few of dev's items use them. No gold is needed."""

import math

import numpy as np

from tactgate.answers.text.words import is_sentence
from tactgate.policy.word_overlap import WordWeights, familiarity, words_used
from tactgate.stats.candidates import Candidates
from tactgate.stats.labelled import rounded

MAX_WORDS = 2000
MAX_WORD_CHARS = 40
_MAX_CHECKED = 2000
_UNUSUAL = 0.02  # the share of dev's items whose words count as unfamiliar


def fit_word_weights(candidates: Candidates) -> WordWeights:
    """Weigh each word by its squared IDF over items, as in the product of two TF-IDF vectors."""
    sizes, word, vocabulary = words_used(candidates)
    places = np.unique(word * candidates.items + candidates.item.repeat(sizes))
    items = np.bincount(places // max(candidates.items, 1))
    floor = int(np.sort(items)[-MAX_WORDS - 1]) if len(items) > MAX_WORDS else 1

    def weight(uses: int) -> int:
        return max(1, round(10 * math.log((candidates.items + 1) / uses) ** 2))

    common = {vocabulary[at]: weight(items[at]) for at in np.flatnonzero(items > floor)}
    kept = sorted(text for text in common if len(text) <= MAX_WORD_CHARS)
    shares = familiarity(candidates, {*kept})
    shares = shares[~np.isnan(shares)]
    familiar = rounded(np.quantile(shares, _UNUSUAL, method="lower")) if len(shares) else 0.0
    weights = {text: common[text] for text in kept}
    return WordWeights(weights, weight(floor), _mostly_sentences(candidates), familiar)


def _mostly_sentences(candidates: Candidates) -> bool:
    spellings = candidates.sample_spelling
    checked = spellings[:: len(spellings) // _MAX_CHECKED + 1].tolist()
    long = sum(is_sentence(str(candidates.samples.keys[spelling])) for spelling in checked)
    return 2 * long > len(checked)
