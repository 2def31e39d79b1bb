"""When to stop sampling: after each round, ACCEPT, REVIEW or draw again.

An item is looked at after so many samples. Each look has a score, the chance that the answer which
would ship now is right, and two thresholds on it. The first look that settles an item decides it,
so no later sample matters, unless all of them together show that they were not given as drawn.
"""

from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from typing import Annotated

import numpy as np
from msgspec import Meta

from tactgate.base.structs import Struct
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import Columns, FeatureSpec, Weights
from tactgate.policy.field_votes import ASSEMBLED
from tactgate.policy.gates import PASSED, PROBABILITY, UNANSWERED, Reason
from tactgate.policy.guards import TOO_FEW, Guards, basis_reasons, channel_reasons, inspect_basis
from tactgate.policy.scores import Monotone, probability
from tactgate.policy.signals import Prediction, measure_signals, predict, record_columns
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates, Samples, at
from tactgate.stats.ragged import Array
from tactgate.stats.sorted_items import chance_of_order

ALL_SAMPLES = ":all_samples"  # after the name of a column of the same policy on every sample
UNSETTLED = Reason("unsettled", "more samples are needed")
DOUBTFUL = Reason("p_correct_below", "p_correct is too low, and more samples would not pay")
OUT_OF_TURN = Reason("models_out_of_turn", "a model that the policy draws from is lacking")
ORDERED = Reason("samples_sorted", "the samples look sorted, and together they do not pass")
_UNSETTLED, _DOUBTFUL, _NOT_IN_TURN, _ORDERED, _OBJECTED = 1, 2, 3, 4, 5
# Chances of an item's order. Two wrong samples at the head of 40 have one of 1 in 390.
SUSPECT_ORDER, SORTED_ORDER = 1 / 300, 1e-5
# Up to this many samples, every look is taken at once: the cost is then in the calls to numpy.
FEW_SAMPLES = 256


class Stage(Struct, frozen=True):
    """After `samples`, a score of at least `accept` is ACCEPT, and one below `review` REVIEW."""

    samples: Annotated[int, Meta(ge=2)]
    score: Monotone
    review: Annotated[float, Meta(ge=0)]
    accept: Annotated[float, Meta(gt=0)]


def first_samples(samples: Samples, item: Array, k: Array | int) -> tuple[Samples, Array]:
    """Up to the first `k` samples of these items, and their rows."""
    sizes = np.minimum(samples.sizes[item], k)
    rows = ragged.spans(ragged.offsets_of(samples.sizes)[item], sizes)
    return replace(samples.select(item, rows), sizes=sizes), rows


def _of_known_models(samples: Samples, spec: FeatureSpec) -> Samples:
    return spec.models.narrow(samples)[0] if spec.models else samples


def arrange(samples: Samples, spec: FeatureSpec) -> tuple[Samples, Array | slice]:
    """A pool's samples in its frozen order of draws, up to the first that is lacking."""
    if not (ensemble := spec.models) or not spec.of_several_models:
        return ensemble.narrow(samples) if ensemble else (samples, slice(None))
    turn, item = ensemble.turn(samples), ragged.owners(samples.sizes)
    rows = ragged.sort_within(samples.sizes, turn)
    place = np.arange(len(rows)) - ragged.offsets_of(samples.sizes)[item]
    unbroken = (turn[rows] == place) & (place < len(ensemble.draws()))
    sizes, rows = np.bincount(item[unbroken], minlength=len(samples.sizes)), rows[unbroken]
    return replace(samples.select(slice(None), rows), sizes=sizes), rows


def models_to_draw(spec: FeatureSpec, drawn: int, needed: int) -> tuple[str, ...]:
    """The model of each of the next samples; none where dev named no models."""
    turns = spec.models.draws() if spec.models else ()
    return tuple(islice(cycle(turns), drawn, drawn + needed))


def prediction_of(decider: StagedPolicy, candidates: Candidates, group: Array | None) -> Prediction:
    outcome = decider.vote.hold(candidates, decider.features, group)
    return predict(candidates, outcome, decider.gate.subject)


