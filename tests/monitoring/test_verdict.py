import runpy

import numpy as np
import pytest
from msgspec.structs import astuple
from scipy import stats

from studies import ROOT
from tactgate.monitoring.verdict import FALSE_ALARMS, Counts, Limits, assess, rows_reached

RISK = Limits(0.1)


def batch(wrong, checks=200, answered=None, accepted=5_000, queue=(2_000, 2_000, 1_000)):
    answered = checks if answered is None else answered
    return (accepted, checks, answered, wrong, checks, wrong, *queue)


def judged(*batches, limits=RISK):
    return assess(Counts(*np.array(batches).T), limits)


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(ROOT / "benchmarks/monitoring.py")


def test_weekly_looks_at_the_limit_rarely_give_a_verdict(benchmark):
    for setting in benchmark["AT_THE_LIMIT"].values():
        assert max(benchmark["wrong_verdicts"](*setting, years=10).values()) <= FALSE_ALARMS


def test_six_good_months_hardly_delay_the_alarm(benchmark):
    at_once, later = (benchmark["labels_needed"](0.1, weeks, 0.2, 45, 30) for weeks in (0, 26))
    assert np.median(at_once) <= np.median(later) <= 300


def test_batches_count_by_their_traffic_not_by_their_labels():
    risk = judged(batch(4, accepted=9_000), batch(40, accepted=1_000))[1]["selective_risk"]
    assert risk.estimate == pytest.approx(0.9 * 0.02 + 0.1 * 0.2)
    assert risk.interval[0] < risk.estimate < risk.interval[1]


def test_a_good_past_hides_neither_a_break_nor_a_doubt():
    past = [batch(6)] * 50
    assert judged(*past)[0] == "held"
    assert judged(*past, batch(26))[0] == "cannot_tell"
    assert judged(*past, batch(0, answered=0))[0] == "cannot_tell"
    verdict, findings = judged(*past, batch(42), batch(40))
    assert (verdict, findings["selective_risk"].broken_in) == ("broken", (50, 51))
    assert findings["selective_risk"].interval[1] < 0.1


def test_choosing_which_checks_to_answer_buys_no_verdict():
    assert judged(*[batch(0, answered=160)] * 50)[0] == "cannot_tell"  # the wrong ones are skipped
    assert judged(*[batch(10, answered=10)] * 50)[0] == "cannot_tell"  # only they are answered


def test_the_interval_allows_blank_checks_to_be_right_or_wrong():
    low, high = judged(batch(20, 1_000, answered=800))[1]["selective_risk"].interval
    assert low <= stats.binomtest(20, 1_000).proportion_ci().low
    assert high >= stats.binomtest(220, 1_000).proportion_ci().high


@pytest.mark.parametrize("limits", [RISK, Limits(0.1, 0.8), Limits(0.1, 0.8, 0.3)])
def test_the_alarms_together_stay_within_the_stated_rate(limits):
    alarms = sum(limit is not None for limit in astuple(limits)[:3])
    assert 0 < alarms * limits.alarm_level() <= FALSE_ALARMS


def test_a_batch_without_checks_widens_the_interval_by_its_share():
    verdict, findings = judged(batch(0, checks=0), batch(4, checks=4_000))
    assert (verdict, findings["selective_risk"].interval[1] > 0.5) == ("cannot_tell", True)


def test_nothing_accepted_or_nothing_promised_holds_nothing():
    assert judged(batch(0, checks=0, accepted=0))[0] == "cannot_tell"
    assert judged(*[batch(0)] * 9, limits=Limits())[0] == "cannot_tell"


@pytest.mark.parametrize(
    ("queue", "verdict", "estimate"),
    [
        ((2_000, 2_000, 1_500), "held", 1_500 / 1_650),
        ((2_000, 2_000, 150), "broken", 0.5),
        ((2_000, 150, 150), "cannot_tell", None),
        ((2_000, 1_500, 1_500), "held", None),
    ],
)
def test_error_capture_needs_the_queue(queue, verdict, estimate):
    found = judged(*[batch(6, queue=queue)] * 10, limits=Limits(0.1, min_error_capture=0.8))
    assert (found[0], found[1]["error_capture"].estimate) == (verdict, pytest.approx(estimate))
    assert (found[1]["error_capture"].interval[0] >= 0.8) == (verdict == "held")


@pytest.mark.parametrize(
    ("queued", "verdict"), [(1_000, "held"), (1_260, "cannot_tell"), (1_600, "broken")]
)
def test_a_review_budget_needs_no_labels(queued, verdict):
    findings = judged(batch(0, 200, 0, queue=(queued, 0, 0)), limits=Limits(0.1, max_review=0.2))[1]
    assert findings["review_share"].verdict == verdict


@pytest.mark.parametrize(
    ("sheet", "reached"),
    [("x" * 30 + "." * 70, 40), ("x.." * 30, 90), ("." * 50 + "x", 10), ("...", 3), ("", 0)],
)
def test_ten_blanks_in_a_row_are_where_the_reviewer_stopped(sheet, reached):
    assert rows_reached(np.array([mark == "x" for mark in sheet], dtype=bool)) == reached
