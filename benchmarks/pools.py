"""Measure sentences and pools of models on public trace sets. Exit 1 if a floor is missed.

python benchmarks/pools.py [sentences] [short] [grading] [speed] [pools]
"""

import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from harness import Floor, over_splits, run_studies, show
from reference_sets import KINDS, TraceSet, aurc_of
from tactgate import Fit

# For each set, `sentence` must gain this much accuracy over `text`, and cut this share of its AURC.
SENTENCES = {"evouna_triviaqa_pool5": (0.045, 0.5), "se_triviaqa_qwen3b_sentences": (0, 0.07)}
MOST_LOST = 0.003
# Each row names a set, its answer kind, and how many samples are taken of each model.
POOLS = {
    "TriviaQA": ("bse_triviaqa_pool4", "auto", 5),
    "BoInf": ("boinf_mixed_pool5", "auto", 4),
    "BoInf as its source compared it": ("boinf_mixed_pool5", "plain", 4),
    "dates": ("ac_date_pool2", "auto", 10),
}


def holdout_figures(data: TraceSet, fit: Fit) -> dict[str, Any]:
    scored = data.split(fit)[1].score(fit)
    return {"accuracy": scored.correct.mean(), "aurc": aurc_of(scored)}


def text_and_sentence(data: TraceSet, seed: int) -> list[dict[str, Any]]:
    """Fit and score both kinds. `sentence` would grade gold answers more leniently, so it is given
    the verdicts of `text` in their place."""
    text = data.fit(seed)
    gold = data.verdicts(text) if "gold" in data.gold else data.gold
    worded = replace(data, gold=gold, kind="sentence")
    return [
        {"kind": "text", **holdout_figures(data, text)},
        {"kind": "sentence", **holdout_figures(worded, worded.fit(seed))},
    ]


def compare_kinds(title: str, sets: dict[str, TraceSet], args: Namespace) -> pd.DataFrame:
    rows = over_splits(text_and_sentence, sets, args.seeds)
    show(title, table := rows.pivot_table(index="set", columns="kind", sort=False))
    return table


def sentences(args: Namespace) -> Iterator[Floor]:
    sets = {name: TraceSet.load(args.data / "many" / name, "text", "labels") for name in SENTENCES}
    for name, data in sets.items():
        sets[name] = data.with_traces(data.traces.drop(columns="model", errors="ignore"))
    table = compare_kinds("Answers in sentences", sets, args)
    gain = table.accuracy.sentence - table.accuracy.text
    cut = 1 - table.aurc.sentence / table.aurc.text
    for name, (least_gain, least_cut) in SENTENCES.items():
        yield f"{name} gains {least_gain:.1%}", gain[name], gain[name] >= least_gain
        yield f"{name} cuts AURC by {least_cut:.0%}", cut[name], cut[name] >= least_cut


def short(args: Namespace) -> Iterator[Floor]:
    folders = [args.data / "real" / name for name in (*KINDS, "mot_date_gpt35")]
    folders.append(args.data / "many/esc_letters_gpt35")
    sets = {folder.name: TraceSet.load(folder, "text").first_samples(10) for folder in folders}
    pool = TraceSet.load(args.data / "many/bse_triviaqa_pool4", "text").first_samples(10)
    sets |= {f"TriviaQA, {model}": pool.of_model(model) for model in sorted({*pool.traces.model})}
    table = compare_kinds("Short answers", sets, args)
    for name, lost in (table.accuracy.text - table.accuracy.sentence).items():
        yield f"{name} loses at most {MOST_LOST:.1%}", lost, lost <= MOST_LOST


def grading(args: Namespace) -> Iterator[Floor]:
    folder = args.data / "many/evouna_triviaqa_pool5"
    sets = [TraceSet.load(folder, "sentence", gold) for gold in ("gold", "labels")]
    fit = sets[0].fit(args.first_seed)
    by_words, by_people = (data.verdicts(fit).correct for data in sets)
    lenient, strict = (by_words & ~by_people).mean(), (by_people & ~by_words).mean()
    print(f"\nWhole words against people's verdicts: {lenient:.1%} lenient, {strict:.1%} strict")
    agreed = 1 - lenient - strict
    yield "whole words agree with 85% of people's verdicts", agreed, agreed >= 0.85


def speed(args: Namespace) -> Iterator[Floor]:
    """Time fitting and deciding where no two samples are equal, which is the most work."""
    data, cost = TraceSet.load(args.data / "many/se_triviaqa_qwen3b_sentences", "text"), {}
    by_item = data.traces.sort_index()[["item_id", "answer"]].groupby("item_id")
    for count in (8, 64):
        grown = by_item.sample(count, replace=True, random_state=0)
        grown["answer"] += [f" n{at}" for at in range(len(grown))]
        for kind in ("text", "sentence"):
            start = time.process_time()
            TraceSet(grown, data.gold, kind).fit(0).policy.decide_table(grown)
            cost[kind, count] = time.process_time() - start
    growth, extra = (cost["sentence", 64] / cost[at] for at in (("sentence", 8), ("text", 64)))
    print(f"\nCPU time at 64 samples: {growth:.1f} times that at 8, {extra:.1f} times that of text")
    yield "eight times the samples cost at most ten times as much", growth, growth <= 10


def best_model(data: TraceSet, pooled: Fit) -> TraceSet:
    """Keep the samples of the model whose majority vote is most often right on dev."""
    dev = data.split(pooled)[0]
    each = {model: dev.of_model(model).labelled(pooled) for model in sorted({*dev.traces.model})}
    accuracy = {model: own.credit(own.candidates.count).mean() for model, own in each.items()}
    return data.of_model(max(accuracy, key=lambda model: accuracy[model]))


def pool_and_best_model(pool: tuple[TraceSet, int], seed: int) -> list[dict[str, Any]]:
    """Score the default policy on a pool, then its best model alone under the same answer kind."""
    data, count = pool
    fit = data.first_samples(count).fit(seed)
    kind, models = fit.policy.parts.answers.kind, fit.policy.parts.features.models
    rows = [{"policy": "default", **holdout_figures(data.first_samples(count), fit)}]
    for name, samples in ("best", count), ("equal", count * data.traces.model.nunique()):
        alone = best_model(replace(data, kind=kind).first_samples(samples), fit)
        rows.append({"policy": name, **holdout_figures(alone, alone.fit(seed))})
    ships = "one model" if models and models.ignored else "the pool"
    return [row | {"kind": kind, "ships": ships} for row in rows]


def pools(args: Namespace) -> Iterator[Floor]:
    sets = {
        name: (TraceSet.load(args.data / "many" / folder, kind), count)
        for name, (folder, kind, count) in POOLS.items()
    }
    rows = over_splits(pool_and_best_model, sets, args.seeds)
    table = rows.pivot_table(["accuracy", "aurc"], "set", "policy", sort=False)
    show("The default, the best model alone, and that model at equal samples", table)
    chosen = rows[rows.policy == "default"].groupby(["set", "kind", "ships"], sort=False).size()
    show("The kind that was used, and what ships", chosen.to_frame("splits"))
    gain = (table.accuracy.default - table.accuracy.equal)["TriviaQA"]
    cut = (1 - table.aurc.default / table.aurc.equal)["BoInf"]
    lost = (table.accuracy.best - table.accuracy.default)["dates"]
    yield "TriviaQA gains 1.5% at equal samples", gain, gain >= 0.015
    yield "BoInf halves AURC at equal samples", cut, cut >= 0.5
    yield "dates are within 0.5% of their best model", lost, lost <= 0.005


if __name__ == "__main__":
    run_studies(__doc__, sentences, short, grading, speed, pools)
