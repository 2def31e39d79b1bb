"""What dev's answers and gold look like, and which kinds of answer they could be."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from tactgate.answers import shapes
from tactgate.answers.dates import find_date
from tactgate.answers.extraction.failures import MAY_FAIL, failure
from tactgate.answers.gold import LIST
from tactgate.answers.numbers.conventions import Conventions
from tactgate.answers.reader import Reader
from tactgate.answers.reading import REPLY, Reading
from tactgate.answers.text.words import is_sentence
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint
from tactgate.tables.grade_lookup import all_answers, pack, unpack
from tactgate.tables.grades import accepted_answers, as_label_sets, grade
from tactgate.tables.items import Items, flags
from tactgate.tables.lexicon import Lexicon

# Shares of the answers are estimated on this many samples.
_LOOKED_AT = 4_000
_SOME, _MOST, _NEARLY_ALL, _ALL = 0.02, 0.7, 0.9, 0.98


class Dev:
    """Dev's items with their answers as spelled, and gold's rows, which may be none."""

    def __init__(self, items: Items, gold_item: Array, rows: pa.Table, asked: Reader) -> None:
        self.items, self.gold_item, self.rows, self.asked = items, gold_item, rows, asked
        self.raw = items.vocabulary.field("shown")
        owner, spelling, _ = all_answers(items)
        self.owner, self.spelling = owner[spelling >= 0], spelling[spelling >= 0]
        counts = np.bincount(self.spelling, minlength=len(self.raw))
        # In the order of their hashes: a fair draw, whatever order the rows came in.
        order = fingerprint(self.raw).argsort()
        order = order[counts[order] > 0]
        self.spellings: dict[str, int] = dict(
            zip(self.raw.take(order).to_pylist(), counts[order].tolist(), strict=True)
        )

    def reader(self, kind: str) -> Reader:
        known = {"real_answers": self.real_answers, "gold_lists": self.gold_lists}
        return replace(self.asked, kind=kind, citations=kind == "sentence", **known)

    def rewritten(self, answer: Callable[[str], str], gold: Callable[[str], str] = str) -> "Dev":
        """Return dev with each spelling and each gold rewritten."""
        texts = pa.array([answer(text) or None for text in self.raw.to_pylist()], pa.string())
        readings = pa.StructArray.from_arrays([texts] * 3, Reading._fields)
        items, rows = self.items.respelled(readings, self.items.samples.spelling), self.rows
        if self.gold and gold is not str:
            rows = pa.table({"gold": pa.array(map(gold, rows["gold"].to_pylist()), pa.string())})
        return Dev(items, self.gold_item, rows, self.asked)

    @cached_property
    def as_sets(self) -> "Dev":
        """Dev with a list in gold, or an item's rows of one label each, taken as one answer."""
        dev = Dev(self.items, self.gold_item, self.rows, self.asked)
        dev.accepted = as_label_sets(*self._accepted(lists=False))
        return dev

    @cached_property
    def drawn(self) -> list[tuple[int, str, int]]:
        """The item, text and count of each distinct spelling, in a fair draw of the items."""
        pairs, counts = np.unique(pack(self.owner, self.spelling), return_counts=True)
        item, spelling = unpack(pairs)
        order = fingerprint(self.items.ids).argsort()
        sizes = np.bincount(item, minlength=len(order))[order]
        kept = np.isin(item, order[sizes.cumsum() - sizes < _LOOKED_AT])
        texts = self.raw.take(spelling[kept]).to_pylist()
        return list(zip(item[kept].tolist(), texts, counts[kept].tolist(), strict=True))

    @cached_property
    def gold_by_item(self) -> list[list[str]]:
        golds: list[list[str]] = [[] for _ in range(len(self.items))]
        for item, gold in zip(self.accepted[0].tolist(), self.accepted[1].to_pylist(), strict=True):
            golds[item].append(gold)
        return golds

    def expected_answers(self, read: Callable[[str], str | None]) -> list[list[str]]:
        """Return each item's gold. Where dev has none, its commonest answer stands in for it.

        `read` gives the answer of a spelling, if it has one.
        """
        if self.gold:
            return self.gold_by_item
        given = [Counter[str]() for _ in range(len(self.items))]
        for item, spelling, samples in self.drawn:
            if answer := read(spelling):
                given[item][answer] += samples
        return [[answer for answer, _ in each.most_common(1)] for each in given]

    def expected_keys(self, reader: Reader) -> list[set[str]]:
        """Return the keys of each item's `expected_answers`."""
        if not self.gold:
            return list(map(set, self.expected_answers(reader.key)))
        distinct = pc.unique(self.accepted[1])
        keys = Lexicon(reader.for_gold).read(distinct).field("key").to_pylist()
        key = dict(zip(distinct.to_pylist(), keys, strict=True))
        return [{key[gold] for gold in golds if key[gold]} for golds in self.gold_by_item]

    def _accepted(self, lists: bool) -> tuple[Array, pa.Array]:
        if "gold" not in self.rows.column_names or not len(self.rows):
            return self.gold_item[:0], pa.array([], pa.string())
        return accepted_answers(self.gold_item, self.rows["gold"].combine_chunks(), lists)

    @cached_property
    def accepted(self) -> tuple[Array, pa.Array]:
        """The item of each accepted answer, and the answer."""
        return self._accepted(self.gold_lists)

    @cached_property
    def gold_lists(self) -> bool:
        """Gold in square brackets lists accepted answers, unless answers are such lists too."""
        item, gold = self._accepted(lists=False)
        listed = item[flags(pc.match_substring_regex(gold, LIST))]
        if not len(listed):  # The holdout may have some, and in mathematics they are intervals.
            doubtful = flags(pc.match_substring_regex(self.raw, rf"{LIST}|\\"))[self.spelling]
            return self.asked.kind != "math" and not doubtful.any()
        several = flags(pc.match_substring_regex(self.raw, shapes.SEVERAL))
        theirs = several[self.spelling[np.isin(self.owner, listed)]]
        return bool(theirs.sum() < 0.1 * len(theirs))

    @cached_property
    def real_answers(self) -> tuple[str, ...]:
        """The failure markers that gold accepts, or that a verdict calls right."""
        right = self.accepted[1]
        if "correct" in self.rows.column_names and (marked := _markers(self.raw)):
            lexicon = Lexicon(Reader("exact", real_answers=tuple(marker for _, marker in marked)))
            grades = grade(lexicon.match(self.items)[0], self.gold_item, self.rows, lexicon)
            right = grades.table["right_answers"].combine_chunks().flatten()
        return tuple(sorted({marker for _, marker in _markers(right)}))

    @cached_property
    def failures(self) -> dict[str, int]:
        """The spellings that mark a failure, with their counts."""
        marked = (s for s, marker in _markers(self.raw) if marker not in self.real_answers)
        return {s: self.spellings[s] for s in sorted(marked) if s in self.spellings}

    @cached_property
    def answers(self) -> Counter[str]:
        """A systematic sample of the answers, failures and unmarked replies aside."""
        return _draw({s: n for s, n in self._given.items() if not s.startswith(REPLY)})

    @cached_property
    def replies(self) -> Counter[str]:
        """The same, with each whole reply that marks no answer taken as one."""
        return _draw(self._given)

    @cached_property
    def _given(self) -> dict[str, int]:
        return {s: n for s, n in self.spellings.items() if s.strip() and s not in self.failures}

    @cached_property
    def gold(self) -> Counter[str]:
        """Every accepted answer, but for those such as `None`."""
        return Counter(gold for gold in self.accepted[1].to_pylist() if not failure(gold))

    def share(self, test: Callable[[str], object], among: Counter[str] | None = None) -> float:
        """The share of the answers, or of `among`, that passes a test."""
        counts = self.answers if among is None else among
        return sum(n for s, n in counts.items() if test(s)) / max(counts.total(), 1)


