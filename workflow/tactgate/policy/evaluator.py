"""The one implementation of a policy's decisions, for the workflow, `apply` and the library.

It is given answers and confidences alone: no gold, no item id, and a group only for a per-group
vote.
"""

from functools import cached_property

import numpy as np

from tactgate.base.structs import Struct
from tactgate.policy.features import Columns, FeatureSpec
from tactgate.policy.gates import PROBABILITY, Gate, Reason, Signals
from tactgate.policy.guards import TOO_FEW, Guards, basis_reasons, channel_reasons, inspect_basis
from tactgate.policy.scores import Unconstrained
from tactgate.policy.signals import Prediction, measure_signals, predict, record_columns
from tactgate.policy.votes import AnyVote, Vote
from tactgate.stats.candidates import NO_ANSWER, Candidates, at
from tactgate.stats.ragged import Array

# Before a signal's name: its value once the samples short of dev's count as failed.
FULL = "full:"
_SHARES = ("agreement", "margin", "entropy", "support")


class StagedPolicy(Struct, frozen=True):
    """The parts of a policy that decide."""

    features: FeatureSpec
    vote: AnyVote
    gate: Gate
    guards: Guards | None  # None only to audit results from before there were guards

    @property
    def channels(self) -> list[str]:
        """The confidence channels that can change a decision."""
        return sorted(self.vote.channels(self.features) | self.gate.channels(self.features))

    @cached_property
    def _guarded(self) -> list[tuple[Reason, bool]]:
        """Each guard's reason, and whether the gate rests on its subject, or the vote alone."""
        known, gated = (
            self.guards.channels if self.guards else {},
            self.gate.channels(self.features),
        )
        names = [name for name in self.channels if name in known]
        channels = [(reason, name in gated) for name in names for reason in channel_reasons(name)]
        return channels + [(reason, True) for reason in basis_reasons(self.features)]

    @cached_property
    def reasons(self) -> list[Reason]:
        """What each number that `judge` returns stands for."""
        return [*self.gate.reasons, TOO_FEW, *(reason for reason, _ in self._guarded)]

    def full_size(self, candidates: Candidates) -> Array:
        return np.maximum(candidates.samples.sizes, self.guards.samples if self.guards else 0)

    def observe(self, prediction: Prediction) -> Columns:
        """All that `judge` needs: the signals, any `p_correct`, and what the guards see."""
        candidates, score, full = (
            prediction.candidates,
            self.gate.score,
            self.full_size(prediction.candidates),
        )
        seen = measure_signals(prediction, candidates.samples.sizes)
        if self.guards:
            seen |= self.guards.inspect(candidates) | inspect_basis(self.features, prediction)
            padded = seen
            if np.count_nonzero(full - candidates.samples.sizes):
                padded = measure_signals(prediction, full)
            seen |= {FULL + name: padded[name] for name in _SHARES}
        if score:
            features = score.features(prediction, self.features, full, score.idle)
            if isinstance(score, Unconstrained):
                seen[FULL + PROBABILITY] = score.cautious(features)
                features = score.features(prediction, self.features, candidates.samples.sizes)
            seen[PROBABILITY] = score.probability(features) * seen["has_answer"]
        return seen

    def judge(self, seen: Signals) -> Array:
        """0 for ACCEPT, else the number of a reason for REVIEW."""
        gate, code = self.gate, self.gate.judge(seen)
        if not self.guards:
            return code
        first = len(gate.reasons)
        # A guard's reason goes before a threshold's, which would only be its symptom.
        objections = []
        if gate.review_if:
            thin, short = seen[TOO_FEW.code], seen["samples"] < self.guards.samples
            full = {name: seen.get(FULL + name, seen[name]) for name in gate.signals}
            if np.count_nonzero(short) or any(full[name] is not seen[name] for name in full):
                fails = np.any([condition.fails(full) for condition in gate.review_if], axis=0)
                thin = thin | fails & (short | (code == 0))
            objections.append((first, thin, True))
        for number, (reason, gated) in enumerate(self._guarded, first + 1):
            objections.append((number, seen[reason.code], gated))
        for number, items, gated in objections:
            if np.count_nonzero(items) and not gate.review_all:
                relied_on = gated | (seen["support"] < seen["agreement"])
                code[items & relied_on & gate.decidable(seen)] = number
        return code

    def decide(self, candidates: Candidates, group: Array | None = None) -> Columns:
        """Each item's `answer` (a spelling), `reason` (0 is ACCEPT), `tied`, and what was seen."""
        candidates = self.features.narrow(candidates)
        outcome = self.vote.hold(candidates, self.features, group)
        prediction = predict(candidates, outcome, self.gate.subject)
        seen = self.observe(prediction)
        voted = prediction.spelling
        if prediction.option is not outcome.winner:
            voted = at(candidates.spelling, outcome.winner, NO_ANSWER)
        decided = {"answer": prediction.spelling, "reason": self.judge(seen), "tied": outcome.tied}
        if self.features.records:
            decided |= record_columns(prediction, self.vote.method)
        return decided | {f"answer_{self.vote.method}": voted} | seen

    def answers_of(self, vote: Vote, candidates: Candidates) -> Array:
        """The spelling that another vote would ship, to be scored beside this one's."""
        candidates = self.features.narrow(candidates)
        return at(
            candidates.spelling, candidates.best(vote.weigh(candidates, self.features)), NO_ANSWER
        )
