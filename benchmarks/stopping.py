"""Measure what stopping early saves, and whether promises survive it. Exit 1 if a floor is missed.

python benchmarks/stopping.py [saving] [promises] [validity] [confidence] [speed]
"""

import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from timeit import timeit
from typing import Any

import numpy as np
import pandas as pd

from harness import Floor, over_splits, run_studies, show
from quality import check_certificate
from reference_sets import DEMO, KINDS, TraceSet
from stopping_baselines import baselines
from tactgate.base import layout
from tactgate.stats.metrics import Tally

K = 40
STOPPING = {"keep": 0.95}
RANDOM_ORDERS = 5
# Each stream has a set, an answer kind and, if the set is a pool, a model.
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
# Each other rule must need at least this many times the policy's samples.
TIMES = {"Adaptive-Consistency": 2.2, "ESC": 2.2, "lead": 2.2, "fixed K": 1.8}
Rows = list[dict[str, Any]]


def streams(args: Namespace) -> dict[str, TraceSet]:
    sets = {}
    for name, (folder, kind, model) in STREAMS.items():
        data = TraceSet.load(args.data / "many" / folder, kind).first_samples(K)
        sets[name] = data.of_model(model) if model else data
    return sets


def error_rate(data: TraceSet, seed: int) -> float:
    """Return the error rate of the majority vote on dev, with tied answers sharing the credit."""
    fit = data.fit(seed, vote={"method": "majority"})
    return 1 - fit.artifacts[layout.VOTE]["accuracy"]["majority"]


def costs(review: float) -> dict[str, Any]:
    return {"costs": {"error": 1, "review": review}}


def gain(scored: pd.DataFrame, review: float, all_samples: bool = False) -> float:
    """Return the saving an item over reviewing everything, when an error costs 1."""
    suffix = ":all_samples" if all_samples and "accept:all_samples" in scored else ""
    return (scored[f"accept{suffix}"] * (review - ~scored[f"correct{suffix}"])).mean()


def saving_split(data: TraceSet, seed: int) -> Rows:
    """Return the samples and the gain of the policy and of each other rule, in both orders."""
    fit = data.fit(seed, gate=costs(review := error_rate(data, seed)), stopping=STOPPING)
    (dev, test), rng = data.split(fit), np.random.default_rng(seed)
    tests = {"logged": [test], "random": [test.shuffled(rng) for _ in range(RANDOM_ORDERS)]}
    rows, full = list(baselines(fit, dev, tests, review)), gain(test.score(fit), review, True)
    for order, replays in tests.items():
        scored = pd.concat(replay.score(fit) for replay in replays)
        figures = {"samples": scored.samples_used.mean(), "gain": gain(scored, review)}
        rows.append({"order": order, "rule": "tactgate", "setting": 0, **figures})
    return [row | {"full": full} for row in rows]


def samples_for(curve: pd.DataFrame, kept: float) -> float:
    """Interpolate the samples at which a rule first keeps this share of the gain, or return K."""
    samples, shares = curve.samples.to_numpy(), curve.kept.to_numpy()
    if shares.max() < kept:
        return K
    span = slice(max(0, (first := int((shares >= kept).argmax())) - 1), first + 1)
    return float(np.interp(kept, shares[span], samples[span]))


def saving(args: Namespace) -> Iterator[Floor]:
    """Judge the saving on the random orders, since the logged order is a single noisy draw."""
    rows = over_splits(saving_split, streams(args), args.seeds)
    means = rows.groupby(["order", "rule", "setting", "set"]).mean()
    means = means.assign(kept=means.gain / means.full)
    for order in ("logged", "random"):
        table = means.loc[order, "tactgate", 0].loc[[*STREAMS]]
        mean, curves = table.mean(), means.loc[order].groupby(["rule", "setting"]).mean()
        show(f"Stopping at keep 0.95, on the holdout in {order} order", table.T.assign(mean=mean).T)
        print(f"Of the streams' summed gain it keeps {mean.gain / mean.full:.3f}")
        needed = pd.Series({rule: samples_for(curves.loc[rule], mean.kept) for rule in TIMES})
        others = pd.DataFrame({"samples": needed, "times": needed / mean.samples})
        show("Other rules, tuned to keep as much", others)
        if order == "random":
            yield "at most 8.2 samples an item", mean.samples, mean.samples <= 8.2
            yield "at least 94% of the gain", mean.kept, mean.kept >= 0.94
            for rule, times in others.times.items():
                yield f"{rule} needs {TIMES[rule]} times as many", times, times >= TIMES[rule]


