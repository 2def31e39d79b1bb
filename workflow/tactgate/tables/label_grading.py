"""Say whether given answers are right, from labels that may leave that unknown.

A label holds gold, verdicts on some answers, or both. Each is graded as a study grades it. Gold
tells of every answer, whereas a verdict tells only of the answer that it names.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tactgate.stats.candidates import NO_PRIMARY, Samples
from tactgate.stats.ragged import Array, offsets_of
from tactgate.tables.grade_lookup import among, mark_correct, pack
from tactgate.tables.grades import grade_answers, grade_verdicts
from tactgate.tables.items import Items, codes, flags, order_vocabulary, vocabulary_keys
from tactgate.tables.lexicon import Lexicon

RIGHT, WRONG, UNKNOWN = 1, 0, -1


class LabelTexts(NamedTuple):
    """Each answer or gold text has the number of its label. The numbers never decrease."""

    label: Array
    text: pa.Array


def _as_items(answers: LabelTexts, labels: int, lexicon: Lexicon) -> Items:
    """Make an item of each label, whose samples are its answers."""
    encoded = answers.text.dictionary_encode()
    vocabulary, code = order_vocabulary(lexicon.read(encoded.dictionary))
    spelling = np.append(code, -1)[codes(encoded.indices)]
    sizes, primary = np.bincount(answers.label, minlength=labels), np.full(labels, NO_PRIMARY)
    samples = Samples(sizes, spelling, *vocabulary_keys(vocabulary), {}, primary)
    index = np.arange(len(spelling)) - offsets_of(sizes)[answers.label]
    blank, no = pa.nulls(labels, pa.string()), np.zeros(labels, bool)
    return Items(blank, blank, samples, vocabulary, index, np.full(labels, -1), blank, no, no)


def judge_by_gold(answers: LabelTexts, gold: LabelTexts, lexicon: Lexicon) -> Array:
    """Return RIGHT or WRONG for each answer, or UNKNOWN where its label has no readable gold."""
    labels = max(answers.label.max(initial=0), gold.label.max(initial=0)) + 1
    items = _as_items(answers, labels, lexicon)
    grades = grade_answers(items, gold.label, gold.text, lexicon).table
    known = flags(grades["gold"].is_valid())[answers.label]
    return np.where(known, mark_correct(items, grades)[0], UNKNOWN)


def judge_by_verdicts(
    answers: LabelTexts, judged: LabelTexts, correct: Array, lexicon: Lexicon
) -> Array:
    """Return RIGHT or WRONG for each answer, or UNKNOWN where no verdict names an equal answer.

    `correct` is the verdict on each of `judged`. To give no answer is wrong under any verdict.
    """
    labels = max(answers.label.max(initial=0), judged.label.max(initial=0)) + 1
    # Reading both together gives equal answers the same key.
    both = pa.concat_arrays([answers.text, judged.text])
    read = _as_items(LabelTexts(np.zeros(len(both), int), both), 1, lexicon).samples
    key, judged_key = np.split(np.append(read.key_of, -1)[read.spelling], [len(answers.text)])
    items = _as_items(judged, labels, lexicon)
    grades = grade_verdicts(items, judged.label, items.sample_index, correct).table
    asked, named = pack(answers.label, key), pack(judged.label, judged_key)
    known = among(asked, np.sort(named)) | ((key < 0) & (items.samples.sizes > 0)[answers.label])
    return np.where(known, among(asked, np.sort(named[mark_correct(items, grades)[0]])), UNKNOWN)
