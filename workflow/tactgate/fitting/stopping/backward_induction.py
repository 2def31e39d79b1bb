"""The best thresholds for each look, by backward induction, for many prices at once.

Accepting an answer gains its chance of being right less a `bar`, a review gains nothing, and each
sample costs a `price`. Scores are cut into levels, and paths tell how one level leads to the next.
"""

from typing import NamedTuple

import numpy as np

from tactgate.fitting.stopping.paths import Paths
from tactgate.policy.objectives import ExpectedRates
from tactgate.policy.scores import Monotone
from tactgate.policy.stages import Stage
from tactgate.stats.ragged import Array

LEVELS = 64
# The lowest levels: a path that has run out, which must stop, and one that may not be accepted.
_FLOORS = (-1.0, 0.0, 1e-6)
NEVER = 2.0


class Rules(NamedTuple):
    """Rules by looks: the first level that is not reviewed, and the first that is accepted."""

    review: Array
    accept: Array
    optimism: Array | float = 0.0  # of each: escaped errors an item that dev's paths do not show

    def take(self, rows: Array | int) -> "Rules":
        rows, optimism = np.atleast_1d(rows), np.broadcast_to(self.optimism, len(self.review))
        return Rules(self.review[rows], self.accept[rows], optimism[rows])


class _Counts(NamedTuple):
    """Of some paths, by look and level: their number, their summed chance, and where they go."""

    mass: list[Array]
    right: list[Array]
    moves: list[Array]


def cuts(score: Array, count: int) -> Array:
    """At most `count` thresholds that part the positive scores evenly, and split no tie."""
    values, sizes = np.unique(score[score > 0].round(5), return_counts=True)
    above = np.arange(1, len(values))
    if len(values) > count:
        above = sizes.cumsum().searchsorted(np.arange(1, count) * sizes.sum() / count)
        above = np.unique(np.concatenate([above, above[sizes[above] * count > sizes.sum()] + 1]))
        above = above[(above > 0) & (above < len(values))]
    return ((values[above - 1] + values[above]) / 2).round(6)


def follow(rules: Rules, levels: Array) -> tuple[Array, Array]:
    """Rules by paths: where in an array of `Paths` each stops, and whether it accepts there."""
    shape = len(rules.review), levels.shape[1]
    look, going = np.zeros(shape, np.uint8), np.ones(shape, bool)
    accepted = np.zeros(shape, bool)
    for level, low, high in zip(levels, rules.review.T, rules.accept.T, strict=True):
        taken = going & (level >= high[:, None])
        accepted |= taken
        going &= level >= low[:, None]
        going ^= taken
        look += going
    return look * np.int32(shape[1]) + np.arange(shape[1], dtype=np.int32), accepted


