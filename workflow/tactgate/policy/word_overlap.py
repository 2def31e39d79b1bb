"""Measure how far an item's samples share the words of each candidate. No answers are merged.

Every feature is a function of sums over samples, to which a sample of the answer itself adds the
most and a failed one nothing. The sums are of whole numbers, so no order or batch changes them.
"""

import itertools
import sys
from collections import defaultdict
from collections.abc import Container
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from tactgate.answers.text.assertions import Stance, stance
from tactgate.answers.text.words import SENTENCE_WORDS, terms
from tactgate.base.structs import Struct
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates
from tactgate.stats.ragged import Array

OVERLAP, LOG_OVERLAP = "overlap", "log_overlap"
MAX_COMPARED = 64
_ONE = 1 << 38  # This is 1 in fixed point. Times an item's samples, it still fits 63 bits.

Weight = Annotated[int, Meta(ge=1, le=100_000)]


class WordLists(NamedTuple):
    """These arrays list each candidate's distinct words, end to end."""

    sizes: Array  # each candidate's number of words, at least 1
    word: Array  # indices into `vocabulary`
    vocabulary: list[str]


@lru_cache(maxsize=1 << 16)
def _terms(key: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, terms(key))) or (key,)


def words_used(candidates: Candidates) -> WordLists:
    return candidates.cached("words", None, lambda: _list_words(candidates))


def _list_words(candidates: Candidates) -> WordLists:
    spellings, which = np.unique(candidates.sample_spelling[candidates.start], return_inverse=True)
    each = list(map(_terms, candidates.samples.keys_at(spellings)))
    numbers = defaultdict[str, int](itertools.count().__next__)
    flat = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(each)), int)
    sizes = np.fromiter(map(len, each), int)
    rows = ragged.spans(ragged.offsets_of(sizes)[which], sizes[which])
    return WordLists(sizes[which], flat[rows], list(numbers))


def familiarity(candidates: Candidates, known: Container[str]) -> Array:
    """Return the share of each item's words that are known, or NaN if its answers are short."""
    sizes, word, vocabulary = words_used(candidates)
    item = candidates.item.repeat(sizes)
    is_known = np.array([text in known for text in vocabulary], bool)[word]
    used = np.bincount(item, minlength=candidates.items)
    long = used >= SENTENCE_WORDS * candidates.distinct
    return ragged.divide(np.bincount(item, is_known, candidates.items), used * long, np.nan)


class StanceClusters(NamedTuple):
    """An item's candidates with one stance form a cluster. Every agreeing candidate backs it.

    There is an entry for each candidate that backs a cluster, in order of cluster.
    """

    backer: Array
    cluster: Array
    own: Array  # each candidate's entry in its own cluster


_stance = lru_cache(maxsize=1 << 16)(stance)


def cluster_by_stance(candidates: Candidates, k: Array) -> StanceClusters:
    """Cluster the candidates by stance. `k` is the number of samples in each candidate's item.

    Past `MAX_COMPARED` samples, stances are not compared in pairs, and only equal ones agree.
    """
    members = defaultdict[tuple[int, Stance], list[int]](list)
    stances = map(_stance, candidates.key_texts)
    for candidate, key in enumerate(zip(candidates.item.tolist(), stances, strict=True)):
        members[key].append(candidate)
    backers, sizes = list[int](), []
    for _, keys in itertools.groupby(members, key=lambda key: key[0]):
        clusters = [(key[1], members[key]) for key in keys]
        for own, held in clusters:
            others = clusters if len(clusters) > 1 and k[held[0]] <= MAX_COMPARED else []
            agreeing = [
                c for other, each in others if other != own and own.agrees(other) for c in each
            ]
            backers += held + agreeing
            sizes.append((len(held), len(held) + len(agreeing)))
    own_sizes, all_sizes = np.array(sizes, int).reshape(-1, 2).T
    entries = ragged.spans(ragged.offsets_of(all_sizes)[:-1], own_sizes)
    backer = np.array(backers, int)
    return StanceClusters(backer, ragged.owners(all_sizes), entries[backer[entries].argsort()])


