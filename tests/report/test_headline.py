import numpy as np
import pyarrow as pa
import pytest

from tactgate.base import layout
from tactgate.report import findings
from tactgate.report.graded_items import GradedItems
from tactgate.report.headline import Headline, advice, outcome


@pytest.fixture
def found(fitted):
    return {n: fitted.json(n) for n in findings.SOURCES if (fitted.results / n).exists()}


@pytest.mark.parametrize(
    ("verdict", "status", "answer"),
    [
        ("held", "prospective", "yes"),
        ("held", "post_hoc", "not proven"),
        ("cannot_tell", "prospective", "not proven"),
        ("untested", "prospective", "not tested"),
        ("broken", "prospective", "no"),
        ("broken", "post_hoc", "no"),
    ],
)
def test_only_a_blind_test_that_held_supports_shipping(found, verdict, status, answer):
    found[layout.METRICS]["promise"]["verdict"], found[layout.METRICS]["status"] = verdict, status
    assert advice(found, outcome(found)).answer == answer
    assert dict(findings.findings(found))["Ship it?"].startswith(f"{answer.capitalize()}.")


def test_revised_gold_is_shown_beside_the_first_score(found):
    revision = {"changed": 7, "first_score": {"selective_risk": 0.25}}
    found[layout.METRICS] |= {"status": "revised", "revision": revision}
    answer, evidence, _ = advice(found, outcome(found))
    assert answer == "not proven"
    assert "changed for 7 question(s) after the first score, in which 25.0%" in evidence


def test_a_rare_error_is_not_rounded_away():
    assert "about 0.20 of them wrongly" in Headline("", 0.5, 0.0004, 0.9, 1).sentence()
    assert "none of them wrongly" in Headline("", 0.5, 0.0, 0.9, 1).sentence()


@pytest.mark.parametrize(
    ("agreement", "how", "wrong"),
    [(lambda right: right, "better", 0), (np.zeros_like, "about as well", 100)],
)
def test_the_simpler_rule_accepts_as_many_and_shares_out_ties(agreement, how, wrong):
    right = np.arange(1_000) % 5 > 0
    columns = {"correct": right, "accept": np.arange(1_000) < 500, "gold": np.ones(1_000)}
    items = GradedItems.of(pa.table(columns | {"agreement": agreement(right) * 1.0}))
    assert f"did {how}: {wrong} wrong in 1,000, against 100." in items.against_agreement()


def test_items_with_gold_stand_for_their_side_of_the_gate():
    at = np.arange(1_000)
    accept, gold = at < 800, pa.array(at, mask=(at < 800) & (at % 10 > 0))
    items = GradedItems.of(
        pa.table({"accept": accept, "correct": accept, "gold": gold, "trust": -at})
    )
    coverage, risk = items.risk_by_coverage()
    assert (coverage[risk == 0].max(), risk[-1]) == pytest.approx((0.8, 0.2), abs=0.03)
