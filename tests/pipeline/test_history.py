"""No policy, score or file of a user's is lost to a later run."""

import json
import shutil

import pandas as pd
import pytest

from forgery import at_fault
from studies import STORED, Study, make_traces
from tactgate import InputError, Policy
from tactgate.audit.history_listing import listing
from tactgate.audit.procedure import audit
from tactgate.base import layout
from tactgate.cli.main import main
from tactgate.pipeline import history
from tactgate.pipeline.runner.backup import Backup
from tactgate.provenance.digests import file_digest

OLD = STORED / "format1" / "learned-plain-capture"


def entries(study):
    """The history, each of whose entries loads and passes the audit."""
    found = listing(study.results)
    for entry in found:
        assert Policy.load(entry["path"]).sha256 == entry["policy_sha256"]
        assert f"/history/{entry['policy_sha256']}" in entry["path"]
        checks = {check.name: check for check in audit(study.folder / entry["path"])}
        assert [fault for check in checks.values() for fault in check.faults] == []
        assert checks["ledger"].status == "ok"
    return found


def kept(study):
    """What a run does before its jobs."""
    (study.results / layout.LOGS).mkdir(exist_ok=True)
    (keeper := Backup(study.results, file_digest)).back_up()
    return keeper


def test_a_changed_setting_keeps_the_validated_policy(finished, reference, capsys):
    done = finished.configure(gate={"min_error_capture": 0.6}).run("--strict", check=False)
    assert done.returncode == 3
    assert "the score is post hoc" in done.text
    first, second = entries(finished)
    assert [(e["status"], e["latest"]) for e in (first, second)] == [
        ("prospective", False),
        ("post_hoc", True),
    ]
    assert f"Lasting copy results/history/{second['policy_sha256']}" in done.text
    for name, digest in reference.digests().items():
        assert file_digest(finished.folder / first["path"] / name) == digest
    assert main(["history", str(finished.results)]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "gate: {min_error_capture: 0.6}" in shown
    assert f"accuracy {reference.json(layout.METRICS)['accuracy']:.1%}" in shown


def test_format_1_results_are_kept_and_their_ledger_grows(tmp_path):
    study = Study(shutil.copytree(OLD, tmp_path / "old"))
    study.run("dev")
    assert Policy.load(study.results / "frozen").content == Policy.load(OLD / "results").content
    assert not (study.results / layout.METRICS).exists()
    assert at_fault(study.results) == set()
    (entry,) = entries(study)
    assert entry["status"] == "prospective"
    for name in layout.files_in(OLD / "results"):
        assert file_digest(study.folder / entry["path"] / name) == file_digest(
            OLD / "results" / name
        )
    assert study.steps(since="freeze_policy").json(layout.METRICS)["status"] == "post_hoc"
    ledger = (study.folder / "results.ledger").read_bytes()
    assert ledger.startswith((OLD / "results.ledger").read_bytes())
    assert at_fault(study.results) == set()


def test_a_format_1_ledger_is_shared_with_a_new_results_folder(tmp_path):
    study = Study(shutil.copytree(OLD, tmp_path / "old"), results="second").steps()
    assert study.json(f"../second/{layout.METRICS}")["status"] == "post_hoc"


def test_what_format_1_superseded_is_taken_in_though_dev_was_overwritten(tmp_path):
    study = Study(shutil.copytree(OLD, tmp_path / "old"))
    later = ("frozen/", "holdout/", "report", "freeze_", "decide_", "seal_", "reveal_", "score_")
    for name in layout.files_in(study.results):
        if name.removeprefix("provenance/").startswith((*later, "write_report")):
            (moved := study.results / "superseded" / name).parent.mkdir(parents=True, exist_ok=True)
            (study.results / name).rename(moved)
    for name in (layout.GATE, layout.job_record_name("select_gate")):
        (study.results / name).unlink()
    (study.results / layout.LOGS).mkdir()
    (study.results / layout.LOGS / "select_gate.log").touch()
    (study.results / "superseded" / "notes.txt").write_text("mine")
    kept(study)
    (entry,) = entries(study)
    folder = study.folder / entry["path"]
    assert file_digest(folder / layout.METRICS) == file_digest(OLD / "results" / layout.METRICS)
    checks = {check.name: check.status for check in audit(folder)}
    assert (checks["policy"], checks["decisions"], checks["metrics"]) == ("skip", "ok", "ok")
    assert not (study.results / "superseded").exists()
    assert [p.read_text() for p in (study.results / layout.SET_ASIDE).rglob("*.txt")] == ["mine"]
    (folder / layout.SCORED).unlink()
    (folder / layout.LOST).write_text(json.dumps([*history.lost_from(folder), layout.SCORED]))
    assert at_fault(folder) == {layout.SCORED}


def test_an_entry_grows_and_each_other_holdout_or_gold_gets_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "SHARED_BYTES", 5_000)
    traces, gold = make_traces(100)
    study = Study(tmp_path, traces, gold)
    kept(study.steps("freeze_policy"))
    (first,) = (study.results / layout.HISTORY).iterdir()
    (first / "notes.txt").write_text("mine")
    kept(study.steps("seal_decisions", since="decide_holdout"))
    assert [entry["status"] for entry in listing(study.results)] == ["sealed"]
    kept(study.steps(since="reveal_gold"))
    held = gold.item_id.isin(study.table(layout.DECISIONS).item_id[:2])
    kept(
        Study(tmp_path, None, gold.assign(gold=gold.gold.mask(held, "1"))).steps(
            since="reveal_gold"
        )
    )
    policy = {"path": str(first), "sha256": first.name}
    Study(tmp_path, *make_traces(40, seed=4, prefix="new"), policy=policy).steps()
    kept(study).clear_outdated()
    assert at_fault(study.results) == set()
    for name in layout.files_in(study.results):
        with (study.results / name).open("r+b") as file:
            file.write(b"edited in place")
    assert [(entry["path"][len(str(first)) :], entry["status"]) for entry in entries(study)] == [
        ("", "prospective"),
        ("-2", "revised"),
        ("-3", "prospective"),
    ]
    assert (first / "notes.txt").read_text() == "mine"
    assert (first / layout.GATHERED.format(shard="000")).stat().st_nlink == 2


