"""Compute the features of each candidate, for the learned vote and the learned gate.

Confidence enters only through ranks: φ within the item, and a normal score among dev samples. So a
strictly increasing change of its scale changes no feature.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from tactgate.base.lazy import lazy
from tactgate.base.structs import Struct
from tactgate.policy.ensemble import Ensemble
from tactgate.policy.forms import AnyForm
from tactgate.policy.word_overlap import LOG_OVERLAP, OVERLAP, WordWeights
from tactgate.stats.candidates import Candidates
from tactgate.stats.ragged import Array

Columns = dict[str, Array]
Weights = dict[str, float]
LABEL = "answer="
MAX_Z = 2.0  # The gate clips a confidence's normal score to this size.


class Scale(Struct, frozen=True):
    """A scale is a step function from a channel's values to their normal scores on dev.

    `scores` alternates between the gaps and the knots: below the first knot, on it, between it
    and the second, and so on.
    """

    knots: tuple[float, ...]
    scores: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.scores) != 2 * len(self.knots) + 1 or list(self.knots) != sorted(self.knots):
            raise ValueError("a scale needs sorted knots, and a score for each knot and gap")

    @lazy
    def _steps(self) -> tuple[Array, Array]:
        """The last step is worth 0, and is for the infinity that stands for a missing value."""
        edges = np.column_stack([self.knots, np.nextafter(self.knots, np.inf)])
        high = 0.5 + np.clip(self.scores, -MAX_Z, MAX_Z) / (2 * MAX_Z)
        return np.append(edges, np.inf), np.pad([self.scores, high, 1 - high], [(0, 0), (0, 1)])

    def __call__(self, values: Array) -> Array:
        """Return three rows: the normal scores, and how high and how low each is from 0 to 1."""
        edges, table = self._steps
        return table.take(edges.searchsorted(values, "right"), axis=1)

    def read(self, candidates: Candidates, channel: str) -> Array:
        return candidates.cached(channel, self, lambda: self(candidates.channel(channel).value))


class FeatureSpec(Struct, frozen=True):
    """A feature spec holds what the features need to know about dev."""

    scales: dict[str, Scale] = {}  # by channel
    labels: tuple[str, ...] = ()  # answers with a weight of their own
    words: WordWeights | None = None  # where answers are sentences
    models: Ensemble | None = None  # where samples name their model
    records: bool = False  # whether answers are JSON objects
    form: AnyForm | None = None  # the form of dev's answers

    @property
    def of_sentences(self) -> bool:
        return bool(self.words and self.words.sentences)

    @property
    def of_several_models(self) -> bool:
        return bool(self.models and len(self.models.usual) > 1)

    def narrow(self, candidates: Candidates) -> Candidates:
        """Drop the samples of ignored models."""
        if self.models and self.models.ignored:
            return Candidates(self.models.narrow(candidates.samples)[0])
        return candidates

    def channels_in(self, weights: Weights) -> set[str]:
        """Return the channels whose features carry any weight."""
        named = {name.rpartition(":")[0] for name, weight in weights.items() if weight}
        return named & self.scales.keys()


def label_features(candidates: Candidates, labels: Iterable[str]) -> Columns:
    return {LABEL + label: candidates.key == candidates.samples.find_key(label) for label in labels}


def backing_features(candidates: Candidates, spec: FeatureSpec, k: Array) -> Columns:
    """Return how words and models back each candidate, in items that should have `k` samples.

    No feature rises when a sample fails or leaves the candidate, so the gate can use them too.
    """
    words = spec.words.features(candidates, k[candidates.item]) if spec.words else {}
    return words | (spec.models.features(candidates) if spec.models else {})


def candidate_features(candidates: Candidates, spec: FeatureSpec) -> Columns:
    return candidates.cached("features", spec, lambda: _candidate_features(candidates, spec))


def _candidate_features(candidates: Candidates, spec: FeatureSpec) -> Columns:
    k = candidates.samples.sizes[candidates.item].astype(float)
    count = candidates.count.astype(float)
    features = {"share": count / k, "log_count": np.log(count)}
    features |= label_features(candidates, spec.labels)
    features |= backing_features(candidates, spec, candidates.samples.sizes)
    if spec.words:
        features[LOG_OVERLAP] = np.log(features[OVERLAP])
    for name, scale in spec.scales.items():
        channel = candidates.channel(name)
        for kind, values in (("phi", channel.phi), ("z", scale.read(candidates, name)[0])):
            total = channel.candidate_sum(values)
            features[f"{name}:{kind}_sum"] = total / k
            features[f"{name}:{kind}_mean"] = total / count
    return features


def linear(weights: Weights | Columns, features: Mapping[str, Array], size: int) -> Array:
    """Sum weighted features in name order, so that one item and a million agree to the bit."""
    total, scalar = np.zeros(size), 0.0
    for name in sorted(weights):
        if isinstance(weight := weights[name], np.ndarray) or (weight and size != 1):
            total += weight * features[name]
        elif weight:  # This is the same sum, without the cost of a call to NumPy.
            scalar += weight * features[name].item()
    return total + scalar if scalar else total
