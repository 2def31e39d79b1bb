"""Small studies for tests: made-up traces, and two ways to run the workflow on them."""

import hashlib
import json
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from tactgate.base import layout
from tactgate.config import check_config
from tactgate.pipeline.job import program
from tactgate.pipeline.overrides import TARGETS, record_overrides
from tactgate.pipeline.plan import Plan
from tactgate.pipeline.recorded import execute
from tactgate.pipeline.steps import STEPS, steps_to
from tactgate.stats.candidates import NO_PRIMARY, Samples

ROOT = Path(__file__).resolve().parents[1]
TACTGATE = [sys.executable, "-m", "tactgate"]
STORED = ROOT / "tests" / "stored"
# The rules of a study under the default settings.
RULES = [*(step.name for step in steps_to("score", {"fits": True})), "write_report"]
DEV_RULES = RULES[: RULES.index("freeze_policy")]
HOLDOUT_RULES = RULES[len(DEV_RULES) + 1 : -1]


def make_traces(items=240, seed=0, kappa=0.07, prefix="q"):
    """Ragged traces with tied and missing confidences, missing answers and two channels."""
    rng = np.random.default_rng(seed)
    rows, gold = [], []
    for item in range(items):
        name, truth, ease = f"{prefix}{item}", int(rng.integers(10, 900)), rng.beta(1.2, 1)
        gold.append({"item_id": name, "gold": str(truth)})
        for index in range(rng.integers(5, 10)):
            right = rng.random() < ease
            answer = truth if right else truth + int(rng.choice([-1, 1, 2], p=[0.5, 0.3, 0.2]))
            confidence = round(0.5 + kappa * right + rng.normal(0, 0.1), 2)
            rows.append(
                {
                    "item_id": name,
                    "sample_index": index,
                    "answer": None if rng.random() < 0.04 else str(answer),
                    "confidence": None if rng.random() < 0.03 else confidence,
                    "confidence_other": rng.normal(0.2 * right),
                    "group": f"g{item % 3}",
                }
            )
    return pd.DataFrame(rows), pd.DataFrame(gold)


def traces_of(items):
    """{item id: answers} as a long table."""
    rows = [(name, answer) for name, answers in items.items() for answer in answers]
    return pd.DataFrame(rows, columns=["item_id", "answer"])


def gold_of(answers):
    return pd.DataFrame({"item_id": list(answers), "gold": list(answers.values())})


def samples_of(answers, confidences=None):
    """Samples from a list of answer codes an item; -1 is no answer."""
    channels = {"confidence": np.concatenate(confidences).astype(float)} if confidences else {}
    sizes = np.array([len(codes) for codes in answers])
    primary, spelling = np.full(len(answers), NO_PRIMARY), np.concatenate(answers).astype(int)
    return Samples(sizes, spelling, list("0123456789"), np.arange(10), channels, primary)


class Study:
    """A folder with inputs and a config."""

    def __init__(self, folder, traces=None, gold_table=None, **settings):
        self.folder, self.results = Path(folder), Path(folder) / "results"
        self.folder.mkdir(parents=True, exist_ok=True)
        if traces is not None:
            traces.to_parquet(self.folder / "traces.parquet")
        if gold_table is not None:
            gold_table.to_parquet(self.folder / "gold.parquet")
        if not (self.folder / "config.yaml").exists():
            settings = {"trajectories": "traces.parquet", "gold": "gold.parquet", **settings}
        if settings:
            self.configure(**settings)

    @property
    def settings(self):
        path = self.folder / "config.yaml"
        return yaml.safe_load(path.read_text()) if path.exists() else {}

    def configure(self, **settings):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.settings | settings))
        return self

    def steps(self, until="score_holdout", since="gather_items", named=TARGETS):
        """Run the rules' programs in this process, which is many times faster than Snakemake.

        Each is told just the settings that its step declares. `named` are the targets that
        go on past a stop.
        """
        config = check_config(self.settings)
        plan = Plan(config, 1 if config["shards"] == "auto" else config["shards"])
        jobs = [*plan.jobs(plan.settings["stage"]), (STEPS["write_report"], ["write_report"])]
        wanted = list(STEPS)[list(STEPS).index(since) : list(STEPS).index(until) + 1]
        with chdir(self.folder):
            record_overrides(Path(config["results"]), *named)
            for step, names in (job for job in jobs if job[0].name in wanted):
                spec = {"code": "in process", "settings": plan.settings_of(step)}
                for name in names:
                    execute(program(step.name), name, spec, Path(config["results"]))
        return self

    def command(self, *words, check=True, env=None):
        done = subprocess.run(
            [*TACTGATE, *words], cwd=self.folder, capture_output=True, text=True, env=env
        )
        done.output = done.stdout + done.stderr
        done.text = " ".join(done.output.split())
        done.rules = set(re.findall(r"^\[[ \d/]+\] (\w+)", done.output, re.M)) & {*STEPS}
        assert "Traceback" not in done.output, done.output
        assert (done.returncode == 0) == check, done.output
        return done

    def run(self, *words, **options):
        """Run real Snakemake. The result's `rules` are those that it ran."""
        return self.command("run", *words, "--cores", "2", **options)

    def json(self, name):
        return json.loads((self.results / name).read_text())

    def table(self, name):
        path = self.results / name
        return pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)

    def digests(self, *names):
        """By name, of every artifact and record, or of the named ones."""
        names = names or layout.files_in(self.results)
        return {n: hashlib.sha256((self.results / n).read_bytes()).hexdigest() for n in names}

    def ledger(self):
        return [json.loads(line) for line in (self.folder / "results.ledger").open()]
