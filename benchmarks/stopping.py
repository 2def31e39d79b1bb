"""What stopping early saves, and whether the promises survive it. Exits 1 if a floor is missed.

uv run --group benchmark python benchmarks/stopping.py [STUDY ...]
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd

import tactgate
from quality import CONFIDENCE, Floor, show, verdict
from reference_sets import KINDS, REAL, half_splits
from stopping_baselines import baselines, in_random_orders
from tactgate.base.installation import ROOT
from tactgate.evaluation.promise import BROKEN, verdict_on
from tactgate.fitting.fit import fit_decider
from tactgate.fitting.gates.gate_selection import GateConfig
from tactgate.fitting.stopping.rule_selection import FittedStopping, StoppingConfig, fit_stopping
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.objectives import (
    AnyObjective,
    LeastCost,
    MaxReview,
    MaxRisk,
    MinErrorCapture,
    Prices,
)
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.metrics import Tally, interval
from tactgate.sweep import simulator

DEMO = ROOT / "data" / "demo"
K = 40
# Each stream's set, its answer kind and, in a pool, its model.
STREAMS = {
    "GSM8K": ("rasc_gsm8k_gpt35", "number", None),
    "MathQA": ("rasc_mathqa_gpt35", "choice", None),
    "letters": ("esc_letters_gpt35", "text", None),
    "Nemotron": ("boinf_mixed_pool5", "plain", "NVIDIA-Nemotron-Nano-9B-v2"),
    "Vicuna": ("ac_date_pool2", "plain", "vicuna-13b"),
    "Codex": ("ac_date_pool2", "plain", "code-davinci-002"),
    "Llama-3.2": ("bse_triviaqa_pool4", "text", "Llama-3.2-3B-Instruct"),
    "Mistral": ("bse_triviaqa_pool4", "text", "Mistral-Small-24B-Instruct-2501"),
}
TIMES = {"Adaptive-Consistency": 2.2, "ESC": 2.2, "lead": 2.2, "fixed K": 1.8}


class Outcome(NamedTuple):
    samples: float
    tally: Tally

    def gain(self, review: float) -> float:
        """Over reviewing everything, when an error costs 1."""
        return (review * self.tally.accepted - self.tally.escaped) / self.tally.items


class Trial:
    """The vote and the gate of one dev set, to which stopping rules can be added."""

    def __init__(self, dev: LabelledItems, objective: AnyObjective) -> None:
        self.dev, self.request = dev, GateConfig(objective)
        decider, fitted, _ = fit_decider(dev, "auto", self.request)
        self.decider: StagedPolicy = msgspec.structs.replace(decider, features=fitted.features)

    def stopping(self, keep: float = 0.95) -> FittedStopping:
        return fit_stopping(
            self.dev, self.decider, self.request, StoppingConfig(keep, asked=True), seed=0
        )

    def on(self, test: LabelledItems, found: FittedStopping | None = None) -> Outcome:
        if found and found.rule:
            seen = found.rule.replay(self.decider, test.samples)
        else:
            seen = self.decider.decide(test.candidates)
        accept = (seen["reason"] == 0) & (not found or found.code != "uncertified")
        used = seen.get("samples_used", seen["samples"])
        return Outcome(used.mean(), Tally.of(accept, test.is_right(seen["answer"])))


def error_rate(dev: LabelledItems) -> float:
    return 1 - dev.credit(dev.candidates.count.astype(float)).mean()


def stream_splits(args: argparse.Namespace) -> Iterator[tuple[str, LabelledItems, LabelledItems]]:
    for name, (folder, kind, model) in STREAMS.items():
        source = args.data / "many" / folder
        traces = pd.read_parquet(source / "trajectories.parquet")
        if model:
            traces = traces[traces.model == model].drop(columns="model")
        traces = traces.sort_values("sample_index").groupby("item_id").head(K)
        with tempfile.TemporaryDirectory() as scratch:
            traces.to_parquet(Path(scratch, "trajectories.parquet"))
            shutil.copy(source / "gold.parquet", scratch)
            for dev, test in half_splits(Path(scratch), kind, args.seeds):
                yield name, dev, test


def samples_for(curve: pd.DataFrame, kept: float) -> float:
    """Where a rule first keeps that share of the gain, between its settings; else all samples."""
    samples, shares = curve.samples.to_numpy(), curve.kept.to_numpy()
    if shares.max() < kept:
        return K
    span = slice(max(0, (first := int((shares >= kept).argmax())) - 1), first + 1)
    return float(np.interp(kept, shares[span], samples[span]))


def saving(args: argparse.Namespace) -> Iterator[Floor]:
    """One order is a noisy draw of what a rule does, so random ones are shown too. The floors are
    on the logged order alone."""
    ours, theirs = [], []
    for name, dev, test in stream_splits(args):
        trial = Trial(dev, LeastCost(Prices(1, review := error_rate(dev))))
        found, full = trial.stopping(), trial.on(test).gain(review)
        tests = {"logged": test, "random": in_random_orders(test, 5)}
        for order, items in tests.items():
            stopped = trial.on(items, found)
            figures = {"samples": stopped.samples, "gain": stopped.gain(review), "of": full}
            ours.append({"order": order, "stream": name, **figures})
        theirs += [{"stream": name, **row} for row in baselines(dev, tests, trial.decider, review)]
    for order, rows in pd.DataFrame(ours).groupby("order"):
        table = rows.drop(columns="order").groupby("stream", sort=False).mean()
        mean = (table := table.assign(kept=table.gain / table.of)).mean()
        show(f"Stopping at keep 0.95, on the holdout in {order} order", table.T.assign(mean=mean).T)
        print(f"Of the streams' summed gain it keeps {mean.gain / mean.of:.3f}")
        rules = (
            pd.DataFrame(theirs).groupby(["order", "rule", "setting", "stream"]).mean().loc[order]
        )
        rules = rules.assign(kept=rules.gain.div(table.of, level="stream"))
        curves = rules.groupby(["rule", "setting"]).mean()
        needed = pd.Series({rule: samples_for(curves.loc[rule], mean.kept) for rule in TIMES})
        times = needed / mean.samples
        show(
            "Other rules, tuned to keep as much", pd.DataFrame({"samples": needed, "times": times})
        )
        if order == "logged":
            yield "at most 8 samples an item", mean.samples, mean.samples <= 8
            yield "at least 95% of the gain", mean.kept, mean.kept >= 0.95
            for rule, least in TIMES.items():
                yield f"{rule} needs {least} times as many", times[rule], times[rule] >= least


def promises(args: argparse.Namespace) -> Iterator[Floor]:
    rows = []
    for _, dev, test in stream_splits(args):
        for objective in MinErrorCapture(), MaxReview(0.3), MaxRisk(error_rate(dev) * 2 / 3):
            trial, promise = Trial(dev, objective), objective.promise(None)
            for way, found in ("all samples", None), ("stopped", trial.stopping()):
                samples, tally = trial.on(test, found)
                value, bounds = objective.measure(tally)
                rows.append(
                    {
                        "promise": promise.metric,
                        "way": way,
                        "samples": samples,
                        "coverage": tally.coverage,
                        "escaped": tally.escaped / tally.items,
                        "met": value is None or verdict_on(promise, [value]) != BROKEN,
                        "broken": bool(bounds and verdict_on(promise, bounds) == BROKEN),
                    }
                )
    table = pd.DataFrame(rows).set_index(["promise", "way"]).astype(float)
    show("Holdouts that met the target, and that broke it", table.groupby(level=[0, 1]).mean())
    for metric, both in table.groupby("promise"):
        full, stopped = (both.met.xs(way, level=1).to_numpy() for way in ("all samples", "stopped"))
        change = stopped - full
        noise = 2 * change.std() / np.sqrt(len(change))
        yield f"{metric}: met as often, within {noise:.2f}", change.mean(), change.mean() >= -noise


def validity(args: argparse.Namespace) -> Iterator[Floor]:
    """Dev sets are drawn with replacement from a population, whose risk is thus known."""
    rng, max_risk = np.random.default_rng(args.seeds[0]), 0.12
    everyone = simulator.simulate(simulator.plain(0), 10_000, rng).labelled
    issued, wrong = [], 0
    for _ in range(args.runs):
        drawn = everyone.take(rng.integers(len(everyone), size=400))
        trial = Trial(replace(drawn, unit=np.arange(400)), MaxRisk(max_risk, CONFIDENCE))
        found = trial.stopping()
        if not trial.decider.gate.review_all and found.code != "uncertified":
            samples, tally = trial.on(everyone, found)
            issued.append(samples)
            wrong += (tally.selective_risk or 0) > max_risk
    low, high = interval(wrong, args.runs) or (0, 0)
    print(
        f"\nCertificate at risk {max_risk}, {args.runs:,} dev sets: issued {len(issued)}, using "
        f"{np.mean(issued):.1f} of {everyone.samples.sizes[0]} samples; wrong {wrong} "
        f"({low:.1%} to {high:.1%})"
    )
    share = wrong / args.runs
    yield "the certificate is wrong at most 10% of the time", share, share <= 1 - CONFIDENCE


def confidence(args: argparse.Namespace) -> Iterator[Floor]:
    sets = {name: (args.data / "real" / name, kind) for name, kind in KINDS.items()}
    rows = []
    for name, (folder, kind) in (sets | {"demo": (DEMO, "plain")}).items():
        for dev, test in half_splits(folder, kind, args.seeds):
            objective = LeastCost(Prices(1, review := error_rate(dev)))
            trial = Trial(dev, objective)
            ours = trial.on(test, trial.stopping())
            blind = Trial(replace(dev, samples=replace(dev.samples, confidence={})), objective)
            ways = [None, *map(blind.stopping, (0.7, 0.9, 0.95, 0.99))]
            curve = sorted((o.samples, o.gain(review)) for o in (blind.on(test, w) for w in ways))
            counts = np.interp(ours.samples, *np.transpose(curve))
            gains = {"gain": ours.gain(review), "counts alone": counts}
            rows.append({"set": name, "samples": ours.samples, **gains})
    table = pd.DataFrame(rows).assign(change=lambda t: t.gain - t["counts alone"])
    by_set = table.groupby("set", sort=False)
    table = by_set.mean().assign(noise=2 * by_set.change.sem())
    show("Gain with confidence, and from counts alone at as many samples", table)
    for name, row in table.iterrows():
        yield f"{name}: confidence no worse, within noise", row.change, row.change >= -row.noise


def speed(args: argparse.Namespace) -> Iterator[Floor]:
    """CPU time with stopping over that without, on the demo's policies: the least of five tries."""
    traces, gold = (pd.read_parquet(DEMO / f"{name}.parquet") for name in ("trajectories", "gold"))
    policies = [tactgate.fit(traces, gold, stopping=s).policy for s in (None, {"keep": 0.95})]
    many = pd.concat([traces.assign(item_id=traces.item_id + f"-{n}") for n in range(70)])
    answers, channels = (
        list(traces.answer[:3]),
        traces.filter(like="confidence")[:3].to_dict("list"),
    )
    jobs = {
        "a table of a million samples": (lambda policy: policy.decide_table(many), 1),
        "one item": (lambda policy: policy.decide(answers, channels), 200),
    }
    for name, (job, calls) in jobs.items():
        tries = [
            [
                timeit(partial(job, policy), number=calls, timer=time.process_time)
                for policy in policies
            ]
            for _ in range(5)
        ]
        without, stopping = np.min(tries, axis=0)
        yield (
            f"deciding {name} takes at most 3 times as long",
            stopping / without,
            stopping <= 3 * without,
        )


def main() -> int:
    studies = {study.__name__: study for study in (saving, promises, validity, confidence, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="|".join(studies))
    parser.add_argument("--data", type=Path, default=REAL.parent, help="the reference data")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--runs", type=int, default=1000, help="simulated dev sets")
    args = parser.parse_args()
    args.seeds = range(args.first_seed, args.first_seed + args.splits)
    return verdict([floor for name in args.studies or studies for floor in studies[name](args)])


if __name__ == "__main__":
    sys.exit(main())
