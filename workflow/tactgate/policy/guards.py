"""What dev looked like, so that an item plainly unlike it is not accepted on that evidence.

A guard only ever turns ACCEPT into REVIEW.
"""

from functools import cache

import numpy as np

from tactgate.base.parts import Part
from tactgate.policy.features import Basis, Columns
from tactgate.policy.gates import Reason
from tactgate.policy.overlap import is_outvoted
from tactgate.policy.signals import Shipment
from tactgate.stats.pool import Channel, Pool, at
from tactgate.stats.ragged import Array

USUAL_SHARE = 0.9  # what this much of dev had is expected of every item
TOO_FEW = Reason("too_few_answers", "fewer answered samples than dev had")
ABSENT = Reason("model_absent", "a model that dev always had gave no answer")
STRANGE = Reason("model_unknown", "a sample names no model, or one that dev lacked")
FOREIGN = Reason("words_unfamiliar", "few of its words are dev's; is it in another language?")
CONTRADICTED = Reason("contradicted", "as many samples differ from it in a negation or a number")
UNLIKE = "unlike_dev"


class Span(Part, frozen=True):
    """The values that a confidence channel took on dev."""

    low: float
    high: float
    expected: bool  # whether nearly all of dev's answers had one

    def missing(self, channel: Channel, pool: Pool) -> Array:
        """Items where most answers have no value, though dev's had."""
        if channel.whole or not self.expected:
            return np.zeros(pool.items, dtype=bool)
        return 2 * channel.size < pool.answered

    def outside(self, channel: Channel) -> Array:
        """Items with most values outside the span, or with any that is a whole span away."""
        beyond = channel.present((channel.value < self.low) | (channel.value > self.high))
        if not np.count_nonzero(beyond):
            return np.zeros(channel.items, dtype=bool)
        excess = np.maximum(self.low - channel.value, channel.value - self.high)
        far = channel.item_sum(beyond * (excess > self.high - self.low)) > 0
        return far | (2 * channel.item_sum(beyond) > channel.size)


class Guards(Part, frozen=True):
    """The default guards nothing."""

    samples: int = 0  # nine dev items in ten had this many; any short of that count as failed
    answered: int = 0  # likewise; an item with under half as many answers is not accepted
    channels: dict[str, Span] = {}

    def inspect(self, pool: Pool) -> Columns:
        """Which items each guard objects to, by its reason's code."""
        flags = {TOO_FEW.code: pool.answered < (self.answered + 1) // 2}
        for name, span in self.channels.items():
            channel, (missing, outside) = pool.channel(name), channel_reasons(name)
            flags[missing.code] = span.missing(channel, pool)
            flags[outside.code] = span.outside(channel)
        return flags


def basis_reasons(basis: Basis) -> list[Reason]:
    reasons = [FOREIGN] if basis.words else []
    reasons += [CONTRADICTED] if basis.words and basis.words.stances == "guard" else []
    reasons += [ABSENT, STRANGE] if basis.models else []
    if basis.form:
        reasons.append(
            Reason(UNLIKE, f"the answer is unlike dev's: it is not {basis.form.description}")
        )
    return reasons


def inspect_basis(basis: Basis, shipment: Shipment) -> Columns:
    """Find the items with another answer, words or models than dev had, by `basis_reasons` code."""
    pool, flags = shipment.pool, {}
    if basis.form:
        admits = basis.form.admits
        flags[UNLIKE] = np.array(
            [not (key is None or admits(key)) for key in shipment.answer_keys()], bool
        )
    if basis.words:
        flags[FOREIGN.code] = basis.words.foreign(pool)
        if basis.words.stances == "guard":
            flags[CONTRADICTED.code] = at(is_outvoted(pool), shipment.option, False)
    if panel := basis.models:
        flags[ABSENT.code] = panel.absent(pool.samples)
        flags[STRANGE.code] = panel.strange(pool.samples)
    return flags


@cache
def channel_reasons(name: str) -> tuple[Reason, Reason]:
    return (
        Reason(f"{name}_missing", f"{name} is missing, where dev had it"),
        Reason(f"{name}_out_of_range", f"{name} is outside dev's range; is it on another scale?"),
    )
