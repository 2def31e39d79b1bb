"""Judge whether a holdout bears out what dev promised. A verdict needs the interval on its side."""

from typing import Any

from tactgate.policy.document import PolicyDocument
from tactgate.policy.objectives import Objective, Promise
from tactgate.stats.metrics import Tally

HELD, CANNOT_TELL, BROKEN, UNTESTED = "held", "cannot_tell", "broken", "untested"
MAX_ITEMS_NEEDED = 10_000_000


def verdict_on(promise: Promise, bounds: list[float]) -> str:
    margins = [(promise.target - bound) * (1 if promise.ceiling else -1) for bound in bounds]
    return HELD if min(margins) >= -1e-12 else BROKEN if max(margins) < -1e-12 else CANNOT_TELL


def items_needed(objective: Objective, promise: Promise, tally: Tally) -> int | None:
    """Return the size of a holdout that would give a verdict, if it showed the same rates."""
    factor = 1.0
    while (factor := factor * 1.1) * tally.items <= MAX_ITEMS_NEEDED:
        if verdict_on(promise, objective.measure(tally.times(factor))[1] or []) != CANNOT_TELL:
            return int(float(f"{factor * tally.items:.2g}"))
    return None


def check_promise(policy: PolicyDocument, tally: Tally) -> dict[str, Any]:
    objective, expected = policy.objective, policy.dev.expected
    promise, needed = objective.promise(expected["accuracy"]), None
    observed, bounds = objective.measure(tally)
    shown = promise.text_format.format
    side = "most" if promise.ceiling else "least"
    aim = f"{promise.metric.replace('_', ' ')} of at {side} {shown(promise.target)}"
    if policy.gate.review_all:
        verdict, sentence = UNTESTED, "The gate reviews everything, so dev promised nothing."
    elif not tally.accepted and promise.metric != "coverage":
        verdict, sentence = UNTESTED, f"With nothing accepted, the promised {aim} is untested."
    elif observed is None or bounds is None:
        lack = "gold on each side of the gate" if tally.weights is None else "errors"
        verdict, sentence = UNTESTED, f"The holdout lacks {lack} to test the promised {aim} on."
    else:
        verdict = verdict_on(promise, bounds)
        clause = {HELD: "bears that out", BROKEN: "does not bear that out"}.get(verdict)
        if clause is None:
            needed = items_needed(objective, promise, tally)
            could = f"about {needed:,} items could" if needed else "it is too near the limit"
            clause = f"cannot tell whether that holds; {could}"
        sentence = f"Dev promised {aim}; the holdout, at {shown(observed)}, {clause}."
    return {
        "metric": promise.metric,
        "target": promise.target,
        "observed": observed,
        "interval": bounds,
        "verdict": verdict,
        "items_needed": needed,
        "summary": sentence,
        "development": {n: expected.get(n) for n in ("accuracy", "coverage", promise.metric)},
    }
