"""Measure how an item's samples agree field by field, and assemble a record by voting on each.

The code works on answer keys and counts whole numbers, so no order or batch changes a result.
"""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from tactgate.answers.records.record_reader import (
    fields_of,
    is_unordered,
    key_text,
    unordered,
)
from tactgate.policy.prediction import Prediction
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_ANSWER, AssembledAnswer, Candidates, at
from tactgate.stats.ragged import Array

_EMPTY_RECORD = "{}"


class _Cells(NamedTuple):
    """A cell is one field of one record. The candidates come first, then any other records.

    A slot is one field of one item, whichever records have it.
    """

    record: Array  # each cell's candidate or, past those, its item's other record
    slot: Array  # each cell's slot
    value: Array  # a number for each cell's slot and value together
    slot_item: Array
    slot_path: Array  # indices into `paths`
    paths: list[str]
    present: Array  # how many samples have each slot's field
    votes: Array  # how many samples give each value


def _numbering() -> defaultdict[Any, int]:
    return defaultdict(itertools.count().__next__)


class _FieldIds:
    """Each (path, value) pair is numbered once, for the vote, its ties and the gate."""

    def __init__(self, candidates: Candidates) -> None:
        self.numbers, self._known = _numbering(), dict[str, tuple[int, ...]]()
        self.keys = candidates.key_texts
        self.of_candidates = list(map(self.of, self.keys))

    @staticmethod
    def within(candidates: Candidates) -> "_FieldIds":
        return candidates.cached("field ids", None, lambda: _FieldIds(candidates))

    def of(self, key: str) -> tuple[int, ...]:
        if key not in self._known:
            self._known[key] = tuple(map(self.numbers.__getitem__, fields_of(key).items()))
        return self._known[key]


def _cells(candidates: Candidates, others: Collection[str] = ()) -> _Cells:
    known, paths = _FieldIds.within(candidates), _numbering()
    each, pairs = [*known.of_candidates, *map(known.of, others)], known.numbers
    pair = np.fromiter(itertools.chain.from_iterable(each), int)
    path_of = np.fromiter(map(paths.__getitem__, map(itemgetter(0), pairs)), int)
    record = ragged.owners(np.fromiter(map(len, each), int))
    item = np.concatenate([candidates.item, np.arange(len(others))])[record]
    count = np.concatenate([candidates.count, np.zeros(len(others), int)])[record]
    slots, slot = np.unique(item * len(paths) + path_of[pair], return_inverse=True)
    value = np.unique(item * len(pairs) + pair, return_inverse=True)[1]
    present, votes = (np.bincount(place, count).astype(int) for place in (slot, value))
    return _Cells(record, slot, value, *np.divmod(slots, len(paths) or 1), [*paths], present, votes)


def closeness(candidates: Candidates) -> Array:
    """Weigh each candidate by how many values it shares with the samples, and then by its count.

    To lack a field is a value too. An item's least close candidate has only its count as weight.
    """
    cells, answered = _cells(candidates), candidates.answered[candidates.item]
    lacking = (candidates.answered[cells.slot_item] - cells.present)[cells.slot]
    shared = np.bincount(cells.record, cells.votes[cells.value] - lacking, len(candidates.count))
    above_least = shared + candidates.item_max(-shared)[candidates.item]
    return above_least * (answered + 1) + candidates.count


class FieldSupport:
    """Field support counts the samples behind each field of a record, which none need equal."""

    def __init__(self, candidates: Candidates, records: Collection[str]) -> None:
        self._answered, self._cells = candidates.answered, (cells := _cells(candidates, records))
        shipped = cells.record >= len(candidates.count)
        lacking = candidates.answered[cells.slot_item] - cells.present
        own = np.full(len(lacking), -1)
        own[cells.slot[shipped]] = cells.value[shipped]
        self._has = own >= 0
        self._support = np.where(self._has, at(cells.votes, own, 0), lacking)
        self._rival = lacking * self._has
        differing = cells.value != own[cells.slot]
        np.maximum.at(self._rival, cells.slot[differing], cells.votes[cells.value[differing]])
        beyond = np.unique(cells.record[~self._has[cells.slot]])
        self._adding = np.bincount(
            candidates.item[beyond], candidates.count[beyond], candidates.items
        )

    @staticmethod
    def of(prediction: Prediction) -> "FieldSupport":
        def measure() -> FieldSupport:
            keys = prediction.keys()
            return FieldSupport(prediction.candidates, [key or _EMPTY_RECORD for key in keys])

        return prediction.candidates.cached("field support", prediction.spelling, measure)

    def features(self, k: Array) -> dict[str, Array]:
        """Return features that never rise when a sample fails or leaves a value of the record.

        They are taken over the record's own fields, which no sample changes, and one more: that
        it has no others. A record's `support` is that of its weakest field.
        """
        answered, has = self._answered, self._has
        item = np.concatenate([self._cells.slot_item[has], np.arange(len(answered))])
        support = np.concatenate([self._support[has], answered - self._adding])
        rival = np.concatenate([self._rival[has], self._adding])
        order = np.lexsort((support, item))
        item, support, rival = item[order], support[order], rival[order]
        sizes = np.bincount(item, minlength=len(answered))
        weakest, failed = support[ragged.offsets_of(sizes)[:-1]], k - answered
        lead = -ragged.segment_max(rival - support, sizes, 0) - failed
        joint = np.bincount(item, np.log((support + 0.5) / (k[item] + 0.5)), len(answered))
        return {
            "support": weakest / k,
            "fields:log_odds": np.log((weakest + 0.5) / (k - weakest + 0.5)),
            "fields:lead": lead / k,
            "fields:joint": np.exp(joint).round(12),
        }

    def tied(self) -> Array:
        """Mark the items with a field in which another value has as many samples."""
        level = self._cells.slot_item[self._support == self._rival]
        return np.bincount(level, minlength=len(self._answered)) > 0

    def disputed(self) -> Array:
        """Return each item's fields in which a sample has another value, least backed first."""
        cells = self._cells
        slots = np.flatnonzero(self._support < self._answered[cells.slot_item])
        columns = (cells.slot_item, self._support, cells.slot_path)
        rows = zip(*(column[slots].tolist() for column in columns), strict=True)
        names: list[list[str]] = [[] for _ in range(len(self._answered))]
        for item, _, path in sorted((i, support, cells.paths[p]) for i, support, p in rows):
            names[item].append(path)
        return np.fromiter(map(tuple, names), object)


