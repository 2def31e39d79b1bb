"""Hold sampled answers as flat arrays. There is no gold, item id or group here.

`Samples` is the stored form. `Candidates` groups each item's samples into its distinct answers, and
`Channel` ranks them by confidence. Every sum runs in sorted order, so row order cannot change a
result, not even in the last bit.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tactgate.base.lazy import lazy
from tactgate.stats import ragged
from tactgate.stats.ragged import Array

T = TypeVar("T")

NO_ANSWER = -1
NO_PRIMARY = -2
MAIN_CHANNEL = "confidence"
NO_LOGPROB = -9999.0  # what OpenAI-style servers write for a probability too small to report
_HUGE, _NO_LOGPROB = np.array(1e30), np.array(NO_LOGPROB)  # Arrays compare faster than floats.


def is_channel(column: str) -> bool:
    return column == MAIN_CHANNEL or column.startswith(f"{MAIN_CHANNEL}_")


def is_measured(confidence: Array) -> Array:
    """Mark the values that are not NaN, infinite, or a finite stand-in for one of those."""
    return (np.abs(confidence) < _HUGE) & (confidence != _NO_LOGPROB)


class AssembledAnswer(NamedTuple):
    """A vote by field can assemble a record that no sample gave."""

    key: str
    sources: Array  # the spellings of the samples that it was put together from


@dataclass(slots=True)
class Samples:
    """All items' samples lie end to end. Spellings are numbered by (answer key, spelling)."""

    sizes: Array  # each item's number of samples
    spelling: Array  # each sample's spelling, or NO_ANSWER
    keys: Sequence[Any]  # the answer key of each spelling, sorted; `str` gives its text
    key_of: Array  # a number for each of those keys, in the same order
    confidence: dict[str, Array]  # by channel, a value a sample; NaN where missing
    primary: Array  # each item's primary spelling, NO_ANSWER or NO_PRIMARY
    model: Array | None = None  # each sample's index in `models`, or -1
    models: tuple[str, ...] = ()  # sorted
    tokens: Array | None = None  # each sample's token count; NaN where missing
    # Votes add these, and they are numbered after the other spellings. Selections share the list.
    assembled: list[AssembledAnswer] = field(default_factory=list)

    def add_assembled(self, answer: AssembledAnswer) -> int:
        """Give an assembled answer a spelling number, and return it."""
        self.assembled.append(answer)
        return len(self.keys) + len(self.assembled) - 1

    def is_assembled(self, spelling: Array) -> Array:
        return spelling >= len(self.keys)

    def select(self, items: Array | slice, rows: Array | slice) -> "Samples":
        return replace(
            self,
            sizes=self.sizes[items],
            spelling=self.spelling[rows],
            confidence={name: values[rows] for name, values in self.confidence.items()},
            primary=self.primary[items],
            model=None if self.model is None else self.model[rows],
            tokens=None if self.tokens is None else self.tokens[rows],
        )

    def values(self, channel: str) -> Array:
        """Return each sample's confidence in a channel, or all NaN if there is no such channel."""
        values = self.confidence.get(channel)
        return np.full(len(self.spelling), np.nan) if values is None else values

    def find_key(self, key: str) -> int:
        """Return the number of an answer key, or NO_ANSWER if no spelling has it."""
        at = bisect_left(self.keys, key, key=str)
        return self.key_of[at] if at < len(self.keys) and str(self.keys[at]) == key else NO_ANSWER

    def keys_at(self, spelling: Array) -> list[Any]:
        """Return the text of each spelling's key, or None where there is no spelling."""
        keys: Any = self.keys
        count, numbers = len(keys), spelling.tolist()
        if isinstance(keys, list) or not count:
            texts = [keys[at] if 0 <= at < count else None for at in numbers]
        else:  # Arrow converts many at once.
            texts = keys.take(spelling.clip(0, count - 1)).to_pylist()
            for at in np.flatnonzero(spelling < 0).tolist():
                texts[at] = None
        for at in np.flatnonzero(spelling >= count).tolist() if self.assembled else ():
            texts[at] = self.assembled[numbers[at] - count].key
        return texts

    def rows_of(self, items: Array) -> Array:
        return ragged.spans(ragged.offsets_of(self.sizes)[items], self.sizes[items])

    def blocks(self) -> Iterator[tuple[slice, slice, "Candidates"]]:
        """Yield (items, rows, candidates) for blocks of items that fit in the CPU's cache."""
        for items, rows in ragged.blocks(self.sizes):
            yield items, rows, Candidates(self.select(items, rows))


