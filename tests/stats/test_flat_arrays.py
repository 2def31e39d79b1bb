import weakref

import numpy as np
import pytest

from studies import samples_of
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates

AWKWARD_FLOATS = [0.0, -0.0, 0.3, 0.1 + 0.2, -0.3, -0.1 - 0.2, 5e-324, -1e308, np.inf, -np.inf]
KEYS = {
    "small": lambda rng, n: rng.integers(-2, 9, n).astype(np.int32),
    "wide": lambda rng, n: rng.integers(-(2**31), 2**31, n).astype(np.int32),
    "far from zero": lambda rng, n: rng.integers(2**62, 2**62 + 9, n),
    "too wide to pack": lambda rng, n: rng.integers(-(2**63), 2**63 - 1, n),
    "normal": lambda rng, n: rng.normal(size=2 * n)[::2],
    "last bits": lambda rng, n: 1 - rng.integers(0, 9, n) * 2.0**-53,
    "awkward": lambda rng, n: rng.choice([*AWKWARD_FLOATS, np.nan, -np.nan], n),
}


@pytest.mark.parametrize("kind", KEYS)
def test_sorting_within_segments_agrees_with_lexsort(kind):
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes = rng.choice([0, 1, 2, 7, 64], rng.integers(0, 12))
        keys, owner = KEYS[kind](rng, sizes.sum()), ragged.owners(sizes)
        order = ragged.sort_within(sizes, keys)
        assert sorted(order) == list(range(len(keys)))
        np.testing.assert_array_equal(owner[order], owner)
        np.testing.assert_array_equal(keys[order], keys[np.lexsort((keys, owner))])


def test_a_finished_block_is_freed_without_the_garbage_collector():
    candidates = Candidates(samples_of([[0, 1]], [[0.2, 0.8]]))
    channel, watched = weakref.ref(candidates.channel()), weakref.ref(candidates)
    del candidates
    assert watched() is None
    assert channel() is None
