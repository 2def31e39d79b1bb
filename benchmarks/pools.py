"""Sentences and pools of models on the public trace sets, over ten half splits.

python benchmarks/pools.py [sentences] [short] [grading] [speed] [pools]
It exits 1 if a floor is missed.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import tactgate
from reference_sets import KINDS, REAL, half_splits
from tactgate.fitting.features.members import drop_ignored_models, fit_ensemble
from tactgate.fitting.fit import fit_decider
from tactgate.fitting.gates.cross_fitting import is_right
from tactgate.fitting.gates.gate_selection import GateConfig
from tactgate.policy.objectives import MinErrorCapture
from tactgate.policy.signals import predict
from tactgate.policy.votes import tally
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.metrics import aurc
from tactgate.stats.ragged import Array

MANY = REAL.parent / "many"
SEEDS = range(10)
REQUEST = GateConfig(MinErrorCapture(0.8))
# The least gain in accuracy, and the least share of AURC that is cut.
SENTENCES = {"evouna_triviaqa_pool5": (0.045, 0.5), "se_triviaqa_qwen3b_sentences": (0, 0.07)}
MOST_LOST = 0.003
# The samples taken of each model. `auto` reads boinf as math; its source compared plain strings.
POOLS = {
    ("bse_triviaqa_pool4", "text"): 5,
    ("boinf_mixed_pool5", "math"): 4,
    ("boinf_mixed_pool5", "plain"): 4,
    ("ac_date_pool2", "plain"): 10,
}

Splits = list[tuple[LabelledItems, LabelledItems]]
Floors = Iterator[tuple[str, bool]]


def splits_of(traces: pd.DataFrame, gold: Path, kind: str) -> Splits:
    with tempfile.TemporaryDirectory() as folder:
        traces.to_parquet(Path(folder) / "trajectories.parquet")
        shutil.copyfile(gold, Path(folder) / "gold.parquet")
        return list(half_splits(Path(folder), kind, SEEDS))


def first_of_each(folder: Path, count: int) -> pd.DataFrame:
    traces = pd.read_parquet(folder / "trajectories.parquet").sort_values("sample_index")
    return traces.groupby([name for name in ("item_id", "model") if name in traces]).head(count)


def score(dev: LabelledItems, holdout: LabelledItems, sentences: bool = False) -> list[float]:
    """The default policy's holdout accuracy and AURC, and whether one model decides alone."""
    decider = fit_decider(dev, "auto", REQUEST, sentences=sentences)[0]
    spec = decider.features
    holdout = drop_ignored_models(spec.models, holdout)
    candidates, seen = holdout.candidates, decider.decide(holdout.candidates)
    right = is_right(
        holdout,
        predict(candidates, tally(candidates, decider.vote.weigh(candidates, spec)), "auto"),
    )
    area = aurc(decider.gate.trust(seen, seen["reason"] == 0), right) or 0
    return [right.mean(), area, bool(spec.models and spec.models.ignored)]


def mean_score(splits: Splits, sentences: bool = False) -> Array:
    return np.mean([score(*split, sentences) for split in splits], axis=0)


def best_alone(dev: LabelledItems, holdout: LabelledItems) -> tuple[LabelledItems, LabelledItems]:
    """The samples of the model whose majority is most often right on dev."""
    ensemble = fit_ensemble(dev)
    assert ensemble
    each = {alone: drop_ignored_models(alone, dev) for alone in map(ensemble.alone, ensemble.names)}
    best = max(each, key=lambda alone: each[alone].credit(each[alone].candidates.count).mean())
    return each[best], drop_ignored_models(best, holdout)


def row(name: str, *scores: Array) -> None:
    print(f"| {name} |", " | ".join(f"{s[at]:.4f}" for at in (0, 1) for s in scores), "|")


def sentences() -> Floors:
    print("| set | accuracy: text | sentence | AURC: text | sentence |")
    for name, (gain, cut) in SENTENCES.items():
        traces = pd.read_parquet(MANY / name / "trajectories.parquet")
        traces = traces.drop(columns="model", errors="ignore")
        splits = splits_of(traces, MANY / name / "labels.parquet", "sentence")
        text, sentence = mean_score(splits), mean_score(splits, True)
        row(name, text, sentence)
        yield f"{name} gains {gain:.1%}", sentence[0] - text[0] >= gain
        yield f"{name} cuts AURC by {cut:.0%}", sentence[1] <= (1 - cut) * text[1]


