"""Published stopping rules, each with a logistic gate that is fitted where it stops.

Adaptive-Consistency: Aggarwal et al. 2023. ESC: Li et al. 2024. They ship the policy's own vote,
and their gates see all that the stopping rule's score sees, and the number of samples.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc

from tactgate.fitting.gates.cross_fitting import is_right
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.stages import first_samples, look_features, prediction_of
from tactgate.stats import ragged
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.logit import fit_logistic
from tactgate.stats.ragged import Array

ORDERS = 4  # of each dev item
RIDGE = 10.0


def in_random_orders(items: LabelledItems, orders: int) -> LabelledItems:
    copies = items.take(np.tile(np.arange(len(items)), orders))
    keys = np.random.default_rng(0).random(len(copies.correct))
    return copies.reordered(ragged.sort_within(copies.samples.sizes, keys))


class Prefixes:
    """Items of K samples each. Arrays have a row for each number of samples, from 1 to K."""

    def __init__(self, items: LabelledItems, decider: StagedPolicy) -> None:
        self.k, every = int(items.samples.sizes[0]), np.arange(len(items))
        self.key = np.append(items.samples.key_of, -1)[items.samples.spelling].reshape(-1, self.k).T
        rows = []
        for n in range(1, self.k + 1):
            part = items.with_samples(*first_samples(items.samples, every, n))
            prediction, k, candidates = (
                prediction_of(decider, part.candidates, None),
                part.samples.sizes,
                part.candidates,
            )
            x = [*look_features(prediction, decider, k).values(), np.log(k)]
            others = (
                np.arange(len(candidates.count))
                != candidates.best(candidates.count)[candidates.item]
            )
            counts = (
                candidates.item_max(candidates.count),
                candidates.item_max(candidates.count * others),
            )
            rows.append((np.column_stack(x), is_right(part, prediction), *counts))
        self.x, self.correct, self.top, self.second = map(np.array, zip(*rows, strict=True))

    def stops(self) -> Iterator[tuple[str, float, Array]]:
        """Each rule and setting, with the row at which it stops each item."""

        def first(met: Array) -> Array:
            return np.where(met.any(axis=0), met.argmax(axis=0), self.k - 1)

        for n in (2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20, 24, 28, 34, 40):
            yield "fixed K", n, np.full(self.key.shape[1], n - 1)
        for lead in (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 40):
            yield "lead", lead, first(self.top - self.second >= lead)
        doubt = betainc(self.top + 1, self.second + 1, 0.5)
        for level in (0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3, 1e-4, 1e-5, 1e-7, 0):
            yield "Adaptive-Consistency", -level, first(doubt <= level)
        for block in (2, 3, 4, 5, 6, 8, 10, 13, 20, 40):
            met = np.zeros(self.key.shape, bool)
            for end in range(block, self.k + 1, block):
                keys = self.key[end - block : end]
                met[end - 1] = (keys == keys[0]).all(axis=0) & (keys[0] >= 0)
            yield "ESC", block, first(met)

    def at(self, stop: Array) -> tuple[Array, Array, Array]:
        """The features there, whether the answer is right, and whether there is one."""
        where = stop, np.arange(len(stop))
        return self.x[where], self.correct[where], self.top[where] > 0


def baselines(
    dev: LabelledItems, tests: dict[str, LabelledItems], decider: StagedPolicy, review: float
) -> Iterator[dict[str, str | float]]:
    """Mean samples and gain on each test set, when an error costs 1 and a review `review`."""
    fitting = Prefixes(in_random_orders(dev, ORDERS), decider)
    tested = {name: Prefixes(test, decider) for name, test in tests.items()}
    stops = {name: prefixes.stops() for name, prefixes in tested.items()}
    for rule, setting, stop in fitting.stops():
        x, right, _ = fitting.at(stop)
        mean, sd = x.mean(axis=0), np.where(x.std(axis=0) < 1e-6, np.inf, x.std(axis=0))
        x = np.column_stack([np.ones(len(x)), (x - mean) / sd])
        ridge = np.append(0.01, np.full(len(mean), RIDGE * ORDERS))
        weights = fit_logistic(x, right * 1.0, np.zeros(len(ridge)), ridge)
        for order, prefixes in tested.items():
            new, correct, answered = prefixes.at(stop := next(stops[order])[2])
            logit = weights[0] + (new - mean) / sd @ weights[1:]
            accept = answered & (logit >= np.log((1 - review) / review))
            figures = {"samples": stop.mean() + 1, "gain": (accept * (review - ~correct)).mean()}
            yield {"order": order, "rule": rule, "setting": setting, **figures}
