import numpy as np
import pandas as pd
from scipy import stats

from gating import measured
from studies import Study, make_traces
from tactgate.base import layout
from tactgate.fitting.certificate import PolicySequence, fixed_sequence_test
from tactgate.fitting.gates.risk_gate import certify_gate
from tactgate.policy.objectives import RiskLimit


def certify(table, max_risk, confidence, grouped):
    """Return the threshold or None, the certificate, and the sentence about it."""
    gate, *rest = certify_gate(measured(table), RiskLimit(max_risk, confidence), grouped)
    return None if gate.review_all else gate.review_if[0].below, *rest


def dev_table(rng, items, shift=0.0):
    """Draw scores uniformly from [.5, 1]. An item is right with probability score - shift."""
    p = rng.uniform(0.5, 1, items)
    return {
        "p_correct": p,
        "correct": rng.random(items) < p - shift,
        "calibration": np.arange(items) >= 0.3 * items,
        "unit": np.arange(items),
        "has_answer": np.ones(items, bool),
        "samples": np.full(items, 8),
    }


def test_the_certificate_is_wrong_no_more_often_than_its_confidence_allows():
    rng, issued, wrong = np.random.default_rng(0), 0, 0
    for run in range(1000):
        shift = 0.08 * (run % 2)  # half of the models are overconfident
        threshold, *_ = certify(dev_table(rng, 500, shift), 0.18, 0.9, grouped=False)
        if threshold:
            issued += 1
            wrong += (1 - threshold) / 2 + shift > 0.18
    assert issued > 600
    assert 0 < wrong <= 100


def test_what_is_certified_passes_scipys_exact_test():
    table = dev_table(np.random.default_rng(1), 800)
    threshold, certificate, _ = certify(table, 0.15, 0.95, grouped=False)
    accepted = table["calibration"] & (table["p_correct"] >= threshold)
    counts = (~table["correct"][accepted]).sum(), accepted.sum()
    assert certificate.certified
    assert counts == (certificate.errors, certificate.accepted)
    assert stats.binomtest(*counts, 0.15, alternative="less").pvalue <= 0.05


def sequence_of(errors, predicted_risk):
    """Each policy accepts the same 100 calibration items, and errs on the given number."""
    wrong = np.arange(100) < np.array(errors)[:, None]
    coverage = np.ones(len(errors))
    return PolicySequence(np.array(predicted_risk), coverage, np.ones_like(wrong), wrong, None)


def test_testing_ends_at_the_first_policy_that_fails():
    sequence = sequence_of([0, 2, 9, 1], [0.01, 0.02, 0.03, 0.04])
    passed, certificate = fixed_sequence_test(sequence, RiskLimit(0.1, 0.9))
    assert (passed, certificate.errors) == (1, 2)


def test_the_first_policy_tested_is_chosen_without_the_calibration_gold():
    limit = RiskLimit(0.1, 0.9)
    assert fixed_sequence_test(sequence_of([9, 0], [0.01, 0.02]), limit)[0] is None
    assert fixed_sequence_test(sequence_of([9, 0], [0.02, 0.01]), limit)[0] == 1


def test_a_failure_says_what_the_request_needs_and_suggests_no_other():
    table = dev_table(np.random.default_rng(2), 150)
    threshold, certificate, sentence = certify(table, 0.06, 0.9, grouped=False)
    assert threshold is None
    assert sentence.count("0.") == 2  # the risk and the confidence that were asked for
    assert certificate.items_needed > 150
    assert f"{certificate.items_needed:,} labelled items" in sentence


def test_errors_that_come_in_groups_pass_no_more_often_than_independent_ones():
    rng, passed = np.random.default_rng(3), {True: 0, False: 0}
    for _ in range(200):
        table = dev_table(rng, 1000) | {
            "p_correct": np.full(1000, 0.9),
            "unit": np.arange(1000) // 10,
        }
        table["correct"] = (rng.random(100) > 0.21).repeat(10)
        for grouped in passed:
            passed[grouped] += certify(table, 0.2, 0.9, grouped)[0] is not None
    assert passed[True] <= 20 < 40 < passed[False]


def test_each_try_on_the_same_items_spends_confidence(tmp_path):
    study, left = Study(tmp_path, *make_traces(500)), []
    for risk in (0.01, 0.02, 0.02, 0.3):
        chosen = study.configure(gate={"max_risk": risk}).steps("select_gate").json(layout.GATE)
        left.append(chosen["tries"]["confidence_left"])
    assert left == [0.9, 0.8, 0.8, 0.7]
    assert chosen["gate"]["name"] == "RISK_BOUND"
    assert "Certified" not in chosen["why"] and "only 0.7, not 0.9" in chosen["why"]
    fresh = Study(tmp_path, *make_traces(500, seed=1, prefix="new")).steps("select_gate")
    assert fresh.json(layout.GATE)["why"].startswith("Certified")


def test_twenty_questions_copied_twenty_times_are_twenty_items(tmp_path):
    traces, gold = make_traces(20)
    copies = [
        pd.concat(table.assign(item_id=table.item_id + f"-{n}") for n in range(20))
        for table in (traces, gold)
    ]
    study = Study(tmp_path, *copies, gate={"max_risk": 0.05}).steps()
    dev, metrics = study.json(layout.GATE), study.json(layout.METRICS)
    assert not dev["certificate"]["certified"]
    assert dev["items"] + metrics["items"] == 20
    assert metrics["decided"] == 20 * metrics["items"]


def test_no_fit_sees_the_calibration_items_gold(tmp_path):
    traces, gold = make_traces(500)
    settings = {"gate": {"max_risk": 0.25}, "split": {"dev_fraction": 1}}
    for method in ("auto", "tact"):
        study = Study(tmp_path / method, traces, gold, vote={"method": method}, **settings).steps()
        before, items = study.json(layout.POLICY), study.table(layout.GATE_ITEMS)
        spoiled = gold.gold.mask(gold.item_id.isin(items.item_id[items.calibration]), "0")
        after = (
            Study(study.folder, gold_table=gold.assign(gold=spoiled)).steps().json(layout.POLICY)
        )
        assert before["dev"]["certificate"]["certified"]
        assert after["gate"]["name"] == "REVIEW_ALL"
        assert (after["vote"], after["features"]) == (before["vote"], before["features"])
        assert after["gate"]["score"] == before["gate"]["score"]


def test_a_split_by_group_claims_no_guarantee(tmp_path):
    traces, gold = make_traces(600)
    traces["group"] = traces.item_id.str[:-1]
    study = Study(tmp_path, traces, gold, gate={"max_risk": 0.25}, split={"by": "group"}).steps()
    dev, chosen = study.table(layout.GATE_ITEMS), study.json(layout.GATE)
    assert chosen["gate"]["name"] == "RISK_BOUND"
    assert not chosen["certificate"]["certified"]
    assert "no guarantee" in chosen["why"]
    assert dev.groupby("group").calibration.nunique().max() == 1
    assert not set(dev.group) & set(study.table(layout.DECISIONS).group)
