"""The choice of kind on public traces. `pytest -s -m ''` prints the table in docs/answers.md."""

import csv

import numpy as np
import pyarrow.parquet as pq
import pytest

from spelled import spelled
from tactgate.answers import matches, read_answer
from tactgate.answers.reader import Reader
from tactgate.fitting.answers.kind_selection import choose_reader
from tactgate.fitting.answers.kind_trial import majority_accuracy
from tactgate.stats import ragged
from tactgate.tables.fingerprints import fingerprint, uniform
from tactgate.tables.grade_lookup import mark_correct
from tactgate.tables.grades import grade
from tactgate.tables.lexicon import Lexicon


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


# Each set's listed kind, the kind that auto gives, and the reference data's majority accuracy.
SETS = [
    ("real/cotuq_gsm8k_llama8b", "number", "number", 0.586),
    ("real/cotuq_svamp_llama8b", "number", "number", 0.771),
    ("real/lmu_gsm8k_llama3b", "number", "number", 0.864),
    ("real/lmu_boolq_llama3b", "plain", "label", 0.779),
    ("real/mav_math_gemini15flash", "math", "math", 0.582),
    slow("real/sal_math500_llama8b_beam_prm", "math", "math", 0.572),
    ("real/trecdl19_pointwise", "plain", "label", 0.434),
    ("real/mot_date_gpt35", "plain", "date", 0.655),
    ("many/rasc_gsm8k_gpt35", "number", "plain", 0),
    ("many/rasc_mathqa_gpt35", "choice", "choice", 0),
    ("many/esc_letters_gpt35", "text", "text", 0),
    slow("many/boinf_mixed_pool5", "plain", "math", 0),
    ("many/ac_date_pool2", "plain", "date", 0),
    slow("many/bse_triviaqa_pool4", "text", "text", 0),
]


def load(folder):
    return spelled(*(pq.read_table(folder / f"{n}.parquet") for n in ("trajectories", "gold")))


def on_half(items, gold_item, rows, kind, seed=0):
    dev = np.flatnonzero(uniform(fingerprint(items.ids), seed, "split") < 0.5)
    kept = np.isin(gold_item, dev)
    gold = dev.searchsorted(gold_item[kept]), rows.filter(kept)
    return choose_reader(items.take(dev), *gold, Reader(kind))[0]


def accuracy(items, gold_item, rows, reader):
    lexicon = Lexicon(reader)
    items = lexicon.match(items)[0]
    grades = grade(items, gold_item, rows, lexicon).table
    key = np.append(items.samples.key_of, [-1, -1])[items.samples.spelling]
    every = np.ones(len(items), dtype=bool)  # Gold that a kind cannot read counts against it.
    return majority_accuracy(
        ragged.owners(items.samples.sizes), key, mark_correct(items, grades)[0], every
    )


@pytest.mark.parametrize(("name", "listed", "kind", "reference"), SETS)
def test_auto_scores_as_the_listed_kind_does(shared, name, listed, kind, reference):
    data = load(shared / name)
    reader = on_half(*data, "auto")
    assert reader.kind == kind
    auto, plain = (accuracy(*data, each) for each in (reader, Reader("plain")))
    best = auto if kind == listed else accuracy(*data, Reader(listed))
    print(f"\n| {name[5:]} | `{kind}` | {plain:.3f} | {auto:.3f} | `{listed}` {best:.3f} |")
    assert auto >= max(best, plain, reference) - 0.01


@pytest.mark.long
@pytest.mark.parametrize(("name", "listed", "kind", "reference"), SETS)
def test_every_split_gives_one_kind(shared, name, listed, kind, reference):
    data = load(shared / name)
    assert {on_half(*data, "auto", seed).kind for seed in range(10)} == {kind}


@pytest.mark.parametrize("name", ["evouna_triviaqa_pool5", slow("se_triviaqa_qwen3b_sentences")])
def test_sentences_are_recognised(shared, name):
    assert on_half(*load(shared / "many" / name), "auto").kind == "sentence"


def test_equal_answers_match(shared):
    with (shared / "paper/equal_answers.csv").open(encoding="utf-8", newline="") as file:
        pairs = [(row["answer"], row["gold"]) for row in csv.DictReader(file)]
    assert pairs
    assert [p for p in pairs if not matches(*(read_answer(s, "math") for s in p))] == []
