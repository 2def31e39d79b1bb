"""Describe dev's answers and gold, and tell which kinds of answer they could be."""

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
_SAMPLE_SIZE = 4_000
_SOME, _MOST, _NEARLY_ALL, _ALL = 0.02, 0.7, 0.9, 0.98


class Dev:
    """Dev holds the dev items with their answers as spelled, and the gold rows, if any."""

    def __init__(self, items: Items, gold_item: Array, rows: pa.Table, requested: Reader) -> None:
        self.items, self.gold_item, self.rows, self.requested = items, gold_item, rows, requested
        self.raw = items.vocabulary.field("shown")
        owner, spelling, _ = all_answers(items)
        self.owner, self.spelling = owner[spelling >= 0], spelling[spelling >= 0]
        counts = np.bincount(self.spelling, minlength=len(self.raw))
        # The order of the hashes gives a fair draw, whatever order the rows came in.
        order = fingerprint(self.raw).argsort()
        order = order[counts[order] > 0]
        self.spellings: dict[str, int] = dict(
            zip(self.raw.take(order).to_pylist(), counts[order].tolist(), strict=True)
        )

    def reader(self, kind: str) -> Reader:
        known = {"real_answers": self.real_answers, "gold_lists": self.gold_lists}
        return replace(self.requested, kind=kind, citations=kind == "sentence", **known)

    def rewritten(self, answer: Callable[[str], str], gold: Callable[[str], str] = str) -> "Dev":
        texts = pa.array([answer(text) or None for text in self.raw.to_pylist()], pa.string())
        readings = pa.StructArray.from_arrays([texts] * 3, Reading._fields)
        items, rows = self.items.respelled(readings, self.items.samples.spelling), self.rows
        if self.gold and gold is not str:
            rows = pa.table({"gold": pa.array(map(gold, rows["gold"].to_pylist()), pa.string())})
        return Dev(items, self.gold_item, rows, self.requested)

    @cached_property
    def as_sets(self) -> "Dev":
        """Return dev with a gold list, or an item's rows of one label each, as one answer."""
        dev = Dev(self.items, self.gold_item, self.rows, self.requested)
        dev.accepted = as_label_sets(*self._accepted(lists=False))
        return dev

    @cached_property
    def drawn(self) -> list[tuple[int, str, int]]:
        """Return the item, text and count of each distinct spelling in a fair draw of items."""
        pairs, counts = np.unique(pack(self.owner, self.spelling), return_counts=True)
        item, spelling = unpack(pairs)
        order = fingerprint(self.items.ids).argsort()
        sizes = np.bincount(item, minlength=len(order))[order]
        kept = np.isin(item, order[sizes.cumsum() - sizes < _SAMPLE_SIZE])
        texts = self.raw.take(spelling[kept]).to_pylist()
        return list(zip(item[kept].tolist(), texts, counts[kept].tolist(), strict=True))

    @cached_property
    def gold_by_item(self) -> list[list[str]]:
        golds: list[list[str]] = [[] for _ in range(len(self.items))]
        for item, gold in zip(self.accepted[0].tolist(), self.accepted[1].to_pylist(), strict=True):
            golds[item].append(gold)
        return golds

    def expected_answers(self, read: Callable[[str], str | None]) -> list[list[str]]:
        """Return each item's gold or, if dev has none, its commonest answer under `read`."""
        if self.gold:
            return self.gold_by_item
        given = [Counter[str]() for _ in range(len(self.items))]
        for item, spelling, samples in self.drawn:
            if answer := read(spelling):
                given[item][answer] += samples
        return [[answer for answer, _ in each.most_common(1)] for each in given]

    def expected_keys(self, reader: Reader) -> list[set[str]]:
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
        """Return the item of each accepted answer, and the answers."""
        return self._accepted(self.gold_lists)

    @cached_property
    def gold_lists(self) -> bool:
        """Tell whether bracketed gold lists accepted answers: not if answers are such lists too."""
        item, gold = self._accepted(lists=False)
        listed = item[flags(pc.match_substring_regex(gold, LIST))]
        if not len(listed):  # The holdout may have some, and in mathematics they are intervals.
            doubtful = flags(pc.match_substring_regex(self.raw, rf"{LIST}|\\"))[self.spelling]
            return self.requested.kind != "math" and not doubtful.any()
        several = flags(pc.match_substring_regex(self.raw, shapes.SEVERAL))
        is_list = several[self.spelling[np.isin(self.owner, listed)]]
        return bool(is_list.sum() < 0.1 * len(is_list))

    @cached_property
    def real_answers(self) -> tuple[str, ...]:
        """Return the failure markers that gold accepts, or that a verdict calls right."""
        right = self.accepted[1]
        if "correct" in self.rows.column_names and (marked := _markers(self.raw)):
            lexicon = Lexicon(Reader("exact", real_answers=tuple(marker for _, marker in marked)))
            grades = grade(lexicon.match(self.items)[0], self.gold_item, self.rows, lexicon)
            right = grades.table["right_answers"].combine_chunks().flatten()
        return tuple(sorted({marker for _, marker in _markers(right)}))

    @cached_property
    def failures(self) -> dict[str, int]:
        marked = (s for s, marker in _markers(self.raw) if marker not in self.real_answers)
        return {s: self.spellings[s] for s in sorted(marked) if s in self.spellings}

    @cached_property
    def answers(self) -> Counter[str]:
        """Count a systematic sample of the answers, leaving out failures and unmarked replies."""
        return _subsample({s: n for s, n in self._given.items() if not s.startswith(REPLY)})

    @cached_property
    def replies(self) -> Counter[str]:
        """Count a sample like `answers`, with each unmarked reply taken as an answer."""
        return _subsample(self._given)

    @cached_property
    def _given(self) -> dict[str, int]:
        return {s: n for s, n in self.spellings.items() if s.strip() and s not in self.failures}

    @cached_property
    def gold(self) -> Counter[str]:
        """Count the accepted answers, leaving out failure markers such as `None`."""
        markers = dict(_markers(self.accepted[1]))
        return Counter(gold for gold in self.accepted[1].to_pylist() if gold not in markers)

    def share(self, test: Callable[[str], object], among: Counter[str] | None = None) -> float:
        """Return the share of the answers, or of `among`, that passes a test."""
        counts = self.answers if among is None else among
        return sum(n for s, n in counts.items() if test(s)) / max(counts.total(), 1)


