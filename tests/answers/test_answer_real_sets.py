"""Answer matching on public traces. `pytest -s` prints the table in docs/answers.md."""

import csv
from collections import Counter, defaultdict

import pyarrow.parquet as pq
import pytest

from tactgate.answers import extract_gold, matches, read_answer, suggest_kind

# Each set's kind, and the majority accuracy that the reference data lists for it.
SETS = {
    "cotuq_gsm8k_llama8b": ("number", 0.586),
    "cotuq_svamp_llama8b": ("number", 0.771),
    "lmu_gsm8k_llama3b": ("number", 0.864),
    "lmu_boolq_llama3b": ("auto", 0.779),
    "mav_math_gemini15flash": ("math", 0.582),
    "sal_math500_llama8b_beam_prm": ("math", 0.572),
    "trecdl19_pointwise": ("auto", 0.434),
    "mot_date_gpt35": ("auto", 0.655),
}


def rows(path, column):
    table = pq.read_table(path, columns=["item_id", column]).drop_null().to_pydict()
    return list(zip(table["item_id"], table[column], strict=True))


def majority_accuracy(folder, kind):
    samples = rows(folder / "trajectories.parquet", "answer")
    readings = {spelling: read_answer(spelling, kind) for spelling in {s for _, s in samples}}
    votes = defaultdict(Counter)
    for item, spelling in samples:
        if reading := readings[spelling]:
            votes[item][reading._replace(shown="")] += 1
    credit = []
    for item, spelling in rows(folder / "gold.parquet", "gold"):
        gold = read_answer(extract_gold(spelling), kind)
        most = max(votes[item].values(), default=0)
        right = [matches(answer, gold) for answer, n in votes[item].items() if n == most]
        credit.append(sum(right) / len(right) if right else 0)
    return sum(credit) / len(credit)


@pytest.mark.parametrize("name", SETS)
def test_majority_accuracy(shared, name):
    kind, listed = SETS[name]
    accuracy = {k: majority_accuracy(shared / "real" / name, k) for k in {"exact", "auto", kind}}
    print(name, *(f"{k} {accuracy[k]:.3f}" for k in ("exact", "auto", kind)))
    assert accuracy[kind] >= listed - 0.015


@pytest.mark.parametrize("name", SETS)
def test_the_listed_kind_is_suggested(shared, name):
    kind, _ = SETS[name]
    samples = rows(shared / "real" / name / "trajectories.parquet", "answer")
    spellings = Counter(spelling for _, spelling in samples).most_common(3000)
    assert suggest_kind(spellings, kind) is None
    assert kind == "auto" or f"to {kind}" in suggest_kind(spellings, "auto")


def test_equal_answers_match(shared):
    with (shared / "paper/equal_answers.csv").open(encoding="utf-8", newline="") as file:
        pairs = [(row["answer"], row["gold"]) for row in csv.DictReader(file)]
    assert pairs
    assert [p for p in pairs if not matches(*(read_answer(s, "math") for s in p))] == []
