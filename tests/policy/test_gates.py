from collections import Counter

import numpy as np
import pytest
from scipy import stats

from gating import signals_of
from tactgate.fitting.gates.gate_selection import CANDIDATES
from tactgate.policy.gates import Condition, Gate


def test_signals_match_a_loop():
    rng = np.random.default_rng(0)
    answers = [rng.integers(-1, 4, size) for size in rng.integers(2, 12, 200)]
    signals = signals_of(answers)
    for item, codes in enumerate(answers):
        counts = sorted(Counter(codes[codes >= 0]).values(), reverse=True)
        k, (first, second, *_) = len(codes), [*counts, 0, 0]
        entropy = stats.entropy(counts + [1] * (codes < 0).sum()) / np.log(k)
        measured = [signals[name][item] for name in ("agreement", "margin", "entropy", "distinct")]
        assert measured == pytest.approx([first / k, (first - second) / k, entropy, len(counts)])


def codes(gate, *items):
    return [gate.reasons[number].code for number in gate.judge(signals_of(*items))]


def test_a_value_on_a_threshold_is_accepted():
    assert codes(CANDIDATES[2], [[0, 0, 0, 0, 1], [0, 0, 0, 1]]) == ["passed", "agreement_below"]
    half = Gate("", (Condition("entropy", above=0.5),))
    assert codes(half, [[0, 0, 1, 1], [0] * 3 + [1] * 3 + [2] * 3]) == ["passed", "passed"]
    sure = Gate("", (Condition("confidence", below=0.7),))
    items = [[0, 0, 0], [0, 0]], [[0.7] * 3, [np.nan] * 2]
    assert codes(sure, *items) == ["passed", "confidence_below"]


def test_no_published_gate_accepts_a_missing_answer_or_a_single_sample():
    for gate in CANDIDATES:
        assert codes(gate, [[-1, -1, -1], [0], [0, 0]]) == ["no_answer", "one_sample", "passed"]