class Solver:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.edges = [np.concatenate([_FLOORS, cuts(s, LEVELS), [NEVER]]) for s in paths.score]
        self.level = self.levels(paths.score)
        self._counts = self._count(slice(None))

    def _count(self, among: Array | slice) -> _Counts:
        level, widths = self.level[:, among], [len(edges) - 1 for edges in self.edges]
        mass = [np.bincount(v, minlength=w) for v, w in zip(level, widths, strict=True)]
        moves = [
            np.bincount(later * np.int64(w) + now, minlength=w * v).reshape(v, w) * 1.0
            for now, later, w, v in zip(level, level[1:], widths, widths[1:], strict=False)
        ]
        right = map(np.bincount, level, self.paths.chance[:, among], widths)
        return _Counts(mass, list(right), moves)

    def levels(self, score: Array) -> Array:
        placed = zip(self.edges, score, strict=True)
        return np.array([e.searchsorted(s, "right") - 1 for e, s in placed], dtype=np.uint8)

    def looks_of(self, rule: Rules) -> tuple[Stage, ...]:
        """One rule as it is frozen. It ends at the first look that settles every item."""
        looks = []
        each = self.paths.looks, self.paths.models, self.edges, rule.review[0], rule.accept[0]
        for samples, model, edges, low, high in zip(*each, strict=True):
            score = Monotone({name: weight for name, weight in model.weights.items() if weight})
            looks.append(Stage(samples, score, float(edges[low]), float(edges[high])))
            if low == high:
                break
        return tuple(looks)

    def solve(self, bar: Array, price: Array, among: Array | None = None) -> Rules:
        """A rule for each pair, from all paths or some. Values are sums over a level's paths."""
        looks = self.paths.looks
        masses, right, moves = self._counts if among is None else self._count(among)
        review, accept = np.zeros((2, len(bar), len(looks)), dtype=np.uint8)
        value = np.zeros(0)
        for at in reversed(range(len(looks))):
            mass = masses[at]
            taking = right[at] - bar[:, None] * mass
            low = high = _split(taking, 2)
            drawing = taking
            if at < len(looks) - 1:
                drawing = value @ moves[at] - price[:, None] * (looks[at + 1] - looks[at]) * mass
                first, last = _split(drawing, 1), _split(taking - drawing, 2)
                low, high = np.where(first < last, first, low), np.where(first < last, last, high)
            level = np.arange(len(mass))
            value = np.where(level >= high[:, None], taking, drawing * (level >= low[:, None]))
            value /= np.maximum(mass, 1)
            review[:, at], accept[:, at] = low, high
        return Rules(review, accept)

    def cross_fit(self, bar: Array, price: Array) -> Rules:
        """Each pair's rule, with its optimism: how much more an item is worth under it than under
        rules solved without the item's fold. Thresholds bend around the few paths on which a later
        sample changes the answer, and new items have others."""
        paths, fold = self.paths, np.resize(self.paths.dev.fold, self.level.shape[1])

        def worth(rules: Rules, among: Array | slice) -> Array:
            stop, accepted = follow(rules, self.level[:, among])
            gained = (paths.chance[:, among].take(stop) * accepted).sum(axis=1)
            spent = paths.samples[:, among].take(stop).sum(axis=1)
            return gained - bar * accepted.sum(axis=1) - price * spent

        unseen = sum(worth(self.solve(bar, price, fold != f), fold == f) for f in np.unique(fold))
        solved = self.solve(bar, price)
        optimism = (worth(solved, slice(None)) - unseen) / len(fold)
        return solved._replace(optimism=optimism.clip(0).round(9))

    def yields_at(self, at: int) -> ExpectedRates:
        """Of stopping every path at one look, and accepting from each level up."""
        mass = self._counts.mass[at]
        wrong = mass - self._counts.right[at]
        above = (np.append(x[:1:-1].cumsum()[::-1], 0) for x in (mass, wrong))
        return ExpectedRates(
            *((x / mass.sum()).round(9) for x in (*above, wrong.sum(keepdims=True)))
        )

    def expect(self, rules: Rules) -> tuple[ExpectedRates, Array]:
        """What each rule yields by the chances, less its optimism, and its mean samples."""
        stop, accepted = follow(rules, self.level)
        wrong = 1 - self.paths.chance.take(stop)
        coverage, escaped, errors = (x.mean(axis=1) for x in (accepted, wrong * accepted, wrong))
        means = (x.round(9) for x in (coverage, escaped + rules.optimism, errors))
        return ExpectedRates(*means), self.paths.samples.take(stop).mean(axis=1)


def _split(gains: Array, least: int) -> Array:
    """Of each row, the level from which up its sum is greatest, past the end if that is none.

    Rounding makes processors agree, and on a tie the highest level wins.
    """
    sums = np.zeros((len(gains), gains.shape[1] + 1 - least))
    np.cumsum(gains[:, : least - 1 : -1], axis=1, out=sums[:, 1:])
    return gains.shape[1] - sums.round(7).argmax(axis=1)
