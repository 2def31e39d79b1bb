"""Define the votes. Each is one frozen class that fits itself and weighs candidates."""

from typing import Annotated, ClassVar, Self, get_args

import numpy as np
from msgspec import Meta

from tactgate.base.structs import Struct
from tactgate.policy.ensemble import MODEL
from tactgate.policy.features import (
    FeatureSpec,
    Weights,
    backing_features,
    candidate_features,
    linear,
)
from tactgate.policy.field_votes import closeness, vote_by_field
from tactgate.policy.prediction import Prediction
from tactgate.policy.training import Training
from tactgate.policy.word_overlap import LOG_OVERLAP, OVERLAP
from tactgate.stats import ragged
from tactgate.stats.candidates import MAIN_CHANNEL, NO_ANSWER, Candidates, at
from tactgate.stats.labelled import large_groups, rounded
from tactgate.stats.logit import fit_conditional_logit
from tactgate.stats.ragged import Array

BETAS = (0.0, *(sign * size for size in (0.25, 0.5, 1.0, 2.0, 4.0, 8.0) for sign in (1, -1)))
MIN_GROUP_ITEMS = 30
RIDGE = 3.0
COUNT_RIDGE = 1.0
# Features that are divided by K spread about this much, where the others spread about 1.
SHARE_SCALE = 0.3


class Vote(Struct, frozen=True, tag_field="method"):
    """To add a vote, subclass this with a `tag` (its `vote.method`) and list it in `AnyVote`."""

    needs_gold: ClassVar[bool] = True
    label_free: ClassVar[bool] = False  # whether a rule of its own estimates it, in place of `fit`
    by_group: ClassVar[bool] = False
    assembles: ClassVar[bool] = False  # whether it votes by field, so that weights only break ties

    @property
    def method(self) -> str:
        return str(self.__struct_config__.tag)

    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        """Fit the vote on the items in the mask `train`."""
        raise NotImplementedError

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        """Return each candidate's weight. A `by_group` vote reads each item's `group` name."""
        raise NotImplementedError

    def choose(self, candidates: Candidates, weights: Array) -> Prediction:
        """Return each item's answer under the given weights. A tie goes to the smallest answer."""
        winner = candidates.first(leaders := candidates.leaders(weights))
        spelling, tied = at(candidates.spelling, winner, NO_ANSWER), candidates.item_count(leaders)
        return Prediction(candidates, spelling, winner, tied > 1, weights)

    def predict(
        self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None
    ) -> Prediction:
        if not candidates.contested:  # No item has two answers, so there is nothing to weigh.
            return self.choose(candidates, candidates.count.astype(float))
        return self.choose(candidates, self.weigh(candidates, spec, group))

    def channels(self, spec: FeatureSpec) -> set[str]:
        """Return the confidence channels that can change the winner."""
        return set()


class Majority(Vote, frozen=True, tag="majority"):
    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        return cls()

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        return candidates.count.astype(float)


class Overlap(Vote, frozen=True, tag="overlap"):
    """The answer whose words the samples share most wins. This is a majority for sentences."""

    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        return cls()

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        return backing_features(candidates, spec, candidates.samples.sizes)[OVERLAP].round(9)


class Tact(Vote, frozen=True, tag="tact"):
    """A candidate weighs Σ exp(γ·φ) over its samples, with γ derived from D over all items."""

    gamma: float

    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        return cls(training.gamma(train))

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        return tact_weights(candidates, self.gamma)

    def channels(self, spec: FeatureSpec) -> set[str]:
        return {MAIN_CHANNEL} if self.gamma else set()


class TactByGroup(Tact, frozen=True, tag="tact_group"):
    """Each large group has its own γ, and the rest share one."""

    by_group: ClassVar[bool] = True
    groups: dict[str, float] = {}

    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        groups = large_groups(training.dev.group, train, MIN_GROUP_ITEMS)
        return cls(training.gamma(train), {name: training.gamma(at) for name, at in groups.items()})

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        if group is None:
            return tact_weights(candidates, self.gamma)
        own = np.frompyfunc(self.groups.get, 2, 1)(group, self.gamma)
        return tact_weights(candidates, np.asarray(own, dtype=float))

    def channels(self, spec: FeatureSpec) -> set[str]:
        return {MAIN_CHANNEL} if self.gamma or any(self.groups.values()) else set()


class LabelFree(Tact, frozen=True, tag="label_free"):
    needs_gold: ClassVar[bool] = False
    label_free: ClassVar[bool] = True
    sign_verified: bool = False


class Semi(LabelFree, frozen=True, tag="semi"):
    """The size of γ is estimated without labels, and labelled items give its sign."""

    needs_gold: ClassVar[bool] = True


class LabelFreeByGroup(TactByGroup, frozen=True, tag="label_free_group"):
    needs_gold: ClassVar[bool] = False
    label_free: ClassVar[bool] = True
    sign_verified: bool = False


