import random
import tracemalloc
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from tactgate.fitting.votes.duplicates import duplicate_groups


def grams(text):
    text = " ".join(text.split())
    return {text[at : at + 5] for at in range(max(1, len(text) - 4))}


def linked_pairs(texts):
    sets = {row: grams(text) for row, text in enumerate(texts) if text and text.strip()}
    return [
        (one, other)
        for (one, a), (other, b) in combinations(sets.items(), 2)
        if Fraction(len(a & b), len(a | b)) >= Fraction(95, 100)
    ]


def brute_force(texts):
    groups = list(range(len(texts)))
    for one, other in linked_pairs(texts):
        low, high = sorted((groups[one], groups[other]))
        groups = [low if group == high else group for group in groups]
    return groups


def one_item(texts):
    return duplicate_groups(np.array([len(texts)]), texts).tolist()


def characters(count):
    return "".join(chr(0x4E00 + at) for at in range(count))


def test_whitespace_is_collapsed_and_case_is_kept():
    assert one_item(["so it is 4", " so  it\nis\t4 ", "SO IT IS 4"]) == [0, 0, 2]


def test_a_sample_without_text_is_alone():
    assert one_item([None, None, "", "", " ", " ", float("nan")]) == list(range(7))


def test_a_short_text_is_one_gram():
    assert one_item(["4", "42", "4", "4\0", "\ud800", "\ud800"]) == [0, 1, 0, 3, 4, 4]


def test_groups_never_cross_items():
    assert duplicate_groups(np.array([2, 0, 1, 2]), ["same"] * 5).tolist() == [0, 0, 2, 3, 3]


def test_no_items_and_a_wrong_number_of_texts():
    assert duplicate_groups(np.zeros(0, int), []).tolist() == []
    with pytest.raises(ValueError, match="2 samples but 1 texts"):
        duplicate_groups(np.array([2]), ["a"])


def test_the_threshold_is_inclusive_and_links_chain():
    text = characters(104)  # 100 grams
    assert one_item([text, text[:-5]]) == [0, 0]
    assert one_item([text, text[:-6]]) == [0, 1]
    assert one_item([text, text[:-8], text[:-4]]) == [0, 0, 0]


def test_an_alphabet_too_large_to_pack_five_characters():
    text = characters(20_004)
    assert one_item([text, text[::-1], text[1000:], text[:-1001]]) == [0, 1, 0, 3]


@pytest.mark.parametrize("seed", range(30))
def test_mutated_texts_match_brute_force(seed):
    rng = random.Random(seed)
    letters = rng.choice(["ab", "abc ", "abcdefghij \n", "aé漢🙂 xyz"])
    texts = ["".join(rng.choices(letters, k=rng.choice([3, 60, 250, 600]))) for _ in range(3)]
    for _ in range(30):
        text = rng.choice(texts)
        for _ in range(rng.randrange(5)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(letters) + text[at + rng.randrange(3) :]
        texts.append(text)
    texts.append(None)
    rng.shuffle(texts)
    assert one_item(texts) == brute_force(texts)


def test_thousands_of_near_misses_take_no_quadratic_memory():
    count, stem = 2000, characters(118)
    texts = [stem + chr(0x8000 + row) * 4 for row in range(count)]  # 114 of 122 grams are shared
    tracemalloc.start()
    groups = one_item(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert groups == list(range(count))
    assert peak < 100 * sum(map(len, texts))


def test_ten_thousand_near_copies_are_one_group():
    stem = characters(250)
    assert set(one_item([f"{stem}{row}" for row in range(10_000)])) == {0}


def test_the_papers_traces(shared):
    table = pd.read_parquet(shared / "paper/gsm8k_csqa/trajectories.parquet")
    items = [rows["text"].tolist() for _, rows in table.groupby("item_id")]
    expected = pd.read_json(shared / "paper/gsm8k_csqa/expected.json", typ="series")
    pairs = sum(len(linked_pairs(texts)) for texts in items)
    assert pairs == expected["sample_pairs_with_similarity_at_least_0.95"]
    assert [one_item(texts) for texts in items] == [brute_force(texts) for texts in items]
