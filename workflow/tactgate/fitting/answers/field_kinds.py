"""Choose, from dev alone, how each field of a record is read.

A difference that gold makes (of order, of spelling, of null from missing) counts where the samples
follow gold in it more than chance would. Otherwise it is an accident of how gold was written.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from tactgate.answers.numbers.conventions import Conventions
from tactgate.answers.reader import Reader
from tactgate.answers.reading import REPLY, Reading
from tactgate.answers.records.json_search import JsonNumber, find_object
from tactgate.answers.records.record_reader import (
    IGNORED,
    MEMBERS,
    ORDERED,
    UNORDERED,
    fields_of,
    key_text,
    scalar_text,
    usual_units,
    walk,
    without_units,
)
from tactgate.base.errors import few
from tactgate.base.surrogates import encodable
from tactgate.fitting.answers.convention_selection import fit_conventions
from tactgate.fitting.answers.kind_signs import Dev, are_numbers_if_rewritten
from tactgate.stats.candidates import NO_PRIMARY, Samples
from tactgate.tables.fingerprints import fingerprint
from tactgate.tables.items import Items, codes, order_vocabulary, vocabulary_keys

MAX_FIELDS = 300  # the commonest get a kind of their own, and the rest are `plain`
_ITEMS, _SAMPLES, _SEARCHED = 1_000, 4_000, 100
_WITNESSES, _MAX_WITNESS_CHARS = 30, 1_000
_ABOVE_CHANCE = 0.25  # how far samples must follow gold, from chance (0) to always (1)
_HAS_DIGIT = re.compile("[0-9]").search
_LEADING_ZERO = re.compile("0[0-9]+")

Values = dict[str, list[Any]]  # a record's values by path; a list's members share one path


class _RecordItem(NamedTuple):
    gold: list[Values]
    samples: list[Values]


def are_records(dev: Dev) -> bool:
    if dev.gold:
        return dev.share(find_object, dev.gold) >= 0.9 and dev.share(find_object, dev.replies) > 0.1
    # With no gold to say so, an object amid other text may as well be part of a program.
    return dev.share(_is_mostly_object, dev.replies) > 0.5


def _is_mostly_object(spelling: str) -> bool:
    return bool((found := find_object(spelling)) and len(spelling) - found.end + found.start < 16)


def choose_fields(dev: Dev, choose: Callable[[Dev], str]) -> Reader:
    """Return the reader of dev's records. `choose` picks the kind for the values of one field."""
    items, preset = _records(dev, _ITEMS), dev.requested.fields
    style, gold_style = _conventions(items)

    def choose_value(field: Dev) -> str:
        return "number" if are_numbers_if_rewritten(field, style, gold_style) else choose(field)

    golds = Counter(path for item in items for record in item.gold for path in record)
    given = Counter(path for item in items for record in item.samples for path in record)
    paths = sorted(golds | given, key=lambda path: (-golds[path], -given[path], path))
    paths, kinds = sorted(paths[: MAX_FIELDS + 1]), dict[str, str]()
    for path in filter(None, paths):
        if golds and not golds[path]:
            # A field that comes only now and then may be one that gold rightly lacks.
            if 2 * given[path] > given[""] and not _is_inside(path, kinds | preset):
                kinds[path] = IGNORED
        elif path not in preset and (kind := _value_kind(items, path, choose_value)):
            kinds[path] = kind
    reader = replace(dev.reader("json"), fields=kinds | preset, real_answers=(), gold_lists=False)
    # A unit goes unsaid only where gold never says one.
    units = usual_units(reader.fields, list(dev.spellings)[:_SAMPLES])
    units |= dict.fromkeys(usual_units(reader.fields, list(dev.gold)[:_ITEMS]), "$")
    reader = replace(reader, units=units, conventions=style, gold_conventions=gold_style)
    for path in sorted(paths, key=len, reverse=True):  # Inner lists come before outer ones.
        if path not in reader.fields and (order := _list_kind(items, path, reader)):
            reader = replace(reader, fields=reader.fields | {path: order})
    nulls = tuple(path for path in paths if path and _null_matters(items, path))
    reader = replace(reader, fields=dict(sorted(reader.fields.items())), null_fields=nulls)
    reader = replace(reader, whole_objects=dev.requested.kind == "json")
    short = [spelling for spelling in dev.spellings if len(spelling) <= _MAX_WITNESS_CHARS]
    return replace(reader, witness={s: reader.key(s) for s in sorted(short[:_WITNESSES])})


