"""Run every vote on simulated cells: one row for each cell, seed and method."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tactgate.base.output import write_csv
from tactgate.fitting.features.spec import fit_feature_spec
from tactgate.fitting.votes.label_free import METHODS, fit_label_free
from tactgate.fitting.votes.vote_selection import fit_vote
from tactgate.policy.training import Training
from tactgate.policy.votes import VOTES
from tactgate.stats.labelled import rounded
from tactgate.sweep import PARTS
from tactgate.sweep.baselines import accuracy, baseline_weights
from tactgate.sweep.cells import DESIGNS, SEEDS, SEMI_ITEMS
from tactgate.sweep.simulator import Cell, Simulated, simulate

LABELLED_METHODS = ("majority", "tact", "tact_group", "softmax", "learned")
COLUMNS = ("cell", "seed", "method", "accuracy", "gamma", "alarms")
DEV, UNLABELLED, TEST = range(3)


def draw(cell: Cell, items: int, seed: int, stream: int) -> Simulated:
    """Simulate items, grouped by kind. Cells share random numbers, so only settings differ."""
    drawn = simulate(cell, items, np.random.default_rng([seed, stream]))
    if len(cell.kinds) == 1:
        return drawn
    group = drawn.kind.astype(str).astype(object)
    return replace(drawn, labelled=replace(drawn.labelled, group=group))


def run_cell(name: str, seed: int) -> list[dict[str, Any]]:
    """Return each method's test accuracy, with its global γ and alarms where it has them."""
    design = DESIGNS[name]
    dev = draw(design.cell, design.dev, seed, DEV).labelled
    unlabelled = draw(design.cell, design.test, seed, TEST)
    test = unlabelled.labelled
    if design.unlabelled is not None:
        unlabelled = draw(design.cell, design.unlabelled, seed, UNLABELLED)

    training = Training(dev, fit_feature_spec(dev))
    votes = {name: VOTES[name].fit(training, training.everything) for name in LABELLED_METHODS}
    votes["auto"] = fit_vote(dev, "auto", compared=()).vote
    alarms = {}
    samples, group = unlabelled.labelled.samples, unlabelled.labelled.group
    for method in METHODS:
        few = dev.take(np.arange(SEMI_ITEMS)) if method == "semi" else None
        votes[method], found = fit_label_free(
            method, samples, unlabelled.duplicate_group, group, few
        )
        alarms[method] = " ".join(alarm for alarm, fired in found["alarms"].items() if fired)

    weights = {
        method: vote.weigh(test.candidates, training.spec, test.group)
        for method, vote in votes.items()
    }
    return [
        {
            "cell": name,
            "seed": seed,
            "method": method,
            "accuracy": rounded(accuracy(test, own)),
            "gamma": getattr(votes.get(method), "gamma", None),
            "alarms": alarms.get(method),
        }
        for method, own in (weights | baseline_weights(dev, test)).items()
    ]


def run_part(part: str, out: Path) -> None:
    """Write the rows of one of `PARTS`: an equal share of all (cell, seed) pairs."""
    runs = [(name, seed) for name in DESIGNS for seed in range(SEEDS)]
    share = runs[PARTS.index(part) :: len(PARTS)]
    write_csv(out, COLUMNS, (row for name, seed in share for row in run_cell(name, seed)))
