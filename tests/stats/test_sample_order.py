from dataclasses import replace

import numpy as np
import pytest

from studies import samples_of
from tactgate.stats.sample_order import DRIFTING, SORTED, strongest_order

ITEMS, K = 150, 10


def drawn(seed=0):
    rng = np.random.default_rng(seed)
    right = rng.random((ITEMS, K)) < rng.beta(2, 1, (ITEMS, 1))
    answer = np.where(right, rng.integers(3, size=(ITEMS, 1)), rng.integers(3, 9, (ITEMS, K)))
    return answer, rng.normal(0.3 * right).round(1), right


def order_of(answer, confidence, right, by=None):
    if by is not None:
        order = by.argsort(axis=1, kind="stable")
        answer, confidence, right = (
            np.take_along_axis(x, order, 1) for x in (answer, confidence, right)
        )
    return strongest_order(samples_of(list(answer), list(confidence)), right.ravel())


def test_a_random_order_says_nothing():
    assert not any(order_of(*drawn(seed)).strength for seed in range(50))


@pytest.mark.parametrize("sign", [1, -1])
def test_sorted_samples_are_found_either_way_round(sign):
    answer, confidence, right = columns = drawn()
    assert order_of(*columns, sign * confidence) == (1, "confidence")
    assert order_of(*columns, sign * answer).strength == 1
    assert order_of(*columns, sign * right) == (1, "whether they are right")
    popularity = (answer[:, :, None] == answer[:, None]).sum(axis=2)
    assert order_of(*columns, sign * popularity) == (1, "how common their answer is")


def test_a_rising_temperature_is_a_drift():
    answer, confidence, right = drawn()
    assert DRIFTING < order_of(answer, confidence - np.linspace(0, 1, K), right).strength < SORTED


def test_a_pool_may_come_in_blocks_by_model():
    answer, confidence, _ = drawn()
    second = np.arange(K) >= K // 2
    samples = samples_of(list(answer), list(confidence + 9 * second))
    assert strongest_order(samples).strength >= SORTED
    candidates = replace(samples, model=np.tile(second.astype(int), ITEMS), models=("a", "b"))
    assert strongest_order(candidates).strength == 0
