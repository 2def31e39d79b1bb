"""A gate says ACCEPT or REVIEW for each item. It never changes an answer."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from tactgate.base.lazy import lazy
from tactgate.base.structs import Struct
from tactgate.policy.features import FeatureSpec
from tactgate.policy.prediction import Subject
from tactgate.policy.scores import AnyScore
from tactgate.stats.candidates import MAIN_CHANNEL
from tactgate.stats.ragged import Array

Signals = Mapping[str, Array]
Signal = Literal["agreement", "margin", "entropy", "distinct", "support", "confidence", "p_correct"]
PROBABILITY: Signal = "p_correct"


class Reason(NamedTuple):
    code: str  # a stable name for programs and the audit
    text: str  # the wording for people


PASSED = Reason("passed", "passed")
UNANSWERED = Reason("no_answer", "no answer")
_FIXED = (
    PASSED,
    UNANSWERED,
    Reason("one_sample", "fewer than two samples"),
    Reason("review_all", "the gate reviews everything"),
)


class Condition(Struct, frozen=True, omit_defaults=True):
    """Review an item whose signal is below, or above, a threshold."""

    signal: Signal
    below: float | None = None
    above: float | None = None

    def __post_init__(self) -> None:
        if (self.below is None) == (self.above is None):
            raise ValueError("a condition needs exactly one of `below` and `above`")

    def fails(self, signals: Signals) -> Array:
        """Mark the items that fail the condition. A missing value fails."""
        value = signals[self.signal]
        return ~(value <= self.above if self.below is None else value >= self.below)

    def slack(self, signals: Signals) -> Array:
        """Return how far each item is on the safe side. A missing value is on the unsafe one."""
        value = signals[self.signal]
        slack = self.above - value if self.below is None else value - self.below
        return np.where(np.isnan(slack), -np.inf, slack)

    @property
    def reason(self) -> Reason:
        if self.below is None:
            return Reason(f"{self.signal}_above", f"{self.signal} > {self.above:.4g}")
        return Reason(f"{self.signal}_below", f"{self.signal} < {self.below:.4g}")


class Gate(Struct, frozen=True):
    """Any condition of `review_if` sends an item to review."""

    name: str
    review_if: tuple[Condition, ...] = ()
    review_all: bool = False
    subject: Subject = "auto"
    score: AnyScore | None = None
    min_samples: Literal[1, 2] = 2  # 1 where dev had one sample an item, and a confidence

    @property
    def rule(self) -> str:
        if self.review_all:
            return "review everything"
        conditions = " or ".join(condition.reason.text for condition in self.review_if)
        alone = " that has at least two samples" if self.min_samples > 1 else ""
        return f"review when {conditions}" if conditions else f"accept any answer{alone}"

    @lazy
    def signals(self) -> set[str]:
        return {condition.signal for condition in self.review_if}

    def channels(self, spec: FeatureSpec) -> set[str]:
        """Return the confidence channels that the conditions rest on."""
        scored = self.score and PROBABILITY in self.signals and spec.channels_in(self.score.weights)
        return (scored or set()) | ({MAIN_CHANNEL} & self.signals)

    @lazy
    def reasons(self) -> list[Reason]:
        """`judge` returns indices into this list."""
        return [*_FIXED, *(condition.reason for condition in self.review_if)]

    def decidable(self, signals: Signals) -> Array:
        """Mark the items that have an answer and enough samples to be accepted at all."""
        return signals["has_answer"] & (signals["samples"] >= self.min_samples)

    def judge(self, signals: Signals) -> Array:
        """Return 0 for ACCEPT, and otherwise the index of the first reason for REVIEW."""
        code = np.zeros(len(signals["samples"]), dtype=np.int16)
        code.fill(3 if self.review_all else 0)
        for at, condition in reversed(list(enumerate(self.review_if, len(_FIXED)))):
            code[condition.fails(signals)] = at
        code[signals["samples"] < self.min_samples] = 2
        code[~signals["has_answer"]] = 1
        return code

    def trust(self, signals: Signals, accepted: Array) -> Array:
        """Return a score to rank items by, with every accepted item above every reviewed one.

        On each side it follows `p_correct` if there is one, else the slack of the nearest
        condition, else agreement.
        """
        if PROBABILITY in signals:
            score = signals[PROBABILITY]
        elif self.review_if:
            slack = np.min([condition.slack(signals) for condition in self.review_if], axis=0)
            score = (0.5 + np.arctan(slack) / np.pi).round(12)
        else:
            score = signals["agreement"]
        return np.where(self.decidable(signals), score + accepted, -1.0)


REVIEW_ALL = Gate("REVIEW_ALL", review_all=True)
