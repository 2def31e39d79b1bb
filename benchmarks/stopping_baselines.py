"""Replay published stopping rules, each with a logistic gate that is fitted where it stops.

Adaptive-Consistency is from Aggarwal et al. 2023, and ESC from Li et al. 2024. The rules ship the
policy's own vote. Their gates see the features of its stopping score, and the number of samples.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy.special import betainc

from reference_sets import TraceSet
from tactgate import Fit
from tactgate.base import layout
from tactgate.base.structs import from_json
from tactgate.fitting.grading import is_right
from tactgate.policy.features import FeatureSpec
from tactgate.policy.stages import first_samples
from tactgate.stats.logit import fit_logistic
from tactgate.stats.ragged import Array

DEV_ORDERS = 4  # random orders of each dev item that the gates are fitted on
RIDGE = 10.0


class Prefixes:
    """Prefixes describe items of K samples after each sample: arrays have K rows, from 1 to K."""

    def __init__(self, replays: list[TraceSet], fit: Fit) -> None:
        tables = [
            [table.assign(item_id=table.item_id + f"#{n}") for table in (data.traces, data.gold)]
            for n, data in enumerate(replays)
        ]
        traces, gold = map(pd.concat, zip(*tables, strict=True))
        items = TraceSet(traces, gold, replays[0].kind).labelled(fit)
        # A policy that has no stopping rule may have left some of the fitted features out.
        spec = from_json(fit.artifacts[layout.VOTE]["features"], FeatureSpec)
        policy = replace(fit.policy.parts, features=spec)
        self.k, every, rows = int(items.samples.sizes[0]), np.arange(len(items)), []
        self.key = np.append(items.samples.key_of, -1)[items.samples.spelling].reshape(-1, self.k).T
        for n in range(1, self.k + 1):
            part = items.with_samples(*first_samples(items.samples, every, n))
            candidates, k, count = part.candidates, part.samples.sizes, part.candidates.count
            prediction = policy.predict(candidates)
            x = np.column_stack([*policy.score_features(prediction, k, True).values(), np.log(k)])
            others = np.arange(len(count)) != candidates.best(count)[candidates.item]
            counts = candidates.item_max(count), candidates.item_max(count * others)
            rows.append((x, is_right(part, prediction.spelling), *counts))
        self.x, self.correct, self.top, self.second = map(np.array, zip(*rows, strict=True))

    def stops(self) -> Iterator[tuple[str, float, Array]]:
        """Yield each rule and setting, with the row at which it stops each item."""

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
        """Return each item's features at its stop, and whether it is right and is answered."""
        where = stop, np.arange(len(stop))
        return self.x[where], self.correct[where], self.top[where] > 0


def baselines(
    fit: Fit, dev: TraceSet, tests: dict[str, list[TraceSet]], review: float
) -> Iterator[dict[str, str | float]]:
    """Yield each rule's mean samples and gain in each order of `tests`, when an error costs 1."""
    rng = np.random.default_rng(0)
    fitting = Prefixes([dev.shuffled(rng) for _ in range(DEV_ORDERS)], fit)
    tested = {name: Prefixes(replays, fit) for name, replays in tests.items()}
    stops = {name: prefixes.stops() for name, prefixes in tested.items()}
    for rule, setting, stop in fitting.stops():
        x, right, _ = fitting.at(stop)
        mean, sd = x.mean(axis=0), np.where(x.std(axis=0) < 1e-6, np.inf, x.std(axis=0))
        x = np.column_stack([np.ones(len(x)), (x - mean) / sd])
        ridge = np.append(0.01, np.full(len(mean), RIDGE * DEV_ORDERS))
        weights = fit_logistic(x, right * 1.0, np.zeros(len(ridge)), ridge)
        for order, prefixes in tested.items():
            new, correct, answered = prefixes.at(stop := next(stops[order])[2])
            logit = weights[0] + (new - mean) / sd @ weights[1:]
            accept = answered & (logit >= np.log((1 - review) / review))
            figures = {"samples": stop.mean() + 1, "gain": (accept * (review - ~correct)).mean()}
            yield {"order": order, "rule": rule, "setting": setting, **figures}