def short() -> Floors:
    print("| set | accuracy: text | sentence | AURC: text | sentence |")
    folders = [*(REAL / name for name in KINDS), REAL / "mot_date_gpt35"]
    folders += [MANY / name for name in ("esc_letters_gpt35", "bse_triviaqa_pool4")]
    for folder in folders:
        traces = first_of_each(folder, 10)
        for model, own in traces.groupby("model") if "model" in traces else [("", traces)]:
            name = f"{folder.name} {model}".strip()
            splits = splits_of(own, folder / "gold.parquet", "text")
            text, sentence = mean_score(splits), mean_score(splits, True)
            row(name, text, sentence)
            yield f"{name} loses at most {MOST_LOST:.1%}", text[0] - sentence[0] <= MOST_LOST


def grading() -> Floors:
    folder = MANY / "evouna_triviaqa_pool5"
    traces = pd.read_parquet(folder / "trajectories.parquet")
    by_words, by_people = (
        np.concatenate([side.correct for side in splits_of(traces, folder / gold, "sentence")[0]])
        for gold in ("gold.parquet", "labels.parquet")
    )
    lenient, strict = (by_words & ~by_people).mean(), (by_people & ~by_words).mean()
    print(f"whole words against people's verdicts: {lenient:.1%} too kind, {strict:.1%} too harsh")
    yield "whole words agree with 85% of people's verdicts", lenient + strict <= 0.15


def speed() -> Floors:
    """Every sample is made different from the rest, which is the most work."""
    folder, cost = MANY / "se_triviaqa_qwen3b_sentences", {}
    traces = pd.read_parquet(folder / "trajectories.parquet", columns=["item_id", "answer"])
    for count in (8, 64):
        grown = traces.groupby("item_id").sample(count, replace=True, random_state=0)
        grown["answer"] += [f" n{at}" for at in range(len(grown))]
        for kind in ("text", "sentence"):
            start = time.process_time()
            fitted = tactgate.fit(grown, folder / "gold.parquet", answers={"kind": kind})
            fitted.policy.decide_table(grown)
            cost[kind, count] = time.process_time() - start
    growth, extra = (cost["sentence", 64] / cost[at] for at in (("sentence", 8), ("text", 64)))
    print(f"CPU time at 64 samples: {growth:.1f} times that at 8, {extra:.1f} times that of text")
    yield "eight times the samples cost at most ten times as much", growth <= 10


def pools() -> Floors:
    print("| set | accuracy: best model | at equal samples | default | AURC: the same |")
    found = {}
    for (name, kind), count in POOLS.items():
        traces, gold = first_of_each(MANY / name, count), MANY / name / "gold.parquet"
        splits = splits_of(traces, gold, kind)
        more = splits_of(first_of_each(MANY / name, count * traces["model"].nunique()), gold, kind)
        same, equal = (mean_score([best_alone(*split) for split in s]) for s in (splits, more))
        found[name] = same, equal, default = same, equal, mean_score(splits)
        row(f"{name}, {kind} (one model ships in {default[2]:.0%} of splits)", same, equal, default)
    _, equal, default = found["bse_triviaqa_pool4"]
    yield "bse_triviaqa_pool4 gains 1.5% at equal samples", default[0] - equal[0] >= 0.015
    _, equal, default = found["boinf_mixed_pool5"]
    yield "boinf_mixed_pool5 halves AURC at equal samples", default[1] <= equal[1] / 2
    same, _, default = found["ac_date_pool2"]
    yield "ac_date_pool2 is within 0.5% of its best model", same[0] - default[0] <= 0.005


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sentences, short, grading, speed, pools)}
    missed = [floor for name in sys.argv[1:] or parts for floor, met in parts[name]() if not met]
    sys.exit("\n".join(f"MISSED: {floor}" for floor in missed) or 0)
