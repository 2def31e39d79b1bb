"""What a gate can see of an item: how its samples agree, and how they back the shipped answer."""

from typing import Literal, NamedTuple

import numpy as np

from tactgate.policy.features import Columns
from tactgate.policy.field_votes import ASSEMBLED, NOTHING, Backing
from tactgate.policy.votes import Outcome
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_ANSWER, NO_PRIMARY, Candidates, at
from tactgate.stats.ragged import Array

SIGNALS = ("agreement", "margin", "entropy", "distinct", "support", "confidence")
Subject = Literal["auto", "vote", "primary"]
# What brings a value of each decade to 13 digits. Past 1e22, powers of ten are inexact.
_DECADES, _SCALES = 10.0 ** np.arange(-9, 13), 10.0 ** np.arange(22, -1, -1)


class Prediction(NamedTuple):
    """What each item of a pool ships."""

    candidates: Candidates
    outcome: Outcome
    option: Array  # NO_ANSWER also for a primary or assembled answer that no sample gave
    spelling: Array
    is_primary: Array

    @property
    def assembled(self) -> Array:
        """Each shipped record that no sample gave, else None. It replaces `spelling`."""
        keys = self.outcome.assembled
        return np.where(self.is_primary, np.array(None), np.array(None) if keys is None else keys)

    def answer_keys(self) -> list[str | None]:
        """Return the key of each shipped answer, or None where there is no answer."""
        keys = self.candidates.samples.keys_at(self.spelling)
        if self.outcome.assembled is None:
            return keys
        return [own.key if own else key for own, key in zip(self.assembled, keys, strict=True)]

    def backing(self) -> Backing:
        """Return how the samples back the fields of each shipped record."""
        return Backing(self.candidates, [key or NOTHING for key in self.answer_keys()])


def predict(candidates: Candidates, outcome: Outcome, subject: Subject) -> Prediction:
    """The primary answer or the vote's. Under `auto`, the primary one wherever there is one."""
    primary = candidates.samples.primary
    is_primary = (
        (primary != NO_PRIMARY)
        if subject == "auto"
        else np.full(candidates.items, subject == "primary")
    )
    option, spelling = outcome.winner, at(candidates.spelling, outcome.winner, NO_ANSWER)
    if outcome.assembled is not None:
        option = np.where(outcome.assembled.astype(bool), NO_ANSWER, option)
    if np.count_nonzero(is_primary):
        option = np.where(is_primary, candidates.primary, option)
        spelling = np.where(is_primary, primary, spelling)
    return Prediction(candidates, outcome, option, spelling, is_primary)


def record_columns(prediction: Prediction, vote: str) -> Columns:
    """What a decision on records has besides: assembled answers, and the disputed fields."""
    assembled, voted = prediction.assembled, prediction.outcome.assembled
    return {
        f"{ASSEMBLED}answer": assembled,
        f"{ASSEMBLED}answer_{vote}": assembled if voted is None else voted,
        "disputed": np.fromiter(prediction.backing().disputed(), object),
    }


def measure_signals(prediction: Prediction, k: Array) -> Columns:
    """The signals of items with `k` samples each. Any that the pool lacks count as failed."""
    candidates, shipped = prediction.candidates, prediction.option
    count, size = candidates.count.astype(float), np.maximum(k, 1.0)
    top = margin = candidates.item_max(count)
    if candidates.contested:
        leads = count == top[candidates.item]
        margin = (top - candidates.item_max(count * ~leads)) * (candidates.item_count(leads) == 1)
    # A sample with no answer is an outcome of its own, and adds 1·ln 1 = 0 to this sum.
    concentration = candidates.item_sum(count * np.log(count))
    scale = size * np.log(size)
    # Rounding keeps a value that is on a threshold on it.
    return {
        "samples": k,
        "agreement": top / size,
        "margin": margin / size,
        "entropy": ragged.rounded_to(ragged.divide(scale - concentration, scale), 12) + 0.0,
        "distinct": candidates.distinct,
        "support": at(count, shipped, 0) / size,
        "confidence": _significant(at(candidates.channel().candidate_mean(), shipped, np.nan)),
        "has_answer": prediction.spelling >= 0,
    }


def _significant(values: Array) -> Array:
    """Drop the last bits of a mean, on any scale: three samples at 0.7 must give 0.7."""
    scale = _SCALES[_DECADES.searchsorted(np.abs(values), "right")]
    return np.where(scale < 1e22, np.rint(values * scale) / scale, values)
