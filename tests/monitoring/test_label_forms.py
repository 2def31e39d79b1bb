"""`monitor` takes labels in every form that a study takes gold."""

import json

import numpy as np
import pandas as pd
import pytest

import tactgate
from invoices import make_invoices
from reviewing import apply, monitor, sheet, ticked, traffic, week
from tactgate.cli.main import main


def judged(items, seed):
    """Traces in which a judge also accepts the answer above the gold, its verdicts and the gold."""
    traces, gold = traffic(items, seed)
    traces["sample_index"] = traces.groupby("item_id").cumcount()
    correct = traces.answer.astype(int) - traces.item_id.map(gold).astype(int) <= 1
    return traces, traces[["item_id", "sample_index"]].assign(correct=correct), gold


def test_a_policy_that_verdicts_graded_is_monitored_by_verdicts():
    frozen = tactgate.fit(*judged(800, 0)[:2], gate={"max_risk": 0.15}).policy.save("frozen")
    traces, verdicts, gold = judged(400, 1)
    apply(frozen, traces, "a", "--spot-checks", "400")
    checks = sheet("a")
    above = checks.answer.astype(int) - checks.item_id.map(gold).astype(int)
    assert (above > 0).mean() > (above > 1).mean() > 0
    shipped = traces.merge(checks[["item_id", "answer"]]).drop_duplicates("item_id")
    forms = [
        [verdicts.sample(frac=1, random_state=0)],
        [verdicts[verdicts.sample_index < 3], verdicts[verdicts.sample_index >= 3]],
        [verdicts.merge(shipped)[list(verdicts)]],
        [verdicts.merge(traces).drop(columns="sample_index")],
        [checks.assign(correct=above <= 1, gold=checks.item_id.map(gold))],
    ]
    for labels in forms:
        result = monitor("a", *labels)
        assert result["selective_risk"] == pytest.approx((above > 1).mean())
        assert result["spot_checks"]["unanswered"] == 0
    monitor("a", verdicts)
    refit = pd.read_parquet("watch/refit_gold.parquet").merge(verdicts, on=list(verdicts)[:2])
    assert len(refit) == len(verdicts) and refit.correct_x.equals(refit.correct_y)
    result = monitor("a", gold.reset_index())
    assert (result["verdict"], result["selective_risk"]) == ("cannot_tell", None)
    assert "graded by verdicts" in " ".join(result["warnings"])


def test_verdicts_on_a_pool_name_the_model(capsys):
    traces, verdicts, _ = judged(300, 0)
    restart = {"model": np.tile(list("aaabbb"), 300), "sample_index": traces.sample_index % 3}
    traces, verdicts = traces.assign(**restart), verdicts.assign(**restart)
    apply(tactgate.fit(traces, verdicts).policy.save("frozen"), traces, "a")
    right = traces.assign(correct=verdicts.correct).drop_duplicates(["item_id", "answer"])
    expected = 1 - sheet("a").drop(columns="correct").merge(right).correct.mean()
    assert monitor("a", verdicts)["selective_risk"] == pytest.approx(expected)
    for bad in (verdicts.drop(columns="model"), verdicts.assign(sample_index=9)):
        bad.to_csv("bad.csv", index=False)
        assert main(["monitor", "a", "--labels", "bad.csv", "-o", "watch"]) == 2
        assert "bad.csv: item(s) " in capsys.readouterr().err


def test_gold_may_have_a_column_a_field():
    traces, gold = make_invoices(120)
    apply(tactgate.fit(traces, gold).policy.save("frozen"), traces, "a")
    expected = monitor("a", gold)["batches"]
    assert 0 < expected[0]["queue_wrong"] < expected[0]["queue_answered"]
    fields = pd.json_normalize(list(map(json.loads, gold.gold))).assign(item_id=gold.item_id)
    fields[["tags", "lines"]] = fields[["tags", "lines"]].map(json.dumps)
    assert monitor("a", fields)["batches"] == expected


def test_a_list_is_one_answer_where_the_samples_are_lists():
    traces, gold = traffic(200, 1)
    listed = '["{}", "x"]'.format
    traces = traces.assign(answer=traces.answer.map(listed), sample_index=np.arange(1200) % 6)
    gold = gold.map(listed)
    apply(tactgate.fit(traces, gold.reset_index()).policy.save("frozen"), traces, "a")
    truth = sheet("a").item_id.map(gold).map(json.loads)
    risk = (sheet("a").answer.map(json.loads) != truth).mean()
    assert monitor("a", gold.reset_index())["selective_risk"] == pytest.approx(risk)


def test_label_files_may_name_their_own_columns(frozen):
    rows = ticked(week(frozen, "a", 1, items=100)[2])[["item_id", "correct"]]
    rows.set_axis(["qid", "grade"], axis=1).to_csv("own.csv", index=False)
    named = ["own.csv", "--column", "item_id=qid", "--column", "correct=grade"]
    assert monitor("a", files=named)["batches"] == monitor("a", rows)["batches"]
