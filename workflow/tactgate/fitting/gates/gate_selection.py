"""Score the candidate gates on dev, and select one by a rule that is fixed before any result."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from tactgate.base.structs import Struct, as_json, from_json
from tactgate.fitting.certificate import describe_certificate
from tactgate.fitting.gates.cross_fitting import CrossFitted
from tactgate.fitting.gates.risk_gate import certify_gate
from tactgate.fitting.votes.vote_selection import FittedVote
from tactgate.policy.document import Certificate
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import FeatureSpec
from tactgate.policy.gates import PROBABILITY, REVIEW_ALL, Condition, Gate, Signal
from tactgate.policy.guards import Guards
from tactgate.policy.objectives import (
    AnyObjective,
    MaxReview,
    MinErrorCapture,
    Objective,
    floor_threshold,
    objective_in,
)
from tactgate.policy.prediction import Subject
from tactgate.policy.votes import Learned, Overlap
from tactgate.stats.metrics import Tally, aurc

Row = dict[str, Any]

LEAST_AGREED = "LEAST_AGREED"
ALTERNATIVES: tuple[AnyObjective, ...] = (
    *map(MinErrorCapture, (0.5, 0.7, 0.8, 0.9, 0.95)),
    *map(MaxReview, (0.1, 0.2, 0.3, 0.5)),
)


def _gate(name: str, *thresholds: tuple[Signal, float]) -> Gate:
    conditions = (
        Condition(signal, above=value) if signal == "entropy" else Condition(signal, below=value)
        for signal, value in thresholds
    )
    return Gate(name, tuple(conditions))


CANDIDATES = (
    _gate("P0_ACCEPT_ALL"),
    _gate("P1_NON_UNANIMOUS", ("agreement", 1.0)),
    _gate("P2_AGREEMENT_080", ("agreement", 0.8)),
    _gate("P3_ENTROPY_020", ("entropy", 0.2)),
    _gate("P4_MARGIN_050", ("margin", 0.5)),
    _gate("P5_AGREEMENT_OR_ENTROPY", ("agreement", 0.8), ("entropy", 0.2)),
    _gate("P6_AGREEMENT_OR_MARGIN", ("agreement", 0.8), ("margin", 0.5)),
)
_POINTS: dict[Signal, tuple[float, ...]] = {
    "agreement": (0.5, 0.6, 0.7, 0.8, 0.9, 1.0),
    "entropy": (0.1, 0.2, 0.3, 0.4, 0.5),
    "margin": (0.25, 0.5, 0.75),
}
GRID = tuple(_gate(f"{s}_{value:.2f}", (s, value)) for s in _POINTS for value in _POINTS[s])


class GateConfig(NamedTuple):
    """These settings say how the gate is selected."""

    objective: AnyObjective
    subject: Subject = "auto"
    candidates: Sequence[Gate] = ()
    grouped: bool = False  # whether items were split by group, and so are not independent

    @classmethod
    def of(cls, gate: Mapping[str, Any], split: Mapping[str, Any]) -> "GateConfig":
        candidates = from_json(gate["candidates"], tuple[Gate, ...])
        return cls(objective_in(gate), gate["subject"], candidates, split["by"] == "group")


class ChosenGate(Struct, frozen=True):
    """This is the content of `gate.json`."""

    items: int
    gate: Gate
    guards: Guards
    why: str
    expected: Row
    candidates: list[Row]
    certificate: Certificate | None
    grid: list[Row] = []
    alternatives: list[Row] = []  # what other settings would give
    groups: dict[str, Row] = {}
    tries: Row | None = None  # the `count` of tries at a certificate, and the `confidence_left`
    figures: str = "development"


def staged_policy(fitted: FittedVote, chosen: ChosenGate) -> StagedPolicy:
    """Return the policy that uses every sample. It keeps only the features that it needs."""
    spec = fitted.features
    if not (isinstance(fitted.vote, Learned | Overlap) or chosen.gate.score):
        spec = FeatureSpec(models=spec.models, records=spec.records, form=spec.form)
    return StagedPolicy(spec, fitted.vote, chosen.gate, chosen.guards)


def evaluate(dev: CrossFitted, gate: Gate, labelled: bool) -> Row:
    figures = Tally.of(dev.accepts(gate), dev.table["correct"], labelled).figures()
    return {"name": gate.name, "rule": gate.rule, "figures": "development", **figures}


def _signals_used(gate: Gate) -> float:
    return math.inf if PROBABILITY in gate.signals else len(gate.signals)


def _least_agreed(dev: CrossFitted, budget: Objective) -> Gate:
    """Return the gate that reviews as many of the least agreed items as the budget allows.

    Many items share one agreement. Where those do not all fit, the rest of the budget goes to the
    items whose answers are the most scattered.
    """
    agreement, entropy = dev.table["agreement"], dev.table["entropy"]

    def exceeds(gate: Gate) -> bool:
        return budget.merit(Tally.of(dev.accepts(gate), dev.table["correct"])) is None

    def strictest(gates: list[Gate]) -> int:
        return max(bisect_left(gates, True, key=exceeds) - 1, 0)

    levels = np.unique(np.nan_to_num(agreement))
    gates = [_gate(LEAST_AGREED, ("agreement", floor_threshold(level))) for level in levels]
    gate, level = gates[at := strictest(gates)], levels[at]
    values = np.unique(entropy[agreement == level])
    bounds = [round(floor_threshold(value) + 1e-6, 6) for value in values[-2::-1]]
    finer = [gate] + [
        replace(gate, review_if=(*gate.review_if, Condition("entropy", above=bound)))
        for bound in bounds
    ]
    return finer[strictest(finer)]


def _by_merit(
    dev: CrossFitted, candidates: list[Gate], objective: Objective, labelled: bool
) -> tuple[Gate, str]:
    """Select a gate, and say why. Any gate that is fitted here is appended to the candidates."""
    table, correct = dev.table, dev.table["correct"]
    if PROBABILITY in table:
        learned = replace(dev.policy.gate, name="LEARNED", score=None, subject="auto")
        possible = dev.accepts(replace(learned, review_if=(Condition(PROBABILITY, 0.0),)))
        threshold = objective.threshold(np.where(possible, table[PROBABILITY], 0.0), correct)
        candidates.append(replace(learned, review_if=(Condition(PROBABILITY, threshold),)))
    elif objective.is_budget:
        candidates.append(_least_agreed(dev, objective))
    tallies = [Tally.of(dev.accepts(gate), correct, labelled) for gate in candidates]
    merits = [objective.merit(tally) for tally in tallies]
    best = max((merit for merit in merits if merit is not None), default=None)
    if best is None:
        return REVIEW_ALL, f"{objective.explain(tallies, False)}, so the gate reviews everything."
    tied = (gate for gate, merit in zip(candidates, merits, strict=True) if merit == best)
    return min(tied, key=_signals_used), objective.explain(tallies, True)


def select_gate(dev: CrossFitted, config: GateConfig, labelled: bool = True) -> ChosenGate:
    candidates, certificate = [*CANDIDATES, *config.candidates], None
    if not (limit := config.objective.risk_limit()):
        gate, why = _by_merit(dev, candidates, config.objective, labelled)
    elif labelled:
        gate, certificate, why = certify_gate(dev, limit, config.grouped)
    else:
        gate, why = REVIEW_ALL, "A risk bound needs dev gold, so the gate reviews everything."
    if gate not in candidates:
        candidates.append(gate)
    table, accept = dev.table, dev.accepts(gate)
    graded = table["correct"][~table["ungraded"]]
    expected = Tally.of(accept, table["correct"], labelled).figures() | {
        "accuracy": float(graded.mean()) if labelled and len(graded) else None,
        "aurc": aurc(gate.trust(table, accept), table["correct"]) if labelled else None,
    }
    rows = [evaluate(dev, each, labelled) | {"selected": each == gate} for each in candidates]
    policy = dev.with_gate(gate)
    return ChosenGate(len(accept), policy.gate, policy.guards, why, expected, rows, certificate)


def with_tries(chosen: ChosenGate, config: GateConfig, tries: Row) -> ChosenGate:
    """Add the count of requests tested on the same items, also to a certificate's sentence."""
    why, certificate = chosen.why, chosen.certificate
    if certificate and certificate.certified and (limit := config.objective.risk_limit()):
        why = describe_certificate(certificate, limit, tries)
    return replace(chosen, why=why, tries=tries)


def alternative_gates(dev: CrossFitted, config: GateConfig) -> list[Row]:
    """Return the gate that each objective in `ALTERNATIVES` selects, with its dev figures."""
    rows = []
    for objective in ALTERNATIVES:
        gate, _ = _by_merit(dev, [*CANDIDATES, *config.candidates], objective, True)
        setting = {name: value for name, value in as_json(objective).items() if name != "name"}
        rows.append({"setting": setting, **evaluate(dev, gate, True)})
    return rows