def promises_split(data: TraceSet, seed: int) -> Rows:
    """Return how each objective's promise fares on the holdout, with and without stopping."""
    max_risk, rows = error_rate(data, seed) * 2 / 3, []
    # Each promise has its metric, its target, 1 for a floor or -1 for a ceiling, and its setting.
    for metric, target, side, gate in (
        ("error_capture", 0.8, 1, {"min_error_capture": 0.8}),
        ("coverage", 0.7, 1, {"max_review": 0.3}),
        ("selective_risk", max_risk, -1, {"max_risk": max_risk}),
    ):
        for way, stopping in ("all samples", None), ("stopped", STOPPING):
            fit = data.fit(seed, gate=gate, stopping=stopping)
            scored = data.split(fit)[1].score(fit)
            tally = Tally.of(scored.accept.to_numpy(), scored.correct.to_numpy())
            value, bounds = tally.figures()[metric], tally.intervals()[metric]
            figures = {
                "samples": scored.samples_used.mean(),
                "coverage": tally.coverage,
                "escaped": tally.escaped / tally.items,
                "met": value is None or side * (value - target) >= -1e-12,
                "broken": bool(bounds) and all(side * (end - target) < -1e-12 for end in bounds),
            }
            rows.append({"promise": metric, "way": way, **figures})
    return rows


def promises(args: Namespace) -> Iterator[Floor]:
    rows = over_splits(promises_split, streams(args), args.seeds)
    table = rows.drop(columns="set").set_index(["promise", "way"]).astype(float)
    show("Holdouts that met the target, and that broke it", table.groupby(level=[0, 1]).mean())
    for metric, both in table.groupby("promise"):
        full, stopped = (both.met.xs(way, level=1).to_numpy() for way in ("all samples", "stopped"))
        change = stopped - full
        noise = 2 * change.std() / np.sqrt(len(change))
        yield f"{metric}: met as often, within {noise:.2f}", change.mean(), change.mean() >= -noise


def validity(args: Namespace) -> Iterator[Floor]:
    yield check_certificate("κ = 0", 0.12, args, stopping=STOPPING)


def confidence_split(data: TraceSet, seed: int) -> Rows:
    """Return the policy's gain, and the gain at as many samples when confidence is withheld."""
    gate = costs(review := error_rate(data, seed))
    fit = data.fit(seed, gate=gate, stopping=STOPPING)
    test = data.split(fit)[1]
    blind = data.with_traces(data.traces.drop(columns=data.traces.filter(like="confidence")))
    curve = []
    for stopping in (None, *({"keep": keep} for keep in (0.7, 0.9, 0.95, 0.99))):
        scored = test.score(blind.fit(seed, gate=gate, stopping=stopping))
        curve.append((scored.samples_used.mean(), gain(scored, review)))
    samples = (scored := test.score(fit)).samples_used.mean()
    counts = np.interp(samples, *np.transpose(sorted(curve)))
    return [{"samples": samples, "gain": gain(scored, review), "counts alone": counts}]


def confidence(args: Namespace) -> Iterator[Floor]:
    sets = {name: TraceSet.load(args.data / "real" / name, kind) for name, kind in KINDS.items()}
    rows = over_splits(confidence_split, sets | {"demo": TraceSet.load(DEMO, "plain")}, args.seeds)
    by_set = rows.assign(change=rows.gain - rows["counts alone"]).groupby("set", sort=False)
    table = by_set.mean().assign(noise=2 * by_set.change.sem())
    show("Gain with confidence, and from counts alone at as many samples", table)
    for name, row in table.iterrows():
        yield f"{name}: confidence no worse, within noise", row.change, row.change >= -row.noise


def speed(args: Namespace) -> Iterator[Floor]:
    """Compare the CPU time of the demo's policy with and without stopping, as the best of five."""
    demo = TraceSet.load(DEMO, "auto")
    policies = [demo.fit(0, stopping=stopping).policy for stopping in (None, STOPPING)]
    traces = demo.traces.sort_index()
    many = pd.concat([traces.assign(item_id=traces.item_id + f"-{n}") for n in range(70)])
    item = list(traces.answer[:3]), traces.filter(like="confidence")[:3].to_dict("list")
    jobs = {
        "a table of a million samples": (lambda policy: policy.decide_table(many), 1),
        "one item": (lambda policy: policy.decide(*item), 200),
    }
    for name, (job, calls) in jobs.items():
        timed = partial(timeit, number=calls, timer=time.process_time)
        tries = [[timed(partial(job, policy)) for policy in policies] for _ in range(5)]
        without, stopped = np.min(tries, axis=0)
        times = stopped / without
        yield f"deciding {name} takes at most 3 times as long", times, times <= 3


if __name__ == "__main__":
    run_studies(__doc__, saving, promises, validity, confidence, speed)
