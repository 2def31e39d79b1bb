"""Check the replay against a plain loop over one item's samples."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

from studies import samples_of
from tactgate.base.errors import InputError
from tactgate.base.structs import as_json, from_json
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import FeatureSpec
from tactgate.policy.gates import Gate
from tactgate.policy.guards import Guards
from tactgate.policy.scores import Monotone
from tactgate.policy.stages import Stage, Stopping
from tactgate.policy.votes import Majority

# Each stage has its samples, the weight of support, and the two thresholds.
TABLE = ((2, 3.0, 0.0, 2.0), (3, 4.0, 0.4, 0.85), (5, 5.0, 0.55, 0.85), (8, 6.0, 0.8, 0.8))
RULE = Stopping(
    0.95,
    1,
    tuple(Stage(n, Monotone({"intercept": -2, "support": w}), *ends) for n, w, *ends in TABLE),
)
POLICY = StagedPolicy(FeatureSpec(), Majority(), Gate("any"), Guards(), RULE)


def by_hand(answers):
    """Return the reason, the samples used and the samples needed."""
    for n, weight, review, accept in TABLE:
        if len(answers) < n:
            return "unsettled", len(answers), n - len(answers)
        top = max(Counter(a for a in answers[:n] if a >= 0).values(), default=0)
        score = expit(weight * top / n - 2) if top else 0
        if score >= accept or score < review:
            return "passed" if score >= accept else "p_correct_below" if top else "no_answer", n, 0
    raise AssertionError


def replayed(items):
    seen, reasons = POLICY.replay(samples_of(items)), POLICY.reasons
    codes = [reasons[number].code for number in seen["reason"]]
    return list(zip(codes, seen["samples_used"], seen["needs_samples"], strict=True))


def test_many_items_and_single_ones_stop_where_a_plain_loop_does():
    rng = np.random.default_rng(0)
    items = [list(rng.choice([-1, 0, 1], rng.integers(11), p=[0.2, 0.6, 0.2])) for _ in range(500)]
    expected = [by_hand(item) for item in items]
    assert len({code for code, *_ in expected}) == 4
    assert replayed(items) == expected
    assert [replayed([item])[0] for item in items[:100]] == expected[:100]


@pytest.mark.parametrize(
    ("stage", "change"),
    [
        (1, {"samples": 2}),
        (0, {"samples": 1}),
        (3, {"review": 0.5}),
        (0, {"accept": 0}),
        (0, {"samples": None}),
        (0, {"score": None}),
    ],
)
def test_a_rule_that_could_accept_nothing_or_never_end_does_not_load(stage, change):
    fields = as_json(RULE)
    assert from_json(fields, Stopping) == RULE
    fields["looks"][stage].update(change)
    with pytest.raises(InputError):
        from_json(fields, Stopping)
