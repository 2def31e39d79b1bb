"""Logs that were stopped early or sorted are not taken for independent samples."""

import numpy as np
import pandas as pd
import pytest

import tactgate
from invoices import make_invoices
from streams import streams
from studies import Study
from tactgate import InputError
from tactgate.cli.main import main

TRACES, GOLD = streams(400, 40)
STOPPED = "seem to have been stopped early"


@pytest.fixture(scope="module")
def policy():
    return tactgate.fit(TRACES, GOLD, stopping={}).policy


def first(counts, traces=TRACES):
    return traces[traces.sample_index < traces.item_id.map(counts)]


def stopped_by(policy, traces=TRACES):
    return first(policy.decide_table(traces).set_index("item_id").samples_used, traces)


def until(settled):
    """The log of a service that stops once `settled` says so of an item's answers."""

    def count(answers):
        return next((n for n in range(2, 40) if settled(answers.values[:n])), 40)

    return first(TRACES.fillna({"answer": ""}).groupby("item_id").answer.agg(count))


def lead_of_three(answers):
    counts = sorted([0, *np.unique(answers, return_counts=True)[1]])
    return counts[-1] - counts[-2] >= 3


def test_the_workflow_refuses_a_policys_own_log(policy, tmp_path):
    assert STOPPED in Study(tmp_path, stopped_by(policy), GOLD).run(check=False).text


def test_a_stopped_log_is_refused_whatever_its_rule_and_form(policy):
    own, window = stopped_by(policy), until(lambda a: len(a) % 4 == 0 and len({*a[-4:]}) == 1)
    sure = TRACES.query("sample_index == 0").set_index("item_id").confidence > 0.3
    logs = [
        own.drop(columns="sample_index"),
        TRACES.assign(answer=own.answer, confidence=own.confidence),
        until(lead_of_three),
        window.drop(columns="sample_index").sample(frac=1, random_state=0),
        pd.concat([window[window.index < 8_000], TRACES[8_000:]]),
        first(sure.map({True: 1, False: 10})),
    ]
    for log in logs:
        with pytest.raises(InputError, match=STOPPED):
            tactgate.fit(log, GOLD)


def test_a_stopped_log_cannot_validate_a_policy(policy, tmp_path):
    pinned = {"path": str(policy.save(tmp_path / "frozen")), "sha256": policy.sha256}
    traces, gold = streams(300, 40, seed=1)
    with pytest.raises(InputError, match=STOPPED):
        Study(tmp_path / "later", stopped_by(policy, traces), gold, policy=pinned).steps()


def test_counts_that_no_rule_chose_are_fitted(tmp_path):
    rng = np.random.default_rng(0)
    ease = (TRACES.answer.fillna("").str[-1] == "7").groupby(TRACES.item_id).mean()
    at_random = first(pd.Series(rng.integers(2, 12, 400), ease.index))
    planned = first((ease > 0.8).map({True: 4, False: 10}))
    part = planned.item_id.map(ease > 0.8).astype(str)
    failing = TRACES.assign(
        answer=TRACES.answer.where(rng.random(16_000) < 0.5 + TRACES.item_id.map(ease) / 2)
    )
    answered = failing.answer.notna()
    retried = failing[answered.groupby(failing.item_id).cumsum() - answered < 5]
    logs = [
        at_random,
        at_random.drop(columns="sample_index").sort_values("answer"),
        planned.assign(group=part),
        planned.assign(model=part),
        failing.query("sample_index < 10"),
        failing.query("sample_index < 10").dropna(subset="answer"),
        retried,
    ]
    for at, log in enumerate(logs):
        study = Study(tmp_path / str(at), log, GOLD).steps("prepare_samples")
        assert study.json("prepared/summary.json")["all"]["samples"] == len(log)


@pytest.mark.parametrize("by", ["answer", "rarest first", "commonest first"])
def test_grouped_samples_are_accepted_only_if_all_of_them_are(policy, by):
    count = TRACES.groupby(["item_id", "answer"], dropna=False).answer.transform("size")
    key = {"answer": 0, "rarest first": count, "commonest first": -count}[by]
    traces = TRACES.assign(key=key).sort_values(["item_id", "key", "answer"])
    every = policy.decide_table(TRACES).set_index("item_id")
    accepted = 0
    for name, item in list(traces.groupby("item_id"))[:150]:
        decision = policy.decide(item.answer, item.confidence)
        if decision.accepted and item.answer.value_counts().iloc[0] <= 35:
            accepted += 1
            assert decision.samples_used == 40 and every["accept:all_samples"][name]
            assert decision.answer == every["answer:all_samples"][name]
    assert accepted or by == "rarest first"


def test_a_few_sorted_items_in_a_table_are_reviewed(policy, tmp_path):
    grouped = {"split": ["7"] * 14 + ["8"] * 13 + ["9"] * 13, "rare": ["8"] * 8 + ["7"] * 32}
    rows = [
        (name, at, a, 0.4 if name == "rare" else 0.1)
        for name, each in grouped.items()
        for at, a in enumerate(each)
    ]
    traces = pd.concat([TRACES, pd.DataFrame(rows, columns=list(TRACES)[:4])])
    traces.to_parquet(path := tmp_path / "traces.parquet")
    assert (
        main(["apply", str(policy.save(tmp_path / "f")), str(path), "-o", str(tmp_path / "a")]) == 0
    )
    for table in (policy.decide_table(traces), pd.read_parquet(tmp_path / "a/decisions.parquet")):
        flagged = table[table.reason_code == "samples_sorted"]
        assert list(flagged.item_id) == ["rare", "split"]
        assert (flagged.answer.iloc[0], *flagged.samples_used) == ("7", 40, 40)
    assert policy.decide(["8"] * 8, np.ones(8)).accepted


def test_samples_sorted_by_confidence_are_all_used(policy):
    answers, confidence = ["7"] * 10 + ["8", "7", "9", "8"] * 7 + ["7"] * 2, np.linspace(2, -2, 40)
    assert policy.decide(answers[:10], confidence[:10].round()[[0, 9] * 5]).accepted
    assert policy.decide(answers, confidence).samples_used == 40


def test_sorted_records_are_checked_too():
    traces, gold = make_invoices(150, 12)
    policy = tactgate.fit(traces, gold, stopping={}).policy
    one, other = gold.gold[:2]
    assert policy.decide([one] * 12).samples_used < 12
    decision = policy.decide([one] * 12 + [other] * 28)
    assert (decision.reason_code, decision.samples_used) == ("samples_sorted", 40)
