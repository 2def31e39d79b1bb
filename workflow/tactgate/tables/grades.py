"""Match gold to answers that were grouped without it.

The grades of some items are a table: `item_id`, `gold` (null where the item has none),
`right_answers` (the spellings among its own answers that are right) and `gold_in_pool` (whether a
sample, not just the primary answer, gave one).
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from tactgate.answers import MAX_ANSWER_CHARS, extract_gold
from tactgate.answers.extraction.failures import MAY_FAIL, failure
from tactgate.answers.gold import LIST, WORKED_SOLUTION, members
from tactgate.base.errors import InputError, few
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_ANSWER
from tactgate.stats.ragged import Array
from tactgate.tables.grade_lookup import all_answers, among, pack, unpack
from tactgate.tables.items import Items, changes, codes, flags
from tactgate.tables.lexicon import Lexicon
from tactgate.tables.sentence_grading import asserts_gold

VERDICT_GOLD = "(no sample judged right)"


class Grades(NamedTuple):
    table: pa.Table
    conflicts: pa.Array  # items in which one answer was judged both right and wrong
    several: int  # items with more than one accepted answer


def _given(items: Items) -> tuple[Array, Array, Array]:
    """Return the sorted, distinct (item, spelling) pairs, and whether a sample gave each."""
    samples = items.samples
    sampled = ragged.distinct(pack(ragged.owners(samples.sizes), samples.spelling))
    primary = pack(np.arange(len(items)), samples.primary)[samples.primary >= 0]
    pairs = ragged.distinct(np.concatenate([sampled, primary])) if len(primary) else sampled
    item, spelling = unpack(pairs)
    keep = spelling >= 0
    return item[keep], spelling[keep], (among(pairs, sampled) if len(primary) else keep)[keep]


def _table(items: Items, gold: pa.Array, right_answers: pa.Array, reached: Array) -> pa.Table:
    columns = {"item_id": items.ids, "gold": gold, "right_answers": right_answers}
    return pa.table(columns | {"gold_in_pool": np.bincount(reached, minlength=len(items)) > 0})


def _listed(count: int, item: Array, values: pa.Array) -> pa.ListArray:
    offsets = ragged.offsets_of(np.bincount(item, minlength=count)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, values)


def grade(items: Items, gold_item: Array, rows: pa.Table, lexicon: Lexicon) -> Grades:
    """Grade by rows of accepted answers or of verdicts. `gold_item` places each row in `items`."""
    if "gold" in rows.column_names:
        return grade_answers(items, gold_item, rows["gold"].combine_chunks(), lexicon)
    index, correct = (rows[name].to_numpy() for name in ("sample_index", "correct"))
    model = rows["model"].combine_chunks() if "model" in rows.column_names else None
    grades = grade_verdicts(items, gold_item, index, correct, model)
    table = _with_keys(grades.table, gold_item[:0], pa.array([], pa.string()), lexicon)
    return grades._replace(table=table)


def _with_keys(table: pa.Table, item: Array, keys: pa.Array, lexicon: Lexicon) -> pa.Table:
    """Add `gold_keys` if answers are records, to grade fields and records that no sample gave."""
    if lexicon.reader.kind != "json":
        return table
    return table.append_column("gold_keys", _listed(len(table), item, keys))


def graded_by(rows: pa.Table, kind: str) -> str:
    """Name the method by which `grade` recognises a right answer, for the artifacts."""
    if "gold" not in rows.column_names:
        return "verdicts"
    return "whole_words" if kind == "sentence" else "equality"


def accepted_answers(gold_item: Array, gold: pa.Array, lists: bool) -> tuple[Array, pa.Array]:
    """Cut worked solutions to their final answers and, if `lists`, give each member a row."""
    worked = pc.match_substring_regex(gold, WORKED_SOLUTION)
    cut = [extract_gold(text) for text in gold.filter(worked).to_pylist()]
    gold = pc.replace_with_mask(gold, worked, pa.array(cut, gold.type))
    if lists and flags(listed := pc.match_substring_regex(gold, LIST)).any():
        split = [members(text) for text in gold.filter(listed).to_pylist()]
        owners = np.repeat(gold_item[flags(listed)], [len(each) for each in split])
        gold_item = np.concatenate([gold_item[~flags(listed)], owners])
        flat = pa.array([member for each in split for member in each], gold.type)
        gold = pa.concat_arrays([gold.filter(pc.invert(listed)), flat])
    # No answer can be that long, which matters only to an item that accepts nothing else.
    usable = flags(pc.less_equal(pc.utf8_length(gold), MAX_ANSWER_CHARS))
    if usable.all():
        return gold_item, gold
    if len(long := gold.filter(~np.isin(gold_item, gold_item[usable]))):
        raise InputError(
            f"a gold answer is over {MAX_ANSWER_CHARS:,} characters: {few([long[0].as_py()])}"
        )
    return gold_item[usable], gold.filter(usable)


def as_label_sets(gold_item: Array, gold: pa.Array) -> tuple[Array, pa.Array]:
    """Join an item's rows that hold one label each. A row with a list stays a set of its own."""
    listed = flags(pc.match_substring_regex(gold, r"[\[,;|]"))
    rows = pa.table({"item": gold_item, "gold": gold}).filter(~listed)
    sets = rows.group_by("item", use_threads=False).aggregate([("gold", "list")])
    joined = pc.binary_join(sets["gold_list"].combine_chunks(), ", ")
    items = np.concatenate([gold_item[listed], sets["item"].to_numpy()])
    return items, pa.concat_arrays([gold.filter(listed), joined])


