"""What a gate must achieve. Each objective is one frozen class: its setting, how it picks a gate
on dev, and what it promises of a holdout."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, get_args

import numpy as np
from msgspec import Meta

from tactgate.base.structs import Struct, from_json
from tactgate.stats.metrics import Tally
from tactgate.stats.ragged import Array

Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1, such as 0.8")]
OpenShare = Annotated[
    float, Meta(ge=1e-9, lt=1, description="a number above 0 and below 1, such as 0.05")
]
Price = Annotated[float, Meta(gt=0, le=1e12, description="a number above 0")]


class Promise(NamedTuple):
    metric: str
    target: float
    ceiling: bool  # whether the metric must stay at most at the target, or at least


class ExpectedRates(NamedTuple):
    """What some policies are expected to do, in shares of all items."""

    coverage: Array
    escaped: Array
    errors: Array  # of the shipped answers, accepted or not


def floor_threshold(value: float) -> float:
    return math.floor(value * 1e6) / 1e6


class Objective(Struct, frozen=True, tag_field="name"):
    """To add one, subclass this and join `AnyObjective`. Its fields are its settings under `gate`,
    and its `tag` is the one of them that selects it."""

    certifies: ClassVar[bool] = False  # whether a test on untouched items picks the gate instead

    def threshold(self, score: Array, correct: Array) -> float:
        """The least `p_correct` to accept, from dev's cross-fitted ones."""
        raise NotImplementedError

    def merit(self, tally: Tally) -> tuple[float, ...] | None:
        """Of a gate with these dev counts; higher is better. None if it does not qualify."""
        raise NotImplementedError

    def explain(self, tallies: Sequence[Tally], qualified: bool) -> str:
        """Why the best of the candidates was picked or, if none `qualified`, why none was."""
        raise NotImplementedError

    def promise(self, dev_accuracy: float | None) -> Promise:
        raise NotImplementedError

    def bar(self) -> float | None:
        """The least chance of being right that is worth accepting, if the settings alone say."""
        return None

    def as_safe(self, fewer: ExpectedRates, full: ExpectedRates) -> Array:
        """Which policies that use `fewer` samples keep the promise as surely as the `full` one."""
        raise NotImplementedError

    def gain(self, fewer: ExpectedRates, full: ExpectedRates, unaided: float) -> Array:
        """What `stopping.keep` is a share of. `unaided` is the error rate of the fewest samples."""
        return fewer.coverage

    def measure(self, tally: Tally) -> tuple[float | None, list[float] | None]:
        """The promised metric, and its 95% interval."""
        metric = self.promise(None).metric
        return tally.figures()[metric], tally.intervals()[metric]


class MinErrorCapture(Objective, frozen=True, tag="min_error_capture"):
    """Sends this share of errors to review: on average over dev sets, not in every holdout."""

    min_error_capture: Share = 0.8

    def threshold(self, score: Array, correct: Array) -> float:
        # Ranks count n + 1 items, as in split conformal prediction, to leave room for the next.
        errors = np.sort(score[~correct])
        caught = math.ceil(self.min_error_capture * (len(errors) + 1) - 1e-9)
        highest = errors[min(caught, len(errors)) - 1]
        return round(floor_threshold(highest) + 1e-6, 6) if caught else 0.0

    def merit(self, tally: Tally) -> tuple[float, ...] | None:
        capture = tally.error_capture
        return None if capture is None or capture < self.min_error_capture else (tally.accepted,)

    def explain(self, tallies: Sequence[Tally], qualified: bool) -> str:
        aim = f"{self.min_error_capture:.0%} of dev errors"
        if qualified:
            return f"It has the highest coverage among gates that catch {aim}."
        if tallies[0].error_capture is None:
            return "Dev has no known errors to choose a gate by"
        best = max(tally.error_capture or 0 for tally in tallies)
        return f"No candidate catches {aim} (the best catches {best:.1%})"

    def promise(self, dev_accuracy: float | None) -> Promise:
        return Promise("error_capture", self.min_error_capture, ceiling=False)

    def as_safe(self, fewer: ExpectedRates, full: ExpectedRates) -> Array:
        # Fewer samples make more errors to catch, which must not buy room for more to escape.
        allowed = np.maximum(full.escaped, (1 - self.min_error_capture) * full.errors)
        as_often = fewer.escaped * full.errors <= full.escaped * fewer.errors
        return as_often & (fewer.escaped <= allowed)