class Softmax(Vote, frozen=True, tag="softmax"):
    """A candidate weighs Σ exp(β·c), with c standardised on dev and dev's most accurate β."""

    beta: float
    mean: float
    sd: Annotated[float, Meta(gt=0)]

    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        channel = training.candidates.channel()
        values = np.sort(channel.value[channel.ranked])
        mean, sd = (values.mean(), values.std()) if len(values) else (0.0, 0.0)
        votes = [cls(beta, float(f"{mean:.7g}"), float(f"{sd:.7g}") or 1.0) for beta in BETAS]
        for vote in set(votes) - training.cache.keys():
            weights = vote.weigh(training.candidates, training.spec)
            training.cache[vote] = training.dev.credit(weights)
        return max(votes, key=lambda vote: training.cache[vote][train].sum().round(9))

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        channel = candidates.channel()
        standard = np.where(channel.ranked, (channel.value - self.mean) / self.sd, 0)
        return _summed_weights(candidates, self.beta * standard.clip(-1e6, 1e6))

    def channels(self, spec: FeatureSpec) -> set[str]:
        return {MAIN_CHANNEL} if self.beta else set()


class Learned(Vote, frozen=True, tag="learned"):
    """A conditional logit weighs the candidates, with a ridge toward the simple vote."""

    weights: Weights

    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        if (key := train.tobytes()) not in training.cache:
            training.cache[key] = _fit_weights(training, train)
        return cls(training.cache[key])

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        features = candidate_features(candidates, spec)
        score = ragged.rounded_to(linear(self.weights, features, len(candidates.count)), 9)
        return np.exp(score - candidates.item_max(score)[candidates.item])

    def channels(self, spec: FeatureSpec) -> set[str]:
        return spec.channels_in(self.weights)


class Blend(Learned, frozen=True, tag="blend"):
    """A blend is the geometric mean of TACT and the learned vote, if dev cannot pick either."""

    gamma: float

    @classmethod
    def fit(cls, training: Training, train: Array) -> Self:
        return cls(Learned.fit(training, train).weights, training.gamma(train))

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        return np.sqrt(super().weigh(candidates, spec) * tact_weights(candidates, self.gamma))

    def channels(self, spec: FeatureSpec) -> set[str]:
        return super().channels(spec) | Tact(self.gamma).channels(spec)


class Closest(Majority, frozen=True, tag="closest"):
    """The whole record that shares the most values with the samples wins."""

    def weigh(self, candidates: Candidates, spec: FeatureSpec, group: Array | None = None) -> Array:
        return closeness(candidates) if spec.records else super().weigh(candidates, spec)


class ByField(Closest, frozen=True, tag="fields"):
    """Each field is decided by its own majority, so the winning record may equal no sample."""

    assembles: ClassVar[bool] = True

    def choose(self, candidates: Candidates, weights: Array) -> Prediction:
        return vote_by_field(candidates, weights)


AnyVote = (
    Majority
    | Overlap
    | Tact
    | Softmax
    | Learned
    | Blend
    | TactByGroup
    | LabelFree
    | LabelFreeByGroup
    | Semi
    | Closest
    | ByField
)
VOTES: dict[str, type[AnyVote]] = {vote.__struct_config__.tag: vote for vote in get_args(AnyVote)}


def _fit_weights(training: Training, train: Array) -> Weights:
    candidates, names = training.candidates, list(training.features)
    contested = train & training.contested
    rows = np.flatnonzero(contested[candidates.item])
    simple = LOG_OVERLAP if training.spec.of_sentences else "log_count"
    weights = fit_conditional_logit(
        np.array([training.features[name][rows] for name in names], dtype=float).T,
        training.dev.right[rows],
        candidates.distinct[contested],
        np.array([float(name == simple) for name in names]),
        np.array([_ridge(name) for name in names]),
    )
    return dict(zip(names, map(rounded, weights), strict=True))


def _ridge(feature: str) -> float:
    counts = feature.startswith(("share", "log_count", LOG_OVERLAP, OVERLAP, MODEL))
    shares = feature.endswith(("share", "_sum")) or feature.startswith(OVERLAP)
    return (COUNT_RIDGE if counts else RIDGE) * (SHARE_SCALE**2 if shares else 1)


def _summed_weights(candidates: Candidates, exponent: Array) -> Array:
    """Sum exp(exponent) for each candidate, scaled within the item so that it cannot overflow."""
    top = ragged.segment_max(exponent, candidates.answered, 0)
    return candidates.channel().candidate_sum(np.exp(exponent - top[candidates.sample_item]))


def tact_weights(candidates: Candidates, gamma: float | Array) -> Array:
    """Sum exp(γ·φ) for each candidate, with one γ for all items or one for each."""
    if not np.count_nonzero(gamma):
        return candidates.count.astype(float)
    per_sample = gamma[candidates.sample_item] if isinstance(gamma, np.ndarray) else gamma
    return _summed_weights(candidates, per_sample * candidates.channel().phi)
