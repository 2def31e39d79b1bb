"""Which items of one set are also in another: by content where it can tell, and else by id."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.provenance.ledger import Arrays
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, locate, mix

# The roster's columns that say what an item holds.
PRINTS = ("question_print", "samples_print", "weak_print", "answer_print")
_TYPES = {"items": "<u8", "questions": "<u8", "samples": "<u8", "answers": "<u4", "gold": "<u4"}
# Drawn again, the same items keep at least this share of their leading answers beyond chance.
_RECURRING = 0.4
_ENOUGH_PAIRS = 20
_TELLING_BITS = 20
_ONE = np.uint64(1)


class ItemSet(NamedTuple):
    """A set of items, in order of their ids' fingerprints. A print of 0 says nothing."""

    items: Array
    questions: Array
    samples: Array  # odd where they are too rich to recur by chance
    answers: Array
    gold: Array

    @classmethod
    def of(cls, table: pa.Table) -> "ItemSet":
        """From some of the roster, or a policy's dev items. Format 1 has their ids alone."""
        if "fingerprint" in table.column_names:
            ids = table["fingerprint"].to_numpy()
        else:
            ids = fingerprint(table["item_id"].combine_chunks().cast(pa.string()))
        order = slice(None) if (ids[1:] >= ids[:-1]).all() else ids.argsort()
        none = np.zeros(len(ids), np.uint32)
        if not {*PRINTS} <= {*table.column_names}:
            return cls(ids[order], np.zeros_like(ids), np.zeros_like(ids), none, none)
        question, rich, samples, answer = (table[name].to_numpy()[order] for name in PRINTS)
        return cls(ids[order], question, samples & ~_ONE | (rich != 0), answer, none)

    @classmethod
    def entered(cls, entry: Mapping[str, Any], arrays: Arrays) -> "ItemSet":
        def column(name: str, kind: str) -> Array:
            digest = entry.get(f"{name}_sha256")
            return np.frombuffer(arrays[digest](), kind) if digest else np.zeros(size, kind)

        size = entry["items"]
        return cls(*map(column, _TYPES, _TYPES.values()))

    def fields(self) -> dict[str, bytes]:
        """For a ledger's entry."""
        columns = ((name, c) for name, c in self._asdict().items() if name == "items" or c.any())
        return {name: np.asarray(column, _TYPES[name]).tobytes() for name, column in columns}

    def with_gold(self, rows: pa.Table) -> "ItemSet":
        """`rows` are an item's answers or verdicts, in any order and however often."""
        if "gold" in rows.column_names:
            values = fingerprint(pc.utf8_trim_whitespace(rows["gold"]).combine_chunks())
        else:
            index, correct = (rows[name].to_numpy() for name in ("sample_index", "correct"))
            values = mix((2 * index + correct).astype(np.uint64))
        owner = locate(self.items, rows["fingerprint"].to_numpy())
        pairs = np.sort((owner << 32) + (values >> np.uint64(32)).astype(np.int64))
        pairs, gold = pairs[ragged.run_heads(pairs)], np.zeros(len(self.items), np.uint32)
        np.add.at(gold, pairs >> 32, pairs.astype(np.uint32))
        gold[owner] |= 1
        return self._replace(gold=gold)


def prints_digest(listing: pa.Table) -> str:
    """Binds dev's prints to its policy. Questions are left out, since they reach no policy."""
    digest = hashlib.sha256()
    for name in PRINTS[1:]:
        digest.update(np.asarray(listing[name].to_numpy(), "<u8").tobytes())
    return digest.hexdigest()


def _agreement(ours: Array, theirs: Array) -> tuple[bool, bool]:
    """Whether paired prints agree more often than shuffled ones would, and whether they agree
    too seldom for the same items. Each is a one-sided test at about one in a thousand."""
    known = (ours != 0) & (theirs != 0)
    if not (pairs := int(known.sum())):
        return False, False
    (a, a_count), (b, b_count) = (np.unique(x[known], return_counts=True) for x in (ours, theirs))
    at = locate(a, b)
    chance = float((a_count[at] * b_count)[at >= 0].sum()) / pairs**2
    agreeing, same = int((ours == theirs)[known].sum()), chance + (1 - chance) * _RECURRING

    def margin(rate: float) -> float:
        return 3.1 * math.sqrt(pairs * rate * (1 - rate))

    return agreeing > pairs * chance + margin(chance) + 1, agreeing < pairs * same - margin(same)


def _by_id(ours: ItemSet, theirs: ItemSet) -> Array:
    """An id is the same item, unless the content of all such pairs shows that ids were reused."""
    same = (at := locate(theirs.items, ours.items)) >= 0
    at, answers, questions = at[same], ours.answers[same], ours.questions[same]
    alike, unlike = _agreement(answers, theirs.answers[at])
    if alike or _agreement(ours.gold[same], theirs.gold[at])[0]:
        return same  # whatever the questions say, which may be under another prompt
    asked = (questions != 0) & (theirs.questions[at] != 0) & (questions != theirs.questions[at])
    if len(at) < _ENOUGH_PAIRS:
        asked &= answers != theirs.answers[at]
    same[same] = ~(asked | unlike)
    return same


def _among(ours: Array, theirs: Array) -> Array:
    """Never for a print of 0."""
    found = ours != 0
    found[found] = locate(np.sort(theirs[theirs != 0]), ours[found]) >= 0
    return found


def _plain_samples(samples: Array) -> tuple[Array, Array]:
    return np.unique(samples[(samples & _ONE == 0) & (samples != 0)], return_counts=True)


def _by_plain_samples(ours: ItemSet, theirs: ItemSet) -> Array:
    """Samples that could recur by chance tell together, when too many of the rare ones do.

    A new item repeats one of those seen once with a chance of twice the number seen twice, over
    all that were seen (Good and Turing). They also tell when each occurs exactly as often on both
    sides, in counts too uneven to be by design.
    """
    (a, a_count), (b, b_count) = _plain_samples(ours.samples), _plain_samples(theirs.samples)
    if np.array_equal(a, b) and np.array_equal(a_count, b_count) and len({*a_count.tolist()}) >= 5:
        # Two draws agree on a count of c with a chance of about 1 / sqrt(4 pi c), but for the last.
        bits = np.log2(4 * np.pi * a_count).sum() - np.log2(4 * np.pi * a_count.sum())
        if bits / 2 >= _TELLING_BITS:
            return _among(ours.samples, a)
    shared = np.intersect1d(a[a_count == 1], b[b_count == 1], assume_unique=True)
    rate = 2 * len(ours.items) / max(1, len(theirs.items))
    expected = rate * ((b_count == 2).sum() + 1)
    telling = len(shared) > 1.5 * expected + 5 * math.sqrt((expected + 1) * (1 + rate))
    return _among(ours.samples, shared) if telling else np.zeros(len(ours.items), bool)


def same_items(ours: ItemSet, theirs: ItemSet) -> Array:
    """Which of our items they have too. In doubt, one with the same id is the same."""
    rich = (each.samples * (each.samples & _ONE) for each in (ours, theirs))
    same = _by_id(ours, theirs) | _among(*rich) | _among(ours.questions, theirs.questions)
    if not (ours.questions.any() and theirs.questions.any()):
        same |= _by_plain_samples(ours, theirs)
    return same
