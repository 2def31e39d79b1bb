"""The statistical guarantees of a fit, tested on what users run and with no stored figures."""

import numpy as np
import pytest
from scipy import stats

import tactgate
from streams import streams
from tactgate.base import layout
from tactgate.policy.objectives import MaxReview, MinErrorCapture
from tactgate.stats.labelled import FOLDS

ALL_DEV = {"split": {"dev_fraction": 1}}


@pytest.mark.parametrize("stopping", [None, {"keep": 0.9}], ids=["gate", "stopping"])
@pytest.mark.parametrize(("seed", "confidence"), [(0, 0.9), (1, 0.9), (2, 0.99)])
def test_a_certified_policys_own_decisions_pass_the_exact_test(stopping, seed, confidence):
    traces, gold = streams(900, 8, seed)
    gate = {"max_risk": 0.15, "confidence": confidence}
    fit = tactgate.fit(traces, gold, gate=gate, stopping=stopping, **ALL_DEV)
    assert bool(fit.policy.parts.stopping) == bool(stopping)
    items = fit.artifacts[layout.GATE_ITEMS].to_pandas()
    tested = traces[traces.item_id.isin(items.item_id[items.calibration])]
    accepted = fit.policy.decide_table(tested).query("decision == 'ACCEPT'").merge(gold)
    errors = (accepted.answer != accepted.gold).sum()
    p_value = stats.binomtest(errors, len(accepted), 0.15, alternative="less").pvalue
    # The lower end shows that the limit binds, so that a laxer test would have gone further.
    assert (1 - confidence) / 1000 < p_value <= 1 - confidence


def test_no_stages_score_has_seen_the_calibration_gold():
    traces, gold = streams(900, 8)
    settings = {"gate": {"max_risk": 0.2}, "stopping": {"keep": 0.9}, **ALL_DEV}
    before = tactgate.fit(traces, gold, **settings)
    items = before.artifacts[layout.GATE_ITEMS].to_pandas()
    spoiled = gold.gold.mask(gold.item_id.isin(items.item_id[items.calibration][::20]), "0")
    after = tactgate.fit(traces, gold.assign(gold=spoiled), **settings)
    parts = [fit.policy.parts for fit in (before, after)]
    assert parts[0].dev.certificate != parts[1].dev.certificate
    assert parts[0].stages[0].score == parts[1].stages[0].score


def test_a_stopping_rule_claims_no_guarantee_on_grouped_items():
    traces, gold = streams(900, 8)
    traces["group"] = traces.item_id.str[:-1]
    settings = {"gate": {"max_risk": 0.2}, "stopping": {"keep": 0.9}}
    split = {"by": "group", "dev_fraction": 1}
    policy = tactgate.fit(traces, gold, split=split, **settings).policy.parts
    assert policy.stopping and policy.dev.certificate.accepted
    assert not policy.dev.certificate.certified


@pytest.mark.parametrize("items", [9, 20, 57])
@pytest.mark.parametrize("share", [0.1, 0.3, 0.8])
def test_a_threshold_keeps_its_promise_for_the_next_item(items, share):
    """Each item in turn is the next one, so these means are exact for exchangeable items."""
    scores = np.arange(1, items + 2) / (items + 2)

    def reviewed(objective):
        others = (np.delete(scores, at) for at in range(len(scores)))
        thresholds = [objective.threshold(each, np.zeros(items, bool)) for each in others]
        return (scores < thresholds).mean()

    step = 1 / len(scores)
    assert share - step < reviewed(MaxReview(share)) <= share
    assert share <= reviewed(MinErrorCapture(share)) < share + step


def dev_items_with_one_folds_gold_changed(method):
    """Return dev's items before and after, and which of them are in that fold."""
    traces, gold = streams(400, 6, signal=1.0)

    def dev_items(labels):
        fit = tactgate.fit(traces, labels, vote={"method": method}, **ALL_DEV)
        return fit.artifacts[layout.GATE_ITEMS].to_pandas()

    before = dev_items(gold)
    in_fold = before.unit % FOLDS == 0
    # The commonest wrong answer becomes the right one, so confidence now misleads in that fold.
    wrong = (gold.gold.astype(int) - 6).astype(str)
    changed = gold.gold.mask(gold.item_id.isin(before.item_id[in_fold]), wrong)
    return before, dev_items(gold.assign(gold=changed)), in_fold


def test_no_dev_items_score_has_seen_its_gold():
    before, after, in_fold = dev_items_with_one_folds_gold_changed("majority")
    assert np.array_equal(before.p_correct[in_fold], after.p_correct[in_fold])
    assert (before.p_correct != after.p_correct)[~in_fold].mean() > 0.9


@pytest.mark.parametrize("method", ["tact", "learned"])
def test_no_dev_items_vote_has_seen_its_gold(method):
    before, after, in_fold = dev_items_with_one_folds_gold_changed(method)
    assert before.answer[in_fold].equals(after.answer[in_fold])
    assert (before.answer != after.answer)[~in_fold].sum() > 5
