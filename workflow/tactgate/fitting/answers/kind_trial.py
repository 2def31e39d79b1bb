"""Compare a kind of answer with `plain` on dev."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.shapes import ignored_part, is_number, known_unit
from tactgate.fitting.answers.kind_signs import Dev
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint
from tactgate.tables.grade_lookup import mark_correct, pack, unpack
from tactgate.tables.grades import Grades, grade
from tactgate.tables.items import Items, codes, flags
from tactgate.tables.lexicon import Lexicon

_ITEMS, _ITEMS_IF_SLOW = 3_000, {"math": 400}
# With no gold, answers that look as if they differ may be joined in this share of the items.
_BY_CHANCE = 0.02
_MIN_FOLLOW_RATE = 0.6
_HAS_CASE = re.compile(r"[^\W\d_]")


class Trial(NamedTuple):
    kind: str
    items: int
    changed: int  # items whose samples the kind groups or grades otherwise than `plain`
    told_apart: int  # items in which it joins answers that differ
    accuracy: float | None  # the majority vote's accuracy, with tied answers sharing the credit
    plain_accuracy: float | None

    def summary(self) -> str:
        text = f"{self.kind} reads {self.changed:,} of {self.items:,} items otherwise than plain"
        if self.accuracy is None or self.plain_accuracy is None:
            return text
        change = f"from {self.plain_accuracy:.1%} to {self.accuracy:.1%}"
        return f"{text}, and takes the majority's accuracy {change}"


class _GradedSamples(NamedTuple):
    key: Array
    right: Array
    grades: Grades


def try_kind(dev: Dev, kind: str) -> Trial:
    chosen = np.sort(fingerprint(dev.items.ids).argsort()[: _ITEMS_IF_SLOW.get(kind, _ITEMS)])
    items, kept = dev.items.take(chosen), np.isin(dev.gold_item, chosen)
    gold = chosen.searchsorted(dev.gold_item[kept]), dev.rows.filter(kept)
    plain, tried = (_grade(items, *gold, Lexicon(dev.reader(name))) for name in ("plain", kind))
    owner = ragged.owners(items.samples.sizes)
    before, after = (_votes(owner, read.key) for read in (plain, tried))
    changed = np.unique(owner[(before != after) | (plain.right != tried.right)])
    graded = flags(plain.grades.table["gold"].is_valid())
    accuracy, plain_accuracy = (
        majority_accuracy(owner, read.key, read.right, graded) for read in (tried, plain)
    )
    if "correct" in dev.rows.column_names and len(dev.rows):
        # Judges are not consistent, and under `plain` that shows how much.
        apart = len(tried.grades.conflicts) - 2 * len(plain.grades.conflicts)
    elif dev.gold:
        apart = _told_apart(dev, kind)
    else:
        alone = Lexicon(dev.reader(kind)).read(items.vocabulary.field("shown")).field("key")
        key = np.append(codes(alone.dictionary_encode().indices), [-1, -1])
        apart = _items_with_mixed_units(items, owner, key[items.samples.spelling])
        apart *= apart > _BY_CHANCE * len(items)
    return Trial(kind, len(items), len(changed), max(apart, 0), accuracy, plain_accuracy)


def _grade(items: Items, gold_item: Array, rows: pa.Table, lexicon: Lexicon) -> _GradedSamples:
    items = lexicon.match(items)[0]
    if not len(rows):
        rows = pa.table({"gold": pa.array([], pa.string())})
    grades = grade(items, gold_item, rows, lexicon)
    key = np.append(items.samples.key_of, [-1, -1])[items.samples.spelling]
    return _GradedSamples(key, mark_correct(items, grades.table)[0], grades)


def _votes(owner: Array, key: Array) -> Array:
    """Count the samples of its item that share each sample's answer, or 0 if it has none."""
    _, answer, counts = np.unique(pack(owner, key), return_inverse=True, return_counts=True)
    return counts[answer] * (key >= 0)


