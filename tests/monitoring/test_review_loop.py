"""From `apply`, through filled-in sheets, to `monitor`."""

import hashlib
import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import tactgate
from reviewing import SHEETS, apply, fit, monitor, sheet, traffic, week
from studies import ROOT, traces_of
from tactgate.answers.reader import VERSION
from tactgate.cli.main import main


def test_steady_traffic_holds_until_it_is_spoiled(frozen, capsys):
    names, errors, accepted = [f"week{n}" for n in (8, 9, 10, 11)], 0, 0
    for seed, name in enumerate(names, 1):
        gold, *sheets = week(frozen, name, seed, "--spot-checks", "600", spoiled=0.3 * (seed == 4))
        for file, rows in zip(SHEETS, sheets, strict=True):
            rows.to_csv(f"{name}/{file}", index=False)
        if seed < 4:
            shipped = pd.read_parquet(f"{name}/decisions.parquet").query("decision == 'ACCEPT'")
            errors += (shipped.answer != shipped.item_id.map(gold)).sum()
            accepted += len(shipped)
    steady = monitor(names[:3])
    low, high = steady["selective_risk_interval"]
    assert (steady["verdict"], steady["spot_checks"]["unanswered"]) == ("held", 0)
    assert low < errors / accepted < high <= 0.15
    spoiled = monitor(sorted(names))
    assert (spoiled["verdict"], spoiled["summary"][:10]) == ("broken", "In week11,")
    assert [batch["folder"] for batch in spoiled["batches"]] == names
    assert "broken. In week11" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("gate", "also"),
    [
        ({"min_error_capture": 0.8}, {"error_capture": 0.8}),
        ({"max_review": 0.3}, {"review_share": 0.3}),
        ({"costs": {"error": 1, "review": 0.2}}, {}),
    ],
)
def test_every_objective_notices_confident_errors(gate, also):
    policy = fit("frozen", **gate)
    assert monitor(["a"], *week(policy, "a", 1)[1:])["verdict"] != "broken"
    promises = monitor(["b"], *week(policy, "b", 2, spoiled=0.3)[1:])["promises"]
    risk = promises.pop("selective_risk")
    assert risk["verdict"] == "broken"
    assert tactgate.Policy.load(policy).parts.dev.expected["selective_risk"] < risk["limit"] <= 0.2
    assert {name: found["limit"] for name, found in promises.items()} == also


def test_the_sheets_hold_the_question_the_rival_answers_and_a_place_to_write(frozen):
    traces = traffic(600, 1)[0].assign(question=lambda t: "What is " + t.item_id + "?")
    apply(frozen, traces, "a", "--spot-checks", "40")
    decisions = pd.read_parquet("a/decisions.parquet").set_index("item_id")
    queue, checks = (sheet("a", name) for name in SHEETS)
    assert set(queue.item_id) == set(decisions.index[decisions.decision == "REVIEW"])
    assert decisions.trust[queue.item_id].is_monotonic_increasing
    assert list(decisions.decision[checks.item_id.unique()]) == ["ACCEPT"] * 40
    assert float(checks.sampling_rate[0]) == pytest.approx(40 / (600 - len(queue)))
    given = traces.groupby("item_id").answer.agg(Counter)
    for row in pd.concat([queue, checks]).itertuples():
        assert (row.question, row.correct, row.gold) == (f"What is {row.item_id}?", "", "")
        others = [text.split(" × ") for text in row.other_answers.split(" | ") if text]
        del given[row.item_id][row.answer]
        assert {answer: int(count) for count, answer in others} == given[row.item_id]
        assert others == sorted(others, key=lambda pair: -int(pair[0]))
    apply(frozen, traces, "b", "--spot-checks", "40", "--seed", "1")
    assert set(sheet("b").item_id) != set(checks.item_id)


def test_a_second_apply_replaces_nothing_that_may_be_needed(frozen, tmp_path, capsys):
    def content():
        return {path.name: path.read_bytes() for path in (tmp_path / "a").iterdir()}

    first, second = traffic(50, 1)[0], traffic(50, 2)[0]
    apply(frozen, first, "a")
    before = content()
    assert (apply(frozen, first, "a"), apply(frozen, second, "a"), content()) == (0, 2, before)
    assert "holds another batch" in capsys.readouterr().err
    (tmp_path / "a/spot_checks.csv").write_text("worked on")
    assert (apply(frozen, first, "a"), content()["spot_checks.csv"]) == (2, b"worked on")
    assert apply(frozen, second, "a", "--force") == 0
    (tmp_path / "apply.json").write_text("mine")
    (tmp_path / "monitor.html").write_text("mine")
    assert apply(frozen, first, ".") == main(["monitor", "a", "-o", "."]) == 2
    assert {(tmp_path / name).read_text() for name in ("apply.json", "monitor.html")} == {"mine"}


@pytest.mark.filterwarnings("ignore:This tactgate reads")
def test_apply_names_the_spellings_that_now_read_differently(frozen, capsys):
    policy = json.loads((frozen / "policy.json").read_bytes())
    policy["answers"] |= {"version": VERSION - 1, "witness": {"€5": "as it was once read"}}
    Path("old.json").write_bytes(content := json.dumps(policy).encode())
    apply("old.json", traffic(30, 1)[0], "a", "--sha256", hashlib.sha256(content).hexdigest())
    summary = json.loads(Path("a/apply.json").read_bytes())
    assert (summary["reader_version"], summary["misread"]) == (VERSION, ["€5"])
    assert "'€5'" in capsys.readouterr().out


