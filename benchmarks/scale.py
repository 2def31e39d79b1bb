"""Measure speed and memory as ratios to baselines of the same run. Exit 1 if a bound is missed.

uv run --group benchmark python benchmarks/scale.py [PART...] --folder SCRATCH --earlier PYTHON
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from synthetic import CASES, FORMATS
from tactgate.policy.votes import tact_weights
from tactgate.stats.candidates import NO_PRIMARY, Samples
from tactgate.stats.discrimination import discriminate
from tactgate.stats.ragged import Array

# A bound holds what was measured, its value, and the interval that it must lie in.
Bound = tuple[str, float, float, float]

GAMMA = 0.7
REPEATS = 3
MAX_GB = 1.5
DECIDE = """
import sys, time, pandas as pd
from tactgate import Policy
policy = Policy.load("results/frozen")
items = [
    (list(rows.answer), {name: list(rows[name]) for name in rows if name.startswith("confidence")})
    for _, rows in pd.read_parquet("data/demo/trajectories.parquet").groupby("item_id")
]
start = time.perf_counter()
for item in items * 3:
    policy.decide(*item)
print((time.perf_counter() - start) / len(items) / 3)
"""
NOTEBOOK = """
import time, pandas as pd, tactgate
traces, gold = pd.read_parquet("traces/all.parquet"), pd.read_parquet("gold.parquet")
start = time.perf_counter()
fitted = tactgate.fit(traces, gold)
fitting = time.perf_counter() - start
holdout = traces[traces.item_id.isin(fitted.holdout_ids)]
start = time.perf_counter()
fitted.policy.decide_table(holdout)
print(fitting + time.perf_counter() - start)
"""


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def call(command: list[str], folder: Path) -> float:
    """Run a command, and return the peak memory in GB of the largest process under it."""
    with (folder / "benchmark.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: see {folder / 'benchmark.log'}")
    return usage.ru_maxrss * 1024 / 1e9


def scipy_item(answers: Array, confidence: Array) -> tuple[float, float, int]:
    """Return D, its null variance and the TACT winner of one item, where answer 0 is right."""
    right, m = answers == 0, len(answers)
    ranks, n1 = stats.rankdata(confidence), right.sum()
    d = variance = np.nan
    if pairs := n1 * (m - n1):
        d = 2 * (ranks[right].sum() - n1 * (n1 + 1) / 2) / pairs - 1
        variance = (m + 1) / (3 * pairs) * stats.tiecorrect(ranks)
    v = stats.norm.ppf(ranks / (m + 1))
    phi = (v - v.mean()) / v.std() if v.std() > 1e-8 else 0 * v
    return d, variance, int(np.bincount(answers, np.exp(GAMMA * phi)).argmax())


def kernel(args: argparse.Namespace) -> Iterator[Bound]:
    rng, items, looped = np.random.default_rng(0), 200_000, 10_000
    sizes = rng.integers(4, 29, items)
    answers = (rng.geometric(0.5, sizes.sum()) - 1).clip(0, 9).astype(np.int32)
    confidence = rng.random(len(answers)).round(3)
    keys, primary = list("0123456789"), np.full(items, NO_PRIMARY)
    samples = Samples(sizes, answers, keys, np.arange(10), {"confidence": confidence}, primary)
    cuts = sizes.cumsum()[:looped]
    each = list(zip(np.split(answers, cuts)[:-1], np.split(confidence, cuts), strict=False))

    def vectorised() -> list[Array]:
        parts = []
        for _, _, candidates in samples.blocks():
            table = discriminate(candidates.channel(), candidates.key == 0)
            winner = candidates.best(tact_weights(candidates, GAMMA))
            parts.append(np.column_stack([table["d"], table["variance"], candidates.key[winner]]))
        return parts

    def loop() -> list[tuple[float, float, int]]:
        return [scipy_item(*item) for item in each]

    np.testing.assert_allclose(np.concatenate(vectorised())[:looped], loop(), atol=1e-12)
    fast, slow = seconds(vectorised, 3) / items, seconds(loop, 3) / looped
    print(
        f"D and the vote, 4 to 28 samples an item: {fast * 1e6:.2f} µs; scipy {slow * 1e6:.0f} µs"
    )
    yield "scipy loop / kernel", slow / fast, 100, np.inf


def in_turn(*works: Callable[[], Any]) -> Array:
    """Return each function's median figures. They take turns, so that all meet the same load."""
    return np.median([[work() for work in works] for _ in range(REPEATS)], axis=0)


def timed(folder: Path, *command: str | Path) -> tuple[float, float]:
    """Run a command, and return its seconds and peak GB."""
    start = time.perf_counter()
    memory = call(list(map(str, command)), folder)
    return time.perf_counter() - start, memory


