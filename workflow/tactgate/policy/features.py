"""Features of each answer, for the learned vote and the learned gate.

Confidence enters only through ranks: φ within the item, and a normal score among dev samples. So a
strictly increasing change of its scale changes no feature.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from tactgate.base.lazy import lazy
from tactgate.base.parts import Part
from tactgate.policy.forms import AnyForm
from tactgate.policy.models import Panel
from tactgate.policy.overlap import LOG_OVERLAP, OVERLAP, WordWeights
from tactgate.stats.pool import Pool
from tactgate.stats.ragged import Array

Columns = dict[str, Array]
Weights = dict[str, float]
LABEL = "answer="
MAX_Z = 2.0  # for the gate, a confidence further out than this normal score counts no more


class Scale(Part, frozen=True):
    """A step function from a channel's values to their normal scores among dev samples.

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
        """A last step, worth 0, is for the infinity that stands for a missing value."""
        edges = np.column_stack([self.knots, np.nextafter(self.knots, np.inf)])
        high = 0.5 + np.clip(self.scores, -MAX_Z, MAX_Z) / (2 * MAX_Z)
        return np.append(edges, np.inf), np.pad([self.scores, high, 1 - high], [(0, 0), (0, 1)])

    def __call__(self, values: Array) -> Array:
        """Three rows: each value's normal score; how high it is, from 0 to 1; and how low."""
        edges, table = self._steps
        return table.take(edges.searchsorted(values, "right"), axis=1)

    def read(self, pool: Pool, channel: str) -> Array:
        """Of a channel's values."""
        return pool.once(channel, self, lambda: self(pool.channel(channel).value))


class Basis(Part, frozen=True):
    """What the features need to know of dev."""

    scales: dict[str, Scale] = {}  # by channel
    labels: tuple[str, ...] = ()  # answers with a weight of their own
    words: WordWeights | None = None  # where answers are sentences
    models: Panel | None = None  # where samples name their model
    records: bool = False  # whether answers are JSON objects
    form: AnyForm | None = None  # of dev's answers

    @property
    def of_sentences(self) -> bool:
        return bool(self.words and self.words.sentences)

    @property
    def of_several_models(self) -> bool:
        return bool(self.models and len(self.models.usual) > 1)

    def narrow(self, pool: Pool) -> Pool:
        """Without the samples of the models that it ignores."""
        if self.models and self.models.ignored:
            return Pool(self.models.narrow(pool.samples)[0])
        return pool

    def channels_in(self, weights: Weights) -> set[str]:
        """The channels whose features carry any weight."""
        named = {name.rpartition(":")[0] for name, weight in weights.items() if weight}
        return named & self.scales.keys()


def label_features(pool: Pool, labels: Iterable[str]) -> Columns:
    return {LABEL + label: pool.option_key == pool.samples.find_key(label) for label in labels}


def backing_features(pool: Pool, basis: Basis, k: Array) -> Columns:
    """How words and models back each option, with `k` samples an item. None of these rises when
    a sample fails or leaves the option, so they serve the gate as they do the vote."""
    words = basis.words.features(pool, k[pool.option_item]) if basis.words else {}
    return words | (basis.models.features(pool) if basis.models else {})


def option_features(pool: Pool, basis: Basis) -> Columns:
    return pool.once("features", basis, lambda: _option_features(pool, basis))


def _option_features(pool: Pool, basis: Basis) -> Columns:
    k, count = pool.samples.sizes[pool.option_item].astype(float), pool.count.astype(float)
    features = {"share": count / k, "log_count": np.log(count)}
    features |= label_features(pool, basis.labels)
    features |= backing_features(pool, basis, pool.samples.sizes)
    if basis.words:
        features[LOG_OVERLAP] = np.log(features[OVERLAP])
    for name, scale in basis.scales.items():
        channel = pool.channel(name)
        for kind, values in (("phi", channel.phi), ("z", scale.read(pool, name)[0])):
            total = channel.option_sum(values)
            features[f"{name}:{kind}_sum"] = total / k
            features[f"{name}:{kind}_mean"] = total / count
    return features


def linear(weights: Weights | Columns, features: Mapping[str, Array], size: int) -> Array:
    """Summed a column at a time in name order, so one item and a million agree to the last bit."""
    total, alone = np.zeros(size), 0.0
    for name in sorted(weights):
        if isinstance(weight := weights[name], np.ndarray) or (weight and size != 1):
            total += weight * features[name]
        elif weight:  # the same sum, without numpy's cost a call
            alone += weight * features[name].item()
    return total + alone if alone else total
