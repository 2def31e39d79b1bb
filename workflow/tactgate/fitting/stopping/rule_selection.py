"""Choose the stopping rule with the fewest samples that keeps the objective's promise and most of
its gain, and tabulate other rules and fixed sample counts beside it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from tactgate.base.structs import Struct
from tactgate.fitting.certificate import PolicySequence, describe_certificate, fixed_sequence_test
from tactgate.fitting.features.members import drop_ignored_models
from tactgate.fitting.gates.gate_selection import GateConfig, Row
from tactgate.fitting.grading import is_right
from tactgate.fitting.stopping.backward_induction import Rules, follow
from tactgate.fitting.stopping.paths import WORK, draw_paths, in_turns, plan_looks, score_looks
from tactgate.fitting.stopping.search import Point, Search
from tactgate.policy.document import Certificate, PolicyDocument, Spread
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import FeatureSpec
from tactgate.policy.gates import REVIEW_ALL
from tactgate.policy.stages import Stopping
from tactgate.stats.labelled import LabelledItems, rounded
from tactgate.stats.metrics import Tally, aurc
from tactgate.stats.sample_order import DRIFTING, SORTED, strongest_order
from tactgate.tables.draw_order import refuse_sorted

KEEPS = (0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)
MIN_CASES = 5  # of items that the majority gets right, and of those that it does not

Code = Literal["fitted", "no_gold", "no_gain", "few_samples", "ordered", "no_saving", "uncertified"]


class StoppingConfig(NamedTuple):
    """The `stopping` settings. Without them, these are what a saving is offered at."""

    keep: float = 0.95
    round: int = 1
    asked: bool = False

    @classmethod
    def of(cls, settings: Mapping[str, Any] | None) -> "StoppingConfig":
        return cls() if settings is None else cls(**settings)._replace(asked=True)


class FittedStopping(Struct, frozen=True):
    """The content of `stopping.json`."""

    keep: float
    round: int
    applied: bool = False  # whether what follows `fixed` is frozen, in place of the gate's own
    code: Code = "fitted"
    summary: str = ""
    warnings: list[str] = []
    items: int = 0
    all_samples: Point | None = None
    chosen: Point | None = None
    curve: list[Point] = []
    fixed: list[Point] = []
    rule: Stopping | None = None  # None with a certificate: it failed, so everything is reviewed
    certificate: Certificate | None = None
    expected: Row = {}
    profile: dict[str, Spread] = {}


def _sequence(
    search: Search, rules: Rules, tested: LabelledItems, policy: StagedPolicy, grouped: bool
) -> PolicySequence:
    """Replay each calibration item, in its own order of samples, under each stopping rule."""
    score, correct = score_looks(in_turns(tested, policy), policy, search.paths)
    stop, accepted = follow(rules, search.solver.levels(score))
    rates, unit = search.solver.expect(rules)[0], tested.unit if grouped else None
    risk = rates.escaped / rates.coverage
    return PolicySequence(risk, rates.coverage, accepted, ~correct.take(stop), unit)


def _search(
    dev: LabelledItems,
    search: Search,
    policy: StagedPolicy,
    gate_config: GateConfig,
    config: StoppingConfig,
) -> FittedStopping:
    """All that the paths tell. Its `code` is "fitted" if it has a rule."""
    paths, solver = search.paths, search.solver
    accepted = policy.decide(paths.dev.candidates, paths.dev.group)["reason"] == 0
    found = FittedStopping(config.keep, config.round, code="no_saving", items=len(paths.dev))
    found = replace(found, all_samples=search.all_samples(accepted))
    rung = None
    if limit := gate_config.objective.risk_limit():
        bars, rungs = search.ladder(config.keep)
        if not len(bars):
            return found
        untouched = np.flatnonzero(dev.calibration(True))
        tested = dev.take(untouched if config.asked else untouched[: WORK // sum(paths.looks)])
        sequence = _sequence(search, rungs, tested, policy, gate_config.grouped)
        step, certificate = fixed_sequence_test(sequence, limit)
        found = replace(found, certificate=certificate)
        if step is None:
            return replace(found, code="uncertified")
        bar, rung = float(bars[step]), rungs.take(step)
    elif (like := search.bar_like(accepted.mean())) is None:
        return found
    else:
        bar = like
    full, rules = search.full(np.array([bar])), search.rules_like(bar)
    fewer, cost = solver.expect(rules)
    kept = search.kept(fewer, full)
    cheapest = {
        k: int(np.where(kept >= k, cost, np.inf).argmin())
        for k in (*KEEPS, config.keep)
        if kept.max() >= k
    }
    points = {at: search.point(rules.take(at), kept[at]) for at in cheapest.values()}
    curve = sorted(points.values(), key=lambda point: point.samples)
    found = replace(found, curve=curve, fixed=search.fixed(full))
    if rung:
        rule, chosen = rung, search.point(rung, search.coverage_kept(solver.expect(rung)[0])[0])
    elif (at := cheapest.get(config.keep)) is None:
        return found
    else:
        rule, chosen = rules.take(at), points[at]
    stopping = Stopping(config.keep, config.round, solver.looks_of(rule))
    return replace(
        found, code="fitted", chosen=chosen, rule=stopping, **_on_dev(paths.dev, stopping, policy)
    )


def _on_dev(dev: LabelledItems, stopping: Stopping, policy: StagedPolicy) -> dict[str, Any]:
    """What the frozen policy records of dev, each item replayed in its own order."""
    seen = replace(policy, stopping=stopping).replay(dev.samples, dev.group)
    accept, correct = seen["reason"] == 0, is_right(dev, seen["answer"])
    expected = Tally.of(accept, correct).figures() | {
        "accuracy": float(correct.mean()),
        "aurc": aurc(policy.trust(seen), correct),
        "samples": float(seen["samples_used"].mean()),
    }
    spreads = ((name, seen[name].mean(), seen[name].std()) for name in ("agreement", "support"))
    return {
        "expected": {
            name: x if not isinstance(x, float) else rounded(x) for name, x in expected.items()
        },
        "profile": {name: Spread(rounded(mean), rounded(sd)) for name, mean, sd in spreads},
    }


def _saving(found: FittedStopping, asked: bool) -> str:
    chosen, every = found.chosen, found.all_samples
    assert chosen and every
    start = "Stopping early uses" if asked else f"`stopping: {{keep: {found.keep:g}}}` would use"
    tokens = (
        f" ({chosen.tokens:,.0f} tokens for {every.tokens:,.0f})"
        if chosen.tokens and every.tokens
        else ""
    )
    text = (
        f"{start} {chosen.samples:.1f} samples an item on dev in place of {every.samples:.3g}"
        f"{tokens}, and accept{'s' * asked} {chosen.coverage:.0%} of items in place of "
        f"{every.coverage:.0%}. A reviewed item's suggested answer rests on fewer samples, so it "
        "is worse"
    )
    now, before = chosen.reviewed_accuracy, chosen.reviewed_accuracy_on_all
    if now is None or before is None or now >= before:
        return f"{text} as a rule."
    return f"{text}: {now:.1%} are right, where every sample would make it {before:.1%}."


def fit_stopping(
    dev: LabelledItems,
    policy: StagedPolicy,
    gate_config: GateConfig,
    config: StoppingConfig,
    seed: int,
    tries: Row | None = None,
) -> FittedStopping:
    """`dev` has each item's samples in the order drawn, and `policy` the whole basis."""

    def without(found: FittedStopping, code: Code, why: str) -> FittedStopping:
        warnings = [f"`stopping` is set, but the policy uses every sample: {why}."] * config.asked
        return replace(
            found, code=code, summary=f"No saving is on offer: {why}.", warnings=warnings
        )

    found, objective = FittedStopping(config.keep, config.round), gate_config.objective
    dev = drop_ignored_models(policy.features.models, dev)
    order = strongest_order(dev.samples, dev.correct)
    if config.asked:
        refuse_sorted(order)
    if order.strength >= SORTED:
        return without(found, "ordered", f"sample_index sorts dev's samples by {order.by}")
    if not dev.has_gold:
        return without(found, "no_gold", "a stopping rule needs dev gold")
    if policy.gate.review_all:
        return without(found, "no_gain", "the gate reviews everything")
    fitting = dev.fitting_part(objective.certifies)
    right = (fitting.credit(fitting.candidates.count) > 0.5).sum()
    if min(right, len(fitting) - right) < MIN_CASES:
        return without(found, "few_samples", "dev has too few right or wrong answers to go by")
    if len(looks := plan_looks(fitting, policy, config.round)) < 2:
        return without(found, "few_samples", "dev's items have too few samples for a second round")
    # The certificate needs the paths to owe nothing to the tested items.
    drift = strongest_order(fitting.samples, fitting.correct) if objective.certifies else order
    paths = draw_paths(fitting, policy, looks, seed, shuffle=drift.strength < DRIFTING)
    found = _search(dev, Search(paths, objective), policy, gate_config, config)
    if found.code == "no_saving":
        return without(found, found.code, f"no stopping rule keeps {config.keep:.0%} of the gain")
    if found.code == "uncertified":
        why = "no stopping rule passed the test of `max_risk`"
        if not config.asked:
            return without(found, found.code, why)
        # Falling back on the gate would be a second try at one guarantee.
        summary = f"`stopping` is set and {why}, so the policy reviews everything."
        nothing = Tally.of(np.zeros(len(paths.dev), bool), paths.full_correct).figures()
        return replace(found, applied=True, summary=summary, warnings=[summary], expected=nothing)
    summary, warnings = _saving(found, config.asked), []
    if config.asked and found.certificate and (limit := objective.risk_limit()):
        summary += f" {describe_certificate(found.certificate, limit, tries)}"
    if config.asked and drift.strength >= DRIFTING:
        warnings.append(
            f"Dev's samples drift in {drift.by} along sample_index, as when the temperature or the "
            "prompt changes. The stopping rule is fitted to that order, and holds only for samples "
            "drawn in the same way."
        )
    return replace(found, applied=config.asked, summary=summary, warnings=warnings)


def with_stopping(
    policy: PolicyDocument, found: FittedStopping, spec: FeatureSpec
) -> PolicyDocument:
    """The policy that is frozen, given the one that uses every sample."""
    if not found.applied:
        return policy
    expected, profile = policy.dev.expected | found.expected, found.profile or policy.dev.profile
    dev = replace(policy.dev, expected=expected, profile=profile, certificate=found.certificate)
    if found.rule:
        return replace(policy, features=spec, stopping=found.rule, dev=dev)
    gate = replace(REVIEW_ALL, subject=policy.gate.subject, score=policy.gate.score)
    return replace(policy, gate=gate, dev=dev)
