"""Ticks under `correct`, and marks that were typed under `gold`."""

import shutil

import numpy as np
import pandas as pd
import pytest

import tactgate
from reviewing import SHEETS, apply, monitor, sheet, ticked, traffic, week
from studies import ROOT
from tactgate.cli.main import main


def test_ticks_in_any_form_count_as_gold_does(frozen):
    _, queue, checks = week(frozen, "a", 1, items=300)
    expected = monitor("a", queue, checks)["batches"]
    assert 0 < expected[0]["wrong"] < expected[0]["answered"]
    pairs = [("Yes ", "NO"), ("✔️", "x"), ("1", "0"), ("WAHR", "FALSCH"), ("○", "×"), ("对", "错")]
    for yes, no in pairs:
        assert monitor("a", ticked(queue, yes, no), ticked(checks, yes, no))["batches"] == expected
    ticked(pd.concat([queue, checks]), True, False).to_excel("back.xlsx", index=False)
    assert monitor("a", files=["back.xlsx"])["batches"] == expected
    bare = ticked(pd.concat([queue, checks]))[["item_id", "correct"]]
    assert monitor("a", bare)["batches"] == expected


@pytest.mark.parametrize(("typed", "cause"), [("maybe", "'maybe'"), ("X", "yes by a cross")])
def test_an_unclear_tick_is_named(frozen, capsys, typed, cause):
    ticked(week(frozen, "a", 1, items=100)[2], "yes", typed).to_csv("back.csv", index=False)
    assert main(["monitor", "a", "--labels", "back.csv", "-o", "watch"]) == 2
    error = capsys.readouterr().err
    assert "back.csv: column 'correct'" in error and cause in error


def test_a_tick_at_odds_with_its_row_is_left_unanswered(frozen):
    checks = week(frozen, "a", 1, items=300)[2].query("answer == gold").reset_index(drop=True)
    rows = ticked(checks)
    rows.loc[0, "gold"] = "5000"
    rows.loc[1, ["correct", "gold"]] = "no", rows.answer[1]
    rows.loc[2, "answer"] = "5000"
    rows.loc[3, ["correct", "gold"]] = "", "5000"
    result = monitor("a", rows)
    aside, (batch,) = result["labels_set_aside"], result["batches"]
    assert (aside["contradictory"], aside["other_answer"]) == (2, 1)
    assert (batch["answered"], batch["wrong"]) == (len(rows) - 3, 1)


@pytest.mark.parametrize("blank_for_wrong", [False, True])
def test_a_refit_on_ticks_knows_every_error_and_no_more_right_answers(frozen, blank_for_wrong):
    gold, *sheets = week(frozen, "a", 1, "--spot-checks", "999", items=600)
    rows, traces = ticked(pd.concat(sheets, ignore_index=True)), traffic(600, 1)[0]
    wrong = rows.index[rows.correct == "no"]
    rows.loc[wrong[:20], "correct"] = "" if blank_for_wrong else "no"
    rows.loc[wrong[20:50], "gold"] = rows.item_id.map(gold)
    monitor("a", rows)
    verdicts = pd.read_parquet("watch/refit_gold.parquet").merge(
        traces.assign(sample_index=traces.groupby("item_id").cumcount())
    )
    uncorrected = rows.item_id[wrong.difference(wrong[20:50])]
    right = verdicts.answer == verdicts.item_id.map(gold)
    assert len(verdicts) == len(traces)
    assert verdicts.correct.equals(right & ~verdicts.item_id.isin(uncorrected))
    settings = {"split": {"dev_fraction": 1}, "vote": {"method": "majority"}}
    refit = tactgate.fit(traces, "watch/refit_gold.parquet", **settings)
    assert refit.policy.parts.dev.fit.items == 600
    assert refit.figures["accuracy"] == pytest.approx(1 - len(wrong) / 600, abs=0.01)


def test_with_every_error_corrected_the_refit_has_plain_gold(frozen):
    gold, *sheets = week(frozen, "a", 1, items=200)
    rows = pd.concat(sheets)
    monitor("a", ticked(rows).assign(gold=rows.gold.where(rows.gold != rows.answer)))
    refit = pd.read_parquet("watch/refit_gold.parquet")
    assert len(refit) == 200 and list(refit.gold) == list(gold[refit.item_id])


def test_a_wrong_primary_answer_without_an_index_stays_in_the_refit():
    traces, gold = traffic(200, 1)
    traces = traces.assign(sample_index=traces.groupby("item_id").cumcount(), is_primary=False)
    primary = gold.mask(np.arange(200) % 4 == 0, "5000").rename("answer").reset_index()
    traces = pd.concat([traces, primary.assign(is_primary=True)])
    apply(tactgate.fit(traces, gold.reset_index()).policy.save("frozen"), traces, "a")
    rows = pd.concat(sheet("a", name) for name in SHEETS)
    monitor("a", ticked(rows.assign(gold=rows.item_id.map(gold))))
    refit = tactgate.fit(traces, "watch/refit_gold.parquet", split={"dev_fraction": 1})
    assert (refit.policy.parts.dev.fit.items, refit.figures["accuracy"]) == (200, 0.75)