class Candidates:
    """A candidate is one distinct answer of an item. They are in order of (item, answer key)."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.items = len(samples.sizes)
        self.row = ragged.sort_within(samples.sizes, samples.spelling)
        self.sample_item = ragged.owners(samples.sizes)
        self.sample_spelling = samples.spelling[self.row]
        self.answered = samples.sizes.astype(np.int64, copy=False)
        if np.count_nonzero(failed := self.sample_spelling < 0):
            failures = np.bincount(self.sample_item[failed], minlength=self.items)
            self.answered = self.answered - failures
            voting = ~failed
            self.row, self.sample_item = self.row[voting], self.sample_item[voting]
            self.sample_spelling = self.sample_spelling[voting]
        key = samples.key_of[self.sample_spelling]
        heads = ragged.run_heads(key, *[self.sample_item] * (self.items > 1))
        self.start, self.count = ragged.runs(heads)
        self.sample_candidate = ragged.owners(self.count)
        self.item = self.sample_item[self.start]
        self.key = key[self.start]
        self.distinct = np.bincount(self.item, minlength=self.items)
        self.contested = len(self.count) > np.count_nonzero(self.distinct)  # Some item has two.
        self._channels: dict[str, Channel] = {}
        self._cache: dict[Hashable, tuple[object, Any]] = {}  # (argument, result) by name

    @lazy
    def twice_place(self) -> Array:
        """This is twice each sample's position in its item, counting from 1."""
        places = np.arange(2, 2 * len(self.sample_item) + 2, 2)
        if self.items > 1:
            return places - 2 * ragged.offsets_of(self.answered)[self.sample_item]
        return places

    def channel(self, name: str = MAIN_CHANNEL) -> "Channel":
        if (channel := self._channels.get(name)) is None:
            channel = self._channels[name] = Channel(self, self.samples.values(name)[self.row])
        return channel

    def cached(self, name: Hashable, given: object, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `name` for as long as `given` is the same object."""
        if (known := self._cache.get(name)) is None or known[0] is not given:
            known = self._cache[name] = given, compute()
        return known[1]

    def per_candidate(self, per_sample: Array) -> Array:
        """Return a value that all of a candidate's samples share, such as being right."""
        return per_sample[self.row[self.start]]

    def item_sum(self, per_candidate: Array) -> Array:
        return np.bincount(self.item, per_candidate, self.items)

    def item_count(self, chosen: Array) -> Array:
        return np.bincount(self.item[chosen], minlength=self.items)

    def item_max(self, per_candidate: Array) -> Array:
        return ragged.segment_max(per_candidate, self.distinct, 0)

    def leaders(self, score: Array) -> Array:
        """Mark the candidates that have their item's top score."""
        return score == self.item_max(score)[self.item]

    def first(self, chosen: Array) -> Array:
        """Return each item's chosen candidate with the smallest answer, or else NO_ANSWER."""
        chosen_rows, result = chosen.nonzero()[0][::-1], np.empty(self.items, dtype=np.int64)
        result.fill(NO_ANSWER)
        result[self.item[chosen_rows]] = chosen_rows  # The last write to an item wins.
        return result

    def best(self, score: Array) -> Array:
        """Return each item's candidate with the top score, or the smallest answer on a tie."""
        return self.first(self.leaders(score))

    @lazy
    def spelling(self) -> Array:
        """Each candidate ships as its most frequent spelling, or the smallest on a tie."""
        first = self.sample_spelling[self.start]
        if not np.count_nonzero(self.sample_spelling != first[self.sample_candidate]):
            return first
        starts, lengths = ragged.runs(ragged.run_heads(self.sample_candidate, self.sample_spelling))
        candidate = self.sample_candidate[starts]
        most = ragged.segment_max(lengths, np.bincount(candidate), 0)
        best = starts[lengths == most[candidate]]
        return self.sample_spelling[best[ragged.run_heads(self.sample_candidate[best])]]

    @lazy
    def key_texts(self) -> list[str]:
        return self.samples.keys_at(self.sample_spelling[self.start])

    def find(self, spelling: Array) -> Array:
        """Return the candidate that equals each item's given answer, or NO_ANSWER if none does."""
        sampled = np.where(self.samples.is_assembled(spelling), NO_ANSWER, spelling)
        return self.first(self.key == at(self.samples.key_of, sampled, NO_ANSWER)[self.item])


class Channel:
    """A channel holds one kind of confidence, sorted within each item with missing values last."""

    def __init__(self, candidates: Candidates, values: Array) -> None:
        # Keeping `candidates` itself would make a cycle, and finished blocks would stay in memory.
        self.item, self.items = candidates.sample_item, candidates.items
        self.size = candidates.answered  # each item's number of samples that have a value
        self._twice_place = candidates.twice_place
        self.ranked, self._count = is_measured(values), candidates.count
        self.complete = np.count_nonzero(self.ranked) == len(values)  # whether none is missing
        if not self.complete:
            values = np.where(self.ranked, values, np.inf)
            self.size = self.size - np.bincount(self.item[~self.ranked], minlength=self.items)
        order = ragged.sort_within(candidates.answered, values)
        self.value, self.candidate = values[order], candidates.sample_candidate[order]
        if not self.complete:
            self.ranked = self.ranked[order]

    @lazy
    def ties(self) -> tuple[Array, Array]:
        """These are the start and the length of each run of equal values in an item."""
        return ragged.runs(ragged.run_heads(self.value, *[self.item] * (self.items > 1)))

    @lazy
    def twice_midrank(self) -> Array:
        """This is twice each value's midrank in its item, or 0 where the value is missing."""
        starts, lengths = self.ties
        ranks = self._twice_place
        if len(starts) < len(ranks):
            ranks = (ranks[starts] + (lengths - 1)).repeat(lengths)
        return self.present(ranks)

    def present(self, per_sample: Array) -> Array:
        """Return the values with 0 wherever the confidence is missing."""
        return per_sample if self.complete else np.where(self.ranked, per_sample, 0)

    def item_sum(self, per_sample: Array) -> Array:
        return np.bincount(self.item, per_sample, self.items)

    def candidate_sum(self, per_sample: Array) -> Array:
        return np.bincount(self.candidate, per_sample, len(self._count))

    def candidate_mean(self) -> Array:
        """Return each candidate's mean confidence, or NaN if none of its samples has one."""
        sums = self.candidate_sum(self.present(self.value))
        if self.complete:
            return sums / self._count
        return ragged.divide(sums, self.candidate_sum(self.ranked), np.nan)

    @lazy
    def phi(self) -> Array:
        """φ is a midrank's normal score, standardised within the item, or 0 if it is missing."""
        item = self.item
        sizes = self.size if self.items == 1 else np.flatnonzero(np.bincount(self.size))
        if len(sizes) == 1:
            v = _normal_quantiles(sizes.item())[self.twice_midrank]
        else:
            table = np.concatenate([_normal_quantiles(m) for m in (0, *sizes.tolist())])
            base = (2 + ragged.offsets_of(2 * sizes + 2))[sizes.searchsorted(self.size)]
            v = table[base[item] + self.twice_midrank]
        m = np.maximum(self.size, 1.0)
        v = self.present(v - (self.item_sum(v) / m)[item])
        sd = np.sqrt(self.item_sum(v * v) / m)
        sd[sd <= 1e-8] = np.inf
        return v / sd[item]


@lru_cache(maxsize=256)
def _normal_quantiles(m: int) -> Array:
    """Return Φ⁻¹(R/(m+1)) at index 2R for every midrank R of m samples, and 0 at index 0."""
    quantile = NormalDist().inv_cdf
    return np.array([0.0, *(quantile(twice / (2 * m + 2)) for twice in range(1, 2 * m + 2))])


def at(values: Array, index: Array, missing: float) -> Array:
    """Return `values[index]`, with `missing` where the index is negative."""
    result = values.take(index, mode="clip") if len(values) else np.empty(len(index), values.dtype)
    result[index < 0] = missing
    return result
