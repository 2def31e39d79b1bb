"""Find the samples of an item whose texts are copies or near copies of one another.

Two texts are linked when their sets of character 5-grams, A and B, have a Jaccard similarity of at
least 0.95. In integers that is 39·|A Δ B| ≤ |A| + |B|, with Δ the symmetric difference. A cheap
lower bound on |A Δ B| rules out most pairs, and the rest are counted exactly.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.ragged import Array

GRAM = 5
GRAMS_PER_DIFFERENCE = 39  # (1 + 0.95) / (1 - 0.95)
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


def duplicate_groups(sizes: Array, texts: Sequence[str | None]) -> Array:
    """Return a group number for each sample. An item's samples share one if links connect them.

    The number is the row of the group's first sample. Runs of whitespace count as one space, case
    is kept, and a text shorter than a gram is one gram. A sample with no text is alone.
    """
    offsets = ragged.offsets_of(sizes).tolist()
    if len(texts) != offsets[-1]:
        raise ValueError(f"there are {offsets[-1]} samples but {len(texts)} texts")
    groups = np.arange(len(texts))
    for start, stop in pairwise(offsets):
        copies: dict[str, list[int]] = {}
        for row, text in enumerate(texts[start:stop], start):
            if isinstance(text, str) and (words := text.split()):
                copies.setdefault(" ".join(words), []).append(row)
        rows = list(copies.values())
        for members in _similar(list(copies)):
            joined = [row for member in members for row in rows[member]]
            groups[joined] = min(joined)
    return groups


def _similar(texts: list[str]) -> Iterator[Sequence[int]]:
    """Yield the connected components of distinct texts, as positions in `texts`."""
    if len(texts) < 2:
        yield from ([member] for member in range(len(texts)))
        return
    sets = _gram_sets(texts)
    for suspects in _components(len(sets), _Sketches(sets).may_link):
        if len(suspects) == 1:
            yield suspects
            continue
        family = _Family([sets[member] for member in suspects])
        for members in _components(len(suspects), family.links):
            yield [suspects[member] for member in members]


def _components(count: int, links: Callable[[int, Array], Array]) -> Iterator[list[int]]:
    """Yield connected components. `links(one, others)` gives the linked positions in `others`."""
    unvisited = np.arange(count)
    while len(unvisited):
        members, unvisited = [int(unvisited[0])], unvisited[1:]
        for member in members:  # The list grows during this breadth-first search.
            if not len(unvisited):
                break
            if len(found := links(member, unvisited)):
                members.extend(unvisited[found].tolist())
                unvisited = np.delete(unvisited, found)
        yield members


def _gram_sets(texts: list[str]) -> list[Array]:
    """Encode each text's distinct grams as integers. Different grams never share an integer."""
    padded = [text.ljust(GRAM, "\n") for text in texts]  # No collapsed text holds a newline.
    points = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), "<u4")
    used = np.zeros(int(points.max()) + 1, dtype=bool)
    used[points] = True
    letters = (used.cumsum(dtype=np.int32) - 1)[points]
    base = limit = int(used.sum())
    grams = letters[: 1 - GRAM].astype(np.int64)
    for shift in range(1, GRAM):
        if limit * base >= 2**63:  # A large alphabet would overflow, so renumber the grams first.
            seen, grams = np.unique(grams, return_inverse=True)
            limit = len(seen)
        grams *= base
        grams += letters[shift : shift + len(grams)]
        limit *= base
    sets = []
    for start, stop in pairwise(ragged.offsets_of(np.array([len(text) for text in padded]))):
        own = np.sort(grams[start : stop - GRAM + 1])
        sets.append(own[ragged.run_heads(own)])
    return sets


class _Sketches:
    """Each gram flips one bit of its set's sketch, so two differ in at most |A Δ B| bits."""

    def __init__(self, sets: list[Array]) -> None:
        self.size = np.array([len(grams) for grams in sets])
        log_bits = max(6, int(self.size.mean()).bit_length() - 1)
        self.words = np.empty((len(sets), 1 << log_bits - 6), dtype=np.uint64)
        for words, grams in zip(self.words, sets, strict=True):
            bit = (grams.view(np.uint64) * _SCATTER >> np.uint64(64 - log_bits)).view(np.int64)
            odd = np.bincount(bit, minlength=1 << log_bits).astype(np.uint8) & 1
            words[:] = np.packbits(odd).view(np.uint64)

    def allowance(self, one: int, others: Array) -> Array:
        """Return the largest |A Δ B| that still links each pair."""
        return (self.size[one] + self.size[others]) // GRAMS_PER_DIFFERENCE

    def may_link(self, one: int, others: Array) -> Array:
        allowance = self.allowance(one, others)
        near = (np.abs(self.size[others] - self.size[one]) <= allowance).nonzero()[0]
        if not len(near):
            return near
        flipped = np.bitwise_count(self.words[others[near]] ^ self.words[one]).sum(axis=1)
        return near[flipped <= allowance[near]]


class _Family:
    """A family finds the exact links among gram sets that resemble one another.

    Each set is kept as its *edits*, its difference from the grams that most sets hold. That leaves
    every A Δ B as it was and is far smaller. Edits that no other set makes are only counted.
    """

    def __init__(self, sets: list[Array]) -> None:
        self.sketches = _Sketches(sets)
        grams, holders = np.unique(np.concatenate(sets), return_counts=True)
        usual = grams[2 * holders > len(sets)]
        edits = [np.setxor1d(own, usual, assume_unique=True) for own in sets]
        self.edit_count = np.array([len(own) for own in edits])
        _, edit, makers = np.unique(np.concatenate(edits), return_inverse=True, return_counts=True)
        shared = makers[edit] > 1
        self.shared = edit[shared]
        self.size = np.bincount(ragged.owners(self.edit_count)[shared], minlength=len(sets))
        self.start = ragged.offsets_of(self.size)
        self.marked = np.zeros(len(makers), dtype=bool)

    def links(self, one: int, others: Array) -> Array:
        allowance = self.sketches.allowance(one, others)
        most = self.edit_count[one] + self.edit_count[others]
        least = most - 2 * np.minimum(self.size[one], self.size[others])
        linked = most <= allowance
        doubtful = (~linked & (least <= allowance)).nonzero()[0]
        doubtful = doubtful[self.sketches.may_link(one, others[doubtful])]
        difference = most[doubtful] - 2 * self._common_edits(one, others[doubtful])
        linked[doubtful] = difference <= allowance[doubtful]
        return linked.nonzero()[0]

    def _common_edits(self, one: int, others: Array) -> Array:
        own = self.shared[self.start[one] : self.start[one + 1]]
        sizes = self.size[others]
        self.marked[own] = True
        hits = self.marked[self.shared[ragged.spans(self.start[others], sizes)]]
        self.marked[own] = False
        return np.diff(hits.nonzero()[0].searchsorted(ragged.offsets_of(sizes)))
