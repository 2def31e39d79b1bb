"""Guards review an item that is plainly unlike dev, since dev's evidence does not apply to it.

A guard only ever turns ACCEPT into REVIEW. `guards_in_force` is the one list of them.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tactgate.base.structs import Struct
from tactgate.policy.features import FeatureSpec
from tactgate.policy.gates import Reason
from tactgate.policy.prediction import Prediction
from tactgate.policy.word_overlap import is_outvoted
from tactgate.stats.candidates import at
from tactgate.stats.ragged import Array

USUAL_SHARE = 0.9  # What this share of dev's items had is expected of every item.
TOO_FEW = Reason("too_few_answers", "fewer answered samples than dev had")
SORTED = Reason("samples_sorted", "the samples look sorted, and together they do not pass")


class Guard(NamedTuple):
    reason: Reason
    since: int  # the first policy format whose release had this guard
    # It marks the items to review, given the number of samples that each should have. The guard
    # on sorted samples has none, because the evaluator applies it once an item has stopped.
    check: Callable[[Prediction, Array], Array] | None
    channel: str | None = None  # the confidence channel that it watches, if any


class Span(Struct, frozen=True):
    """A span is the range of a confidence channel on dev."""

    low: float
    high: float
    expected: bool  # whether nearly all of dev's answers had a value

    def missing(self, name: str, prediction: Prediction, _: Array) -> Array:
        """Mark the items where most answers have no value, though dev's had."""
        candidates = prediction.candidates
        if not self.expected or (channel := candidates.channel(name)).complete:
            return np.zeros(candidates.items, dtype=bool)
        return 2 * channel.size < candidates.answered

    def outside(self, name: str, prediction: Prediction, _: Array) -> Array:
        """Mark the items with most values outside the span, or with any a whole span away."""
        channel = prediction.candidates.channel(name)
        beyond = channel.present((channel.value < self.low) | (channel.value > self.high))
        if not np.count_nonzero(beyond):
            return np.zeros(channel.items, dtype=bool)
        excess = np.maximum(self.low - channel.value, channel.value - self.high)
        far = channel.item_sum(beyond * (excess > self.high - self.low)) > 0
        return far | (2 * channel.item_sum(beyond) > channel.size)


class Guards(Struct, frozen=True):
    """The guards keep these facts about dev's samples."""

    samples: int = 0  # Nine dev items in ten had this many. Any short of it count as failed.
    answered: int = 0  # Nine in ten had this many answers.
    channels: dict[str, Span] = {}

    def too_few(self, prediction: Prediction, k: Array) -> Array:
        """Mark the items with under half as many answers as dev had in `k` samples."""
        usual = self.answered * np.minimum(k, self.samples) // max(self.samples, 1)
        return 2 * prediction.candidates.answered < usual

    def applies(self, guard: Guard) -> bool:
        return True


class GuardsOfFormat(Guards, frozen=True):
    """The audit decides older results again with only the guards that their release had."""

    format: int = 1

    def applies(self, guard: Guard) -> bool:
        return guard.since <= self.format


def guards_in_force(guards: Guards, spec: FeatureSpec, channels: Iterable[str]) -> list[Guard]:
    """Return the guards of a policy that rests on these confidence channels."""
    return list(filter(guards.applies, _all_guards(guards, spec, channels)))


def _all_guards(guards: Guards, spec: FeatureSpec, channels: Iterable[str]) -> Iterator[Guard]:
    yield Guard(TOO_FEW, 2, guards.too_few)
    for name in channels:
        if span := guards.channels.get(name):
            reason = Reason(f"{name}_missing", f"{name} is missing, where dev had it")
            yield Guard(reason, 2, partial(span.missing, name), name)
            text = f"{name} is outside dev's range; is it on another scale?"
            yield Guard(Reason(f"{name}_out_of_range", text), 2, partial(span.outside, name), name)
    if words := spec.words:
        text = "few of its words are dev's; is it in another language?"
        yield Guard(Reason("words_unfamiliar", text), 2, lambda p, _: words.foreign(p.candidates))
        if not words.by_stance:
            text = "as many samples differ from it in a negation or a number"
            yield Guard(Reason("contradicted", text), 3, _contradicted)
    if models := spec.models:
        reason = Reason("model_absent", "a model that dev always had gave no answer")
        yield Guard(reason, 2, lambda p, _: models.absent(p.candidates.samples))
        reason = Reason("model_unknown", "a sample names no model, or one that dev lacked")
        yield Guard(reason, 2, lambda p, _: models.unknown(p.candidates.samples))
    if form := spec.form:
        reason = Reason("unlike_dev", f"the answer is unlike dev's: it is not {form.description}")
        yield Guard(reason, 3, partial(_of_another_form, form.admits))
    yield Guard(SORTED, 3, None)


def _contradicted(prediction: Prediction, _: Array) -> Array:
    return at(is_outvoted(prediction.candidates), prediction.candidate, False)


def _of_another_form(admits: Callable[[str], bool], prediction: Prediction, _: Array) -> Array:
    spellings = prediction.spelling
    which: Array | slice = slice(None)
    if len(spellings) > 1:  # Many items give the same answer, which is judged once.
        spellings, which = np.unique(spellings, return_inverse=True)
    keys = prediction.candidates.samples.keys_at(spellings)
    return np.array([not (key is None or admits(key)) for key in keys], bool)[which]