def _conventions(items: list[_RecordItem]) -> tuple[Conventions, Conventions]:
    """Fit one pair of conventions for all fields. JSON's own numbers say nothing of them."""
    pairs, given, gold = [], list[str](), list[str]()
    for item in items:
        for path in {path for record in item.gold + item.samples for path in record}:
            wanted, texts = ([t for t in _scalars(side, path) if _HAS_DIGIT(t)] for side in item)
            texts = [text for text in texts if not isinstance(text, JsonNumber)]
            pairs += [(text, wanted[0]) for text in texts if wanted]
            given += texts
            gold += [text for text in wanted if not isinstance(text, JsonNumber)]
    return fit_conventions(given, gold, pairs)


def field_warnings(dev: Dev, reader: Reader) -> list[str]:
    warnings = []
    if reader.kind != "json":
        if dev.requested.kind == "auto" and dev.share(_is_mostly_object, dev.gold) >= 0.9:
            warnings.append(
                "Dev's gold is JSON objects, but its answers are not. If the objects in `text` "
                "have a field called answer, only that was taken: set answers.kind to json."
            )
        return warnings
    ignored = [p for p, kind in reader.fields.items() if kind == IGNORED]
    if unasked := [path for path in ignored if path not in dev.requested.fields]:
        warnings.append(
            f"Dev's gold never has {few(unasked)}. Such a field is shipped, but neither voted on "
            "nor graded, so ACCEPT says nothing of it."
        )
    if (lost := 1 - dev.share(find_object, dev.replies)) > 0.05:
        warnings.append(f"{lost:.0%} of dev's answers hold no whole JSON object, and so no answer.")
    items = _records(dev, _SEARCHED)
    seen = {path for item in items for record in item.samples for path in record}
    if unknown := sorted(dev.requested.fields.keys() - seen):
        warnings.append(f"answers.fields names {few(unknown)}, which dev's answers lack.")
    if hopeless := _never_right(items, reader):
        warnings.append(
            f"Hardly any sample has gold's value for {few(hopeless)}, so hardly any record is "
            "right. Gold may write it in another form; `answers.fields` can have it ignored."
        )
    return warnings


def _never_right(items: list[_RecordItem], reader: Reader) -> list[str]:
    def values(records: list[Values], side: Reader) -> set[tuple[str, str]]:
        keys = (key_text(side.record.key(record[""][0]) or {}) for record in records)
        return {pair for key in keys for pair in fields_of(without_units(key)).items()}

    wanted, given = Counter[str](), Counter[str]()
    for gold, samples in (map(values, item, (reader.for_gold, reader)) for item in items):
        wanted.update({path for path, _ in gold})
        given.update({path for path, _ in gold & samples})
    return sorted(path for path, n in wanted.items() if n >= 10 and 20 * given[path] < n)


def _is_inside(path: str, kinds: dict[str, str]) -> bool:
    outer = (name for name, kind in kinds.items() if kind == IGNORED)
    return any(path.startswith((f"{name}.", name + MEMBERS)) for name in outer)


def _records(dev: Dev, most: int) -> list[_RecordItem]:
    """Parse some of dev's items, in an order that does not depend on the order of the rows."""
    chosen = fingerprint(dev.items.ids).argsort()[:most]
    sizes = dev.items.samples.sizes[chosen]
    chosen = chosen[sizes.cumsum() - sizes < _SAMPLES]
    items = {item: _RecordItem([], []) for item in chosen.tolist()}
    golds = filter(None, map(find_object, sorted(dev.gold)[:_ITEMS]))
    names = frozenset(name for found in golds for name in found.record)
    for side, (owner, texts) in enumerate([dev.accepted, (dev.owner, dev.raw.take(dev.spelling))]):
        kept = np.isin(owner, chosen)
        rows = zip(owner[kept].tolist(), texts.filter(kept).to_pylist(), strict=True)
        for item, text in sorted(rows):
            if found := find_object(text.removeprefix(REPLY), names):
                values = defaultdict(list)
                for path, value in walk(found.record):
                    values[encodable(path)].append(value)
                items[item][side].append(dict(values))
    return list(items.values())


def _scalars(records: list[Values], path: str) -> list[str]:
    values = (value for record in records for value in record.get(path, ()))
    return [
        value if isinstance(value, JsonNumber) else scalar_text(value)
        for value in values
        if isinstance(value, bool) or (isinstance(value, str) and value.strip())
    ]


def _follows_gold(cases: Iterable[tuple[bool, float]]) -> bool:
    """Tell whether (follows gold, chance of that) cases beat chance, or there are no cases."""
    hits, chance, count = np.array([(*case, 1) for case in cases]).reshape(-1, 3).sum(axis=0)
    return bool(hits - chance >= _ABOVE_CHANCE * (count - chance) - 1e-9)


