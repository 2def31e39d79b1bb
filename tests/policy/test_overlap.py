import numpy as np
import pytest

from tactgate.answers.text.words import terms
from tactgate.fitting.features import word_weights
from tactgate.fitting.features.word_weights import fit_word_weights
from tactgate.stats.candidates import NO_ANSWER, NO_PRIMARY, Candidates, Samples

WORDS = ["red", "green", "blue", "is", "it", "北", "京", "12", "sky", "?"]


def candidates_of(items):
    keys = sorted({answer for item in items for answer in item if answer})
    spelling = [keys.index(answer) if answer else NO_ANSWER for item in items for answer in item]
    sizes, primary = np.array([len(item) for item in items]), np.full(len(items), NO_PRIMARY)
    return Candidates(Samples(sizes, np.array(spelling), keys, np.arange(len(keys)), {}, primary))


def features_of(weights, items):
    candidates = candidates_of(items)
    features = weights.features(candidates, candidates.samples.sizes[candidates.item])
    rows = zip(candidates.item, candidates.key, *features.values(), strict=True)
    return {(item, candidates.samples.keys[key]): row for item, key, *row in rows}


@pytest.fixture(scope="module")
def items():
    rng = np.random.default_rng(0)
    return [
        [" ".join(rng.choice(WORDS, rng.integers(4))) for _ in range(rng.integers(1, 9))]
        for _ in range(60)
    ]


@pytest.fixture(scope="module")
def weights(items):
    return fit_word_weights(candidates_of(items[:12]))


def test_features_are_those_of_comparing_every_pair(items, weights):
    def weigh(words):
        return sum(weights.common.get(word, weights.rare) for word in words)

    for (item, answer), row in features_of(weights, items).items():
        own, k = terms(answer) or {answer}, len(items[item])
        each = [terms(other) or {other} for other in items[item] if other]
        lacking = (weigh([w]) * (1 - sum(w in other for other in each) / k) for w in own)
        assert row == pytest.approx(
            [
                sum(weigh(own & other) / min(weigh(own), weigh(other)) for other in each) / k,
                sum(weigh(own & other) / weigh(own) for other in each) / k,
                sum(weigh(own & other) / weigh(other) for other in each) / k,
                1 - max(lacking) / weights.rare,
            ]
        )


def test_an_item_alone_and_reversed_gives_the_same_bits(items, weights):
    together = features_of(weights, items)
    for at, item in enumerate(items):
        for (_, answer), row in features_of(weights, [item[::-1]]).items():
            assert row == together[at, answer]


def test_no_feature_rises_when_a_sample_fails_or_leaves_the_answer(items, weights):
    before = features_of(weights, items)
    for other in ("", "red sky", "it"):
        after = features_of(weights, [[other, *item[1:]] for item in items])
        for (at, answer), row in after.items():
            if (at, answer) in before and (not other or answer == items[at][0]):
                assert np.all(np.array(row) <= np.array(before[at, answer]) + 1e-9)


def test_only_the_commonest_words_are_frozen(monkeypatch):
    monkeypatch.setattr(word_weights, "MAX_WORDS", 2)
    weights = fit_word_weights(
        candidates_of([["is it red"], ["is it red"], ["is it"], ["is x", "is"]])
    )
    assert list(weights.common) == ["is", "it"]
    assert weights.common["is"] < weights.common["it"] < weights.rare