def fresh_run(study: Path, python: str = sys.executable) -> tuple[float, float]:
    """Run the default workflow from scratch on two cores, and return its seconds and peak GB."""
    for name in ("results", ".snakemake"):
        shutil.rmtree(study / name, ignore_errors=True)
    for path in (*study.glob("*.ledger*"), *study.glob(".tactgate*")):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    took, memory = timed(study, python, "-m", "tactgate", "run", "--cores", "2")
    logs = "".join(log.read_text() for log in (study / "results" / "logs").glob("*.log"))
    return took, max(
        [memory, *(int(mb) * 2**20 / 1e9 for mb in re.findall(r"peak MB: (\d+)", logs))]
    )


def reported_seconds(study: Path, program: str, python: str = sys.executable) -> float:
    """Run a Python program, and return the seconds that it prints."""
    return float(subprocess.check_output([python, "-c", program], cwd=study))


def script(study: Path) -> tuple[float, float]:
    program, (traces,) = Path(__file__).with_name("polars_script.py"), study.glob("traces/*")
    return timed(study, sys.executable, program, traces, "gold.parquet", "script.parquet")


def study_of(args: argparse.Namespace, millions: int, case: str) -> Path:
    study = args.folder.resolve() / f"{case}-{millions}m"
    # Another process writes the study, because a child's peak memory starts at its parent's.
    writer = Path(__file__).with_name("synthetic.py")
    subprocess.run([sys.executable, writer, study, str(millions * 10**6), case], check=True)
    os.sync()
    return study


def demo(args: argparse.Namespace) -> Iterator[Bound]:
    if not args.earlier:
        sys.exit("--earlier must name the Python of an installation of release 0.1.0")
    pythons = sys.executable, args.earlier
    studies = [args.folder.resolve() / name for name in ("demo", "earlier-demo")]
    for study, python in zip(studies, pythons, strict=True):
        study.mkdir(parents=True, exist_ok=True)
        call([python, "-m", "tactgate", "init", "--demo"], study)

    measured, baseline = in_turn(*map(partial, [fresh_run] * 2, studies, pythons))[:, 0]
    print(f"the demo: {measured:.1f} s; 0.1.0 {baseline:.1f} s")
    yield "the demo / 0.1.0's", measured / baseline, 0, 1
    measured, baseline = in_turn(
        *map(partial, [reported_seconds] * 2, studies, [DECIDE] * 2, pythons)
    )
    print(f"Policy.decide: {measured * 1e3:.3f} ms; 0.1.0 {baseline * 1e3:.3f} ms")
    yield "Policy.decide / 0.1.0's", measured / baseline, 0, 0.5


def workflow(args: argparse.Namespace) -> Iterator[Bound]:
    for millions, case, most in (*((10, case, 2) for case in FORMATS), (40, "plain", 1)):
        study, name = study_of(args, millions, case), f"{millions}M {case}"
        measured, baseline = in_turn(partial(fresh_run, study), partial(script, study))
        print(
            "{}: {:.1f} s, {:.2f} GB; the script {:.1f} s, {:.2f} GB".format(
                name, *measured, *baseline
            )
        )
        yield f"{name}: workflow / script", measured[0] / baseline[0], 0, most
        yield f"{name}: peak GB", measured[1], 0, MAX_GB


def notebook(args: argparse.Namespace) -> Iterator[Bound]:
    study = study_of(args, 10, "plain")
    measured, baseline = in_turn(
        partial(reported_seconds, study, NOTEBOOK), lambda: script(study)[0]
    )
    print(f"fit and decide_table, on a DataFrame: {measured:.1f} s; the script {baseline:.1f} s")
    yield "10M: fit and decide_table / script", measured / baseline, 0, 1


def against_plain(
    args: argparse.Namespace, millions: int, case: str, most: float
) -> Iterator[Bound]:
    plain, _ = fresh_run(study_of(args, 10, "plain"))
    took, memory = fresh_run(study_of(args, millions, case))
    print(f"{millions}M {case}: {took:.1f} s, {memory:.2f} GB; 10M plain {plain:.1f} s", flush=True)
    yield f"{millions}M {case} / 10M plain", took / plain, 0, most
    yield f"{millions}M {case}: peak GB", memory, 0, 3


def awkward(args: argparse.Namespace) -> Iterator[Bound]:
    for case in CASES[1:]:
        yield from against_plain(args, 10, case, 2)


def huge(args: argparse.Namespace) -> Iterator[Bound]:
    yield from against_plain(args, 100, "plain", 12)


def main() -> int:
    parts = {part.__name__: part for part in (kernel, demo, workflow, notebook, awkward, huge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--folder", type=Path, required=True, help="scratch space, about 15 GB")
    parser.add_argument("--earlier", help="the Python of an installation of release 0.1.0")
    args = parser.parse_args()
    bounds = [bound for name in args.parts or parts for bound in parts[name](args)]
    print()
    for text, value, low, high in bounds:
        limit = f"at least {low}" if low else f"at most {high}"
        print(f"{'met   ' if low <= value <= high else 'MISSED'} {value:7.2f}  {text} ({limit})")
    return 0 if all(low <= value <= high for _, value, low, high in bounds) else 1


if __name__ == "__main__":
    sys.exit(main())
