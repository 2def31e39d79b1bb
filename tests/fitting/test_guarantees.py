"""The statistical guarantees of a fit, tested on what users run and with no stored figures."""

import numpy as np
import pytest
from scipy import stats

import tactgate
from streams import streams
from tactgate.base import layout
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