def _markers(spellings: pa.Array) -> list[tuple[str, str]]:
    sifted = pc.unique(spellings.filter(pc.match_substring_regex(spellings, MAY_FAIL)))
    return [(s, marker) for s in sifted.to_pylist() if (marker := failure(s))]


def _subsample(counts: dict[str, int]) -> Counter[str]:
    ends = np.cumsum([0, *counts.values()])
    drawn = np.diff(ends * min(_SAMPLE_SIZE, ends[-1]) // max(ends[-1], 1)).tolist()
    return Counter({s.removeprefix(REPLY): n for s, n in zip(counts, drawn, strict=True) if n})


def _are_options(dev: Dev) -> bool:
    if not dev.gold:
        return dev.share(shapes.names_option) >= _NEARLY_ALL
    if dev.share(shapes.is_option, dev.gold) < _ALL or dev.share(dev.reader("choice").read) < _SOME:
        return False
    # Where every gold has the same letters, the task is to order them.
    keys = {dev.reader("choice").key(gold) or "" for gold in dev.gold}
    return not all("," in key and "A, B, C, D, E, F, G, H, I, J".startswith(key) for key in keys)


def _are_numbers(dev: Dev) -> bool:
    """Tell whether `number` suits dev. Gold must need no unit, and no number but the last."""
    if dev.share(shapes.is_beyond_numbers) >= _SOME:
        return False
    quantities = dev.share(shapes.is_quantity)
    if not dev.gold:
        return quantities >= _NEARLY_ALL and dev.share(shapes.is_number) >= 0.2
    others = Counter({gold: n for gold, n in dev.gold.items() if not shapes.is_number(gold)})
    if quantities < 0.5 or len(set(map(shapes.known_unit, others)) - {""}) > 1:
        return False
    rare = others.total() <= (1 - _ALL) * dev.gold.total()
    return rare or all(shapes.unit_or_word(g) == "%" and shapes.is_quantity(g) for g in others)


def are_numbers_if_rewritten(dev: Dev, style: Conventions, gold_style: Conventions) -> bool:
    """Tell whether the answers are numbers once they and gold are in the default conventions."""
    rewritten = style.decimal_comma or gold_style.decimal_comma or style.out_of
    return bool(rewritten) and _are_numbers(dev.rewritten(style.rewrite, gold_style.rewrite))


def _are_dates(dev: Dev) -> bool:
    return dev.share(lambda text: find_date(text, True), dev.gold or None) >= _NEARLY_ALL


def _are_mathematics(dev: Dev) -> bool:
    written = max(dev.share(shapes.is_math), dev.share(shapes.is_math, dev.gold))
    return written >= _SOME and dev.share(shapes.is_formula, dev.gold or None) >= _MOST


def _are_sentences(dev: Dev) -> bool:
    return dev.share(is_sentence, dev.replies) > 0.5 and not (
        dev.share(shapes.is_number, dev.gold) >= _ALL
        or dev.share(shapes.is_option, dev.gold) >= _ALL
    )


def _are_words(dev: Dev) -> bool:
    return dev.share(shapes.is_words, dev.gold or None) >= (_MOST if dev.gold else _NEARLY_ALL)


# Kinds are tried in this order. Each has a test of whether it suits dev, and a name for messages.
KIND_TESTS: dict[str, tuple[Callable[[Dev], bool], str]] = {
    "date": (_are_dates, "dates"),
    "choice": (_are_options, "option letters"),
    "number": (_are_numbers, "numbers"),
    "math": (_are_mathematics, "mathematics"),
    "sentence": (_are_sentences, "sentences"),
    "text": (_are_words, "words"),
}
