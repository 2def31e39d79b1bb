"""What dev looked like, so that an item plainly unlike it is not accepted on that evidence.

A guard only ever turns ACCEPT into REVIEW.
"""

from functools import cache

import numpy as np

from tactgate.base.structs import Struct
from tactgate.policy.features import Columns, FeatureSpec
from tactgate.policy.gates import Reason
from tactgate.policy.signals import Prediction
from tactgate.policy.word_overlap import is_outvoted
from tactgate.stats.candidates import Candidates, Channel, at
from tactgate.stats.ragged import Array

USUAL_SHARE = 0.9  # what this much of dev had is expected of every item
TOO_FEW = Reason("too_few_answers", "fewer answered samples than dev had")
ABSENT = Reason("model_absent", "a model that dev always had gave no answer")
STRANGE = Reason("model_unknown", "a sample names no model, or one that dev lacked")
FOREIGN = Reason("words_unfamiliar", "few of its words are dev's; is it in another language?")
CONTRADICTED = Reason("contradicted", "as many samples differ from it in a negation or a number")
UNLIKE = "unlike_dev"


class Span(Struct, frozen=True):
    """The values that a confidence channel took on dev."""

    low: float
    high: float
    expected: bool  # whether nearly all of dev's answers had one

    def missing(self, channel: Channel, candidates: Candidates) -> Array:
        """Items where most answers have no value, though dev's had."""
        if channel.whole or not self.expected:
            return np.zeros(candidates.items, dtype=bool)
        return 2 * channel.size < candidates.answered

    def outside(self, channel: Channel) -> Array:
        """Items with most values outside the span, or with any that is a whole span away."""
        beyond = channel.present((channel.value < self.low) | (channel.value > self.high))
        if not np.count_nonzero(beyond):
            return np.zeros(channel.items, dtype=bool)
        excess = np.maximum(self.low - channel.value, channel.value - self.high)
        far = channel.item_sum(beyond * (excess > self.high - self.low)) > 0
        return far | (2 * channel.item_sum(beyond) > channel.size)


class Guards(Struct, frozen=True):
    """The default guards nothing."""

    samples: int = 0  # nine dev items in ten had this many; any short of that count as failed
    answered: int = 0  # likewise; an item with under half as many answers is not accepted
    channels: dict[str, Span] = {}

    def inspect(self, candidates: Candidates) -> Columns:
        """Which items each guard objects to, by its reason's code."""
        flags = {TOO_FEW.code: candidates.answered < (self.answered + 1) // 2}
        for name, span in self.channels.items():
            channel, (missing, outside) = candidates.channel(name), channel_reasons(name)
            flags[missing.code] = span.missing(channel, candidates)
            flags[outside.code] = span.outside(channel)
        return flags


def basis_reasons(spec: FeatureSpec) -> list[Reason]:
    reasons = [FOREIGN] if spec.words else []
    reasons += [CONTRADICTED] if spec.words and spec.words.stances == "guard" else []
    reasons += [ABSENT, STRANGE] if spec.models else []
    if spec.form:
        reasons.append(
            Reason(UNLIKE, f"the answer is unlike dev's: it is not {spec.form.description}")
        )
    return reasons


def inspect_basis(spec: FeatureSpec, prediction: Prediction) -> Columns:
    """Find the items with another answer, words or models than dev had, by `basis_reasons` code."""
    candidates, flags = prediction.candidates, {}
    if spec.form:
        admits = spec.form.admits
        flags[UNLIKE] = np.array(
            [not (key is None or admits(key)) for key in prediction.answer_keys()], bool
        )
    if spec.words:
        flags[FOREIGN.code] = spec.words.foreign(candidates)
        if spec.words.stances == "guard":
            flags[CONTRADICTED.code] = at(is_outvoted(candidates), prediction.option, False)
    if ensemble := spec.models:
        flags[ABSENT.code] = ensemble.absent(candidates.samples)
        flags[STRANGE.code] = ensemble.strange(candidates.samples)
    return flags


@cache
def channel_reasons(name: str) -> tuple[Reason, Reason]:
    return (
        Reason(f"{name}_missing", f"{name} is missing, where dev had it"),
        Reason(f"{name}_out_of_range", f"{name} is outside dev's range; is it on another scale?"),
    )
