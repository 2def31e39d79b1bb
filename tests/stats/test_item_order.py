from dataclasses import replace
from itertools import groupby, permutations

import numpy as np
import pytest

from studies import samples_of
from tactgate.stats.sorted_items import chance_of_order


def runs(answers):
    return len(list(groupby(answers)))


def test_the_chance_bounds_the_count_of_all_orders_and_is_exact_for_grouped_answers():
    rng = np.random.default_rng(0)
    items = [list(rng.integers(-1, 3, rng.integers(8))) for _ in range(40)]
    items += [sorted(answers) for answers in items]
    found = chance_of_order(samples_of(items), [])
    for answers, chance in zip(items, found, strict=True):
        exact = np.mean([runs(order) <= runs(answers) for order in set(permutations(answers))])
        assert chance >= exact - 1e-9
        assert chance == pytest.approx(exact) or runs(answers) > len(set(answers))
        assert chance == pytest.approx(chance_of_order(samples_of([answers]), [])[0])


@pytest.mark.parametrize(
    "values", [[1, 2, 3, 4, 5], [5, 3, 3, np.nan, 1, 0], [1, 3, 2, 4], [2, 2, 2], [np.nan] * 2]
)
def test_sorted_confidences_have_the_chance_of_their_two_orders(values):
    known = [value for value in values if value == value]
    monotone = sorted(known), sorted(known)[::-1]
    exact = np.mean([list(o) in monotone for o in permutations(known)]) if known in monotone else 1
    for copies in (1, 3):
        samples = samples_of([[0] * len(values)] * copies, [values] * copies)
        assert chance_of_order(samples, ["confidence"]) == pytest.approx([exact] * copies)


def test_a_pool_is_judged_model_by_model():
    samples = samples_of([[0] * 6 + [1] * 6, [0, 0, 0, 1, 1, 1] * 2, []])
    candidates = replace(samples, model=np.tile(np.arange(12) // 6, 2), models=("a", "b"))
    assert chance_of_order(candidates, []) == pytest.approx([1, 2 * 2 / 20, 1])
