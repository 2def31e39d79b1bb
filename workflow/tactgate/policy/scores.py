"""Compute `p_correct`, a logistic model's probability that the shipped answer is right."""

from collections.abc import Container

import numpy as np

from tactgate.base.structs import Struct
from tactgate.policy.features import (
    LABEL,
    Columns,
    FeatureSpec,
    Weights,
    backing_features,
    candidate_features,
    label_features,
    linear,
)
from tactgate.policy.field_votes import FieldSupport
from tactgate.policy.prediction import Prediction
from tactgate.policy.signals import measure_signals
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates, at
from tactgate.stats.ragged import Array

INTERCEPT = "intercept"


def probability(weights: Weights | Columns, features: Columns) -> Array:
    logit = linear(weights, features, len(features[INTERCEPT]))
    return ragged.rounded_to(0.5 + 0.5 * np.tanh(logit / 2), 9)


def vote_odds(candidates: Candidates, weights: Array, candidate: Array) -> Array:
    """Return the log odds of each item's candidate by its share of the weights, from 1% to 99%."""
    share = ragged.divide(at(weights, candidate, 0.0), candidates.item_sum(weights)).clip(
        0.01, 0.99
    )
    return np.log(share / (1 - share))


def odds_features(prediction: Prediction, k: Array, failures_are_rare: bool) -> Columns:
    """Return the odds against the other answers, which say the most when samples are few.

    If too few of dev's samples failed to show what a failure means, it counts for the rival.
    """
    candidates, shipped = prediction.candidates, prediction.candidate
    backing = at(candidates.count, shipped, 0) + 0.5
    others = candidates.count * (np.arange(len(candidates.count)) != shipped[candidates.item])
    doubt = (k - candidates.answered) * failures_are_rare + 0.5
    return {
        "odds_on_rival": np.log(backing / (candidates.item_max(others) + doubt)),
        "odds_on_others": np.log(backing / (candidates.item_sum(others) + doubt)),
    }


class Score(Struct, frozen=True, tag_field="model"):
    weights: Weights

    def probability(self, features: Columns) -> Array:
        return probability(self.weights, features)


def is_signed(feature: str) -> bool:
    """Tell whether a `Monotone` weight may be negative, because no sample moves its feature."""
    return feature == INTERCEPT or feature.startswith(LABEL)


class Monotone(Score, frozen=True, tag="monotone"):
    """Less evidence never raises this score.

    No feature rises when a sample leaves the shipped answer, fails or loses its confidence, and no
    weight is negative. A channel has features for high and for low values, so either may count.
    """

    def __post_init__(self) -> None:
        if negative := [n for n, weight in self.weights.items() if weight < 0 and not is_signed(n)]:
            raise ValueError(f"the weight of {negative[0]!r} must not be negative")

    @staticmethod
    def features(
        prediction: Prediction, spec: FeatureSpec, k: Array, used: Container[str] | None = None
    ) -> Columns:
        """Return the features of items that should have `k` samples. Missing ones count as failed.

        If `used` is given, other features may be left out.
        """

        def wanted(name: str) -> bool:
            return used is None or name in used

        candidates, shipped, k = prediction.candidates, prediction.candidate, np.maximum(k, 1)
        backs = np.arange(len(candidates.count)) == shipped[candidates.item]
        size, backing = k.astype(float), candidates.item_sum(candidates.count * backs)
        failed, padded = size - candidates.answered, backing + 0.5
        # A failed sample counts at its worst: for the rival, and as an answer of its own.
        counts = {
            "support": lambda: backing / size,
            "answered": lambda: candidates.answered / size,
            "log_count": lambda: np.log(padded),
            "log_odds": lambda: np.log(padded / (size - backing + 0.5)),
            "lead": lambda: (
                (backing - candidates.item_max(candidates.count * ~backs) - failed) / size
            ),
            "focus": lambda: -(candidates.item_count(~backs) + failed) / size,
        }
        features = {INTERCEPT: np.ones(candidates.items)}
        features |= {name: compute() for name, compute in counts.items() if wanted(name)}
        own = label_features(candidates, spec.labels) | backing_features(candidates, spec, k)
        for name, values in own.items():
            features[name] = at(values, shipped, 0.0)
        for name, scale in spec.scales.items():
            channel, read = candidates.channel(name), scale.read(candidates, name)
            backers = backs[channel.candidate]
            for side, values in (f"{name}:high", read[1]), (f"{name}:low", read[2]):
                if wanted(side):
                    features[side] = channel.item_sum(values * backers) / size
                if wanted(f"{side}_item"):
                    features[f"{side}_item"] = channel.item_sum(values) / size
        if spec.records:
            features |= FieldSupport.of(prediction).features(k)
        return features


class Unconstrained(Score, frozen=True, tag="unconstrained"):
    """Format 1 policies have this score. It can rise as samples fail, so a guard rechecks it."""

    @staticmethod
    def _features(prediction: Prediction, spec: FeatureSpec, k: Array) -> Columns:
        candidates, shipped = prediction.candidates, prediction.candidate
        signals = measure_signals(prediction, k)
        features = {name: signals[name] for name in ("support", "agreement", "margin", "entropy")}
        features[INTERCEPT] = np.ones(candidates.items)
        features["posterior"] = vote_odds(candidates, prediction.weights, shipped)
        features["answered"] = ragged.divide(candidates.answered, k)
        given = ragged.divide(candidates.samples.sizes, k)
        for name, values in candidate_features(candidates, spec).items():
            if name.startswith(LABEL) or name.endswith(":z_mean"):
                features[name] = at(values, shipped, 0.0)
            elif name.endswith(":z_sum"):
                features[name] = at(values, shipped, 0.0) * given
                features[name.removesuffix("sum") + "item"] = candidates.item_sum(values) * given
        return features

    def of(self, prediction: Prediction, spec: FeatureSpec) -> Array:
        sizes = prediction.candidates.samples.sizes
        return self.probability(self._features(prediction, spec, sizes))

    def cautious(self, prediction: Prediction, spec: FeatureSpec, k: Array) -> Array:
        """Return the probability, lowered if it falls when each failed sample dissents instead."""
        features = self._features(prediction, spec, k)
        belief = features["answered"] / (1 + np.exp(-features["posterior"]))
        belief = belief.clip(0.01, 0.99)
        dissenting = {"answered": features[INTERCEPT], "posterior": np.log(belief / (1 - belief))}
        return np.minimum(self.probability(features), self.probability(features | dissenting))


AnyScore = Monotone | Unconstrained
