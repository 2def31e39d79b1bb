"""Solve for the best stopping rule by backward induction, for many prices at once.

Accepting an answer gains its chance of being right less a `threshold`, a review gains nothing, and
each sample costs a `price`. Scores are binned into levels, and the paths give the transitions.
"""

from typing import NamedTuple

import numpy as np

from tactgate.fitting.stopping.paths import Paths
from tactgate.policy.objectives import ExpectedRates
from tactgate.policy.scores import Monotone
from tactgate.policy.stages import Stage
from tactgate.stats.ragged import Array

LEVELS = 64
# Level 0 has run out of samples and must stop. Level 1 may go on, but may not be accepted.
_FLOORS = (-1.0, 0.0, 1e-6)
NEVER = 2.0


class Rules(NamedTuple):
    """Arrays have a row for each stopping rule, and a column for each stage."""

    review: Array  # the lowest level that is not reviewed
    accept: Array  # the lowest level that is accepted
    optimism: Array | float = 0.0  # each rule's escaped errors per item beyond those seen on dev

    def take(self, rows: Array | int) -> "Rules":
        rows, optimism = np.atleast_1d(rows), np.broadcast_to(self.optimism, len(self.review))
        return Rules(self.review[rows], self.accept[rows], optimism[rows])


class _Counts(NamedTuple):
    """Each list has an array for each stage, indexed by level."""

    mass: list[Array]  # the number of paths
    right: list[Array]  # the sum of their chances
    transitions: list[Array]  # the number of paths, by next level and then by this level


def quantile_cuts(score: Array, count: int) -> Array:
    """Return thresholds that cut the positive scores into about `count` bins, splitting no tie."""
    values, sizes = np.unique(score[score > 0].round(5), return_counts=True)
    above = np.arange(1, len(values))
    if len(values) > count:
        above = sizes.cumsum().searchsorted(np.arange(1, count) * sizes.sum() / count)
        above = np.unique(np.concatenate([above, above[sizes[above] * count > sizes.sum()] + 1]))
        above = above[(above > 0) & (above < len(values))]
    return ((values[above - 1] + values[above]) / 2).round(6)


def apply_rules(rules: Rules, levels: Array) -> tuple[Array, Array]:
    """Return, by rule and path, the flat index in `Paths` of the stop, and whether it accepts."""
    shape = len(rules.review), levels.shape[1]
    stage, active = np.zeros(shape, np.uint8), np.ones(shape, bool)
    accepted = np.zeros(shape, bool)
    for level, low, high in zip(levels, rules.review.T, rules.accept.T, strict=True):
        taken = active & (level >= high[:, None])
        accepted |= taken
        active &= level >= low[:, None]
        active ^= taken
        stage += active
    return stage * np.int32(shape[1]) + np.arange(shape[1], dtype=np.int32), accepted


