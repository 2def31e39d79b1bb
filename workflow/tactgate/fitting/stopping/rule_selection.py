"""Choose the cheapest stopping rule that keeps the objective's promise and most of its gain."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from tactgate.base.structs import Struct
from tactgate.fitting.certificate import PolicySequence, describe_certificate, fixed_sequence_test
from tactgate.fitting.features.members import drop_ignored_models
from tactgate.fitting.freezing import round_floats
from tactgate.fitting.gates.gate_selection import GateConfig, Row
from tactgate.fitting.grading import is_right
from tactgate.fitting.stopping.backward_induction import Rules, apply_rules
from tactgate.fitting.stopping.paths import (
    MAX_WORK,
    draw_paths,
    interleave_models,
    plan_stages,
    score_stages,
)
from tactgate.fitting.stopping.search import OperatingPoint, RuleSearch
from tactgate.policy.document import Certificate, PolicyDocument, Spread
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import FeatureSpec
from tactgate.policy.gates import REVIEW_ALL
from tactgate.policy.stages import Stopping
from tactgate.stats.labelled import LabelledItems, rounded
from tactgate.stats.metrics import Tally, aurc
from tactgate.stats.sample_order import DRIFTING, SORTED, strongest_order
from tactgate.tables.draw_order import refuse_sorted

KEEPS = (0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)  # the shares of the gain in `curve`
MIN_CASES = 5  # Dev needs this many items that the majority gets right, and as many wrong.

Code = Literal["fitted", "no_gold", "no_gain", "few_samples", "ordered", "no_saving", "uncertified"]


class StoppingConfig(NamedTuple):
    """These are the `stopping` settings. Unless `asked`, the saving is only reported."""

    keep: float = 0.95
    round: int = 1
    asked: bool = False

    @classmethod
    def of(cls, settings: Mapping[str, Any] | None) -> "StoppingConfig":
        return cls() if settings is None else cls(**settings)._replace(asked=True)


class FittedStopping(Struct, frozen=True):
    """This is the content of `stopping.json`."""

    keep: float
    round: int
    applied: bool = False  # whether the last four fields are frozen in place of the gate's own
    code: Code = "fitted"
    summary: str = ""
    warnings: list[str] = []
    items: int = 0
    all_samples: OperatingPoint | None = None
    chosen: OperatingPoint | None = None
    curve: list[OperatingPoint] = []
    fixed: list[OperatingPoint] = []
    rule: Stopping | None = None  # If this is None and `applied` is set, everything is reviewed.
    certificate: Certificate | None = None
    expected: Row = {}
    profile: dict[str, Spread] = {}


def _replay_calibration(
    search: RuleSearch, rules: Rules, tested: LabelledItems, policy: StagedPolicy, grouped: bool
) -> PolicySequence:
    """Replay each calibration item, in its own order of samples, under each stopping rule."""
    score, correct = score_stages(interleave_models(tested, policy), policy, search.paths)
    stop, accepted = apply_rules(rules, search.solver.levels(score))
    rates, unit = search.solver.expected_rates(rules)[0], tested.unit if grouped else None
    risk = rates.escaped / rates.coverage
    return PolicySequence(risk, rates.coverage, accepted, ~correct.take(stop), unit)


def _search(
    dev: LabelledItems,
    search: RuleSearch,
    policy: StagedPolicy,
    gate_config: GateConfig,
    config: StoppingConfig,
) -> FittedStopping:
    """Choose a rule and tabulate the alternatives. `code` is "fitted" if a rule was chosen."""
    paths, solver = search.paths, search.solver
    accepted = policy.decide(paths.dev.candidates, paths.dev.group)["reason"] == 0
    result = FittedStopping(config.keep, config.round, code="no_saving", items=len(paths.dev))
    result = replace(result, all_samples=search.all_samples(accepted))
    certified = None
    if limit := gate_config.objective.risk_limit():
        thresholds, sequence_rules = search.policy_sequence(config.keep)
        if not len(thresholds):
            return result
        untouched = np.flatnonzero(dev.calibration(True))
        tested = dev.take(untouched if config.asked else untouched[: MAX_WORK // sum(paths.stages)])
        sequence = _replay_calibration(search, sequence_rules, tested, policy, gate_config.grouped)
        passed, certificate = fixed_sequence_test(sequence, limit)
        result = replace(result, certificate=certificate)
        if passed is None:
            return replace(result, code="uncertified")
        threshold, certified = float(thresholds[passed]), sequence_rules.take(passed)
    elif (matching := search.matching_threshold(accepted.mean())) is None:
        return result
    else:
        threshold = matching
    full, rules = search.full_rates(np.array([threshold])), search.matching_rules(threshold)
    early, cost = solver.expected_rates(rules)
    share = search.gain_share(early, full)
    cheapest = {
        k: int(np.where(share >= k, cost, np.inf).argmin())
        for k in (*KEEPS, config.keep)
        if share.max() >= k
    }
    points = {at: search.point(rules.take(at), share[at]) for at in cheapest.values()}
    curve = sorted(points.values(), key=lambda point: point.samples)
    result = replace(result, curve=curve, fixed=search.fixed_counts(full))
    if certified:
        coverage = search.coverage_share(solver.expected_rates(certified)[0])[0]
        rule, chosen = certified, search.point(certified, coverage)
    elif (at := cheapest.get(config.keep)) is None:
        return result
    else:
        rule, chosen = rules.take(at), points[at]
    stopping = Stopping(config.keep, config.round, solver.stages_of(rule))
    figures = _dev_figures(paths.dev, stopping, policy)
    return replace(result, code="fitted", chosen=chosen, rule=stopping, **figures)


def _dev_figures(dev: LabelledItems, stopping: Stopping, policy: StagedPolicy) -> dict[str, Any]:
    """Return the frozen policy's `expected` and `profile`, with each item in its own order."""
    seen = replace(policy, stopping=stopping).replay(dev.samples, dev.group)
    accept, correct = seen["reason"] == 0, is_right(dev, seen["answer"])
    expected = Tally.of(accept, correct).figures() | {
        "accuracy": float(correct.mean()),
        "aurc": aurc(policy.trust(seen), correct),
        "samples": float(seen["samples_used"].mean()),
    }
    spreads = ((name, seen[name].mean(), seen[name].std()) for name in ("agreement", "support"))
    return {
        "expected": round_floats(expected),
        "profile": {name: Spread(rounded(mean), rounded(sd)) for name, mean, sd in spreads},
    }


