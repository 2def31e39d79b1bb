"""Judge whether a policy's promise still holds, from each batch's counts of checks and errors.

An unanswered check is always read against the verdict in question: as wrong for `held`, and as
right for `broken`. So neither depends on which items reviewers chose to answer.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tactgate.base.structs import Struct
from tactgate.evaluation.promise import BROKEN, CANNOT_TELL, HELD
from tactgate.policy.document import PolicyDocument
from tactgate.stats.metrics import ratio
from tactgate.stats.ragged import Array
from tactgate.stats.sequential import find_break, lowest_rate, trials_to_reveal

FALSE_ALARMS = 0.05  # the chance of ever saying `broken` of a promise that every batch keeps
TAIL = FALSE_ALARMS / 2  # the level of each end of the interval, and of the alarms together
STOP_GAP = 10  # This many blank spot checks in a row show where a reviewer stopped.
# These are the metrics that the monitor can test, and whether their promise is a ceiling.
_TESTABLE = (("selective_risk", True), ("error_capture", False), ("coverage", False))


class Limits(Struct, frozen=True):
    """The monitor watches these limits. Without a `max_risk`, no promise can be said to hold."""

    max_risk: float | None = None
    min_error_capture: float | None = None
    max_review: float | None = None
    risk_source: str = ""

    @staticmethod
    def of(policy: PolicyDocument) -> "Limits":
        """Return those of the objective's promises that labelled traffic can test."""
        promises = {
            (p.metric, p.ceiling): p for p in policy.objective.promises(policy.dev.expected)
        }
        risk, capture, coverage = map(promises.get, _TESTABLE)
        return Limits(
            risk.target if risk else None,
            capture.target if capture else None,
            round(1 - coverage.target, 12) if coverage else None,
            risk.source if risk else "",
        )

    def enough_checks(self) -> int:
        """Return about how many spot checks reveal, in one batch, a risk at twice the limit."""
        limit = min(max(self.max_risk or 0.1, 1e-4), 0.9)
        return trials_to_reveal(limit, min(2 * limit, (1 + limit) / 2), self.alarm_level())

    def alarm_level(self) -> float:
        return TAIL / (1 + (self.min_error_capture is not None) + (self.max_review is not None))


class Counts(NamedTuple):
    """Each array has a count for each batch, oldest first."""

    accepted: Array
    checks: Array  # accepted items that were drawn for a spot check
    answered: Array
    wrong: Array
    reached: Array  # checks down to where the reviewer stopped
    reached_wrong: Array
    queued: Array
    queue_answered: Array
    queue_wrong: Array


class Finding(Struct, frozen=True):
    """A finding compares a figure with its limit. `verdict` is None if nothing was promised."""

    estimate: float | None
    interval: tuple[float, float] | None
    limit: float | None
    verdict: str | None
    broken_in: tuple[int, int] | None = None  # the first and the last batch of the break
    limit_source: str = ""


def rows_reached(answered: Array) -> int:
    """Count the spot checks that a reviewer reached, which are a sample as their order is random.

    The blanks that show the stop are counted, which keeps the rule from looking ahead.
    """
    seen = np.concatenate([[0], answered.cumsum()])
    gaps = np.flatnonzero(seen[STOP_GAP:] == seen[:-STOP_GAP])
    return int(gaps[0]) + STOP_GAP if len(gaps) else len(answered)


def risk_interval(t: Counts) -> tuple[float, float]:
    """Bound the risk over all batches. One with no spot checks may be all right or all wrong."""
    if not (drawn := t.checks > 0).any():
        return 0.0, 1.0
    hits = np.stack([t.wrong, t.answered - t.wrong])[:, drawn]
    share = t.accepted[drawn].sum() / t.accepted.sum()
    wrong, right = share * lowest_rate(t.accepted[drawn], t.checks[drawn], hits, TAIL)
    return float(wrong), float(1 - right)


