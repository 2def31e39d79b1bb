"""Find the items that an earlier batch already had, as in a cumulative export, to count them once.

An id alone proves nothing, since many logs count from 0 in every batch. Nor do short samples,
which new items often share. So two batches are compared as a whole: items are the same where far
more of the pairs with one id, or one question, agree than chance would have it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.monitoring.batches import BatchFolder
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, locate, mix
from tactgate.tables.items import flags

Z = 4.0  # standard errors by which agreement must exceed chance
SAME_ANSWERS = 0.8  # of the accepted answers of items that were only sampled again
SAME_SAMPLES = 0.95  # of the questions that were exported again under new ids
MAX_MISSES = 3  # how many earlier batches may prove unrelated before the search for more ends
_SIGNALS = ("samples", "agreement", "margin", "entropy", "distinct", "confidence", "p_correct")


class _Prints(NamedTuple):
    """Prints are hashes of each item's content. A `question` or `samples` of 0 is unknown."""

    id: Array
    question: Array
    samples: Array  # 0 unless the samples vary too much to recur by chance
    answer: Array
    outcome: Array  # the answer and the signals, which the same samples always give again
    accepted: Array

    def take(self, rows: Array | slice) -> "_Prints":
        return _Prints(*(column[rows] for column in self))


def _prints(batch: BatchFolder) -> _Prints:
    decisions = batch.decisions("item_id", "answer", "decision", *_SIGNALS)
    ids, answer = (
        fingerprint(decisions[name].cast(pa.string()).fill_null("").combine_chunks())
        for name in ("item_id", "answer")
    )
    outcome = answer
    for name in decisions.column_names[3:]:
        values = decisions[name].cast(pa.float64()).fill_null(0).to_numpy().astype(np.float32)
        outcome = mix(outcome ^ values.view(np.uint32))
    accepted = flags(pc.equal(decisions["decision"], "ACCEPT"))
    question, samples = batch.content_prints()
    return _Prints(ids, question, samples, answer, outcome, accepted)


def _latest_earlier(keys: Array, batch: Array) -> Array:
    """Return, for each item, the last item of an earlier batch with its nonzero key, or -1."""
    order = keys.argsort(kind="stable")
    starts, sizes = ragged.runs(ragged.run_heads(keys[order], batch[order]))
    found = ~ragged.run_heads(keys[order])[starts] & (keys[order[starts]] != 0)
    earlier = np.empty(len(keys), dtype=np.int64)
    earlier[order] = np.where(found, order[starts - 1], -1).repeat(sizes)
    return earlier


def _pairs(new: Array, old: Array) -> tuple[Array, Array]:
    """Return the rows in `new` and in `old` of the nonzero keys that each has exactly once."""

    def singles(keys: Array) -> tuple[Array, Array]:
        values, rows, counts = np.unique(keys, return_index=True, return_counts=True)
        return values[(counts == 1) & (values != 0)], rows[(counts == 1) & (values != 0)]

    (new_keys, new_rows), (old_keys, old_rows) = singles(new), singles(old)
    at = locate(old_keys, new_keys)
    return new_rows[at >= 0], old_rows[at[at >= 0]]


def _recurrence(new: Array, old: Array) -> tuple[float, Array]:
    """Estimate the share of pairs that are one item twice, which is 0 unless it is beyond chance.

    Also return each pair's chance of agreeing if its two items were unrelated.
    """
    values, counts = np.unique(old, return_counts=True)
    equal, at = new == old, locate(values, new)
    chance = (np.where(at >= 0, counts[at], 0) - equal) / max(len(old) - 1, 1)
    excess, noise = equal.sum() - chance.sum(), math.sqrt(chance @ (1 - chance) + 1)
    if equal.all():
        return 1.0, chance
    return (excess / (len(new) - chance.sum()) if excess > Z * noise else 0.0), chance


def _same_by_id(new: _Prints, old: _Prints) -> Array:
    """Return a mask of the pairs, matched by id, that are the same item twice."""
    share, chance = _recurrence(new.outcome, old.outcome)
    same = (new.outcome == old.outcome) & (share > (1 - share) * chance)
    # The others may have gained samples, or been sampled again, and then keep their answers.
    new, old = new.take(~same), old.take(~same)
    kept = (new.answer == old.answer)[new.accepted & old.accepted]
    if len(new.id) >= Z**2 and kept.sum() >= SAME_ANSWERS * len(kept):
        same[~same] = _recurrence(new.answer, old.answer)[0] > 0
    return same


def _shared_items(new: _Prints, old: _Prints) -> Iterator[tuple[Array, Array]]:
    """Yield rows of `new`, and the rows of `old` that are the same items."""
    new_rows, old_rows = _pairs(new.id, old.id)
    a, b = new.question[new_rows], old.question[old_rows]
    new_rows, old_rows = (rows[(a == b) | (a == 0) | (b == 0)] for rows in (new_rows, old_rows))
    same = _same_by_id(new.take(new_rows), old.take(old_rows))
    yield new_rows[same], old_rows[same]
    # A question that someone asks again is new traffic, and has samples of its own.
    new_rows, old_rows = _pairs(new.question, old.question)
    same = new.outcome[new_rows] == old.outcome[old_rows]
    if len(same) >= Z**2 and same.mean() >= SAME_SAMPLES:
        yield new_rows[same], old_rows[same]


def first_occurrences(batches: Sequence[BatchFolder]) -> Array:
    """Number the items of all batches end to end, and give each the number of its first copy."""
    every = _Prints(*map(np.concatenate, zip(*map(_prints, batches), strict=True)))
    sizes = np.array([batch.summary.items for batch in batches])
    batch, starts = ragged.owners(sizes), ragged.offsets_of(sizes)
    earlier = _latest_earlier(every.samples, batch)
    # Comparing every two batches would take too long, so each item points to a likely one.
    likely = _latest_earlier(every.id ^ every.outcome, batch)
    for keys in (every.question, every.id):
        likely = np.where(likely >= 0, likely, _latest_earlier(keys, batch))
    first = np.arange(len(batch))
    for rows in map(slice, starts[1:-1], starts[2:]):
        found, hints, misses = earlier[rows], likely[rows], 0
        sources, votes = np.unique(batch[hints[(hints >= 0) & (found < 0)]], return_counts=True)
        for source in sources[np.argsort(-votes, kind="stable")]:
            unmatched = np.count_nonzero(found < 0)
            old = every.take(slice(starts[source], starts[source + 1]))
            for new_rows, old_rows in _shared_items(every.take(rows), old):
                found[new_rows] = starts[source] + old_rows
            misses += np.count_nonzero(found < 0) == unmatched
            if misses == MAX_MISSES:
                break
        first[rows] = np.where(found >= 0, first[found], first[rows])
    return first