def majority_accuracy(owner: Array, key: Array, right: Array, graded: Array) -> float | None:
    if not graded.any():
        return None
    votes, most = _votes(owner, key), np.zeros(len(graded), dtype=np.int64)
    np.maximum.at(most, owner, votes)
    top = (votes == most[owner]) & (votes > 0)
    won, tied = (np.bincount(owner, each, len(graded)) for each in (top & right, top))
    # The terms are sorted, so that the sum does not depend on the order of the items.
    return round(float(np.sort((won / np.maximum(tied, 1))[graded]).mean()), 6)


def _told_apart(dev: Dev, kind: str) -> int:
    """Count the dev items where the kind joins gold with a sample that gold shows to differ.

    Gold shows that by having the sample's answer elsewhere or, for a number, by giving a unit.
    """
    plain, tried = dev.reader("plain"), dev.reader(kind)
    at_risk = {gold: part for gold in dev.gold if (part := ignored_part(gold, kind)) is not None}
    if not at_risk:
        return 0
    accepted = list(map(set, dev.gold_by_item))
    elsewhere = set(map(plain.key, at_risk))

    def contradicts(spelling: str, golds: set[str]) -> bool:
        if kind != "number" and plain.key(spelling) not in elsewhere:
            return False
        if (part := ignored_part(spelling, kind)) is None:
            return False
        joined = [gold for gold in golds if tried.key(gold) == tried.key(spelling)]
        if not joined or any(at_risk.get(gold, part) == part for gold in joined):
            return False
        return plain.key(spelling) in elsewhere or not any(map(is_number, joined))

    risky = [item for item, golds in enumerate(accepted) if not at_risk.keys().isdisjoint(golds)]
    if kind == "text":  # A list of aliases is never complete, so what it lacks shows nothing.
        risky = [item for item in risky if len(accepted[item]) == 1]
    rows = np.isin(dev.owner, risky)
    items, spellings = unpack(np.unique(pack(dev.owner[rows], dev.spelling[rows])))
    given = zip(items.tolist(), dev.raw.take(spellings).to_pylist(), strict=True)
    return len({item for item, spelling in given if contradicts(spelling, accepted[item])})


def case_matters(dev: Dev) -> bool:
    """Tell whether gold deliberately tells apart what even `plain` joins, such as CO and Co.

    The difference is deliberate if samples that have both spellings mostly follow their item's
    gold. Otherwise gold was only written in two ways.
    """
    spelled = defaultdict(set)
    for gold in filter(_HAS_CASE.search, dev.gold):
        spelled[gold.lower()].add(gold)
    variants = {gold: same for same in spelled.values() if len(same) > 1 for gold in same}
    item, golds = dev.accepted
    alone = np.bincount(item, minlength=len(dev.items))[item] == 1
    pairs = zip(item[alone].tolist(), golds.filter(alone).to_pylist(), strict=True)
    gold_of = {item: gold for item, gold in pairs if gold in variants}
    rows = np.isin(dev.owner, list(gold_of))
    follows, doubted = defaultdict(list), set()
    given = dev.raw.take(dev.spelling[rows]).to_pylist()
    for at, spelling in zip(dev.owner[rows].tolist(), given, strict=True):
        if spelling in variants[gold := gold_of[at]]:
            follows[gold].append(spelling == gold)
            doubted.update([at] * (spelling != gold))
    rates = sorted(np.mean(each) for each in follows.values())
    return len(doubted) > _BY_CHANCE * len(dev.items) and bool(np.mean(rates) > _MIN_FOLLOW_RATE)


def _items_with_mixed_units(items: Items, owner: Array, key: Array) -> int:
    units = pa.array(map(known_unit, items.vocabulary.field("shown").to_pylist()), pa.string())
    unit = np.append(codes(pc.dictionary_encode(units).indices), [-1, -1])
    given = np.append(flags(pc.not_equal(units, "")), [False, False])[items.samples.spelling]
    pairs = np.stack([pack(owner, key), unit[items.samples.spelling]])[:, given & (key >= 0)]
    answers, counts = np.unique(np.unique(pairs, axis=1)[0], return_counts=True)
    return len(np.unique(unpack(answers[counts > 1])[0]))