def _finding(
    estimate: float | None,
    bounds: tuple[float, float] | None,
    limit: float,
    within: bool | None,
    excess: Array,
    alarm: range | None,
) -> Finding:
    """Give the verdict on one figure. `held` needs every run of latest batches within the limit.

    `within` is what all batches show together, and `excess` each one's worst case over the limit.
    """
    if alarm or within is False:
        batches = alarm or range(len(excess))
        return Finding(estimate, bounds, limit, BROKEN, (batches[0], batches[-1]))
    lately = excess[::-1].cumsum().max() <= 1e-9
    return Finding(estimate, bounds, limit, HELD if within and lately else CANNOT_TELL)


def _is_within(bounds: tuple[float, float], limit: float) -> bool | None:
    return True if bounds[1] <= limit else False if bounds[0] > limit else None


def _most_escaped(t: Counts) -> Array:
    return t.accepted * (1 - (t.answered - t.wrong) / t.checks.clip(1))


def _risk(t: Counts, limits: Limits, bounds: tuple[float, float]) -> Finding:
    known = t.accepted * (t.answered > 0)
    estimate = ratio(float(known @ (t.wrong / t.answered.clip(1))), float(known.sum()))
    shown = None if estimate is None else bounds
    if (limit := limits.max_risk) is None:
        return Finding(estimate, shown, None, CANNOT_TELL)
    alarm = find_break(t.reached, t.reached_wrong, limit, limits.alarm_level())
    within = None if estimate is None else _is_within(bounds, limit)
    return _finding(estimate, shown, limit, within, _most_escaped(t) - limit * t.accepted, alarm)


def _capture(t: Counts, limits: Limits, risk: tuple[float, float]) -> Finding:
    # The queue is worked riskiest first, so a part of it says little of the rest.
    known = (t.queue_answered >= 0.9 * t.queued) & ((t.answered > 0) | (t.accepted == 0))
    caught = float(known @ (t.queued * t.queue_wrong / t.queue_answered.clip(1)))
    estimate = ratio(caught, caught + float(known @ (t.accepted * t.wrong / t.answered.clip(1))))
    most_caught = t.queue_wrong + t.queued - t.queue_answered
    least, most, accepted = (int(n.sum()) for n in (t.queue_wrong, most_caught, t.accepted))
    high = ratio(most, most + accepted * risk[0])
    low, high = ratio(least, least + accepted * risk[1]) or 0.0, 1.0 if high is None else high
    shown = None if (low, high) == (0, 1) else (low, high)
    if (limit := limits.min_error_capture) is None:
        return Finding(estimate, shown, None, None)
    # At the limit, this share of the errors that come to light would be found by spot checks.
    sampled = (1 - limit) * t.checks / t.accepted.clip(1)
    expected = sampled / (sampled + limit).clip(1e-12)
    alarm = find_break(t.wrong + most_caught, t.wrong, expected, limits.alarm_level())
    excess = limit * _most_escaped(t) - (1 - limit) * t.queue_wrong
    return _finding(estimate, shown, limit, _is_within((-high, -low), -limit), excess, alarm)


def _review_share(t: Counts, limits: Limits) -> Finding:
    items = t.accepted + t.queued
    share = float(t.queued.sum() / items.sum())
    if (limit := limits.max_review) is None:
        return Finding(share, None, None, None)
    alarm = find_break(items, t.queued, limit, limits.alarm_level())
    return _finding(share, None, limit, share <= limit or None, t.queued - limit * items, alarm)


def assess(counts: Counts, limits: Limits) -> tuple[str, dict[str, Finding]]:
    """Return the verdict and its findings. It is `held` only if every promised figure is."""
    bounds = risk_interval(counts)
    findings = {
        "selective_risk": replace(_risk(counts, limits, bounds), limit_source=limits.risk_source),
        "error_capture": _capture(counts, limits, bounds),
        "review_share": _review_share(counts, limits),
    }
    verdicts = {finding.verdict for finding in findings.values()}
    return next(v for v in (BROKEN, CANNOT_TELL, HELD) if v in verdicts), findings