class Solver:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        cuts = (quantile_cuts(score, LEVELS) for score in paths.score)
        self.edges = [np.concatenate([_FLOORS, each, [NEVER]]) for each in cuts]
        self.level = self.levels(paths.score)
        self._counts = self._count(slice(None))

    def _count(self, among: Array | slice) -> _Counts:
        level, widths = self.level[:, among], [len(edges) - 1 for edges in self.edges]
        mass = [np.bincount(v, minlength=w) for v, w in zip(level, widths, strict=True)]
        transitions = [
            np.bincount(later * np.int64(w) + now, minlength=w * v).reshape(v, w) * 1.0
            for now, later, w, v in zip(level, level[1:], widths, widths[1:], strict=False)
        ]
        right = map(np.bincount, level, self.paths.chance[:, among], widths)
        return _Counts(mass, list(right), transitions)

    def levels(self, score: Array) -> Array:
        placed = zip(self.edges, score, strict=True)
        return np.array([e.searchsorted(s, "right") - 1 for e, s in placed], dtype=np.uint8)

    def stages_of(self, rule: Rules) -> tuple[Stage, ...]:
        """Convert one rule to a policy's stages, up to the first stage that settles every item."""
        stages = []
        each = self.paths.stages, self.paths.models, self.edges, rule.review[0], rule.accept[0]
        for samples, model, edges, low, high in zip(*each, strict=True):
            score = Monotone({name: weight for name, weight in model.weights.items() if weight})
            stages.append(Stage(samples, score, float(edges[low]), float(edges[high])))
            if low == high:
                break
        return tuple(stages)

    def solve(self, threshold: Array, price: Array, among: Array | None = None) -> Rules:
        """Return the best rule for each (threshold, price) pair, on all paths or `among` some."""
        stages = self.paths.stages
        masses, right, transitions = self._counts if among is None else self._count(among)
        review, accept = np.zeros((2, len(threshold), len(stages)), dtype=np.uint8)
        value = np.zeros(0)
        for at in reversed(range(len(stages))):
            mass = masses[at]
            accepting = right[at] - threshold[:, None] * mass  # summed over each level's paths
            low = high = _best_cut(accepting, 2)
            drawing = accepting
            if at < len(stages) - 1:
                cost = price[:, None] * (stages[at + 1] - stages[at]) * mass
                drawing = value @ transitions[at] - cost
                first, last = _best_cut(drawing, 1), _best_cut(accepting - drawing, 2)
                low, high = np.where(first < last, first, low), np.where(first < last, last, high)
            level = np.arange(len(mass))
            value = np.where(level >= high[:, None], accepting, drawing * (level >= low[:, None]))
            value /= np.maximum(mass, 1)
            review[:, at], accept[:, at] = low, high
        return Rules(review, accept)

    def cross_fit(self, threshold: Array, price: Array) -> Rules:
        """Solve each pair's rule, and estimate its optimism by cross-validation.

        Optimism is an item's value under the rule, less that under a rule solved without its fold.
        Rules overfit the few paths on which a later sample changes the answer.
        """
        paths, fold = self.paths, np.resize(self.paths.dev.fold, self.level.shape[1])

        def total_value(rules: Rules, among: Array | slice) -> Array:
            stop, accepted = apply_rules(rules, self.level[:, among])
            gained = (paths.chance[:, among].take(stop) * accepted).sum(axis=1)
            spent = paths.samples[:, among].take(stop).sum(axis=1)
            return gained - threshold * accepted.sum(axis=1) - price * spent

        folds = (fold == each for each in np.unique(fold))
        held_out = sum(total_value(self.solve(threshold, price, ~held), held) for held in folds)
        solved = self.solve(threshold, price)
        optimism = (total_value(solved, slice(None)) - held_out) / len(fold)
        return solved._replace(optimism=optimism.clip(0).round(9))

    def rates_at(self, at: int) -> ExpectedRates:
        """Return the rates of stopping every path at one stage and accepting from each level up."""
        mass = self._counts.mass[at]
        wrong = mass - self._counts.right[at]
        above = (np.append(x[:1:-1].cumsum()[::-1], 0) for x in (mass, wrong))
        totals = *above, wrong.sum(keepdims=True)
        return ExpectedRates(*((total / mass.sum()).round(9) for total in totals))

    def expected_rates(self, rules: Rules) -> tuple[ExpectedRates, Array]:
        """Return each rule's expected rates, corrected for its optimism, and its mean samples."""
        stop, accepted = apply_rules(rules, self.level)
        wrong = 1 - self.paths.chance.take(stop)
        coverage, escaped, errors = (x.mean(axis=1) for x in (accepted, wrong * accepted, wrong))
        means = (x.round(9) for x in (coverage, escaped + rules.optimism, errors))
        return ExpectedRates(*means), self.paths.samples.take(stop).mean(axis=1)


def _best_cut(gains: Array, least: int) -> Array:
    """Return each row's level with the greatest sum from there up, or one past the end.

    Rounding makes processors agree, and on a tie the highest level wins.
    """
    sums = np.zeros((len(gains), gains.shape[1] + 1 - least))
    np.cumsum(gains[:, : least - 1 : -1], axis=1, out=sums[:, 1:])
    return gains.shape[1] - sums.round(7).argmax(axis=1)