def test_a_file_of_the_users_is_never_replaced(tmp_path):
    study = Study(tmp_path, *make_traces(40))
    study.results.mkdir()
    (study.results / layout.REPORT).write_text("mine")
    assert "report.html: tactgate has no record of writing" in study.run(check=False).stderr
    assert layout.files_in(study.results) == [layout.REPORT]
    assert (study.results / layout.REPORT).read_text() == "mine"


def test_an_edited_artifact_is_set_aside_before_it_is_replaced(finished):
    (report := finished.results / layout.REPORT).write_text("mine")
    keeper = kept(finished)
    assert keeper.replaced() == []
    finished.steps("write_report", since="write_report")
    assert [(file, copy.read_text()) for file, copy in keeper.replaced()] == [(report, "mine")]
    shutil.rmtree(finished.results / layout.HISTORY)
    pd.DataFrame({"a": [1]}).to_parquet(finished.results / layout.SCORED)
    kept(finished)  # the score cannot be audited any more, and still is not lost
    assert len(list((finished.results / layout.SET_ASIDE).rglob("metrics.json"))) == 1
    with pytest.raises(InputError, match="no such folder"):
        listing(finished.folder / "absent")


def test_a_stop_before_the_reveal_shows_no_old_score_and_the_score_target_goes_on(finished):
    traces, gold = make_traces(100, seed=1, prefix="new")
    study = Study(finished.folder, traces, gold.assign(gold=gold.gold[::-1].to_numpy()))
    last = study.run(check=False).stderr.splitlines()[-1]
    assert last.startswith("tactgate: error: stopped before the holdout's gold is read")
    assert not {layout.METRICS, layout.REPORT} & {*layout.files_in(study.results)}
    assert "reveal_gold" in study.run("score").rules
    assert [entry["status"] for entry in entries(study)] == ["prospective"] * 2
