from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from studies import samples_of
from tactgate import item_discrimination
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates
from tactgate.stats.discrimination import aggregate_items, cross_item_auc, discriminate
from tactgate.stats.tempering import derive_gamma, temper


@pytest.mark.parametrize(
    ("confidence", "auc", "d"),
    [
        ([0.8, 0.7, 0.6, 0.55], 1, 1),
        ([0.55, 0.6, 0.8, 0.7], 0, -1),
        ([0.8, 0.5, 0.5, 0.4], 0.875, 0.75),
    ],
)
def test_worked_examples(confidence, auc, d):
    result = item_discrimination(confidence, [1, 1, 0, 0])
    assert (result.auc, result.d, result.n_pairs) == (auc, d, 4)


def test_one_sided_items_have_no_d_though_they_fool_the_cross_item_auc():
    assert item_discrimination([0.9, 0.9], [1, 1]) is None
    assert item_discrimination([0.3, 0.3], [0, 0]) is None
    assert cross_item_auc(np.array([0.9, 0.9, 0.3, 0.3]), np.array([1, 1, 0, 0])) == 1


@pytest.mark.parametrize(
    ("confidence", "labels"),
    [
        ([], []),
        ([1, 2], [1]),
        ([1, np.nan], [1, 0]),
        ([1, np.inf], [1, 0]),
        ([1, 2], [1, 2]),
        ([1, 2], ["a", "b"]),
    ],
)
def test_bad_vectors_are_refused(confidence, labels):
    with pytest.raises(ValueError, match="must"):
        item_discrimination(confidence, labels)


@pytest.mark.parametrize("seed", range(5))
def test_u_is_brute_force_pair_counting(seed):
    rng = np.random.default_rng(seed)
    answers = [rng.integers(-1, 3, size) for size in rng.integers(0, 14, 200)]
    confidences = [rng.choice([0.1, 0.2, 0.3, 0.7, np.nan, -np.inf], len(a)) for a in answers]
    candidates = Candidates(samples_of(answers, confidences))
    table = discriminate(candidates.channel(), candidates.key == 0)
    for item, (codes, values) in enumerate(zip(answers, confidences, strict=True)):
        right, wrong = (values[mask & np.isfinite(values)] for mask in (codes == 0, codes > 0))
        u = sum((r > w) + (r == w) / 2 for r in right for w in wrong)
        assert (table["u"][item], table["n_pairs"][item]) == (u, len(right) * len(wrong))
        assert np.isnan(table["d"][item]) == (not len(right) or not len(wrong))


def test_d_is_scipys_somers_d_and_its_variance_is_that_over_all_relabellings():
    confidence, labels = [0.1, 0.4, 0.4, 0.4, 0.7, 0.9], [0, 1, 0, 0, 1, 0]
    result = item_discrimination(confidence, labels)
    assert result.d == pytest.approx(stats.somersd(labels, confidence).statistic)
    every = [item_discrimination(confidence, order).d for order in set(permutations(labels))]
    assert result.variance == pytest.approx(np.var(every))


def test_pooling_matches_leaving_each_item_out():
    rng = np.random.default_rng(0)
    pairs, d, variance = rng.integers(1, 30, 25), rng.uniform(-1, 1, 25), rng.uniform(0, 0.2, 25)
    pooled = aggregate_items(np.append(pairs, 0), np.append(d, np.nan), np.append(variance, np.nan))
    left = np.array([np.average(np.delete(d, q), weights=np.delete(pairs, q)) for q in range(25)])
    assert (pooled["items"], pooled["informative_items"]) == (26, 25)
    assert pooled["d"] == pytest.approx(np.average(d, weights=pairs))
    assert pooled["se_jackknife"] == pytest.approx(
        np.sqrt(24 / 25 * ((left - left.mean()) ** 2).sum())
    )


@pytest.mark.parametrize(
    ("d", "variance", "se"),
    [
        ([1, -1, 1, -1], 0.1, stats.sem([1, -1, 1, -1])),  # the items disagree
        ([0.5] * 4, 0.36, 0.3),  # each item is noisy
        ([0.5] * 4, 0.0, 0.125),  # there are few pairs
    ],
)
def test_the_standard_error_is_the_largest_of_three(d, variance, se):
    pooled = aggregate_items(np.full(4, 4), np.array(d), np.full(4, variance))
    assert pooled["se"] == pytest.approx(se)


def test_gamma_follows_the_formula_with_scipys_quantile():
    shrunk, gamma = temper(-0.4, 0.05, 0.7)
    zeta = stats.norm.ppf((1 + -0.4 * (1 - (1.2816 / 8) ** 2)) / 2)
    assert shrunk < 0
    assert gamma == pytest.approx(zeta * np.sqrt(2 + 4 * 0.21 * zeta**2))
    assert temper(0.06, 0.05, 0.7) == (0, 0)
    assert temper(1.0, 1e-9, 0.5)[1] == 4


def test_gamma_needs_ten_informative_items():
    def gamma(items):
        return derive_gamma(
            aggregate_items(np.full(items, 36), np.ones(items), np.full(items, 0.1)), 1, 2
        )

    assert gamma(9)["gamma"] == 0
    assert "at least 10" in gamma(9)["reason"]
    assert gamma(10)["gamma"] > 3


def test_blocks_cover_every_segment_once(monkeypatch):
    monkeypatch.setattr(ragged, "BLOCK", 7)
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes = rng.choice([0, 1, 3, 40], rng.integers(0, 12))
        parts = list(ragged.blocks(sizes))
        assert [at for items, _ in parts for at in range(len(sizes))[items]] == list(
            range(len(sizes))
        )
        assert all(rows.stop - rows.start == sizes[items].sum() for items, rows in parts)
