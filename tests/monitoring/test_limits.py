"""The monitor holds each objective to the limits that its settings and dev imply."""

import pytest
from msgspec.structs import replace
from scipy import stats

import tactgate
from streams import streams
from tactgate.monitoring.verdict import Limits
from tactgate.policy.objectives import objective_in

DEV = {"accepted": 200, "escaped_errors": 30, "selective_risk": 0.15, "accuracy": 0.7}
DEV_BOUND = stats.binomtest(30, 200).proportion_ci(0.95).high


@pytest.fixture(scope="module")
def policy():
    return tactgate.fit(*streams(60, 4)).policy.parts


def limits(policy, gate, dev=DEV):
    found = Limits.of(
        replace(policy, objective=objective_in(gate), dev=replace(policy.dev, expected=dev))
    )
    return found.max_risk, found.min_error_capture, found.max_review


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ({"max_risk": 0.3}, (0.3, None, None)),
        ({"min_error_capture": 0.7}, (DEV_BOUND, 0.7, None)),
        ({"max_review": 0.3}, (DEV_BOUND, None, 0.3)),
        # At a risk of 2 in 12, accepting an answer costs as much as reviewing it.
        ({"costs": {"error": 12, "review": 2}}, (1 / 6, None, None)),
        ({"costs": {"error": 12, "review": 6}}, (DEV_BOUND, None, None)),
    ],
)
def test_each_objectives_limits(policy, gate, expected):
    assert limits(policy, gate) == pytest.approx(expected)


def test_without_dev_gold_only_the_settings_give_limits(policy):
    unknown = dict.fromkeys(DEV) | {"accepted": 200}
    assert limits(policy, {"max_review": 0.3}, unknown) == (None, None, 0.3)
    assert limits(policy, {"costs": {"error": 4, "review": 1}}, unknown) == (0.25, None, None)