def _read_gold(gold: pa.Array, lexicon: Lexicon) -> pa.StructArray:
    """Read gold. A value like `None` is an answer even if dev had none, so its item counts."""
    markers = gold.filter(pc.match_substring_regex(gold, MAY_FAIL)).to_pylist()
    reader = lexicon.reader.for_gold
    real = sorted({*reader.real_answers, *filter(None, map(failure, markers))})
    reader = replace(reader, real_answers=tuple(real))
    return (lexicon if reader == lexicon.reader else Lexicon(reader)).read(gold)


def grade_answers(items: Items, gold_item: Array, gold: pa.Array, lexicon: Lexicon) -> Grades:
    """Grade by accepted answers, as `answers.matches` does for one pair."""
    gold_item, gold = accepted_answers(gold_item, gold, lexicon.reader.gold_lists)
    if lexicon.reader.kind == "labels":
        gold_item, gold = as_label_sets(gold_item, gold)
    raw = gold.dictionary_encode()
    readings = _read_gold(raw.dictionary, lexicon).take(raw.indices)
    rows = pa.table({"item": gold_item, **{f.name: readings.field(f.name) for f in readings.type}})
    rows = rows.filter(readings.field("key").is_valid())
    rows = rows.sort_by([(name, "ascending") for name in ("item", "key", "shown")])
    repeated = ~ragged.run_heads(rows["item"].to_numpy()) & ~changes(rows["key"].combine_chunks())
    rows = rows.filter(~repeated)
    gold_item = rows["item"].to_numpy()
    item, spelling, sampled = _given(items)
    right = np.zeros(len(item), dtype=bool)
    comparisons = [("key", "key")]
    comparisons += [("key", "loose")] * (not rows["loose"].equals(rows["key"]))
    vocabulary = items.vocabulary
    comparisons += [("loose", "key")] * (
        not vocabulary.field("loose").equals(vocabulary.field("key"))
    )
    for answer_field, gold_field in comparisons:
        accepted = rows[gold_field].combine_chunks().dictionary_encode()
        code = codes(pc.index_in(vocabulary.field(answer_field), accepted.dictionary))[spelling]
        right |= among(pack(item, code), np.sort(pack(gold_item, codes(accepted.indices))))
    if lexicon.reader.kind == "sentence":
        right |= asserts_gold(items, item, spelling, gold_item, rows["shown"].combine_chunks())
    counts = np.bincount(gold_item, minlength=len(items))
    joined = pc.binary_join(_listed(len(items), gold_item, rows["shown"].combine_chunks()), " | ")
    right_answers = _listed(len(items), item[right], items.shown(spelling[right]))
    table = _table(
        items, pc.if_else(counts > 0, joined, None), right_answers, item[right & sampled]
    )
    table = _with_keys(table, gold_item, rows["key"].combine_chunks(), lexicon)
    return Grades(table, items.ids[:0], int((counts > 1).sum()))


def grade_verdicts(
    items: Items, judged_item: Array, index: Array, correct: Array, model: pa.Array | None = None
) -> Grades:
    """Grade each answer by the majority of its verdicts. An item counts only if all have one."""
    owner, spelling, sample_index = all_answers(items)
    place = pack(owner, sample_index)
    wanted, samples = pack(judged_item, index), items.samples
    if samples.model is not None and len(wanted):  # sample_index may restart for each model
        places = np.sort(place[sample_index >= 0])
        if (shared := among(wanted, places[~ragged.run_heads(places)])).any():
            if model is None:
                raise InputError("sample_index restarts for each model, so verdicts need `model`")
            sample_model = np.append(samples.model, np.full(len(items), -1))
            verdict_model = codes(pc.index_in(model, pa.array(samples.models)))
            sample_model[~among(place, np.sort(wanted[shared]))] = -1
            numbers = np.unique(np.append(place, wanted), return_inverse=True)[1]
            wanted = pack(numbers[len(place) :], np.where(shared, verdict_model, -1))
            place = pack(numbers[: len(place)], sample_model)
    order = place.argsort()
    if not (exists := among(wanted, place[order])).all():
        ids = pc.unique(items.ids.take(judged_item[~exists])).to_pylist()
        raise InputError(f"item(s) {few(ids)} have a verdict for a sample_index that they lack")
    key_of = np.append(items.samples.key_of, [NO_ANSWER, NO_ANSWER])
    judged_key = key_of[spelling[order[place[order].searchsorted(wanted)]]]
    answers, which = np.unique(pack(judged_item, judged_key), return_inverse=True)
    yes, total = np.bincount(which, correct, len(answers)), np.bincount(which)
    item, given, sampled = _given(items)
    given_key = pack(item, key_of[given])
    has_gold = np.bincount(judged_item, minlength=len(items)) > 0
    has_gold[item[~among(given_key, answers)]] = False
    right = among(given_key, answers[2 * yes > total]) & has_gold[item]
    right_answers = _listed(len(items), item[right], items.shown(given[right]))
    joined = pc.binary_join(right_answers, " | ")
    gold = pc.if_else(has_gold, pc.if_else(pc.equal(joined, ""), VERDICT_GOLD, joined), None)
    table = _table(items, gold, right_answers, item[right & sampled])
    disputed, key = unpack(answers[(yes > 0) & (yes < total)])
    return Grades(table, items.ids.take(np.unique(disputed[key >= 0])), 0)
