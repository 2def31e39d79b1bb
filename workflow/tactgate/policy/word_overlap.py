"""How far an item's samples share the words of each of its answers. Nothing is merged.

Every feature is a function of sums over samples, to which a sample of the answer itself adds the
most and a failed one nothing. The sums are of whole numbers, so no order or batch changes them.
"""

import itertools
import sys
from collections import defaultdict
from collections.abc import Container
from functools import lru_cache
from typing import Annotated, NamedTuple
from weakref import WeakKeyDictionary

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
_ONE = 1 << 38  # in fixed point; times an item's samples, it still fits 63 bits

Weight = Annotated[int, Meta(ge=1, le=100_000)]


class Uses(NamedTuple):
    """Each option's distinct words, end to end."""

    sizes: Array  # of each option, at least 1
    word: Array  # places in `vocabulary`
    vocabulary: list[str]


@lru_cache(maxsize=1 << 16)
def _terms(key: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, terms(key))) or (key,)


def words_used(candidates: Candidates) -> Uses:
    if known := _USES.get(candidates):
        return known
    spellings, which = np.unique(candidates.sample_spelling[candidates.start], return_inverse=True)
    each = list(map(_terms, candidates.samples.keys_at(spellings)))
    numbers = defaultdict[str, int](itertools.count().__next__)
    flat = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(each)), int)
    sizes = np.fromiter(map(len, each), int)
    rows = ragged.spans(ragged.offsets_of(sizes)[which], sizes[which])
    return _USES.setdefault(candidates, Uses(sizes[which], flat[rows], list(numbers)))


def familiarity(candidates: Candidates, known: Container[str]) -> Array:
    """The share of each item's words that are known; NaN where its answers are too short to say."""
    sizes, word, vocabulary = words_used(candidates)
    item = candidates.item.repeat(sizes)
    is_known = np.array([text in known for text in vocabulary], bool)[word]
    used = np.bincount(item, minlength=candidates.items)
    long = used >= SENTENCE_WORDS * candidates.distinct
    return ragged.divide(np.bincount(item, is_known, candidates.items), used * long, np.nan)


class Camps(NamedTuple):
    """Options of one item with one stance form a camp, and are backed by those that agree with it.

    Each entry is an option that backs a camp, in order of camp.
    """

    option: Array
    camp: Array
    own: Array  # of each option, its entry in its own camp


_stance = lru_cache(maxsize=1 << 16)(stance)


def camps_of(candidates: Candidates, k: Array) -> Camps:
    """`k` has, for each option, the samples of its item. Past `MAX_COMPARED` of those, stances are
    not compared in pairs, and only equal ones agree."""
    members = defaultdict[tuple[int, Stance], list[int]](list)
    for option, place in enumerate(
        zip(candidates.item.tolist(), map(_stance, candidates.key_texts), strict=True)
    ):
        members[place].append(option)
    options, sizes = list[int](), []
    for _, places in itertools.groupby(members, key=lambda place: place[0]):
        camps = [(place[1], members[place]) for place in places]
        for own, theirs in camps:
            others = camps if len(camps) > 1 and k[theirs[0]] <= MAX_COMPARED else []
            allies = [
                o for other, each in others if other != own and own.agrees(other) for o in each
            ]
            options += theirs + allies
            sizes.append((len(theirs), len(theirs) + len(allies)))
    own_sizes, all_sizes = np.array(sizes, int).reshape(-1, 2).T
    entries = ragged.spans(ragged.offsets_of(all_sizes)[:-1], own_sizes)
    option_of = np.array(options, int)
    return Camps(option_of, ragged.owners(all_sizes), entries[option_of[entries].argsort()])


def is_outvoted(candidates: Candidates) -> Array:
    """Mark the options that as many samples contradict as agree with, if that is at least two."""
    option, camp, own = camps_of(candidates, candidates.samples.sizes[candidates.item])
    agreeing = np.bincount(camp, candidates.count[option])[camp[own]]
    against = candidates.answered[candidates.item] - agreeing
    return against >= np.maximum(agreeing, 2)


class WordWeights(Struct, frozen=True):
    """What a word says of an answer: less, the more of dev's items it stood in."""

    common: dict[str, Weight]
    rare: Weight  # of every other word
    sentences: bool  # whether most of dev's samples were so long that being equal says little
    familiar: float  # the `familiarity` that nearly all of dev's items reached
    # Whether sentences that differ in a negation or a number share no words. The weights of format
    # 2 were fitted without that, so a guard reviews such items instead.
    by_stance: bool = True

    def foreign(self, candidates: Candidates) -> Array:
        """Items with far fewer of dev's common words. Their filler would pass for agreement."""
        return familiarity(candidates, self.common) < self.familiar / 2

    def features(self, candidates: Candidates, k: Array) -> dict[str, Array]:
        """For each option, whose item has `k` samples.

        `overlap`, `backed` and `covers` are means over the samples of the weight that they share
        with the option: as a part of the lighter of the two, of the option, and of the sample.
        `weakest` is 1 less the most that one of its words lacks: weight times share without it.
        """
        last = _LAST.get(candidates)
        if not (last and last[0] is self and np.array_equal(last[1], k)):
            last = _LAST[candidates] = self, k, self._measure(candidates, k)
        return last[2]

    def _measure(self, candidates: Candidates, k: Array) -> dict[str, Array]:
        every = np.arange(len(candidates.count))
        camps = camps_of(candidates, k) if self.by_stance else Camps(every, candidates.item, every)
        return {
            name: values[camps.own] for name, values in self._shared(candidates, k, camps).items()
        }

    def _shared(self, candidates: Candidates, k: Array, camps: Camps) -> dict[str, Array]:
        """Return the features of each entry of the camps."""
        sizes, word, vocabulary = words_used(candidates)
        word = word[ragged.spans(ragged.offsets_of(sizes)[camps.option], sizes[camps.option])]
        sizes, samples, k = sizes[camps.option], candidates.count[camps.option], k[camps.option]
        weight = np.array([self.common.get(text, self.rare) for text in vocabulary], int)[word]
        option, starts = ragged.owners(sizes), ragged.offsets_of(sizes)[:-1]
        total = np.add.reduceat(weight, starts)
        count, inverse = samples[option], (_ONE // total)[option]
        # Among the answers of a camp that hold one word, in order of weight, running sums give
        # each the lighter and the heavier ones. So the words of two answers are never compared.
        rank = np.empty_like(total)
        rank[ragged.sort_within(np.bincount(camps.camp), total)] = np.arange(len(total))
        order = (word * len(total) + rank[option]).argsort()
        heads, lengths = ragged.runs(ragged.run_heads(word[order], camps.camp[option[order]]))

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
        lacking = weight / self.rare * (1 - (count + lighter + heavier) / k[option])
        return {
            OVERLAP: mean(lighter_parts + heavier * inverse, _ONE),
            f"{OVERLAP}:backed": mean(lighter + heavier, total),
            f"{OVERLAP}:covers": mean(lighter_parts + heavier_parts, _ONE),
            f"{OVERLAP}:weakest": 1 - np.maximum.reduceat(lacking, starts),
        }


# The vote of each fold, and then the gate, ask for the same features of one pool.
_USES = WeakKeyDictionary[Candidates, Uses]()
_LAST = WeakKeyDictionary[Candidates, tuple[WordWeights, Array, dict[str, Array]]]()