def vote_by_field(candidates: Candidates, weights: Array) -> Prediction:
    """Return the record that has each field's commonest value.

    A tie goes to the value of the candidate with the most weight.
    """
    keys, winner = _FieldIds.within(candidates).keys, candidates.best(weights)
    spelling = at(candidates.spelling, winner, NO_ANSWER)
    rows = ragged.offsets_of(candidates.answered)
    order = np.lexsort((-weights, candidates.item)).tolist()
    starts, counts = ragged.offsets_of(candidates.distinct).tolist(), candidates.count.tolist()
    # A candidate with a majority wins every field.
    for item in np.flatnonzero(2 * at(candidates.count, winner, 1) <= candidates.answered).tolist():
        own = {keys[each]: each for each in order[starts[item] : starts[item + 1]]}
        key = _voted(tuple((key, counts[each]) for key, each in own.items()))
        winner[item] = own.get(key, NO_ANSWER)
        if key in own:
            spelling[item] = candidates.spelling[own[key]]
        else:
            sources = candidates.sample_spelling[rows[item] : rows[item + 1]].copy()
            spelling[item] = candidates.samples.add_assembled(AssembledAnswer(key, sources))
    prediction = Prediction(candidates, spelling, winner, np.zeros(len(winner), bool), weights)
    return prediction._replace(tied=FieldSupport.of(prediction).tied())


@lru_cache(maxsize=1 << 14)  # Fitting a stopping rule meets the same few samples many times.
def _voted(given: tuple[tuple[str, int], ...]) -> str:
    return key_text(_vote([(json.loads(key), count) for key, count in given]) or {})


def _vote(given: list[tuple[Any, int]], lacking: int = 0) -> Any:
    """Vote on the shape (an object, a list or one value), and then on the winning shape's parts.

    `lacking` samples have no such field. They lose a tie.
    """
    first, total = given[0][0], sum(count for _, count in given)
    if 2 * sum(count for key, count in given if key == first) > total + lacking:
        return first
    shapes, votes = defaultdict(list), defaultdict[Any, int](int)
    for key, count in given:
        shape = (type(key), is_unordered(key)) if isinstance(key, dict | list) else key
        shapes[shape].append((key, count))
        votes[shape] += count
    votes[None] += lacking
    shape, total = max(votes.items(), key=lambda pair: pair[1])
    if not isinstance(shape, tuple):
        return shape
    if shape[0] is dict:
        by_name = defaultdict(list)
        for key, count in shapes[shape]:
            for name, value in key.items():
                by_name[name].append((value, count))
        voted = {n: _vote(each, total - sum(c for _, c in each)) for n, each in by_name.items()}
        return {name: value for name, value in voted.items() if value is not None} or None
    length = _vote([(len(key), count) for key, count in shapes[shape]])
    if not shape[1]:
        # One member too many or too few would put all after it out of place.
        alike = [(key, count) for key, count in shapes[shape] if len(key) == length]
        return [_vote([(key[at], count) for key, count in alike]) for at in range(length)]
    members = Counter[tuple[str, int]]()
    for key, count in shapes[shape]:
        for text, times in Counter(map(key_text, key[1:])).items():
            members.update(dict.fromkeys(((text, nth) for nth in range(times)), count))
    return unordered([json.loads(text) for (text, _), _ in members.most_common(length - 1)])
