"""Find the items that two sets share: by content where that is conclusive, and else by id."""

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

# These columns of the roster hold hashes of an item's content.
PRINTS = ("question_print", "samples_print", "weak_print", "answer_print")
_TYPES = {"items": "<u8", "questions": "<u8", "samples": "<u8", "answers": "<u4", "gold": "<u4"}
# Sampled again, the same items keep at least this share of their commonest answers beyond chance.
_RECURRING = 0.4
_ENOUGH_PAIRS = 20
_MIN_EVIDENCE_BITS = 20
_ONE = np.uint64(1)


class ItemSet(NamedTuple):
    """An item set holds hashes of ids and content, in order of id hash. A hash of 0 is unknown."""

    items: Array
    questions: Array
    samples: Array  # odd where the samples are too varied to recur by chance
    answers: Array
    gold: Array

    @classmethod
    def of(cls, table: pa.Table) -> "ItemSet":
        """Build the set from roster rows or a policy's dev items. Format 1 has their ids alone."""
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
    def from_entry(cls, entry: Mapping[str, Any], arrays: Arrays) -> "ItemSet":
        def column(name: str, kind: str) -> Array:
            digest = entry.get(f"{name}_sha256")
            return np.frombuffer(arrays[digest](), kind) if digest else np.zeros(size, kind)

        size = entry["items"]
        return cls(*map(column, _TYPES, _TYPES.values()))

    def fields(self) -> dict[str, bytes]:
        """Return the arrays that a ledger entry stores, leaving out any that is all unknown."""
        columns = ((name, c) for name, c in self._asdict().items() if name == "items" or c.any())
        return {name: np.asarray(column, _TYPES[name]).tobytes() for name, column in columns}

    def with_gold(self, rows: pa.Table) -> "ItemSet":
        """Add a hash of each item's gold or verdicts. The rows' order and repeats do not matter."""
        if "gold" in rows.column_names:
            values = fingerprint(pc.utf8_trim_whitespace(rows["gold"]).combine_chunks())
        else:
            index, correct = (rows[name].to_numpy() for name in ("sample_index", "correct"))
            values = mix((2 * index + correct).astype(np.uint64))
        owner = locate(self.items, rows["fingerprint"].to_numpy())
        pairs = ragged.distinct((owner << 32) + (values >> np.uint64(32)).astype(np.int64))
        gold = np.zeros(len(self.items), np.uint32)
        np.add.at(gold, pairs >> 32, pairs.astype(np.uint32))
        gold[owner] |= 1
        return self._replace(gold=gold)


def prints_digest(listing: pa.Table) -> str:
    """Return the digest that binds dev's hashes to its policy, which no question text reaches."""
    digest = hashlib.sha256()
    for name in PRINTS[1:]:
        digest.update(np.asarray(listing[name].to_numpy(), "<u8").tobytes())
    return digest.hexdigest()


def _agreement(new: Array, old: Array) -> tuple[bool, bool]:
    """Test whether paired hashes agree beyond chance, and whether too seldom for the same items.

    Each is a one-sided test at about one in a thousand.
    """
    known = (new != 0) & (old != 0)
    if not (pairs := int(known.sum())):
        return False, False
    (a, a_count), (b, b_count) = (np.unique(x[known], return_counts=True) for x in (new, old))
    at = locate(a, b)
    chance = float((a_count[at] * b_count)[at >= 0].sum()) / pairs**2
    agreeing, same = int((new == old)[known].sum()), chance + (1 - chance) * _RECURRING

    def margin(rate: float) -> float:
        return 3.1 * math.sqrt(pairs * rate * (1 - rate))

    return agreeing > pairs * chance + margin(chance) + 1, agreeing < pairs * same - margin(same)


def _by_id(new: ItemSet, old: ItemSet) -> Array:
    """Match items by id, unless the content of all such pairs shows that ids were reused."""
    same = (at := locate(old.items, new.items)) >= 0
    at, answers, questions = at[same], new.answers[same], new.questions[same]
    alike, unlike = _agreement(answers, old.answers[at])
    if alike or _agreement(new.gold[same], old.gold[at])[0]:
        return same  # The questions may still differ, as under another prompt.
    other_question = (questions != 0) & (old.questions[at] != 0) & (questions != old.questions[at])
    if len(at) < _ENOUGH_PAIRS:
        other_question &= answers != old.answers[at]
    same[same] = ~(other_question | unlike)
    return same


def _among(new: Array, old: Array) -> Array:
    """Return which new hashes are among the old ones. A hash of 0 never is."""
    found = new != 0
    found[found] = locate(np.sort(old[old != 0]), new[found]) >= 0
    return found


def _plain_samples(samples: Array) -> tuple[Array, Array]:
    return np.unique(samples[(samples & _ONE == 0) & (samples != 0)], return_counts=True)


def _by_plain_samples(new: ItemSet, old: ItemSet) -> Array:
    """Match items whose samples could recur by chance, if too many of the rare ones do recur.

    A new item repeats one of those seen once with a chance of twice the number seen twice, over all
    that were seen (Good and Turing). Items also match if each hash occurs exactly as often in both
    sets, in counts too uneven to be by design.
    """
    (a, a_count), (b, b_count) = _plain_samples(new.samples), _plain_samples(old.samples)
    if np.array_equal(a, b) and np.array_equal(a_count, b_count) and len({*a_count.tolist()}) >= 5:
        # Two draws agree on a count of c with a chance of about 1 / sqrt(4 pi c), but for the last.
        bits = np.log2(4 * np.pi * a_count).sum() - np.log2(4 * np.pi * a_count.sum())
        if bits / 2 >= _MIN_EVIDENCE_BITS:
            return _among(new.samples, a)
    shared = np.intersect1d(a[a_count == 1], b[b_count == 1], assume_unique=True)
    rate = 2 * len(new.items) / max(1, len(old.items))
    expected = rate * ((b_count == 2).sum() + 1)
    significant = len(shared) > 1.5 * expected + 5 * math.sqrt((expected + 1) * (1 + rate))
    return _among(new.samples, shared) if significant else np.zeros(len(new.items), bool)


def same_items(new: ItemSet, old: ItemSet) -> Array:
    """Return which items of `new` are also in `old`. In doubt, the same id is the same item."""
    rich = (each.samples * (each.samples & _ONE) for each in (new, old))
    same = _by_id(new, old) | _among(*rich) | _among(new.questions, old.questions)
    if not (new.questions.any() and old.questions.any()):
        same |= _by_plain_samples(new, old)
    return same
