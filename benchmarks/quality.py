"""How well the votes, the learned gate and the certificate decide. Exits 1 if a floor is missed.

uv run --group benchmark python benchmarks/quality.py [simulated] [real] [validity]
"""

import argparse
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reference_sets import KINDS, REAL, half_splits
from tactgate.base.installation import ROOT
from tactgate.fitting.fit import fit_decider
from tactgate.fitting.gates.cross_fitting import is_right
from tactgate.fitting.gates.gate_selection import GateConfig
from tactgate.fitting.votes.vote_selection import COMPARED, fit_vote
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.objectives import (
    AnyObjective,
    LeastCost,
    MaxReview,
    MaxRisk,
    MinErrorCapture,
    Prices,
)
from tactgate.policy.signals import predict
from tactgate.policy.votes import tally
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_ANSWER, at
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.metrics import aurc, interval
from tactgate.stats.ragged import Array
from tactgate.sweep import simulator

Floor = tuple[str, float, bool]

CONFIDENCE = 0.9
NOISE = 0.002  # about one item of a holdout
# Each cell, and the floor for `auto`; None means within .005 of majority.
CELLS = {
    "κ = 0": (simulator.plain(0), None),
    "κ = .1": (simulator.plain(0.1), 0.925),
    "κ = .2": (simulator.plain(0.2), 0.99),
    "confident echo": (simulator.CONFIDENT_ECHO, 0.93),
    "mixed": (simulator.MIXED, 0.85),
    "heterogeneous": (simulator.HETEROGENEOUS, None),
}


def accuracies(dev: LabelledItems, test: LabelledItems) -> dict[str, float]:
    """Each vote's accuracy on the test items, tied votes sharing the credit."""
    result = {}
    for method in (*COMPARED, "auto"):
        fitted = fit_vote(dev, method, compared=())
        result[method] = test.credit(fitted.vote.weigh(test.candidates, fitted.features)).mean()
    return result


def fit(dev: LabelledItems, objective: AnyObjective) -> StagedPolicy:
    return fit_decider(dev, "auto", GateConfig(objective))[0]


def decide(policy: StagedPolicy, test: LabelledItems) -> tuple[Array, Array, Array]:
    """Whether each item is accepted, whether its shipped answer is right, and its trust."""
    outcome = tally(test.candidates, policy.vote.weigh(test.candidates, policy.features))
    seen = policy.observe(prediction := predict(test.candidates, outcome, "auto"))
    accept = policy.judge(seen) == 0
    return accept, is_right(test, prediction), policy.gate.trust(seen, accept)