def test_labels_may_be_late_repeated_corrected_or_unasked_for(frozen):
    gold, queue, checks = week(frozen, "a", 1)
    nothing = monitor(["a"], queue, checks[:0])
    assert (nothing["verdict"], nothing["selective_risk"]) == ("cannot_tell", None)
    assert nothing["spot_checks"]["unanswered"] == len(checks)
    risk = (checks.answer != checks.gold).mean()
    slips = checks[checks.answer == checks.gold][:60].assign(gold=lambda t: "-" + t.gold)
    assert monitor(["a"], checks, slips)["verdict"] == "broken"
    appended = pd.concat([slips, checks[["item_id", "gold"]]])
    for labels in ([slips, checks[:9], checks, checks], [appended], [pd.concat([slips, checks])]):
        result = monitor(["a", "./a"], *labels)
        assert result["selective_risk"] == pytest.approx(risk)
        assert result["labels_set_aside"]["corrected"] == 60
    complaints = gold.drop([*checks.item_id, *queue.item_id]).reset_index()
    result = monitor(["a"], checks, complaints, pd.DataFrame({"item_id": ["z"], "gold": "1"}))
    assert result["selective_risk"] == pytest.approx(risk)
    aside = result["labels_set_aside"]
    assert (aside["not_requested"], aside["unknown"]) == (len(complaints), 1)
    assert (
        monitor(["a"], checks.assign(gold='["1", "' + checks.answer + '"]'))["selective_risk"] == 0
    )


def test_a_reused_id_is_never_given_to_the_wrong_batch(frozen):
    (gold, _, first), (_, _, second) = week(frozen, "a", 1), week(frozen, "b", 2)
    bare = [rows[["item_id", "gold"]] for rows in (first, second)]
    assert monitor("ab", *bare)["batches"] == monitor("ab", first, second)["batches"]
    result = monitor("ab", gold.reset_index())
    assert (result["labels_set_aside"]["ambiguous"], result["selective_risk"]) == (len(gold), None)


@pytest.mark.parametrize("form", ["semicolons", "xlsx", "ids respelled", "ids alone"])
def test_awkward_ids_come_back_from_a_spreadsheet(frozen, form):
    ids = ["007", "7", "1e5", "100000", "12345678901234567890", "2024-01-02", "=1+1", "問ë", "'x"]
    apply(frozen, traces_of({name: [f"{at}/11"] * 6 for at, name in enumerate(ids)}), "a")
    rows = sheet("a").assign(gold=lambda rows: rows.answer)
    rows.loc[rows.item_id == "'007", "gold"] = "5"
    path = "back.xlsx" if form == "xlsx" else "back.csv"
    if form == "xlsx":
        rows.to_excel(path, index=False)
    else:
        rows = rows.assign(item_id="1.2E+19") if form == "ids respelled" else rows
        rows = rows[["item_id", "gold"]] if form == "ids alone" else rows
        rows.to_csv(path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n")
    main(["monitor", "a", "--labels", path, "-o", "watch"])
    gold = pd.read_parquet("watch/refit_gold.parquet").set_index("item_id").gold
    assert (sorted(gold.index), list(gold.index[gold == "5"])) == (sorted(ids), ["007"])


def test_the_gold_to_refit_on_is_a_plain_sample_of_the_traffic(frozen):
    _, queue, checks = week(frozen, "a", 1, "--spot-checks", "600", items=4_000)
    monitor(["a"], queue, checks)
    kept = pd.read_parquet("watch/refit_gold.parquet").item_id
    assert kept.isin(queue.item_id).mean() == pytest.approx(len(queue) / 4_000, abs=0.03)
    monitor(["a"], queue[: len(queue) // 3], checks)
    assert pd.read_parquet("watch/refit_gold.parquet").empty


def test_a_folder_with_no_spot_checks_cannot_tell(tmp_path):
    shutil.copytree(ROOT / "tests/monitoring/format1_batch", "old")
    labels = pd.read_parquet("old/decisions.parquet").rename(columns={"answer": "gold"})
    for result in (monitor(["old"]), monitor(["old"], labels[["item_id", "gold"]])):
        assert (result["verdict"], result["selective_risk"]) == ("cannot_tell", None)
        assert "No spot checks were drawn in 'old'" in result["summary"]


def test_folders_that_cannot_be_used_are_refused_by_name(frozen, tmp_path, capsys):
    traces = traffic(30, 1)[0]
    apply(frozen, traces, "a")
    apply(ROOT / "tests/stored/format1/majority-exact-budget/results/frozen", traces, "b")
    shutil.copytree("a", "c")
    (tmp_path / "c/decisions.parquet").write_text("edited")
    for folders, cause in (("ab", "different policies"), ("c", "c: decisions"), ("d", "d: not a")):
        assert main(["monitor", *folders, "-o", "watch"]) == 2
        assert cause in capsys.readouterr().err


def test_the_page_shows_users_text_as_text(frozen, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    _, _, checks = week(frozen, markup, 1, items=60, prefix=markup)
    monitor([markup], checks.assign(gold="<script>" + checks.answer + "9</script>"))
    page = (tmp_path / "watch/monitor.html").read_text()
    assert "<img" not in page and "<script" not in page
    assert page.count("&lt;img src=x") > 20 and page.count("<svg") == 4
