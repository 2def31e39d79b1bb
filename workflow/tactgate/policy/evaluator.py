"""The one evaluator decides items for the workflow, the commands and the library.

It is given answers and confidences alone: no gold, no item id, and a group only for a per-group
vote. It walks each item through the policy's stages, and the first stage that settles the item
decides it. A policy that does not stop early has a single stage, which takes every sample.
"""

from collections.abc import Container, Iterable
from functools import cached_property

import numpy as np

from tactgate.base.structs import Struct
from tactgate.policy.features import Columns, FeatureSpec
from tactgate.policy.field_votes import FieldSupport
from tactgate.policy.gates import PROBABILITY, Gate, Reason, Signals
from tactgate.policy.guards import SORTED, TOO_FEW, Guard, Guards, guards_in_force
from tactgate.policy.prediction import Prediction
from tactgate.policy.scores import Monotone, Unconstrained, odds_features, probability
from tactgate.policy.signals import measure_signals
from tactgate.policy.stages import Stage, StageTable, Stopping, first_samples, in_draw_order
from tactgate.policy.votes import AnyVote, Vote
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates, Samples
from tactgate.stats.ragged import Array
from tactgate.stats.sorted_items import chance_of_order

UNSETTLED = Reason("unsettled", "more samples are needed")
DOUBTFUL = Reason("p_correct_below", "p_correct is too low, and more samples would not pay")
OUT_OF_TURN = Reason("models_out_of_turn", "a model that the policy draws from is lacking")
# An order of samples this unlikely is suspect, or plainly sorted. Two wrong samples at the head of
# 40 have a chance of 1 in 390.
SUSPECT_ORDER, SORTED_ORDER = 1 / 300, 1e-5
# Up to this many samples, all stages are scored at once, since the calls to NumPy are the cost.
FEW_SAMPLES = 256
# A signal with this prefix counts the samples that an item lacks, against dev's, as failed.
_PADDED = "padded:"
_SHARES = ("agreement", "margin", "entropy", "support")