@pytest.mark.parametrize(
    ("yes", "no"),
    [("ok", None), ("y", "n"), ("✓", None), ("TRUE", "FALSE"), ("1", "0"), ("sawa", "hapana")],
)
def test_marks_under_gold_are_named_and_not_graded(frozen, yes, no):
    sheets = week(frozen, "a", 1, items=300)[1:]
    marked = [s.assign(gold=np.where(s.answer == s.gold, yes, no or s.gold)) for s in sheets]
    result = monitor("a", *marked)
    assert (result["verdict"], result["selective_risk"]) == ("cannot_tell", None)
    corrections = 0 if no else (sheets[1].answer != sheets[1].gold).sum()
    assert result["spot_checks"]["answered"] == corrections
    assert f"labels1.csv: `gold` has {yes!r}" in " ".join(result["warnings"])
    assert pd.read_parquet("watch/refit_gold.parquet").empty


def test_one_reviewers_marks_spoil_no_other_row(frozen):
    checks = week(frozen, "a", 1, items=300)[2]
    result = monitor("a", checks.assign(gold=checks.gold.mask(checks.index < 4, "OK.")))
    assert result["spot_checks"]["unanswered"] == result["labels_set_aside"]["marks"] == 4


def labelling(classes, seed, items=400):
    rng = np.random.default_rng(seed)
    truth, ease = rng.integers(len(classes), size=items), rng.beta(3, 0.7, (items, 1))
    slip = (rng.random((items, 6)) > ease) * rng.integers(1, len(classes), (items, 6))
    answers = np.array(classes)[(truth[:, None] + slip) % len(classes)]
    ids = np.char.add("q", np.arange(items).astype(str))
    traces = pd.DataFrame({"item_id": ids.repeat(6), "answer": answers.ravel()})
    return traces, pd.Series(np.array(classes)[truth], pd.Index(ids, name="item_id"), name="gold")


@pytest.mark.parametrize(
    "classes", [("yes", "no"), ("1", "0"), ("1", "0", "2", "3"), ("ok", "spam", "fraud", "other")]
)
def test_the_gold_of_a_labelling_task_is_graded_and_its_marks_are_not(classes):
    traces, gold = labelling(classes, 0)
    frozen = tactgate.fit(traces, gold.reset_index(), gate={"max_risk": 0.15}).policy.save("f")
    traces, gold = labelling(classes, 1)
    rotated = dict(zip(classes, np.roll(classes, 1), strict=True))
    for at, answers in enumerate((traces.answer, traces.answer.map(rotated), classes[0])):
        apply(frozen, traces.assign(answer=answers), f"b{at}")
        rows = [sheet(f"b{at}", n).assign(gold=lambda t: t.item_id.map(gold)) for n in SHEETS]
        result = monitor([f"b{at}"], *(each for each in rows if len(each)))
        assert result["spot_checks"]["unanswered"] == result["review_queue"]["unanswered"] == 0
        assert result["selective_risk"] == pytest.approx((rows[1].answer != rows[1].gold).mean())
        assert (result["verdict"] == "broken") == (at > 0)
    checks = sheet("b0")
    right = checks.answer == checks.item_id.map(gold)
    for yes, no in ((classes[0], classes[1]), ("✓", "✗")):
        result = monitor(["b0"], checks.assign(gold=np.where(right, yes, no)))
        assert result["labels_set_aside"]["marks"] >= right.sum()
        assert result["verdict"] == "cannot_tell"


def test_a_folder_of_the_last_release_takes_gold_and_ticks(frozen):
    shutil.copytree(ROOT / "tests/monitoring/released_batch", "old")
    traces, gold = traffic(80, 5)
    queue, checks = (sheet("old", n).assign(gold=lambda t: t.item_id.map(gold)) for n in SHEETS)
    assert "correct" not in checks
    for name, rows in zip(SHEETS, (queue, checks), strict=True):
        rows.to_csv(f"old/{name}", index=False)
    result = monitor(["old"])
    assert result["selective_risk"] == pytest.approx((checks.answer != checks.gold).mean())
    refit = pd.read_parquet("watch/refit_gold.parquet")
    assert len(refit) > 30 and list(refit.gold) == list(gold[refit.item_id])
    by_ticks = monitor(["old"], ticked(queue), ticked(checks))
    assert by_ticks["batches"] == result["batches"]
    assert "refit on leaves out 'old'" in by_ticks["warnings"][0]
    digest = result["policy_sha256"]
    apply("old/applied_policy.json", traces, "new", "--sha256", digest)
    assert monitor(["old", "new"])["batches"] == result["batches"]
