"""Follow the recipes of docs/architecture.md in a copy of the source, and use what they add."""

import json
import os
import re
import shutil
import textwrap

import pandas as pd
import pytest

from streams import K, streams
from studies import ROOT, Study
from tactgate.base import layout


def code_under(heading):
    section = (ROOT / "docs/architecture.md").read_text().split(f"### {heading}\n")[1]
    blocks = re.findall(r"```\w+\n(.*?) *```", section.split("\n##")[0], re.DOTALL)
    return [textwrap.dedent(block) for block in blocks]


def insert(path, before, text):
    source = path.read_text()
    assert source.count(before) == 1
    path.write_text(source.replace(before, text + before))


def append(path, text):
    path.write_text(f"{path.read_text()}\n\n{text}")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Return a finished study that uses all three additions, and a way to run commands in it."""
    copy = tmp_path_factory.mktemp("source")
    for folder in ("workflow", "scripts"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", copy)
    package = copy / "workflow/tactgate"

    insert(package / "policy/votes.py", "AnyVote = (", code_under("Add a vote")[0])
    insert(package / "policy/votes.py", "    | ByField\n", "    | Damped\n")
    insert(package / "policy/objectives.py", "AnyObjective = ", code_under("Add an objective")[0])
    insert(package / "policy/objectives.py", " | LeastCost\n", " | MeanRisk")
    name, step, script, rule = code_under("Add a rule")
    append(package / "base/layout.py", name)
    insert(package / "pipeline/steps.py", '    Step("write_dev_report"', step)
    (copy / "scripts/list_escaped.py").write_text(script)
    append(copy / "workflow/rules/dev.smk", rule)

    settings = {"vote": {"method": "damped"}, "gate": {"mean_risk": 0.1}, "stopping": {"keep": 0.9}}
    study = Study(tmp_path_factory.mktemp("study"), *streams(800), **settings)
    env = os.environ | {"PYTHONPATH": str(copy / "workflow")}
    study.run(env=env)
    return study, lambda *words, **options: study.command(*words, env=env, **options)


def test_the_additions_run_and_pass_the_audit(extended):
    study, command = extended
    policy, metrics = study.json(layout.POLICY), study.json(layout.METRICS)
    assert policy["vote"]["method"] == metrics["vote"] == "damped"
    assert policy["vote"]["gamma"] == pytest.approx(study.json(layout.GAMMA)["gamma"] / 2, abs=1e-5)
    assert (metrics["promise"]["metric"], metrics["promise"]["target"]) == ("selective_risk", 0.1)
    assert metrics["gate"]["coverage"] > 0.4 and metrics["gate"]["selective_risk"] < 0.13
    assert metrics["samples"]["mean"] < 0.7 * K
    escaped = study.json("dev/escaped.json")["items"]
    assert len(escaped) == study.json(layout.GATE)["expected"]["escaped_errors"] > 0
    command("audit")


def test_the_monitor_holds_the_new_objective_to_its_own_promise(extended):
    study, command = extended
    streams(600, seed=1)[0].to_parquet(study.folder / "new.parquet")
    command("apply", "results/frozen", "new.parquet", "-o", "week1")
    sheet = study.folder / "week1/spot_checks.csv"
    checks = pd.read_csv(sheet, dtype=str)
    checks.assign(correct=["no" if at % 3 == 0 else "yes" for at in checks.index]).to_csv(
        sheet, index=False
    )
    command("monitor", "week1", "-o", "watch", check=False)
    result = json.loads((study.folder / "watch/monitor.json").read_text())
    assert (result["verdict"], result["promises"]["selective_risk"]["limit"]) == ("broken", 0.1)
