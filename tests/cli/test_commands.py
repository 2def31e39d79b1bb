import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from studies import ROOT, RULES, Study
from tactgate.base import layout
from tactgate.base.installation import script
from tactgate.base.settings import read_config
from tactgate.cli.main import main
from tactgate.config import check_config
from tactgate.pipeline.runner.run_summary import strict_failure
from tactgate.pipeline.steps import STEPS
from tactgate.provenance.digests import code_files


def test_the_starter_config_shows_the_real_defaults_and_is_never_overwritten(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    text = (path := tmp_path / "config.yaml").read_text()
    uncommented = yaml.safe_load(re.sub(r"^# (?=(?:  )?[a-z_]+:)", "", text, flags=re.M))
    assert len(uncommented) == 9
    assert check_config(uncommented | {"columns": {}, "ledger": None}) == check_config(
        read_config(path)
    )
    assert main(["init", str(tmp_path), "--demo"]) == 2
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], text)


def test_the_gate48_example_runs_to_a_report(tmp_path):
    main(["init", str(tmp_path), "--gate48"])
    study = Study(tmp_path)
    done = study.run()
    assert "P2_AGREEMENT_080" in done.stdout
    assert "development figures only" in done.text


def test_the_invoices_example_is_scored_by_field(tmp_path):
    main(["init", str(tmp_path), "--invoices"])
    fields = Study(tmp_path, results="results").steps().json("holdout/metrics.json")["fields"]
    assert {*fields} == {"vendor", "date", "total", "ship_to.name", "ship_to.city", "items"}
    assert all(field["accuracy"] > 0.4 for field in fields.values())


@pytest.mark.parametrize(
    ("words", "items"),
    [
        (["lm-eval", "lm-eval/samples_toy_sc.jsonl"], 6),
        (["inspect", "inspect/epochs.eval"], 6),
        (["hf-wide", "hf-wide/best_of_n_completions.parquet"], 6),
        (["vllm-batch", "openai-batch/vllm_output.jsonl", "--gold", "openai-batch/gold.jsonl"], 8),
    ],
)
def test_an_imported_log_is_scored_with_its_own_config(shared, tmp_path, monkeypatch, words, items):
    monkeypatch.chdir(shared / "formats")
    assert main(["import", *words, "-o", str(tmp_path)]) == 0
    study = Study(tmp_path).steps(named=())
    assert study.json(layout.SUMMARY)["all"]["items"] == items
    tables = study.table(layout.GATE_ITEMS), study.table(layout.SCORED)
    assert sum(table.agreement.sum() for table in tables) == pytest.approx(3.0)


def test_a_run_shows_a_line_a_step_and_logs_the_rest(reference):
    output = (reference.folder / "output.txt").read_text()
    steps = re.findall(r"^\[ ?(\d+)/(\d+)\] (\w+) +\w", output, re.M)
    assert [(int(n), int(of)) for n, of, _ in steps] == [
        (n + 1, len(RULES)) for n in range(len(RULES))
    ]
    assert {rule for _, _, rule in steps} == {*RULES}
    rest = [line for line in output.splitlines() if line and line[0] not in "[ "]
    assert [line for line in rest if not re.match(r"[A-Z].{11}  \S|tactgate: ", line)] == []
    assert "localrule write_report:" in (reference.results / layout.RUN_LOG).read_text()


@pytest.mark.long
def test_snakemakes_own_flags_still_work(finished):
    again = ("all", "--forcerun", "write_report")
    for flag in ("--verbose", "-n"):
        assert "rule write_report:" in finished.run(*again, flag).output
    quiet = finished.run(*again, "--quiet")
    assert (quiet.stderr.strip(), "Status" in quiet.stdout) == ("", True)
    assert finished.run("--dag").stdout.startswith("digraph")
    finished.run("--report", "snakemake.html")
    assert "gate_candidates.csv" in (finished.folder / "snakemake.html").read_text()
    assert "nonesuch" in finished.run("nonesuch", check=False).stderr


@pytest.mark.parametrize(
    ("status", "verdict", "accepted", "lack"),
    [
        ("prospective", "held", 1, None),
        ("prospective", "cannot_tell", 1, None),
        ("prospective", "broken", 1, "the promise is broken"),
        ("prospective", "untested", 0, "nothing is accepted"),
        ("revised", "held", 1, "the score is revised, not prospective"),
        (None, "held", 1, "there is no current, unedited score"),
    ],
)
def test_what_strict_demands(tmp_path, status, verdict, accepted, lack):
    (tmp_path / "holdout").mkdir()
    metrics = {"status": status, "promise": {"verdict": verdict}, "gate": {"accepted": accepted}}
    (tmp_path / layout.METRICS).write_text(json.dumps(metrics))
    assert (
        strict_failure(SimpleNamespace(results=tmp_path, edited=list, intact=lambda _: status))
        == lack
    )


def test_a_rules_code_digest_covers_all_that_its_script_imports():
    program = """
import runpy, sys
for script in sys.argv[1:]:
    for name in [name for name in sys.modules if name.startswith("tactgate")]:
        del sys.modules[name]
    runpy.run_path(script)
    print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("tactgate")), sep="|")
"""
    lines = subprocess.check_output([sys.executable, "-c", program, *map(script, STEPS)], text=True)
    for rule, line in zip(STEPS, lines.splitlines(), strict=True):
        assert set(map(Path, line.split("|"))) <= code_files(rule), rule
    assert ROOT / "workflow/tactgate/report/templates/style.css" in code_files("write_report")
    assert ROOT / "workflow/tactgate/answers/latex/formula.py" in code_files("prepare_samples")
    assert ROOT / "workflow/tactgate/policy/gates.py" not in code_files("discriminate_items")


@pytest.mark.long
def test_the_sweep_target(finished):
    assert finished.run("sweep").rules == {"simulate_cells", "summarise_sweep"}
    assert (finished.results / layout.SWEEP_FIGURE).read_bytes().startswith(b"\x89PNG")
    finished.command("audit")