def look_features(prediction: Prediction, decider: StagedPolicy, k: Array) -> Columns:
    """The gate's, and the odds against the other answers, which tell most when samples are few.

    Where too few of dev's samples failed to learn what that means, failures count for the rival.
    """
    candidates, shipped = prediction.candidates, prediction.option
    backing = at(candidates.count, shipped, 0) + 0.5
    others = candidates.count * (np.arange(len(candidates.count)) != shipped[candidates.item])
    guards = decider.guards or Guards()
    doubt = (k - candidates.answered) * (guards.answered == guards.samples) + 0.5
    return Monotone.features(prediction, decider.features, k) | {
        "odds_on_rival": np.log(backing / (candidates.item_max(others) + doubt)),
        "odds_on_others": np.log(backing / (candidates.item_sum(others) + doubt)),
    }


def _guarded(decider: StagedPolicy) -> list[Reason]:
    known = decider.guards.channels if decider.guards else {}
    reasons = [
        r for name in decider.features.scales if name in known for r in channel_reasons(name)
    ]
    return reasons + basis_reasons(decider.features)


def stop_reasons(decider: StagedPolicy) -> list[Reason]:
    """What each `reason` of a replay stands for."""
    return [
        PASSED,
        UNSETTLED,
        DOUBTFUL,
        OUT_OF_TURN,
        ORDERED,
        UNANSWERED,
        TOO_FEW,
        *_guarded(decider),
    ]


def objection(decider: StagedPolicy, prediction: Prediction, k: Array) -> Array:
    """The first reason not to accept each item on `k` samples whatever its score, or 0."""
    guards, candidates = decider.guards or Guards(), prediction.candidates
    usual = guards.answered * np.minimum(k, guards.samples) // max(guards.samples, 1)
    flags = guards.inspect(candidates) | inspect_basis(decider.features, prediction)
    flagged = [prediction.spelling < 0, 2 * candidates.answered < usual]
    flagged += [flags[reason.code] for reason in _guarded(decider)]
    each = np.array(flagged)
    return (each.argmax(axis=0) + _OBJECTED) * each.any(axis=0)


def _confirm(seen: Columns, items: Array, full: Columns, is_sorted: Array, key_of: Array) -> None:
    """Put the decisions on all samples, `full`, in place of these items' early acceptances.

    An acceptance that they confirm stands as it is, unless its samples are beyond doubt sorted.
    """
    confirmed = (full["reason"] == 0) & (key_of[full["answer"]] == key_of[seen["answer"][items]])
    if (name := ASSEMBLED + "answer") in seen:
        pairs = zip(full[name], seen[name][items], strict=True)
        confirmed &= [(a and a.key) == (b and b.key) for a, b in pairs]
    full |= {"reason": np.where(confirmed, 0, _ORDERED), "samples_used": full["samples"]}
    full.setdefault(PROBABILITY, seen[PROBABILITY][items] * confirmed)
    replaced = is_sorted | ~confirmed
    for name in seen.keys() & full.keys():
        seen[name] = seen[name].copy()  # columns may share their memory, also with the samples
        seen[name][items[replaced]] = full[name][replaced]


