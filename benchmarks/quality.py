"""Measure how well the votes, the gate and the certificate decide. Exit 1 if a floor is missed.

uv run --group benchmark python benchmarks/quality.py [simulated] [real] [validity]
"""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from harness import Floor, in_parallel, over_splits, run_studies, show
from reference_sets import DEMO, KINDS, TraceSet, aurc_of
from tactgate.stats.metrics import interval
from tactgate.stats.ragged import Array
from tactgate.sweep import simulator

CONFIDENCE = 0.9
NOISE = 0.002  # about one item of a holdout
POPULATION, DEV_ITEMS = 10_000, 400  # the sizes in a test of the certificate
# Each simulated cell has a floor for the accuracy of `auto`. None means within .005 of majority.
CELLS = {
    "κ = 0": (simulator.plain(0), None),
    "κ = .1": (simulator.plain(0.1), 0.925),
    "κ = .2": (simulator.plain(0.2), 0.99),
    "confident echo": (simulator.CONFIDENT_ECHO, 0.93),
    "mixed": (simulator.MIXED, 0.85),
    "heterogeneous": (simulator.HETEROGENEOUS, None),
}


def simulate(cell: simulator.Cell, items: int, rng: np.random.Generator) -> TraceSet:
    """Simulate a trace set. Where no sample is right, gold is an answer that no sample gives."""
    drawn = simulator.simulate(cell, items, rng).labelled
    item, index = np.divmod(np.arange(len(drawn.correct)), cell.samples)
    answer, gold = drawn.samples.spelling, np.full(items, cell.answers)
    gold[item[drawn.correct]] = answer[drawn.correct]
    columns = {"item_id": item, "sample_index": index, "answer": answer}
    traces = pd.DataFrame(columns | dict(drawn.samples.confidence))
    return TraceSet(traces, pd.DataFrame({"item_id": range(items), "gold": gold}), "plain")


def vote_accuracies(
    data: TraceSet, seed: int | None, test: TraceSet, default: pd.DataFrame
) -> dict[str, float]:
    """Return each vote's accuracy on `test`, given the default policy's scored decisions there."""
    accuracy = {name: default[f"correct_{name}"].mean() for name in ("majority", "tact")}
    for name in ("softmax", "learned"):
        accuracy[name] = test.score(data.fit(seed, vote={"method": name})).correct.mean()
    return accuracy | {"auto": default.correct.mean()}


def simulated_run(cell: simulator.Cell, seed: int) -> list[dict[str, float]]:
    rng = np.random.default_rng(seed)
    dev, test = (simulate(cell, items, rng) for items in (200, 2000))
    return [vote_accuracies(dev, None, test, test.score(dev.fit(None)))]


def simulated(args: Namespace) -> Iterator[Floor]:
    seeds = range(args.first_seed, args.first_seed + 2 * args.splits)
    rows = over_splits(simulated_run, {name: cell for name, (cell, _) in CELLS.items()}, seeds)
    table = rows.groupby("set", sort=False).mean()
    show(f"Accuracy: 200 dev and 2,000 test items, mean of {len(seeds)} seeds", table)
    for name, (_, floor) in CELLS.items():
        auto, gap = table.auto[name], table.auto[name] - table.majority[name]
        if floor is None:
            yield f"{name}: auto within .005 of majority", gap, abs(gap) <= 0.005
        else:
            yield f"{name}: auto at least {floor}", auto, auto >= floor


def degraded(test: TraceSet, rng: np.random.Generator) -> Iterator[tuple[str, TraceSet]]:
    """Yield the same items with some of their samples failed, or never given."""
    traces = test.traces
    for share in (0.1, 0.3, 0.7):
        answer = traces.answer.mask(rng.random(len(traces)) < share)
        yield f"{share:.0%} failed", test.with_traces(traces.assign(answer=answer))
    traces = test.shuffled(rng).traces
    half = traces.groupby("item_id").sample_index.transform("size") // 2
    yield "half given", test.with_traces(traces[traces.sample_index < half])
    yield "two given", test.with_traces(traces[traces.sample_index < 2])


def mapie_coverage(dev: pd.DataFrame, test: pd.DataFrame, max_risk: float) -> float:
    """Return the test coverage that MAPIE certifies for the majority vote, by its agreement."""
    from mapie.risk_control import BinaryClassificationController

    controller = BinaryClassificationController(
        lambda x: np.column_stack([1 - x[:, 0], x[:, 0]]), "precision", 1 - max_risk, CONFIDENCE
    )
    with warnings.catch_warnings(action="ignore"):  # It warns whenever it certifies nothing.
        controller.calibrate(dev[["agreement"]].to_numpy(), dev.correct_majority.to_numpy(int))
    if controller.best_predict_param is None:
        return 0.0
    return controller.predict(test[["agreement"]].to_numpy()).mean()


