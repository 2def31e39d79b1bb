"""Studies that released versions wrote still load, decide and pass the audit."""

import json
import shutil

import pandas as pd
import pytest

from forgery import at_fault, forge_records
from studies import STORED
from tactgate import Policy
from tactgate.answers.reader import VERSION
from tactgate.audit.procedure import audit
from tactgate.base import layout
from tactgate.policy.objectives import OBJECTIVES
from tactgate.policy.votes import VOTES
from tactgate.provenance.job_records import read_records, sealed

STUDIES = sorted(STORED.glob("format*/*/"))
each_study = pytest.mark.parametrize("study", STUDIES, ids=lambda s: f"{s.parent.name}/{s.name}")
GUARDS = ("too_few_answers", "_missing", "_out_of_range", "unlike_dev", "contradicted")


def test_they_cover_every_vote_and_objective_of_format_1():
    parts = [Policy.load(s / "results/frozen").parts for s in STUDIES if s.parent.name == "format1"]
    assert {each.vote.method for each in parts} == set(VOTES) - {
        "blend",
        "overlap",
        "closest",
        "fields",
    }
    assert {type(each.objective) for each in parts} == set(list(OBJECTIVES.values())[:3])
    kinds = {"plain", "exact", "number", "choice", "text", "math"}
    assert {each.answers.kind for each in parts} == kinds


@each_study
def test_the_audit_passes(study):
    checks = {check.name: check for check in audit(study / "results")}
    assert [fault for check in checks.values() for fault in check.faults] == []
    assert {checks[name].status for name in ("ledger", "policy hash", "decisions")} == {"ok"}
    differing = {name: check.detail.partition("differs in ")[2] for name, check in checks.items()}
    assert checks["selection"].status == "skip"
    # That file holds the reader's version.
    assert differing.pop("answers") == ("dev/kind.json" if study.parent.name == "format2" else "")
    assert not any(differing.values())


def test_only_another_reader_excuses_other_readings(tmp_path):
    study = shutil.copytree(STORED / "format2/pool-stopping-costs", tmp_path / "study")
    results = study / "results"
    assert [c.status for c in audit(results, rerun=True) if c.name == "recompute"] == ["skip"]
    for job, record in read_records(results)[0].items():
        record["versions"]["reader"] = str(VERSION)
        (results / layout.job_record_name(job)).write_text(json.dumps(sealed(record)))
    assert layout.KIND in at_fault(results)


@each_study
def test_the_policy_keeps_its_bytes_and_decides_as_it_did_but_for_guards(study):
    policy = Policy.load(study / "results/frozen")
    assert policy.content == (study / "results" / layout.POLICY).read_bytes()
    then = pd.read_parquet(study / "results" / layout.DECISIONS).set_index("item_id")
    now = policy.decide_table(study / "traces.parquet").set_index("item_id").loc[then.index]
    same = [name for name in then if name not in ("decision", "reason", "trust")]
    pd.testing.assert_frame_equal(now[same], then[same])
    changed = now[now.decision != then.decision]
    assert set(changed.decision) <= {"REVIEW"}
    assert changed.reason_code.str.endswith(GUARDS).all()
    assert len(changed) <= 0.05 * len(then)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (layout.OUTLOOK, ("votes", "tact", "differing")),
        (layout.SUMMARY, ("holdout", "samples")),
        (layout.REVEAL, ("without_gold",)),
        (layout.METRICS, ("promise", "observed")),
    ],
)
def test_a_resealed_edit_of_a_format_1_figure_is_caught(tmp_path, name, path):
    results = shutil.copytree(
        STORED / "format1/majority-exact-budget/results", tmp_path / "results"
    )
    holder = document = json.loads((results / name).read_text())
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] += 1
    (results / name).write_text(json.dumps(document))
    forge_records(results)
    assert name in at_fault(results)