class Stopping(Struct, frozen=True):
    """`keep` and `round` are the settings that it was fitted under."""

    keep: float
    round: int
    looks: Annotated[tuple[Stage, ...], Meta(min_length=1)]
    checks_order: bool = True  # False only to audit results from before there was that guard

    def __post_init__(self) -> None:
        if (np.diff(self._samples) <= 0).any() or self.looks[-1].review != self.looks[-1].accept:
            raise ValueError("looks need rising `samples`, and the last must settle every item")

    @cached_property
    def _samples(self) -> Array:
        return np.array([look.samples for look in self.looks])

    @cached_property
    def _thresholds(self) -> Array:
        return np.array([(look.review, look.accept) for look in self.looks])

    @cached_property
    def _weights(self) -> Columns:
        each: list[Weights] = [look.score.weights for look in self.looks]
        return {n: np.array([weights.get(n, 0.0) for weights in each]) for n in set().union(*each)}

    def decide(
        self, decider: StagedPolicy, samples: Samples, group: Array | None = None
    ) -> Columns:
        """`replay`, but an item whose samples look sorted is not accepted on its first few.

        It is accepted only if `decider`, which uses every sample, accepts the same answer.
        """
        seen = self.replay(decider, samples, group)
        early = (seen["reason"] == 0) & (seen["samples_used"] < seen["samples"])
        if self.checks_order and np.count_nonzero(early):
            given = _of_known_models(samples, decider.features)
            chance = chance_of_order(given, decider.features.scales)
            if len(suspect := (early & (chance <= SUSPECT_ORDER)).nonzero()[0]):
                candidates = Candidates(given.select(suspect, given.rows_of(suspect)))
                full = decider.decide(candidates, None if group is None else group[suspect])
                _confirm(seen, suspect, full, chance[suspect] <= SORTED_ORDER, samples.key_of)
        return seen

    def replay(
        self, decider: StagedPolicy, samples: Samples, group: Array | None = None
    ) -> Columns:
        """Decide each item on its samples up to its stop. They come in the order drawn.

        It adds `samples_used` and `needs_samples`. An item that runs out is left unsettled.
        """
        drawn, _ = arrange(samples, decider.features)
        seen = self._stops(decider, drawn, group)
        if decider.features.of_several_models:
            # More of the wrong models would never settle it.
            stuck = (seen["needs_samples"] > 0) & (samples.sizes >= self._samples[-1])
            seen["reason"][stuck], seen["needs_samples"][stuck] = _NOT_IN_TURN, 0
        return seen | {"samples": _of_known_models(samples, decider.features).sizes}

    def _stops(self, decider: StagedPolicy, samples: Samples, group: Array | None) -> Columns:
        reached = min(self._samples.searchsorted(samples.sizes.max(initial=0)) + 1, len(self.looks))
        at_once = reached if len(samples.spelling) <= FEW_SAMPLES else 1
        waiting, parts = np.arange(len(samples.sizes)), []
        for first in range(0, reached, at_once):
            item = waiting.repeat(at_once)
            look = np.arange(len(item)) % at_once + first
            seen = self._look(decider, samples, group, item, look)
            over = (seen["needs_samples"] == 0) | (seen["samples_used"] == samples.sizes[item])
            over = over.reshape(-1, at_once)
            done = over.any(axis=1)
            rows = (over.argmax(axis=1) + at_once * np.arange(len(over)))[done]
            parts.append({name: column[rows] for name, column in seen.items()})
            if not len(waiting := waiting[~done]):
                break
        if len(parts) == 1:
            return parts[0]
        columns = ragged.stack(parts)
        back = columns["item"].argsort()
        return {name: column[back] for name, column in columns.items()}

    def _look(
        self, decider: StagedPolicy, samples: Samples, group: Array | None, item: Array, look: Array
    ) -> Columns:
        k = self._samples[look]
        drawn, _ = first_samples(samples, item, k)
        prediction = prediction_of(
            decider, Candidates(drawn), None if group is None else group[item]
        )
        features = look_features(prediction, decider, k)
        score = probability({name: w[look] for name, w in self._weights.items()}, features)
        reason = objection(decider, prediction, k)
        score[reason > 0] = 0
        review, accept = self._thresholds[look].T
        settled = (drawn.sizes == k) & ((score < review) | (score >= accept))
        reason[(reason == 0) & (score < accept)] = _DOUBTFUL
        reason[~settled] = _UNSETTLED
        following = self._samples.take(look + (drawn.sizes == k), mode="clip")
        seen = measure_signals(prediction, drawn.sizes)
        if decider.features.records:
            seen |= record_columns(prediction, decider.vote.method)
        return seen | {
            "item": item,
            "answer": prediction.spelling,
            "reason": reason,
            "tied": prediction.outcome.tied,
            PROBABILITY: score,
            "samples_used": drawn.sizes,
            "needs_samples": (following - drawn.sizes) * ~settled,
        }