def real_split(data: TraceSet, seed: int) -> list[dict[str, Any]]:
    """Return a row of holdout figures, then a row for each objective and each loss of samples."""
    fits = {"capture": data.fit(seed)}
    dev, test = data.split(fits["capture"])
    on_dev = dev.score(fits["capture"])
    error_rate = 1 - float(on_dev.correct_majority.mean())
    fits["budget"] = data.fit(seed, gate={"max_review": 0.3})
    fits["risk"] = data.fit(seed, gate={"max_risk": error_rate / 2, "confidence": CONFIDENCE})
    fits["costs"] = data.fit(seed, gate={"costs": {"error": 1, "review": error_rate}})
    scored = {name: test.score(fit) for name, fit in fits.items()}
    default = scored["capture"]
    figures = vote_accuracies(data, seed, test, default) | {
        "aurc_agreement": aurc_of(default, "agreement", "correct_majority"),
        **{f"aurc_{name}": aurc_of(each) for name, each in scored.items()},
        "capture": (~default.accept)[~default.correct].mean(),
        "coverage_mapie": mapie_coverage(on_dev, default, error_rate / 2),
        "coverage": scored["risk"].accept.mean(),
    }
    rows: list[dict[str, Any]] = [{"case": "intact", **figures}]
    for case, worse in degraded(test, np.random.default_rng(seed)):
        for name, fit in fits.items():
            before, after = scored[name], worse.score(fit)
            # An item that is left with no sample gets no decision, so it is not accepted.
            coverage = (after.accept.sum() - before.accept.sum()) / len(before)
            escaped = [
                (each.accept & ~each.correct).sum() / len(before) for each in (after, before)
            ]
            rise = {"coverage": coverage, "escaped": escaped[0] - escaped[1]}
            rows.append({"case": f"{name}, {case}", **rise})
    return rows


def real(args: Namespace) -> Iterator[Floor]:
    kinds = KINDS | {"mot_date_gpt35": "plain"}  # That set has no confidence, and is in no mean.
    sets = {name: TraceSet.load(args.data / "real" / name, kind) for name, kind in kinds.items()}
    rows = over_splits(real_split, sets | {"demo": TraceSet.load(DEMO, "plain")}, args.seeds)
    means = rows.groupby(["case", "set"], sort=False).mean()
    table, rise = means.loc["intact"].drop(columns="escaped"), means.drop("intact", level="case")
    gain, mean = 100 * (table.auto - table.majority)[[*KINDS]], table.loc[[*KINDS]].mean()
    show(f"Real traces: holdout means of {args.splits} half splits", table.T.assign(mean=mean).T)
    rise = rise[["coverage", "escaped"]].groupby("set").max()
    show("The largest rise under a loss of samples, over objectives and losses", rise)

    cut, times = 1 - mean.aurc_capture / mean.aurc_agreement, mean.coverage / mean.coverage_mapie
    behind = 100 * (table[["majority", "tact"]].max(axis=1) - table.auto).max()
    gates = table.filter(like="aurc_").drop(columns="aurc_agreement")
    above = gates.div(table.aurc_agreement, axis=0).max(axis=None) - 1
    yield "auto at least 1.7 points above majority on average", gain.mean(), gain.mean() >= 1.7
    yield "auto nowhere more than 0.7 points below", gain.min(), gain.min() >= -0.7
    yield "auto within 0.3 points of the better of majority and TACT", behind, behind <= 0.3
    yield "AURC at least 15% below agreement's", cut, cut >= 0.15
    yield "no objective's AURC more than 5% above agreement's", above, above <= 0.05
    yield "certified coverage at least 1.4 times MAPIE's", times, times >= 1.4
    for name, most in rise.max().items():
        yield f"{name} rises by at most {NOISE} of items with fewer answers", most, most <= NOISE


@cache
def population(cell: str, seed: int) -> tuple[TraceSet, np.random.Generator]:
    rng = np.random.default_rng(seed)
    return simulate(CELLS[cell][0], POPULATION, rng), rng


def certificate_trial(cell: str, seed: int, drawn: Array, settings: Any) -> dict[str, float]:
    """Fit on the `drawn` items of a population, and measure the policy's risk on all of it."""
    everyone, _ = population(cell, seed)
    tables = (table[table.item_id.isin(drawn)] for table in (everyone.traces, everyone.gold))
    fit = TraceSet(next(tables), next(tables), everyone.kind).fit(None, **settings)
    certificate = fit.policy.document["dev"]["certificate"]
    if not (certificate and certificate["certified"]):
        return {"risk": np.nan, "samples": np.nan}
    scored = everyone.score(fit)
    return {"risk": 1 - scored.correct[scored.accept].mean(), "samples": scored.samples_used.mean()}


def check_certificate(cell: str, max_risk: float, args: Namespace, **settings: Any) -> Floor:
    """Count the certificates that are wrong about a population, whose true risk is known.

    Each dev set is drawn with replacement. An item that is drawn twice counts once, since the
    workflow would take its second appearance for a copy.
    """
    _, rng = population(cell, args.first_seed)
    settings["gate"] = {"max_risk": max_risk, "confidence": CONFIDENCE}
    draws = rng.integers(POPULATION, size=(args.runs, DEV_ITEMS))
    jobs = [(cell, args.first_seed, drawn, settings) for drawn in draws]
    trials = pd.DataFrame(in_parallel(certificate_trial, jobs))
    wrong = (trials.risk > max_risk).sum()
    low, high = interval(wrong, args.runs) or (0, 0)
    print(
        f"\nCertificate at risk {max_risk} on {cell}, {args.runs:,} dev sets: issued "
        f"{trials.samples.count()}, using {trials.samples.mean():.1f} of {CELLS[cell][0].samples} "
        f"samples; wrong {wrong} ({low:.1%} to {high:.1%})"
    )
    share = wrong / args.runs
    return f"{cell}: certificate wrong at most 10% of the time", share, share <= 1 - CONFIDENCE


def validity(args: Namespace) -> Iterator[Floor]:
    yield check_certificate("κ = 0", 0.12, args)
    yield check_certificate("mixed", 0.05, args)


if __name__ == "__main__":
    run_studies(__doc__, simulated, real, validity)