def degraded(test: LabelledItems, rng: np.random.Generator) -> dict[str, LabelledItems]:
    """The same items with some of their samples failed, or never given."""
    samples, cases = test.samples, {}
    for share in (0.1, 0.3, 0.7):
        spelling = np.where(rng.random(len(test.correct)) < share, NO_ANSWER, samples.spelling)
        cases[f"{share:.0%} failed"] = replace(test, samples=replace(samples, spelling=spelling))
    shuffled = ragged.sort_within(samples.sizes, rng.random(len(test.correct)))
    for name, sizes in (("half", samples.sizes // 2), ("two", np.minimum(samples.sizes, 2))):
        rows = shuffled[ragged.spans(ragged.offsets_of(samples.sizes)[:-1], sizes)]
        fewer = replace(samples.select(slice(None), rows), sizes=sizes)
        cases[f"{name} given"] = replace(test, samples=fewer, correct=test.correct[rows])
    return cases


def majority(items: LabelledItems) -> tuple[Array, Array]:
    """Agreement, and whether the majority answer is right."""
    candidates = items.candidates
    winner = tally(candidates, candidates.count.astype(float)).winner
    return candidates.item_max(candidates.count) / items.samples.sizes, at(
        items.right, winner, False
    )


def mapie_coverage(dev: LabelledItems, test: LabelledItems, max_risk: float) -> float:
    from mapie.risk_control import BinaryClassificationController

    agreement, correct = majority(dev)
    controller = BinaryClassificationController(
        lambda x: np.column_stack([1 - x[:, 0], x[:, 0]]), "precision", 1 - max_risk, CONFIDENCE
    )
    with warnings.catch_warnings(action="ignore"):  # it warns whenever it certifies nothing
        controller.calibrate(agreement[:, None], correct.astype(int))
    if controller.best_predict_param is None:
        return 0.0
    return controller.predict(majority(test)[0][:, None]).mean()


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}")


def simulated(args: argparse.Namespace) -> Iterator[Floor]:
    rows = []
    for name, (cell, _) in CELLS.items():
        for seed in range(args.first_seed, args.first_seed + 20):
            rng = np.random.default_rng(seed)
            dev, test = (simulator.simulate(cell, n, rng).labelled for n in (200, 2000))
            rows.append({"cell": name, **accuracies(dev, test)})
    table = pd.DataFrame(rows).groupby("cell", sort=False).mean()
    show("Accuracy: 200 dev and 2,000 test items, mean of 20 seeds", table)
    for name, (_, floor) in CELLS.items():
        auto, gap = table.auto[name], table.auto[name] - table.majority[name]
        if floor is None:
            yield f"{name}: auto within .005 of majority", gap, abs(gap) <= 0.005
        else:
            yield f"{name}: auto at least {floor}", auto, auto >= floor


def _real_split(
    dev: LabelledItems, test: LabelledItems, seed: int
) -> tuple[dict[str, float], list[Any]]:
    """The split's figures, and how each objective's gate moves under each loss of samples."""
    error_rate = 1 - majority(dev)[1].mean()
    objectives: dict[str, AnyObjective] = {
        "capture": MinErrorCapture(),
        "budget": MaxReview(0.3),
        "risk": MaxRisk(error_rate / 2, CONFIDENCE),
        "costs": LeastCost(Prices(1, error_rate)),
    }
    figures = accuracies(dev, test) | {"aurc_agreement": aurc(*majority(test)) or 0.0}
    cases, rises = degraded(test, np.random.default_rng(seed)), []
    for name, objective in objectives.items():
        accept, correct, trust = decide(policy := fit(dev, objective), test)
        figures[f"aurc_{name}"] = aurc(trust, correct) or 0.0
        if name == "capture":
            figures["capture"] = (~accept)[~correct].mean()
        if name == "risk":
            figures["coverage_mapie"] = mapie_coverage(dev, test, error_rate / 2)
            figures["coverage"] = accept.mean()
        for case, worse in cases.items():
            then, right, _ = decide(policy, worse)
            escaped = (then & ~right).mean() - (accept & ~correct).mean()
            rises.append((name, case, then.mean() - accept.mean(), escaped))
    return figures, rises


def real(args: argparse.Namespace) -> Iterator[Floor]:
    if not args.real.is_dir():
        sys.exit(f"{args.real}: the real trace sets are not there")
    seeds, rows, moves = range(args.first_seed, args.first_seed + 10), [], []
    sets = {name: (args.real / name, kind) for name, kind in KINDS.items()}
    averaged = list(sets)
    sets["mot_date_gpt35"] = args.real / "mot_date_gpt35", "plain"  # it has no confidence
    sets["demo"] = ROOT / "data" / "demo", "plain"
    for name, (folder, kind) in sets.items():
        for seed, (dev, test) in zip(seeds, half_splits(folder, kind, seeds), strict=True):
            figures, rises = _real_split(dev, test, seed)
            rows.append({"set": name, **figures})
            moves += [(name, *rise) for rise in rises]
    table = pd.DataFrame(rows).groupby("set", sort=False).mean()
    gain, mean = 100 * (table.auto - table.majority)[averaged], table.loc[averaged].mean()
    show("Real traces: holdout figures, mean of 10 half splits", table.T.assign(mean=mean).T)
    keys = ["set", "objective", "case"]
    rise = pd.DataFrame(moves, columns=[*keys, "coverage", "escaped"]).groupby(keys).mean()
    show(
        "The largest rise under a loss of samples, over objectives and losses",
        rise.groupby("set").max(),
    )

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


def certificate_trials(
    cell: simulator.Cell, max_risk: float, runs: int, population: int, seed: int
) -> pd.DataFrame:
    """Dev sets of 400 items drawn with replacement from a population, whose risk is thus known."""
    rng = np.random.default_rng(seed)
    everyone = simulator.simulate(cell, population, rng).labelled
    rows = []
    for _ in range(runs):
        drawn = everyone.take(rng.integers(population, size=400))
        dev = LabelledItems(drawn.samples, drawn.correct, drawn.primary_correct, np.arange(400))
        policy, _, chosen = fit_decider(dev, "auto", GateConfig(MaxRisk(max_risk, CONFIDENCE)))
        risk, certified = 0.0, bool(chosen.certificate and chosen.certificate.certified)
        if certified:
            accept, correct, _ = decide(policy, everyone)
            risk = 1 - correct[accept].mean()
        rows.append({"certified": certified, "wrong": risk > max_risk})
    return pd.DataFrame(rows)


def validity(args: argparse.Namespace) -> Iterator[Floor]:
    for name, max_risk in (("κ = 0", 0.12), ("mixed", 0.05)):
        trials = certificate_trials(CELLS[name][0], max_risk, 1000, 10_000, args.first_seed)
        low, high = interval(trials.wrong.sum(), len(trials)) or (0, 0)
        print(
            f"\nCertificate at risk {max_risk} on {name}, 1,000 dev sets: issued "
            f"{trials.certified.sum()}, wrong {trials.wrong.sum()} ({low:.1%} to {high:.1%})"
        )
        wrong = trials.wrong.mean()
        yield f"{name}: certificate wrong at most 10% of the time", wrong, wrong <= 1 - CONFIDENCE


def verdict(floors: list[Floor]) -> int:
    """Print each floor, and return the exit status."""
    print()
    for text, value, met in floors:
        print(f"{'met   ' if met else 'MISSED'} {value:7.3f}  {text}")
    return 0 if all(met for _, _, met in floors) else 1


def main() -> int:
    studies = {"simulated": simulated, "real": real, "validity": validity}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="|".join(studies))
    parser.add_argument("--real", type=Path, default=REAL, help="the folder of real trace sets")
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    return verdict([floor for name in args.studies or studies for floor in studies[name](args)])


if __name__ == "__main__":
    sys.exit(main())
