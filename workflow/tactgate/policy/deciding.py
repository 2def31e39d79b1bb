"""The one implementation of a policy's decisions, for the workflow, `apply` and the library.

It is given answers and confidences alone: no gold, no item id, and a group only for a per-group
vote.
"""

from functools import cached_property

import numpy as np

from tactgate.base.parts import Part
from tactgate.policy.features import Basis, Columns
from tactgate.policy.gates import PROBABILITY, Gate, Reason, Signals
from tactgate.policy.guards import TOO_FEW, Guards, basis_reasons, channel_reasons, inspect_basis
from tactgate.policy.scores import Unconstrained
from tactgate.policy.signals import Shipment, measure_signals, record_columns, ship
from tactgate.policy.votes import AnyVote, Vote
from tactgate.stats.pool import NO_ANSWER, Pool, at
from tactgate.stats.ragged import Array

# Before a signal's name: its value once the samples short of dev's count as failed.
FULL = "full:"
_SHARES = ("agreement", "margin", "entropy", "support")


class Decider(Part, frozen=True):
    """The parts of a policy that decide."""

    features: Basis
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

    def full_size(self, pool: Pool) -> Array:
        return np.maximum(pool.samples.sizes, self.guards.samples if self.guards else 0)

    def observe(self, shipment: Shipment) -> Columns:
        """All that `judge` needs: the signals, any `p_correct`, and what the guards see."""
        pool, score, full = shipment.pool, self.gate.score, self.full_size(shipment.pool)
        seen = measure_signals(shipment, pool.samples.sizes)
        if self.guards:
            seen |= self.guards.inspect(pool) | inspect_basis(self.features, shipment)
            padded = seen
            if np.count_nonzero(full - pool.samples.sizes):
                padded = measure_signals(shipment, full)
            seen |= {FULL + name: padded[name] for name in _SHARES}
        if score:
            features = score.features(shipment, self.features, full, score.idle)
            if isinstance(score, Unconstrained):
                seen[FULL + PROBABILITY] = score.cautious(features)
                features = score.features(shipment, self.features, pool.samples.sizes)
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

    def decide(self, pool: Pool, group: Array | None = None) -> Columns:
        """Each item's `answer` (a spelling), `reason` (0 is ACCEPT), `tied`, and what was seen."""
        pool = self.features.narrow(pool)
        outcome = self.vote.hold(pool, self.features, group)
        shipment = ship(pool, outcome, self.gate.subject)
        seen = self.observe(shipment)
        voted = shipment.spelling
        if shipment.option is not outcome.winner:
            voted = at(pool.option_spelling, outcome.winner, NO_ANSWER)
        decided = {"answer": shipment.spelling, "reason": self.judge(seen), "tied": outcome.tied}
        if self.features.records:
            decided |= record_columns(shipment, self.vote.method)
        return decided | {f"answer_{self.vote.method}": voted} | seen

    def answers_of(self, vote: Vote, pool: Pool) -> Array:
        """The spelling that another vote would ship, to be scored beside this one's."""
        pool = self.features.narrow(pool)
        return at(pool.option_spelling, pool.best(vote.weigh(pool, self.features)), NO_ANSWER)
