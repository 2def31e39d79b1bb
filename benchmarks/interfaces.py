"""Time each feature in each interface, and at ten times the input. Exit 1 if time grows faster.

uv run python benchmarks/interfaces.py [WORD...]

Figures are CPU seconds of a process that has imported everything, and has read no answer yet. So
the workflow is its rules' programs without Snakemake, whose start-up would hide their growth.
"""

import argparse
import json
import os
import pkgutil
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from importlib import import_module
from io import StringIO
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

import tactgate
from feature_inputs import Case, completion, formula, number, person, record, sentence
from tactgate.answers.reader import Reader
from tactgate.cli.main import main as command
from tactgate.config import check_config
from tactgate.pipeline.job import program
from tactgate.pipeline.overrides import TARGETS, record_overrides
from tactgate.pipeline.plan import Plan
from tactgate.pipeline.recorded import execute
from tactgate.pipeline.runner.job_process import warm_up
from tactgate.pipeline.steps import STEPS

GROWTH = 10
MAX_SLOWDOWN = 15  # more than GROWTH, to leave room for sorting and for noise
LEAST_SECONDS = 0.02  # A shorter time counts as this.
FEATURES = {
    "plain": Case(1000, number),
    "completions": Case(200, completion, number, column="text"),
    "math": Case(200, formula, settings={"answers": {"kind": "math"}}),
    "json": Case(200, record, settings={"answers": {"kind": "json"}}),
    "sentence": Case(300, sentence, person, {"answers": {"kind": "sentence"}}),
    "pool": Case(1000, number, models=3, samples=4),
    "stopping": Case(1000, number, settings={"stopping": {"keep": 0.95}}),
}
FEATURES["review loop"] = Case(500, number, batches=5)
FEATURES["ledger"] = Case(300, number, studies=2)
# These interfaces would only repeat the figures of `plain`.
SKIPPED = {
    "pool": {"import"},
    "stopping": {"import"},
    "review loop": {"import", "audit", "fit", "decide_table", "decide"},
    "ledger": {"import", "fit", "decide_table", "decide"},
}
# Each row names a feature, and the size that grows.
ROWS = [
    *((name, grows) for name in list(FEATURES)[:-2] for grows in ("items", "samples")),
    ("completions", "lines"),
    ("json", "fields"),
    ("pool", "models"),
    ("review loop", "batches"),
    ("ledger", "studies"),
]