def _describe_saving(result: FittedStopping, asked: bool) -> str:
    chosen, every = result.chosen, result.all_samples
    assert chosen and every
    start = "Stopping early uses" if asked else f"`stopping: {{keep: {result.keep:g}}}` would use"
    tokens = ""
    if chosen.tokens and every.tokens:
        tokens = f" ({chosen.tokens:,.0f} tokens for {every.tokens:,.0f})"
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
    """Fit a stopping rule, or say why there is none.

    `dev` must have each item's samples in the order drawn, and `policy` the whole `FeatureSpec`.
    """

    def no_rule(result: FittedStopping, code: Code, why: str) -> FittedStopping:
        warnings = [f"`stopping` is set, but the policy uses every sample: {why}."] * config.asked
        summary = f"No saving is on offer: {why}."
        return replace(result, code=code, summary=summary, warnings=warnings)

    result, objective = FittedStopping(config.keep, config.round), gate_config.objective
    dev = drop_ignored_models(policy.features.models, dev)
    order = strongest_order(dev.samples, dev.correct)
    if config.asked:
        refuse_sorted(order)
    if order.strength >= SORTED:
        return no_rule(result, "ordered", f"sample_index sorts dev's samples by {order.by}")
    if not dev.has_gold:
        return no_rule(result, "no_gold", "a stopping rule needs dev gold")
    if policy.gate.review_all:
        return no_rule(result, "no_gain", "the gate reviews everything")
    fitting = dev.fitting_part(objective.certifies)
    right = (fitting.credit(fitting.candidates.count) > 0.5).sum()
    if min(right, len(fitting) - right) < MIN_CASES:
        return no_rule(result, "few_samples", "dev has too few right or wrong answers to go by")
    if len(stages := plan_stages(fitting, policy, config.round)) < 2:
        return no_rule(result, "few_samples", "dev's items have too few samples for a second round")
    # The certificate needs the paths to owe nothing to the tested items.
    drift = strongest_order(fitting.samples, fitting.correct) if objective.certifies else order
    paths = draw_paths(fitting, policy, stages, seed, shuffle=drift.strength < DRIFTING)
    result = _search(dev, RuleSearch(paths, objective), policy, gate_config, config)
    if result.code == "no_saving":
        return no_rule(result, result.code, f"no stopping rule keeps {config.keep:.0%} of the gain")
    if result.code == "uncertified":
        why = "no stopping rule passed the test of `max_risk`"
        if not config.asked:
            return no_rule(result, result.code, why)
        # Falling back on the gate would be a second try at one guarantee.
        summary = f"`stopping` is set and {why}, so the policy reviews everything."
        expected = Tally.of(np.zeros(len(paths.dev), bool), paths.full.correct).figures()
        return replace(result, applied=True, summary=summary, warnings=[summary], expected=expected)
    summary, warnings = _describe_saving(result, config.asked), []
    if config.asked and result.certificate and (limit := objective.risk_limit()):
        summary += f" {describe_certificate(result.certificate, limit, tries)}"
    if config.asked and drift.strength >= DRIFTING:
        warnings.append(
            f"Dev's samples drift in {drift.by} along sample_index, as when the temperature or the "
            "prompt changes. The stopping rule is fitted to that order, and holds only for samples "
            "drawn in the same way."
        )
    return replace(result, applied=config.asked, summary=summary, warnings=warnings)


def with_stopping(
    policy: PolicyDocument, result: FittedStopping, spec: FeatureSpec
) -> PolicyDocument:
    """Return the policy to freeze, given the one that uses every sample."""
    if not result.applied:
        return policy
    expected, profile = policy.dev.expected | result.expected, result.profile or policy.dev.profile
    dev = replace(policy.dev, expected=expected, profile=profile, certificate=result.certificate)
    if result.rule:
        return replace(policy, features=spec, stopping=result.rule, dev=dev)
    gate = replace(REVIEW_ALL, subject=policy.gate.subject, score=policy.gate.score)
    return replace(policy, gate=gate, dev=dev)