def _markers(spellings: pa.Array) -> list[tuple[str, str]]:
    sifted = pc.unique(spellings.filter(pc.match_substring_regex(spellings, MAY_FAIL)))
    return [(s, marker) for s in sifted.to_pylist() if (marker := failure(s))]


def _draw(counts: dict[str, int]) -> Counter[str]:
    ends = np.cumsum([0, *counts.values()])
    drawn = np.diff(ends * min(_LOOKED_AT, ends[-1]) // max(ends[-1], 1)).tolist()
    return Counter({s.removeprefix(REPLY): n for s, n in zip(counts, drawn, strict=True) if n})


def _options(dev: Dev) -> bool:
    if not dev.gold:
        return dev.share(shapes.names_option) >= _NEARLY_ALL
    if dev.share(shapes.is_option, dev.gold) < _ALL or dev.share(dev.reader("choice").read) < _SOME:
        return False
    # Where every gold has the same letters, the task is to order them.
    keys = {dev.reader("choice").key(gold) or "" for gold in dev.gold}
    return not all("," in key and "A, B, C, D, E, F, G, H, I, J".startswith(key) for key in keys)


def _numbers(dev: Dev) -> bool:
    """`number` drops units, and all but the last number, so gold must have no use for them."""
    if dev.share(shapes.is_beyond_numbers) >= _SOME:
        return False
    quantities = dev.share(shapes.is_quantity)
    if not dev.gold:
        return quantities >= _NEARLY_ALL and dev.share(shapes.is_number) >= 0.2
    others = Counter({gold: n for gold, n in dev.gold.items() if not shapes.is_number(gold)})
    if quantities < 0.5 or len(set(map(shapes.measure, others)) - {""}) > 1:
        return False
    rare = others.total() <= (1 - _ALL) * dev.gold.total()
    return rare or all(shapes.unit(gold) == "%" and shapes.is_quantity(gold) for gold in others)


def are_other_numbers(dev: Dev, ours: Conventions, theirs: Conventions) -> bool:
    """Tell whether the answers are numbers once they and gold are in the default conventions."""
    rewritten = ours.decimal_comma or theirs.decimal_comma or ours.out_of
    return bool(rewritten) and _numbers(dev.rewritten(ours.rewrite, theirs.rewrite))


def _dates(dev: Dev) -> bool:
    return dev.share(lambda text: find_date(text, True), dev.gold or None) >= _NEARLY_ALL


def _mathematics(dev: Dev) -> bool:
    written = max(dev.share(shapes.is_math), dev.share(shapes.is_math, dev.gold))
    return written >= _SOME and dev.share(shapes.is_formula, dev.gold or None) >= _MOST


def _sentences(dev: Dev) -> bool:
    return dev.share(is_sentence, dev.replies) > 0.5 and not (
        dev.share(shapes.is_number, dev.gold) >= _ALL
        or dev.share(shapes.is_option, dev.gold) >= _ALL
    )


def _words(dev: Dev) -> bool:
    return dev.share(shapes.is_words, dev.gold or None) >= (_MOST if dev.gold else _NEARLY_ALL)


# In the order in which they are tried: when each kind suits, and what its answers are.
SUITS: dict[str, tuple[Callable[[Dev], bool], str]] = {
    "date": (_dates, "dates"),
    "choice": (_options, "option letters"),
    "number": (_numbers, "numbers"),
    "math": (_mathematics, "mathematics"),
    "sentence": (_sentences, "sentences"),
    "text": (_words, "words"),
}