def forked(work: Callable[[], object]) -> tuple[float, float]:
    """Run `work` in a child process, and return its CPU seconds and peak GB."""
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            with redirect_stdout(output := StringIO()), redirect_stderr(output):
                work()
        except BaseException:
            print(output.getvalue(), file=sys.stderr)
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    _, status, usage = os.wait4(child, 0)
    if status:
        raise RuntimeError(f"{work} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def run(*words: str) -> None:
    if command(words) not in (0, 3):  # Status 3 means a broken promise.
        raise RuntimeError(f"tactgate {' '.join(words)}")


def workflow(case: Case) -> None:
    inputs = {"trajectories": "traces.parquet", "gold": "gold.parquet"}
    plan, results = Plan(check_config(case.settings | inputs), 1), Path("results")
    record_overrides(results, *TARGETS)
    for step, names in [*plan.jobs("score"), (STEPS["write_report"], ["write_report"])]:
        for name in names:
            spec = {"code": "in process", "settings": plan.settings_of(step)}
            execute(program(step.name), name, spec, results)


def write_inputs(case: Case) -> None:
    for seed in reversed(range(case.studies)):
        traces, gold = case.tables(seed)
        traces.to_parquet("traces.parquet")
        gold.to_parquet("gold.parquet")
        if seed:
            workflow(case)
    items = traces[case.column].fillna("").to_numpy().reshape(case.items, -1).tolist()
    with Path("batch.jsonl").open("w") as log:
        for name, texts in zip(gold["item_id"], items, strict=True):
            choices = [
                {"index": n, "text": t, "finish_reason": "stop"} for n, t in enumerate(texts)
            ]
            response = {"status_code": 200, "body": {"choices": choices}}
            print(json.dumps({"custom_id": name, "response": response}), file=log)


def write_batches(case: Case) -> None:
    """Apply the policy to every batch after the first, and write labels for all batches."""
    labels = [pd.read_parquet("gold.parquet")]
    for seed in range(1, case.batches):
        traces, gold = case.tables(seed)
        traces.to_parquet("new.parquet")
        run("apply", "results/frozen", "new.parquet", "-o", f"batch{seed}")
        labels.append(gold)
    pd.concat(labels).to_csv("labels.csv", index=False)


def decide(case: Case) -> None:
    """Decide a tenth of the items, with one call each."""
    policy, rows = tactgate.Policy.load("results/frozen"), pd.read_parquet("traces.parquet")
    call = policy.decide if case.column == "answer" else policy.decide_texts
    size = case.samples * case.models
    columns = rows[: case.items // 10 * size].to_dict("list")
    for start in range(0, case.items // 10 * size, size):
        item = {name: column[start : start + size] for name, column in columns.items()}
        call(item[case.column], item["confidence"], models=item.get("model"))


def interfaces(case: Case) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield each interface after those that it needs. A step with no name only prepares input."""
    kind, gold = case.settings.get("answers", {}).get("kind", "auto"), ("--gold", "gold.parquet")
    batches = [f"batch{seed}" for seed in range(case.batches)]
    yield "", partial(write_inputs, case)
    yield "workflow", partial(workflow, case)
    yield "apply", partial(run, "apply", "results/frozen", "traces.parquet", "-o", batches[0])
    yield (
        "import",
        partial(run, *f"import vllm-batch batch.jsonl -o in --kind {kind}".split(), *gold),
    )
    yield "audit", partial(run, "audit")
    yield "", partial(write_batches, case)
    yield "monitor", partial(run, "monitor", *batches, "--labels", "labels.csv", "-o", "watched")
    yield "fit", partial(tactgate.fit, "traces.parquet", "gold.parquet", **case.settings)
    yield (
        "decide_table",
        lambda: tactgate.Policy.load("results/frozen").decide_table("traces.parquet"),
    )
    yield "decide", partial(decide, case)


def measure(case: Case, skipped: set[str]) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measured = {name: forked(work) for name, work in interfaces(case) if name not in skipped}
    return {name: figures for name, figures in measured.items() if name}


def import_everything() -> None:
    list(warm_up())
    Reader("math").read("x^2")
    for module in pkgutil.walk_packages(tactgate.__path__, "tactgate."):
        if not module.name.endswith(("__main__", "warm_client")) and "sweep" not in module.name:
            import_module(module.name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="only these features, and the rows where these grow"
    )
    words, missed = {*parser.parse_args().words}, []
    warnings.simplefilter("ignore")
    import_everything()
    names = [name for name, _ in interfaces(FEATURES["plain"]) if name]
    rows = [
        (name, grows, FEATURES[name]) for name, grows in ROWS if not words or words & {name, grows}
    ]
    print("| Feature | Grows |", " | ".join(names), "| Peak GB |")
    print("|---" * (len(names) + 3) + "|")
    with ProcessPoolExecutor(2, get_context("fork")) as workers:
        runs, pairs = dict[str, Future[dict[str, tuple[float, float]]]](), []
        for feature, grows, case in rows:
            skipped = SKIPPED.get(feature, set())
            if feature not in runs:
                runs[feature] = workers.submit(measure, case, skipped)
            larger = replace(case, **{grows: getattr(case, grows) * GROWTH})
            pairs.append((runs[feature], workers.submit(measure, larger, skipped)))
        for (feature, grows, case), pair in zip(rows, pairs, strict=True):
            size, (small, large) = getattr(case, grows), (each.result() for each in pair)
            cells = [feature, f"{size:,} → {size * GROWTH:,} {grows}"]
            for name in names:
                if name not in small:
                    cells.append("")
                    continue
                before, after = small[name][0], large[name][0]
                cells.append(f"{before:.2f} → {after:.2f} ({after / before:.1f})")
                if after > MAX_SLOWDOWN * max(before, LEAST_SECONDS):
                    missed.append(f"{feature}, {grows}: {name}")
            print("|", " | ".join(cells), f"| {max(gb for _, gb in large.values()):.2f} |")
    for text in missed:
        print(f"MISSED {text} takes over {MAX_SLOWDOWN} times as long on {GROWTH} times the input")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