class MaxReview(Objective, frozen=True, tag="max_review"):
    """Reviews at most this share of items, on average. Harder traffic breaks the budget."""

    max_review: Share

    def threshold(self, score: Array, correct: Array) -> float:
        allowed = min(math.floor(self.max_review * (len(score) + 1) + 1e-9), len(score)) - 1
        return floor_threshold(np.sort(score)[allowed]) if allowed >= 0 else 0.0

    def merit(self, tally: Tally) -> tuple[float, ...] | None:
        if tally.reviewed > self.max_review * tally.items + 1e-9:
            return None
        capture = tally.error_capture
        return (tally.reviewed,) if capture is None else (capture, tally.accepted)

    def explain(self, tallies: Sequence[Tally], qualified: bool) -> str:
        budget = f"a review budget of {self.max_review:.1%}"
        if not qualified:
            least = min(tally.reviewed / tally.items for tally in tallies)
            return (
                f"No candidate stays within {budget} (at best {least:.1%}: those items have no "
                "answer or a single sample)"
            )
        most = max(tally.reviewed for tally in tallies if self.merit(tally) is not None)
        if self.max_review and not most:
            return f"It reviews nothing, as the items that tie for least agreed exceed {budget}."
        if tallies[0].error_capture is None:
            return (
                f"Dev has no known errors, so it reviews the least agreed items: "
                f"{most / tallies[0].items:.1%}, which is the most that fit in {budget}."
            )
        return f"It catches the most dev errors within {budget}."

    def promise(self, dev_accuracy: float | None) -> Promise:
        return Promise("coverage", 1 - self.max_review, ceiling=False)

    def as_safe(self, fewer: ExpectedRates, full: ExpectedRates) -> Array:
        return fewer.coverage >= full.coverage

    def gain(self, fewer: ExpectedRates, full: ExpectedRates, unaided: float) -> Array:
        return full.errors - fewer.escaped


class MaxRisk(Objective, frozen=True, tag="max_risk"):
    """At most this share of accepted answers is wrong, with this confidence. It fails for items
    that are not drawn like dev's, independently, and each further try spends the confidence."""

    certifies: ClassVar[bool] = True
    max_risk: OpenShare
    confidence: OpenShare = 0.9

    def promise(self, dev_accuracy: float | None) -> Promise:
        return Promise("selective_risk", self.max_risk, ceiling=True)

    def as_safe(self, fewer: ExpectedRates, full: ExpectedRates) -> Array:
        return fewer.escaped * full.coverage <= full.escaped * fewer.coverage


class Prices(Struct, frozen=True):
    error: Price  # of a wrong answer that is accepted
    review: Price


class LeastCost(Objective, frozen=True, tag="costs"):
    """The least expected cost, if reviewers are always right. It promises to cost no more than
    the cheaper of reviewing everything and, at dev's error rate, nothing."""

    costs: Prices

    def cost(self, coverage: float, risk: float) -> float:
        """Of an average item."""
        return self.costs.review * (1 - coverage) + self.costs.error * coverage * risk

    def threshold(self, score: Array, correct: Array) -> float:
        return self.bar()

    def merit(self, tally: Tally) -> tuple[float, ...] | None:
        if tally.selective_risk is None:
            return None
        saving = round(self.costs.review - self.cost(tally.coverage, tally.selective_risk), 12)
        return (saving,) if saving > 0 else None

    def explain(self, tallies: Sequence[Tally], qualified: bool) -> str:
        prices = f"an error costs {self.costs.error:g} and a review {self.costs.review:g}"
        if qualified:
            return f"It has the least cost on dev when {prices}."
        return f"No candidate is known to cost less than reviewing when {prices}"

    def promise(self, dev_accuracy: float | None) -> Promise:
        ungated = self.cost(1, 1 - (dev_accuracy or 0))
        return Promise("cost", min(self.costs.review, ungated), ceiling=True)

    def bar(self) -> float:
        return max(0.0, round(1 - self.costs.review / self.costs.error, 6))

    def as_safe(self, fewer: ExpectedRates, full: ExpectedRates) -> Array:
        return fewer.coverage >= 0

    def gain(self, fewer: ExpectedRates, full: ExpectedRates, unaided: float) -> Array:
        cost = self.costs.review * (1 - fewer.coverage) + self.costs.error * fewer.escaped
        return (min(self.costs.review, self.costs.error * unaided) - cost) / self.costs.error

    def measure(self, tally: Tally) -> tuple[float | None, list[float] | None]:
        if tally.selective_risk is None:
            return None, None
        # Two intervals at 97.5% hold together at 95%.
        bounds = tally.intervals(0.975)
        corners = [self.cost(c, r) for c in bounds["coverage"] for r in bounds["selective_risk"]]
        return self.cost(tally.coverage, tally.selective_risk), [min(corners), max(corners)]


AnyObjective = MinErrorCapture | MaxReview | MaxRisk | LeastCost
# The first is the default.
OBJECTIVES: dict[str, type[AnyObjective]] = {
    objective.__struct_config__.tag: objective for objective in get_args(AnyObjective)
}


def objective_in(settings: Mapping[str, Any]) -> AnyObjective:
    """The objective that a checked `gate` section sets."""
    kind = next(kind for name, kind in OBJECTIVES.items() if name in settings)
    return from_json(
        {name: settings[name] for name in kind.__struct_fields__ if name in settings}, kind
    )
