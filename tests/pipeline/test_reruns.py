"""A change reruns the rules that depend on it and no others, through real Snakemake."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from forgery import at_fault
from studies import DEV_RULES, ROOT, RULES, Study, make_traces
from tactgate.base import layout
from tactgate.pipeline.steps import STEPS, ordered_records, producer
from tactgate.provenance.job_records import rule_of

QUICK = ("reveal_gold",)
# What names the ledger's entries or its verdict, or the digest of something that does.
REMEMBERED = {layout.PRIOR_READS, layout.REVEAL, layout.METRICS, layout.REPORT}


def downstream(study, *rules):
    """These rules and all that follow from them, by the files that their records name."""
    found = set(rules)
    for job, record in ordered_records(study.results)[0].items():
        if any(rule_of(producer(name)) in found for name in record["inputs"]):
            found.add(rule_of(job))
    return found


def assert_like_a_fresh_run(study, tmp_path):
    ignored = shutil.ignore_patterns("results*", ".snakemake")
    fresh = Study(shutil.copytree(study.folder, tmp_path / "fresh", ignore=ignored))
    fresh.steps("write_report")
    ours, theirs = study.digests(), fresh.digests()
    assert ours.keys() == theirs.keys()
    assert {name for name in ours if producer(name) and ours[name] != theirs[name]} <= REMEMBERED
    verdict = dict.fromkeys(("status", "status_reason"))
    assert study.json(layout.METRICS) | verdict == fresh.json(layout.METRICS) | verdict


def test_no_change_and_touched_files_rerun_nothing(finished, reference):
    for name in ("traces.parquet", "gold.parquet", f"results/{layout.POOLED}"):
        (finished.folder / name).touch()
    finished.configure(vote={"method": "auto"}, shards=1)  # the defaults, spelled out
    done = finished.run()
    assert not done.rules
    assert finished.json(layout.METRICS)["policy_sha256"] in done.stdout
    assert finished.digests() == reference.digests()
    assert len(list((finished.results / layout.HISTORY).iterdir())) == 1


@pytest.mark.long
def test_new_content_with_an_old_time(finished, tmp_path):
    path = finished.folder / "traces.parquet"
    traces = pd.read_parquet(path)
    traces.assign(confidence=-traces.confidence).to_parquet(path)
    os.utime(path, (1e9, 1e9))
    assert finished.run().rules == {*RULES}
    assert finished.json(layout.GAMMA)["gamma"] < 0
    assert_like_a_fresh_run(finished, tmp_path)


@pytest.mark.long
def test_a_gate_setting_in_a_folder_copied_without_snakemakes_memory(finished, tmp_path):
    shutil.rmtree(finished.folder / ".snakemake")
    for age, name in enumerate(layout.files_in(finished.results)):
        os.utime(finished.results / name, (1e9 + age, 1e9 + age))
    assert not finished.run().rules
    done = finished.configure(gate={"min_error_capture": 0.6}).run()
    assert done.rules == downstream(finished, "select_gate", "fit_models")
    assert "post hoc" in done.text
    assert "post hoc" in (finished.results / layout.REPORT).read_text()
    assert_like_a_fresh_run(finished, tmp_path)


def test_a_vote_setting_by_way_of_the_dev_target(finished, tmp_path):
    policy, entries = finished.digests(layout.POLICY), finished.ledger()
    outdated = downstream(finished, "fit_vote")
    done = finished.configure(vote={"method": "softmax"}).run("dev")
    assert done.rules == outdated & {*DEV_RULES} | {"write_dev_report"}
    assert finished.ledger() == entries
    assert policy[layout.POLICY] not in done.output
    assert not (finished.results / layout.METRICS).exists()
    assert finished.digests(layout.POLICY) == policy
    assert "still holds an earlier policy" in done.text
    assert at_fault(finished.results) == set()
    assert finished.run().rules == outdated - {*DEV_RULES}
    for name in (layout.DEV_REPORT, layout.job_record_name("write_dev_report")):
        (finished.results / name).unlink()
    assert_like_a_fresh_run(finished, tmp_path)


@pytest.mark.long
def test_a_deleted_intermediate(finished, reference):
    (finished.results / layout.GATE_CANDIDATES).unlink()
    assert finished.run().rules == downstream(reference, "select_gate")
    assert finished.digests() == reference.digests()


@pytest.mark.long
def test_an_edited_module(finished, reference, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("workflow", "scripts"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "Snakefile", checkout)
    env = os.environ | {"PYTHONPATH": str(checkout / "workflow")}
    assert not finished.run(env=env).rules
    with (checkout / "scripts/score_holdout.py").open("a") as module:
        module.write("# edited\n")
    assert finished.run(env=env).rules == {"score_holdout", "write_report"}
    with (checkout / "workflow/tactgate/report/charts.py").open("a") as module:
        module.write("# edited\n")
    assert finished.run(env=env).rules == {"write_report"}
    artifacts = [name for name in reference.digests() if producer(name)]
    assert finished.digests(*artifacts) == reference.digests(*artifacts)


@pytest.mark.parametrize(
    "rule",
    [rule if rule in QUICK else pytest.param(rule, marks=pytest.mark.long) for rule in RULES],
)
def test_forcerun(finished, reference, rule):
    assert finished.run("all", "--forcerun", rule).rules == downstream(reference, rule)
    assert finished.digests() == reference.digests()


@pytest.mark.long
def test_forceall_stays_prospective(finished, reference):
    assert finished.run("--forceall", "--strict").rules == {*RULES}
    assert finished.digests() == reference.digests()
    assert len(list((finished.results / layout.HISTORY).iterdir())) == 1


def test_max_risk_counts_its_tries(tmp_path):
    study = Study(tmp_path, *make_traces(600), gate={"max_risk": 0.3})
    study.steps("select_gate")
    done = study.configure(gate={"max_risk": 0.25}).run("--strict")
    assert done.rules == {*RULES, "count_tries"}
    assert study.json(layout.GATE)["tries"] == {"count": 2, "confidence_left": 0.8}
    assert study.json(layout.POLICY)["dev"]["certificate"]["certified"]
    assert study.json(layout.METRICS)["promise"]["target"] == 0.25
    assert at_fault(study.results) == set()


def test_the_records_name_the_inputs_that_the_rules_declare(reference):
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "-n", "--forceall"]
    plan = subprocess.check_output(
        command, cwd=reference.folder, text=True, stderr=subprocess.STDOUT
    )
    for rule in RULES:
        block = plan.partition(f"rule {rule}:\n")[2].splitlines()
        inputs, outputs = (line.partition(": ")[2].replace(" (update)", "") for line in block[:2])
        name = layout.job_record_name(layout.job_name(rule, "000" if STEPS[rule].sharded else None))
        record = reference.json(name)
        assert {*inputs.split(", ")} == {
            *record["sources"],
            *(f"results/{n}" for n in record["inputs"]),
        }
        assert {*outputs.split(", ")} == {f"results/{n}" for n in [*record["outputs"], name]}


def test_an_edited_artifact_is_refused_and_never_laundered(finished, reference):
    path = finished.results / layout.POOLED
    path.write_text(path.read_text().replace('"d": 0', '"d": -0', 1))
    done = finished.run(check=False)
    assert f"{layout.POOLED}: it no longer matches" in done.stderr.splitlines()[-1]
    assert finished.digests(layout.GAMMA, layout.POLICY) == reference.digests(
        layout.GAMMA, layout.POLICY
    )


def test_bad_input_leaves_the_results_as_they_were(finished, reference):
    make_traces()[0].drop(columns="answer").to_parquet(finished.folder / "traces.parquet")
    last = finished.run(check=False).stderr.splitlines()[-1]
    assert last.startswith("tactgate: error: traces.parquet: no 'answer' column")
    assert finished.digests() == reference.digests()


@pytest.mark.long
def test_a_bad_config_does_too(finished, reference):
    assert "absent.csv: no such file" in finished.configure(gold="absent.csv").run(check=False).text
    assert "unknown setting 'gates'" in finished.configure(gates=1).run(check=False).stderr
    assert finished.digests() == reference.digests()


def test_as_a_module_of_a_workflow_that_makes_the_traces(reference, tmp_path):
    config = {
        "trajectories": "made.parquet",
        "gold": str(reference.folder / "gold.parquet"),
        "shards": 3,
    }
    (tmp_path / "Snakefile").write_text(
        f"""
module gate:
    snakefile: {str(ROOT / "Snakefile")!r}
    config: {config!r}
    prefix: "inner"

use rule * from gate as gate_*

rule sample:
    output: "made.parquet"
    shell: "cp {reference.folder / "traces.parquet"} {{output}}"

rule publish:
    default_target: True
    input: rules.gate_score_holdout.output.metrics
    output: "published.json"
    shell: "cp {{input}} {{output}}"
"""
    )
    command = [sys.executable, "-m", "snakemake", "--cores", "1"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "published.json").read_bytes() == (
        reference.results / layout.METRICS
    ).read_bytes()
    assert (tmp_path / "inner/results.ledger").exists()
    assert len(list((tmp_path / "inner/results/history").iterdir())) == 1
    assert (
        "Nothing to be done"
        in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    )
