"""The stopping rules that keep an objective's promise, and the share of its gain that each keeps.

Rules are measured against the best threshold on all samples, by the same chances that they were
fitted to. Measured against the gate, they would be credited with those chances' own errors.
"""

from functools import cached_property
from typing import Any

import numpy as np

from tactgate.base.structs import Struct
from tactgate.fitting.certificate import SEQUENCE_LENGTH
from tactgate.fitting.stopping.backward_induction import Rules, Solver, cuts, follow
from tactgate.fitting.stopping.paths import Paths
from tactgate.policy.objectives import ExpectedRates, Objective
from tactgate.stats.labelled import rounded
from tactgate.stats.metrics import Tally, ratio
from tactgate.stats.ragged import Array

PRICES = np.geomspace(1e-6, 3e-2, 48).round(12)  # of a sample, where an escaped error costs 1
HALVINGS = 11


class Point(Struct, frozen=True):
    """Dev figures of one way to sample. The first three are means an item."""

    samples: float
    tokens: float | None
    rounds: float
    coverage: float
    selective_risk: float | None
    accuracy: float
    reviewed_accuracy: float | None
    reviewed_accuracy_on_all: float | None  # of the same items, had they had every sample
    kept: float


class Search:
    """The rules that dev's paths suggest, and how they compare with using every sample."""

    def __init__(self, paths: Paths, objective: Objective) -> None:
        self.paths, self.objective, self.solver = paths, objective, Solver(paths)
        self.unaided = float(1 - paths.chance[0].mean())

    def full(self, bar: Array) -> ExpectedRates:
        accepted, wrong = self.paths.full_score >= bar[:, None], 1 - self.paths.full_chance
        means = accepted.mean(axis=1), (accepted * wrong).mean(axis=1), wrong.mean(keepdims=True)
        return ExpectedRates(*(mean.round(9) for mean in means))

    def bar_like(self, coverage: float) -> float | None:
        """The threshold nearest to the gate's coverage, of those that meet the objective on dev."""
        if (bar := self.objective.break_even()) is not None:
            return max(bar, 1e-6)
        bars = np.append(1e-6, cuts(self.paths.full_score, 1000))
        for bar in bars[np.abs(self.full(bars).coverage - coverage).argsort(kind="stable")]:
            tally = Tally.of(self.paths.full_score >= bar, self.paths.full_correct)
            if self.objective.merit(tally) is not None:
                return float(bar)
        return None

    def kept(self, fewer: ExpectedRates, full: ExpectedRates) -> Array:
        """The share of the gain that each policy keeps; none if it endangers the promise."""
        gain, whole = (self.objective.gain(each, full, self.unaided) for each in (fewer, full))
        share = 1 - (whole - gain) / np.maximum(np.abs(whole), 1e-4)
        return np.where(self.objective.as_safe(fewer, full), share.round(6), -np.inf)

    def rules_like(self, bar: float) -> Rules:
        """For each price, the rule that is just as safe as that threshold on all samples."""
        at_bar = self.solver.cross_fit(np.full(len(PRICES), bar), PRICES)
        if self.objective.break_even() is not None:
            return at_bar

        def solve(bars: Array) -> Rules:
            return self.solver.solve(bars, PRICES)._replace(optimism=at_bar.optimism)

        full = self.full(np.array([bar]))
        reviews_all = ExpectedRates(np.zeros(1), np.zeros(1), full.errors)
        safe = np.full(len(PRICES), float(self.objective.as_safe(reviews_all, full)[0]))
        unsafe = 1 - safe
        for _ in range(HALVINGS):
            middle = (safe + unsafe) / 2
            fewer, _ = self.solver.expect(solve(middle))
            holds = self.objective.as_safe(fewer, full)
            safe, unsafe = np.where(holds, middle, safe), np.where(holds, unsafe, middle)
        return solve(safe)

    @cached_property
    def rungs(self) -> Array:
        """Thresholds on all samples, from the strictest down."""
        return np.append(cuts(self.paths.full_score, SEQUENCE_LENGTH)[::-1], 1e-6)

    def coverage_kept(self, fewer: ExpectedRates) -> Array:
        """Each policy's coverage, over that which all samples give at the same risk."""
        full = self.full(self.rungs)
        ours, its = ((y.escaped / np.maximum(y.coverage, 1e-9)).round(7) for y in (fewer, full))
        return (fewer.coverage / np.interp(ours, its, full.coverage).clip(1e-9)).round(6)

    def ladder(self, keep: float) -> tuple[Array, Rules]:
        """The rungs at which a rule keeps that share of the coverage, and the cheapest at each."""
        bars, prices = self.rungs, PRICES[::2]
        rules = self.solver.cross_fit(bars.repeat(len(prices)), np.tile(prices, len(bars)))
        fewer, samples = self.solver.expect(rules)
        cost = np.where(self.coverage_kept(fewer) >= keep, samples, np.inf).reshape(len(bars), -1)
        rungs = np.flatnonzero(cost.min(axis=1) < np.inf)
        return bars[rungs], rules.take(rungs * len(prices) + cost.argmin(axis=1)[rungs])

    def fixed(self, full: ExpectedRates) -> list[Point]:
        """At each look, the best threshold for items that all stop there."""
        points = []
        for at in range(len(self.paths.looks)):
            if (kept := self.kept(self.solver.yields_at(at), full)).max() > -np.inf:
                review = np.ones((1, len(self.paths.looks)), np.uint8)
                accept = review * np.uint8(255)
                review[0, at] = accept[0, at] = kept.argmax() + 2
                points.append(self.point(Rules(review, accept), kept.max(), rounds=1))
        return points

    def point(self, rule: Rules, kept: float, rounds: int = 0) -> Point:
        paths = self.paths
        (stop,), (accepted,) = follow(rule, self.solver.level)
        tokens = None if paths.tokens is None else paths.tokens.take(stop).mean()
        used = paths.samples.take(stop).mean(), tokens, rounds or (stop // len(stop)).mean() + 1
        return self._point(used, accepted, paths.correct.take(stop), kept)

    def all_samples(self, accepted: Array) -> Point:
        """Of a gate that accepts these items."""
        samples, k = self.paths.dev.samples, self.paths.dev.samples.sizes.mean()
        tokens = (
            None
            if self.paths.tokens is None or samples.tokens is None
            else np.nanmean(samples.tokens) * k
        )
        return self._point((k, tokens, 1), accepted, self.paths.full_correct, 1)

    def _point(self, used: tuple[Any, ...], accepted: Array, correct: Array, kept: float) -> Point:
        tally, with_all = (
            Tally.of(accepted, correct),
            np.resize(self.paths.full_correct, len(correct)),
        )
        reviewed = (ratio(right[~accepted].sum(), tally.reviewed) for right in (correct, with_all))
        figures = *used, tally.coverage, tally.selective_risk, correct.mean(), *reviewed, kept
        values: list[Any] = [None if x is None else rounded(x) for x in figures]
        return Point(*values)