def is_outvoted(candidates: Candidates) -> Array:
    """Mark the candidates that at least two samples contradict, and no fewer than agree."""
    backer, cluster, own = cluster_by_stance(candidates, candidates.samples.sizes[candidates.item])
    agreeing = np.bincount(cluster, candidates.count[backer])[cluster[own]]
    against = candidates.answered[candidates.item] - agreeing
    return against >= np.maximum(agreeing, 2)


class WordWeights(Struct, frozen=True):
    """A word weighs less, the more of dev's items it occurred in."""

    common: dict[str, Weight]
    rare: Weight  # the weight of every other word
    sentences: bool  # whether most of dev's samples were so long that being equal says little
    familiar: float  # the `familiarity` that nearly all of dev's items reached
    # Whether sentences that differ in a negation or a number share no words. The weights of format
    # 2 were fitted without that, so a guard reviews such items instead.
    by_stance: bool = True

    def foreign(self, candidates: Candidates) -> Array:
        """Mark items with far fewer of dev's common words. Filler would pass for agreement."""
        return familiarity(candidates, self.common) < self.familiar / 2

    def features(self, candidates: Candidates, k: Array) -> dict[str, Array]:
        """Return the features of each candidate, whose item should have `k` samples.

        `overlap`, `backed` and `covers` are means over the samples of the weight that they share
        with the candidate: as a part of the lighter of the two, of the candidate, and of the
        sample. `weakest` is 1 minus the largest product, over the candidate's words, of a word's
        relative weight and the share of samples that lack it.
        """
        # The vote of each fold, and then the gate, ask for the same features.
        return candidates.cached(k.tobytes(), self, lambda: self._measure(candidates, k))

    def _measure(self, candidates: Candidates, k: Array) -> dict[str, Array]:
        if self.by_stance:
            backer, cluster, own = cluster_by_stance(candidates, k)
        else:
            backer = own = np.arange(len(candidates.count))
            cluster = candidates.item
        sizes, word, vocabulary = words_used(candidates)
        word = word[ragged.spans(ragged.offsets_of(sizes)[backer], sizes[backer])]
        sizes, samples, k = sizes[backer], candidates.count[backer], k[backer]
        weight = np.array([self.common.get(text, self.rare) for text in vocabulary], int)[word]
        entry, starts = ragged.owners(sizes), ragged.offsets_of(sizes)[:-1]
        total = np.add.reduceat(weight, starts)
        count, inverse = samples[entry], (_ONE // total)[entry]
        # Among the answers of a cluster that hold one word, in order of weight, running sums give
        # each the lighter and the heavier ones. So the words of two answers are never compared.
        rank = np.empty_like(total)
        rank[ragged.sort_within(np.bincount(cluster), total)] = np.arange(len(total))
        order = (word * len(total) + rank[entry]).argsort()
        heads, lengths = ragged.runs(ragged.run_heads(word[order], cluster[entry[order]]))

        def others(values: Array) -> tuple[Array, Array]:
            running = ragged.offsets_of(values[order])
            lighter, heavier = np.empty_like(values), np.empty_like(values)
            lighter[order] = running[:-1] - running[heads].repeat(lengths)
            heavier[order] = running[heads + lengths].repeat(lengths) - running[1:]
            return lighter, heavier

        def mean(shared: Array, whole: Array | int) -> Array:
            return (samples + np.add.reduceat(weight * shared, starts) / whole) / k

        lighter, heavier = others(count)
        lighter_parts, heavier_parts = others(count * inverse)
        lacking = weight / self.rare * (1 - (count + lighter + heavier) / k[entry])
        features = {
            OVERLAP: mean(lighter_parts + heavier * inverse, _ONE),
            f"{OVERLAP}:backed": mean(lighter + heavier, total),
            f"{OVERLAP}:covers": mean(lighter_parts + heavier_parts, _ONE),
            f"{OVERLAP}:weakest": 1 - np.maximum.reduceat(lacking, starts),
        }
        return {name: values[own] for name, values in features.items()}