def _value_kind(items: list[_RecordItem], path: str, choose: Callable[[Dev], str]) -> str | None:
    gold, given = ([_scalars(item[side], path) for item in items] for side in (0, 1))
    known = {text for texts in (gold if any(gold) else given) for text in texts}
    if not known:
        values = (v for item in items for r in item.gold + item.samples for v in r.get(path, ()))
        return None if any(isinstance(value, dict | list) for value in values) else "plain"
    if _spelling_matters(gold, given):
        return "exact"
    if not any(given) or any(map(_LEADING_ZERO.fullmatch, known)):  # 007 is a name
        return "plain"
    kind = choose(_field_as_dev(gold, given))
    return "text" if kind == "sentence" else kind


def _spelling_matters(gold: list[list[str]], given: list[list[str]]) -> bool:
    """Tell whether gold deliberately has strings that `plain` would join, such as 1.10 and 1.1."""
    key, spelled = Reader("plain").key, defaultdict(set)
    for text in (text for texts in gold for text in texts if not isinstance(text, JsonNumber)):
        spelled[key(text)].add(text.strip())
    pairs = [
        (text, wanted)
        for wanted, texts in zip(gold, given, strict=True)
        if len(wanted) == 1 and key(wanted[0]) and len(spelled[key(wanted[0])]) > 1
        for text in texts
        if key(text) == key(wanted[0])
    ]
    usual, total = Counter(text for text, _ in pairs), Counter(key(text) for text, _ in pairs)
    cases = [(text == wanted, usual[wanted] / total[key(text)]) for text, [wanted] in pairs]
    return any(0 < chance < 1 for _, chance in cases) and _follows_gold(cases)


def _field_as_dev(gold: list[list[str]], given: list[list[str]]) -> Dev:
    kept = [at for at, texts in enumerate(given) if texts]
    raw = pa.array([text for at in kept for text in given[at]], pa.string()).dictionary_encode()
    readings = pa.StructArray.from_arrays([raw.dictionary] * 3, Reading._fields)
    vocabulary, code = order_vocabulary(readings)
    sizes, none = np.array([len(given[at]) for at in kept]), np.full(len(kept), NO_PRIMARY)
    samples = Samples(sizes, code[codes(raw.indices)], *vocabulary_keys(vocabulary), {}, none)
    ids, blank = pa.array(map(str, kept)), pa.nulls(len(kept), pa.string())
    index, no = np.arange(len(raw)), np.zeros(len(kept), bool)
    items = Items(ids, blank, samples, vocabulary, index, none, blank, no, no)
    owner = np.arange(len(kept)).repeat([len(gold[at]) for at in kept])
    rows = pa.table({"gold": pa.array([text for at in kept for text in gold[at]], pa.string())})
    return Dev(items, owner, rows, Reader("auto"))


def _list_kind(items: list[_RecordItem], path: str, reader: Reader) -> str | None:
    """Choose a list's kind: order matters unless samples give gold's members in any order."""

    def lists(records: list[Values]) -> list[tuple[str, ...]]:
        values = (v for record in records for v in record.get(path, ()) if isinstance(v, list))
        return [tuple(key_text(reader.record.key(m, path + MEMBERS)) for m in v) for v in values]

    gold, given = ([lists(item[side]) for item in items] for side in (0, 1))
    if not any(gold):
        return ORDERED if any(given) else None
    cases, orders = [], Counter(order for each in gold for order in each if len(set(order)) > 1)
    for wanted, each in zip(gold, given, strict=True):
        accepted, sets = set(wanted), {tuple(sorted(order)) for order in wanted if order in orders}
        alike = (order for order in each if tuple(sorted(order)) in sets)
        cases += [(order in accepted, 1 / math.factorial(len(set(order)))) for order in alike]
    # Where every gold has the same members, the task is to order them.
    ranking = len(orders) > 1 and len({tuple(sorted(order)) for order in orders}) == 1
    return ORDERED if ranking or _follows_gold(cases) else UNORDERED


def _null_matters(items: list[_RecordItem], path: str) -> bool:
    """Tell whether gold deliberately has the field both null and missing."""

    def nulls(records: list[Values]) -> list[bool]:
        return [path in each for each in records if each.get(path, [None]) == [None]]

    pairs = [(null, g) for item in items for g in nulls(item.gold) for null in nulls(item.samples)]
    if MEMBERS in path or any(len({pair[side] for pair in pairs}) < 2 for side in (0, 1)):
        return False
    share = sum(null for null, _ in pairs) / len(pairs)
    return _follows_gold((null == gold, share if gold else 1 - share) for null, gold in pairs)
