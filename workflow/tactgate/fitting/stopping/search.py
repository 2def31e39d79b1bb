"""Find the stopping rules that keep an objective's promise, and each one's share of the gain.

Rules are compared with the best threshold on all samples, by the chances that they were fitted to.
Compared with the gate, they would be credited with the errors in those chances.
"""

from functools import cached_property
from typing import Any

import numpy as np

from tactgate.base.structs import Struct
from tactgate.fitting.certificate import SEQUENCE_LENGTH
from tactgate.fitting.stopping.backward_induction import Rules, Solver, apply_rules, quantile_cuts
from tactgate.fitting.stopping.paths import Paths
from tactgate.policy.objectives import ExpectedRates, Objective
from tactgate.stats.labelled import rounded
from tactgate.stats.metrics import Tally, ratio
from tactgate.stats.ragged import Array

PRICES = np.geomspace(1e-6, 3e-2, 48).round(12)  # a sample's price, if an escaped error costs 1
BISECTIONS = 11


class OperatingPoint(Struct, frozen=True):
    """An operating point has the dev figures of one way to sample. The first three are per item."""

    samples: float
    tokens: float | None
    rounds: float
    coverage: float
    selective_risk: float | None
    accuracy: float
    reviewed_accuracy: float | None
    reviewed_accuracy_on_all: float | None  # the same items' accuracy with every sample
    kept: float  # the share of the gain on all samples


class RuleSearch:
    """A search solves rules on dev's paths, and compares them with using every sample."""

    def __init__(self, paths: Paths, objective: Objective) -> None:
        self.paths, self.objective, self.solver = paths, objective, Solver(paths)
        self.unaided = float(1 - paths.chance[0].mean())

    def full_rates(self, threshold: Array) -> ExpectedRates:
        accepted, wrong = self.paths.full.score >= threshold[:, None], 1 - self.paths.full.chance
        means = accepted.mean(axis=1), (accepted * wrong).mean(axis=1), wrong.mean(keepdims=True)
        return ExpectedRates(*(mean.round(9) for mean in means))

    def matching_threshold(self, coverage: float) -> float | None:
        """Return the threshold on all samples that stands in for a gate with this coverage.

        It is the objective's break-even point, or else the nearest that meets the objective on dev.
        """
        if (threshold := self.objective.break_even()) is not None:
            return max(threshold, 1e-6)
        thresholds = np.append(1e-6, quantile_cuts(self.paths.full.score, 1000))
        distance = np.abs(self.full_rates(thresholds).coverage - coverage)
        for threshold in thresholds[distance.argsort(kind="stable")]:
            tally = Tally.of(self.paths.full.score >= threshold, self.paths.full.correct)
            if self.objective.merit(tally) is not None:
                return float(threshold)
        return None

    def gain_share(self, early: ExpectedRates, full: ExpectedRates) -> Array:
        """Return the share of the gain that each policy keeps, or -inf if it is less safe."""
        gain, whole = (self.objective.gain(each, full, self.unaided) for each in (early, full))
        share = 1 - (whole - gain) / np.maximum(np.abs(whole), 1e-4)
        return np.where(self.objective.as_safe(early, full), share.round(6), -np.inf)

    def matching_rules(self, threshold: float) -> Rules:
        """Return, for each price, the rule that is just as safe as `threshold` on all samples."""
        at_threshold = self.solver.cross_fit(np.full(len(PRICES), threshold), PRICES)
        if self.objective.break_even() is not None:
            return at_threshold

        def solve(thresholds: Array) -> Rules:
            return self.solver.solve(thresholds, PRICES)._replace(optimism=at_threshold.optimism)

        full = self.full_rates(np.array([threshold]))
        reviews_all = ExpectedRates(np.zeros(1), np.zeros(1), full.errors)
        safe = np.full(len(PRICES), float(self.objective.as_safe(reviews_all, full)[0]))
        unsafe = 1 - safe
        for _ in range(BISECTIONS):
            middle = (safe + unsafe) / 2
            early, _ = self.solver.expected_rates(solve(middle))
            holds = self.objective.as_safe(early, full)
            safe, unsafe = np.where(holds, middle, safe), np.where(holds, unsafe, middle)
        return solve(safe)

    @cached_property
    def full_thresholds(self) -> Array:
        """These thresholds apply to the score on all samples, from the strictest down."""
        return np.append(quantile_cuts(self.paths.full.score, SEQUENCE_LENGTH)[::-1], 1e-6)

    def coverage_share(self, early: ExpectedRates) -> Array:
        """Divide each policy's coverage by the coverage that all samples give at the same risk."""
        full = self.full_rates(self.full_thresholds)
        risk, full_risk = ((r.escaped / r.coverage.clip(1e-9)).round(7) for r in (early, full))
        return (early.coverage / np.interp(risk, full_risk, full.coverage).clip(1e-9)).round(6)

    def policy_sequence(self, keep: float) -> tuple[Array, Rules]:
        """Return the thresholds for a fixed-sequence test, and the cheapest rule at each.

        A rule must keep the share `keep` of the coverage. A threshold with none is left out.
        """
        thresholds, prices = self.full_thresholds, PRICES[::2]
        pairs = thresholds.repeat(len(prices)), np.tile(prices, len(thresholds))
        rules = self.solver.cross_fit(*pairs)
        early, samples = self.solver.expected_rates(rules)
        enough = self.coverage_share(early) >= keep
        cost = np.where(enough, samples, np.inf).reshape(len(thresholds), -1)
        usable = np.flatnonzero(cost.min(axis=1) < np.inf)
        return thresholds[usable], rules.take(usable * len(prices) + cost.argmin(axis=1)[usable])

    def fixed_counts(self, full: ExpectedRates) -> list[OperatingPoint]:
        """Return, for each stage, the best operating point at which every item stops there."""
        points = []
        for at in range(len(self.paths.stages)):
            if (share := self.gain_share(self.solver.rates_at(at), full)).max() > -np.inf:
                review = np.ones((1, len(self.paths.stages)), np.uint8)
                accept = review * np.uint8(255)
                review[0, at] = accept[0, at] = share.argmax() + 2
                points.append(self.point(Rules(review, accept), share.max(), rounds=1))
        return points

    def point(self, rule: Rules, share: float, rounds: int = 0) -> OperatingPoint:
        paths = self.paths
        (stop,), (accepted,) = apply_rules(rule, self.solver.level)
        tokens = None if paths.tokens is None else paths.tokens.take(stop).mean()
        used = paths.samples.take(stop).mean(), tokens, rounds or (stop // len(stop)).mean() + 1
        return self._point(used, accepted, paths.correct.take(stop), share)

    def all_samples(self, accepted: Array) -> OperatingPoint:
        """Return the operating point of a gate on all samples that accepts the given items."""
        samples, tokens = self.paths.dev.samples, None
        k = samples.sizes.mean()
        if self.paths.tokens is not None and samples.tokens is not None:
            tokens = np.nanmean(samples.tokens) * k
        return self._point((k, tokens, 1), accepted, self.paths.full.correct, 1)

    def _point(
        self, used: tuple[Any, ...], accepted: Array, correct: Array, share: float
    ) -> OperatingPoint:
        tally = Tally.of(accepted, correct)
        with_all = np.resize(self.paths.full.correct, len(correct))
        reviewed = (ratio(right[~accepted].sum(), tally.reviewed) for right in (correct, with_all))
        figures = *used, tally.coverage, tally.selective_risk, correct.mean(), *reviewed, share
        values: list[Any] = [None if x is None else rounded(x) for x in figures]
        return OperatingPoint(*values)