class StagedPolicy(Struct, frozen=True):
    """These parts of a policy decide. `gate` judges all samples unless there is `stopping`."""

    features: FeatureSpec
    vote: AnyVote
    gate: Gate
    guards: Guards
    stopping: Stopping | None = None

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        return self.stopping.looks if self.stopping else (Stage(None, self.gate.score),)

    @cached_property
    def on_all_samples(self) -> "StagedPolicy":
        return StagedPolicy(self.features, self.vote, self.gate, self.guards)

    @cached_property
    def channels(self) -> list[str]:
        """These confidence channels can change a decision."""
        spec = self.features
        used = self.vote.channels(spec) | self.gate.channels(spec)
        return sorted(used.union(spec.scales if self.stopping else ()))

    @cached_property
    def reasons(self) -> list[Reason]:
        """A decision's `reason` is an index into this list, and 0 means ACCEPT."""
        guarded = (guard.reason for guard in self._guards)
        return [*self._rule.reasons, *guarded, UNSETTLED, DOUBTFUL, OUT_OF_TURN]

    @cached_property
    def _numbers(self) -> dict[Reason, int]:
        return {reason: number for number, reason in enumerate(self.reasons)}

    @cached_property
    def _table(self) -> StageTable:
        return StageTable(self.stages)

    @cached_property
    def _rule(self) -> Gate:
        """An item must pass this gate at any stage. Stopping has thresholds in its place."""
        return Gate(self.gate.name, min_samples=1) if self.stopping else self.gate

    @cached_property
    def _guards(self) -> list[Guard]:
        channels = self.features.scales if self.stopping else self.channels
        return guards_in_force(self.guards, self.features, channels)

    def sample_counts(self) -> tuple[int, int]:
        """Return how many samples to draw for an item at first, and at most."""
        usual = max(self.guards.samples, 1)
        return self.stages[0].samples or usual, self.stages[-1].samples or usual

    def decide(self, candidates: Candidates, group: Array | None = None) -> Columns:
        """Decide each item from its samples, which come in the order drawn.

        The columns are `answer` and the vote's own `voted` (both spellings), `reason`, `tied`,
        `samples_used`, `needs_samples`, the signals and any `p_correct`.
        """
        if not self.stopping:
            return self._evaluate(self.features.narrow(candidates), group, 0)
        seen = self.replay(candidates.samples, group)
        early = (seen["reason"] == 0) & (seen["samples_used"] < seen["samples"])
        if np.count_nonzero(early) and SORTED in self._numbers:
            self._recheck_sorted(seen, early, self._used_samples(candidates.samples), group)
        return seen

    def replay(self, samples: Samples, group: Array | None = None) -> Columns:
        """Decide as a caller would who drew the samples in order and never saw the later ones."""
        seen = self._walk(in_draw_order(samples, self.features)[0], group)
        if self.features.of_several_models:
            # More samples of the wrong models would never settle such an item.
            stuck = (seen["needs_samples"] > 0) & (samples.sizes >= self._table.samples[-1])
            seen["reason"][stuck], seen["needs_samples"][stuck] = self._numbers[OUT_OF_TURN], 0
        return seen | {"samples": self._used_samples(samples).sizes}

    def _used_samples(self, samples: Samples) -> Samples:
        return self.features.models.narrow(samples)[0] if self.features.models else samples

    def _walk(self, samples: Samples, group: Array | None) -> Columns:
        """Evaluate each item up to the stage that settles it, or at which its samples run out."""
        counts = self._table.samples
        reached = min(counts.searchsorted(samples.sizes.max(initial=0)) + 1, len(counts))
        at_once = reached if len(samples.spelling) <= FEW_SAMPLES else 1
        waiting, parts = np.arange(len(samples.sizes)), []
        for first in range(0, reached, at_once):
            item = waiting.repeat(at_once)
            stage = np.arange(len(item)) % at_once + first
            drawn = Candidates(first_samples(samples, item, counts[stage])[0])
            seen = self._evaluate(drawn, None if group is None else group[item], stage)
            over = (seen["needs_samples"] == 0) | (seen["samples_used"] == samples.sizes[item])
            over, seen["item"] = over.reshape(-1, at_once), item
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

    def _evaluate(self, candidates: Candidates, group: Array | None, stage: Array | int) -> Columns:
        """Vote, score and judge each item at its stage."""
        table, sizes = self._table, candidates.samples.sizes
        k = table.samples[stage] if self.stopping else self.full_size(candidates)
        voted = self.vote.predict(candidates, self.features, group)
        prediction = voted.for_subject(self.gate.subject)
        seen = self.observe(prediction, k, self._guards, bool(self._rule.review_if))
        if isinstance(score := self.stages[0].score, Unconstrained):
            seen[_PADDED + PROBABILITY] = score.cautious(prediction, self.features, k)
            seen[PROBABILITY] = score.of(prediction, self.features) * seen["has_answer"]
        elif score:
            features = self.score_features(prediction, k, bool(self.stopping), table.used)
            seen[PROBABILITY] = probability(table.weights(stage), features) * seen["has_answer"]
        reason, needed = self.judge(seen), np.zeros(len(sizes), int)
        if self.stopping:
            # An item that may not be accepted goes wherever the lowest score would.
            (p_correct := seen[PROBABILITY])[reason > 0] = 0
            (review, accept), complete = table.thresholds[stage].T, sizes == k
            settled = complete & ((p_correct < review) | (p_correct >= accept))
            reason[(reason == 0) & (p_correct < accept)] = self._numbers[DOUBTFUL]
            reason[~settled] = self._numbers[UNSETTLED]
            needed = (table.samples.take(stage + complete, mode="clip") - sizes) * ~settled
        if self.features.records:
            seen["disputed"] = FieldSupport.of(prediction).disputed()
        return seen | {
            "answer": prediction.spelling,
            "voted": voted.spelling,
            "tied": voted.tied,
            "reason": reason,
            "samples_used": sizes,
            "needs_samples": needed,
        }

    def predict(self, candidates: Candidates, group: Array | None = None) -> Prediction:
        return self.vote.predict(candidates, self.features, group).for_subject(self.gate.subject)

    def may_stop(self, prediction: Prediction, k: Array) -> Array:
        """Mark the items that a stage of `k` samples could accept, if their score allowed it."""
        guards = guards_in_force(self.guards, self.features, self.features.scales)
        marks = [guard.check(prediction, k) for guard in guards if guard.check]
        return (prediction.spelling >= 0) & ~np.any(marks, axis=0)

    def full_size(self, candidates: Candidates) -> Array:
        """Return each item's number of samples, or dev's usual number if that is more."""
        return np.maximum(candidates.samples.sizes, self.guards.samples)

    def observe(
        self, prediction: Prediction, k: Array, guards: Iterable[Guard], padded: bool = True
    ) -> Columns:
        """Return the signals and the guards' marks for items that should have `k` samples.

        With `padded`, the signals are also measured with the missing samples counted as failed.
        """
        sizes = prediction.candidates.samples.sizes
        seen = measure_signals(prediction, sizes)
        if padded:
            signals = measure_signals(prediction, k) if np.count_nonzero(k - sizes) else seen
            seen |= {_PADDED + name: signals[name] for name in _SHARES}
        return seen | {g.reason.code: g.check(prediction, k) for g in guards if g.check}

    def score_features(
        self, prediction: Prediction, k: Array, early: bool, used: Container[str] | None = None
    ) -> Columns:
        """Return the features of `p_correct`, for a stage that stops `early` or for the gate."""
        features = Monotone.features(prediction, self.features, k, used)
        if early:
            features |= odds_features(prediction, k, self.guards.answered == self.guards.samples)
        return features

    def judge(self, seen: Signals) -> Array:
        """Return 0 for each item that the gate and the guards accept, and else why they do not."""
        rule, reason = self._rule, self._rule.judge(seen)
        if rule.review_all:
            return reason
        # A guard's reason replaces a threshold's, which would only be its symptom. Of several
        # guards, the last gives the reason, or the first if the policy stops early.
        for guard in reversed(self._guards) if self.stopping else self._guards:
            if not guard.check:
                continue
            marked = seen[guard.reason.code]
            if guard.reason is TOO_FEW and not self.stopping:
                marked = self._too_few_for_gate(seen, marked, reason)
            if not np.count_nonzero(marked):
                continue
            if guard.channel and not self.stopping:
                # A channel that only the vote uses matters where the vote overturns the majority.
                gated = guard.channel in rule.channels(self.features)
                marked = marked & (gated | (seen["support"] < seen["agreement"]))
            reason[marked & rule.decidable(seen)] = self._numbers[guard.reason]
        return reason

    def _too_few_for_gate(self, seen: Signals, marked: Array, reason: Array) -> Array:
        """Also mark the items that fail a condition once missing samples count as failed."""
        gate, short = self.gate, seen["samples"] < self.guards.samples
        if not gate.review_if:
            return np.zeros_like(marked)
        padded = {name: seen.get(_PADDED + name, seen[name]) for name in gate.signals}
        if not np.count_nonzero(short) and all(padded[name] is seen[name] for name in padded):
            return marked
        fails = np.any([condition.fails(padded) for condition in gate.review_if], axis=0)
        return marked | fails & (short | (reason == 0))

    def _recheck_sorted(
        self, seen: Columns, early: Array, samples: Samples, group: Array | None
    ) -> None:
        """Where samples look sorted, accept an item early only if all of them accept its answer.

        The decision on all samples replaces one that it overturns, or one that is plainly sorted.
        """
        chance = chance_of_order(samples, self.features.scales)
        if not len(items := (early & (chance <= SUSPECT_ORDER)).nonzero()[0]):
            return
        candidates = Candidates(samples.select(items, samples.rows_of(items)))
        full = self.on_all_samples.decide(candidates, None if group is None else group[items])
        early_keys, keys = (samples.keys_at(at) for at in (seen["answer"][items], full["answer"]))
        confirmed = (full["reason"] == 0) & (np.array(keys, object) == np.array(early_keys, object))
        full["reason"] = np.where(confirmed, 0, self._numbers[SORTED])
        full.setdefault(PROBABILITY, seen[PROBABILITY][items] * confirmed)
        replaced = (chance[items] <= SORTED_ORDER) | ~confirmed
        for name in seen.keys() & full.keys():
            seen[name] = seen[name].copy()  # A column may share its memory with the samples.
            seen[name][items[replaced]] = full[name][replaced]

    def trust(self, seen: Signals) -> Array:
        """Return a score that ranks decided items, with every accepted one above every other."""
        return self.gate.trust(seen, seen["reason"] == 0)

    def answers_of(self, vote: Vote, candidates: Candidates) -> Array:
        """Return the spellings that another vote would ship, to be scored beside this one's."""
        return vote.predict(self.features.narrow(candidates), self.features).spelling
