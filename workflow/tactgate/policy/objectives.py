"""An objective says what a gate must achieve.

Each one is whole in its class: its settings, how it selects a gate on dev, and what it promises to
the holdout and to the monitor.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, get_args

import numpy as np
from msgspec import Meta

from tactgate.base.structs import Struct, from_json
from tactgate.stats.metrics import Tally, interval
from tactgate.stats.ragged import Array

Share = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1, such as 0.8")]
OpenShare = Annotated[
    float, Meta(ge=1e-9, lt=1, description="a number above 0 and below 1, such as 0.05")
]
Price = Annotated[float, Meta(gt=0, le=1e12, description="a number above 0")]


Figures = Mapping[str, Any]  # a policy's figures on dev, by the names of `Tally.figures`


class Promise(NamedTuple):
    """A promise bounds a metric from above if `ceiling` is set, and otherwise from below."""

    metric: str
    target: float
    ceiling: bool
    source: str = ""  # where the target comes from, unless the user set it
    text_format: str = "{:.1%}"


class RiskLimit(NamedTuple):
    """A certificate must show a risk of at most `max_risk`, with this confidence."""

    max_risk: float
    confidence: float

    @property
    def alpha(self) -> float:
        return 1 - self.confidence


class ExpectedRates(NamedTuple):
    """Each array has a share of all items for each of some policies."""

    coverage: Array
    escaped: Array  # wrong answers that are accepted
    errors: Array  # wrong answers, whether they are accepted or not


def highest_dev_risk(dev: Figures) -> float | None:
    """Return the top of the 95% interval of dev's selective risk, if dev has one."""
    if dev["escaped_errors"] is None or dev["selective_risk"] is None:
        return None
    bounds = interval(round(dev["escaped_errors"]), round(dev["accepted"] or 0))
    return bounds[1] if bounds else None


def floor_threshold(value: float) -> float:
    return math.floor(value * 1e6) / 1e6


class Objective(Struct, frozen=True, tag_field="name"):
    """An objective's fields are its settings under `gate`. Its `tag` is the one that selects it.

    docs/architecture.md shows how to add one.
    """

    # Whether it limits reviews. A dev without a learned score then spends that budget on the items
    # with the least agreement.
    is_budget: ClassVar[bool] = False

    def threshold(self, score: Array, correct: Array) -> float:
        """Return the least `p_correct` to accept, given dev's cross-fitted scores."""
        raise NotImplementedError

    def merit(self, tally: Tally) -> tuple[float, ...] | None:
        """Rank a gate by its counts on dev, higher being better. None disqualifies the gate."""
        raise NotImplementedError

    def explain(self, tallies: Sequence[Tally], qualified: bool) -> str:
        """Say why the best gate was selected or, if none `qualified`, why none was."""
        raise NotImplementedError

    def promise(self, dev_accuracy: float | None) -> Promise:
        """Return the objective's own promise, which the holdout tests."""
        raise NotImplementedError

    def promises(self, dev: Figures) -> list[Promise]:
        """Return its own promise and those that dev implies. The monitor tests all that it can."""
        own, risk = self.promise(dev.get("accuracy")), highest_dev_risk(dev)
        if own.metric == "selective_risk" or risk is None:
            return [own]
        return [own, Promise("selective_risk", risk, True, "the most that dev's figures allow")]

    def measure(self, tally: Tally) -> tuple[float | None, list[float] | None]:
        """Return the promised metric and its 95% interval."""
        metric = self.promise(None).metric
        return tally.figures()[metric], tally.intervals()[metric]

    def risk_limit(self) -> RiskLimit | None:
        """Return the limit to certify, if a test selects the gate in place of `merit`."""
        return None

    @property
    def certifies(self) -> bool:
        return self.risk_limit() is not None

    def break_even(self) -> float | None:
        """Return the least chance of being right that is worth accepting, if settings fix it."""
        return None

    def as_safe(self, early: ExpectedRates, full: ExpectedRates) -> Array:
        """Mark the `early` stopping policies that keep the promise as well as `full` does."""
        return early.escaped <= full.escaped

    def gain(self, early: ExpectedRates, full: ExpectedRates, unaided: float) -> Array:
        """Return the gain of which `stopping.keep` is a share.

        `unaided` is the error rate with the fewest samples and no gate.
        """
        return early.coverage


class MinErrorCapture(Objective, frozen=True, tag="min_error_capture"):
    """The gate reviews this share of errors, on average over dev sets and not in every holdout."""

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

    def as_safe(self, early: ExpectedRates, full: ExpectedRates) -> Array:
        # Fewer samples make more errors to catch, which must not buy room for more to escape.
        allowed = np.maximum(full.escaped, (1 - self.min_error_capture) * full.errors)
        as_often = early.escaped * full.errors <= full.escaped * early.errors
        return as_often & (early.escaped <= allowed)


class MaxReview(Objective, frozen=True, tag="max_review"):
    """The gate reviews at most this share of items on average. Harder traffic breaks that."""

    is_budget: ClassVar[bool] = True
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

    def as_safe(self, early: ExpectedRates, full: ExpectedRates) -> Array:
        return early.coverage >= full.coverage

    def gain(self, early: ExpectedRates, full: ExpectedRates, unaided: float) -> Array:
        return full.errors - early.escaped


class MaxRisk(Objective, frozen=True, tag="max_risk"):
    """At most this share of accepted answers is wrong, with this confidence.

    That holds only for items drawn like dev's, independently. Each further try spends confidence.
    """

    max_risk: OpenShare
    confidence: OpenShare = 0.9

    def risk_limit(self) -> RiskLimit:
        return RiskLimit(self.max_risk, self.confidence)

    def promise(self, dev_accuracy: float | None) -> Promise:
        return Promise("selective_risk", self.max_risk, ceiling=True)

    def as_safe(self, early: ExpectedRates, full: ExpectedRates) -> Array:
        return early.escaped * full.coverage <= full.escaped * early.coverage


class Prices(Struct, frozen=True):
    error: Price  # of a wrong answer that is accepted
    review: Price


class LeastCost(Objective, frozen=True, tag="costs"):
    """The gate has the least expected cost, if reviewers are always right.

    It promises to cost no more than reviewing everything, or than reviewing nothing at dev's error
    rate.
    """

    costs: Prices

    def cost(self, coverage: float, risk: float) -> float:
        """Return the cost of an average item."""
        return self.costs.review * (1 - coverage) + self.costs.error * coverage * risk

    def threshold(self, score: Array, correct: Array) -> float:
        return self.break_even()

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
        return Promise("cost", min(self.costs.review, ungated), True, text_format="{:.3g} an item")

    def promises(self, dev: Figures) -> list[Promise]:
        risk = min(highest_dev_risk(dev) or 1, self.costs.review / self.costs.error)
        source = "the most that dev's figures allow, or that pays"
        return [self.promise(dev.get("accuracy")), Promise("selective_risk", risk, True, source)]

    def break_even(self) -> float:
        return max(0.0, round(1 - self.costs.review / self.costs.error, 6))

    def as_safe(self, early: ExpectedRates, full: ExpectedRates) -> Array:
        return early.coverage >= 0

    def gain(self, early: ExpectedRates, full: ExpectedRates, unaided: float) -> Array:
        cost = self.costs.review * (1 - early.coverage) + self.costs.error * early.escaped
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
    """Return the objective that a checked `gate` section sets."""
    kind = next(kind for name, kind in OBJECTIVES.items() if name in settings)
    return from_json(
        {name: settings[name] for name in kind.__struct_fields__ if name in settings}, kind
    )
