"""Certify a bound on selective risk by fixed-sequence testing (Learn-then-Test).

The fitting part of dev proposes thresholds and their order. The calibration part, which no fit has
touched, tests them in that order with the exact binomial tail and stops at the first failure. So
if future items are drawn like dev items, independently, the chance of certifying a threshold whose
true risk exceeds the bound is at most 1 − confidence (Angelopoulos et al. 2021).
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tactgate.fitting.gates.cross_fitting import CrossFitted
from tactgate.policy.document import Certificate
from tactgate.policy.gates import PROBABILITY, REVIEW_ALL, Condition, Gate, Signal
from tactgate.policy.objectives import MaxRisk, floor_threshold
from tactgate.stats import ragged
from tactgate.stats.labelled import FITTING_SHARE
from tactgate.stats.metrics import binomial_tail
from tactgate.stats.ragged import Array

THRESHOLDS = 40
POWER_Z = 0.84  # the estimate of items needed aims to succeed four times in five
MIN_USEFUL_COVERAGE = 0.1


def climb(
    risk: Array, expected: Array, errors: Array, trials: Array, max_risk: float, level: float
) -> int | None:
    """The last rung that passes, starting from the one whose `risk` and `expected` trials, both
    foreseen without the tested items, would pass most easily."""
    start = int(binomial_tail(risk * expected, expected, max_risk).round(12).argmin())
    tails = binomial_tail(errors, trials, max_risk)
    passed = int(np.logical_and.accumulate(tails[start:] <= level).sum())
    return start + passed - 1 if passed else None


class Ladder:
    """Thresholds from the strictest down, with what each part of dev says of them."""

    def __init__(self, measured: CrossFitted, confidence: float, grouped: bool) -> None:
        table, self.level = measured.table, 1 - confidence
        signal: Signal = PROBABILITY if PROBABILITY in table else "support"
        score, error, kept = table[signal], ~table["correct"], table["calibration"]
        proposed = np.sort(score[measured.decider.gate.decidable(table) & ~kept])
        places = np.arange(THRESHOLDS if len(proposed) else 0) * len(proposed) // THRESHOLDS
        thresholds = np.unique([floor_threshold(s) for s in proposed[places]])[::-1]
        least = measured.decider.gate.min_samples
        self.gates = [
            Gate("RISK_BOUND", (Condition(signal, threshold),), min_samples=least)
            for threshold in thresholds.tolist()
        ]
        accepts = np.array([*map(measured.accepts, self.gates)], bool).reshape(-1, len(score))
        # The model's own risk is smoother than the few errors that the fitting part holds.
        risk = 1 - score if signal == PROBABILITY else error
        fitting, tested = accepts & ~kept, accepts & kept
        accepted = fitting.sum(1)
        self.expected_risk = ragged.divide(fitting @ (risk * 1.0), accepted)
        self.expected_trials = accepted * kept.sum() / max(1, (~kept).sum())
        self.coverage = accepts.sum(1) / max(1, len(score))
        self.risk = ragged.divide((accepts & error).sum(1), accepts.sum(1))
        self.trials, self.errors = tested.sum(1), (tested & error).sum(1)
        self.inflation = np.ones(len(accepts))
        if grouped:
            unit = table["unit"]
            self.inflation = np.array([design_effect(error[a], unit[a]) for a in tested])

    def climb(self, max_risk: float) -> int | None:
        """The loosest threshold that passes, starting from the one expected to pass most easily."""
        if not self.gates:
            return None
        tested = self.errors / self.inflation, self.trials / self.inflation
        return climb(self.expected_risk, self.expected_trials, *tested, max_risk, self.level)

    def items_needed(self, max_risk: float) -> int | None:
        """Dev items that would probably suffice, if the risks seen on dev are the true ones."""
        trials = 1.05 ** np.arange(400)
        needs = []
        for risk, coverage, factor in zip(self.risk, self.coverage, self.inflation, strict=True):
            errors = risk * trials + POWER_Z * np.sqrt(trials * risk * (1 - risk))
            enough = trials[binomial_tail(errors, trials, max_risk) <= self.level]
            if coverage >= MIN_USEFUL_COVERAGE and len(enough):
                needs.append(enough[0] * factor / coverage / (1 - FITTING_SHARE))
        return int(float(f"{min(needs):.2g}")) if needs else None


def design_effect(error: Array, unit: Array) -> float:
    """How many times the error rate's variance exceeds that of independent items; at least 1."""
    residual = error - error.mean() if len(error) else error
    independent = float((residual**2).sum())
    return max(1.0, (np.bincount(unit, residual) ** 2).sum() / independent) if independent else 1.0


def certify(
    measured: CrossFitted, request: MaxRisk, grouped: bool
) -> tuple[Gate, Certificate, str]:
    """The gate, its certificate, and a sentence on it.

    With `grouped`, items are not independent. The test then runs on an effective sample size,
    which is an approximation, and the result is never called certified.
    """
    max_risk, confidence = request.max_risk, request.confidence
    ladder, kept = Ladder(measured, confidence, grouped), int(measured.table["calibration"].sum())
    asked = f"a risk of at most {max_risk:.3g} with confidence {confidence:.3g}"
    if (step := ladder.climb(max_risk)) is not None:
        errors, trials = int(ladder.errors[step]), int(ladder.trials[step])
        certificate = Certificate(not grouped, kept, trials, errors)
        return ladder.gates[step], certificate, certified(certificate, request)
    floor = math.ceil(math.log(1 - confidence) / math.log(1 - max_risk) / (1 - FITTING_SHARE))
    needed = ladder.items_needed(max_risk)
    needed = needed and max(needed, floor, len(measured.table["correct"]) * 5 // 4)
    sentence = f"Could not certify {asked}, so the gate reviews everything. "
    if needed:
        sentence += f"The request needs about {needed:,} labelled items."
    else:
        sentence += (
            "No threshold met the request on dev, so it needs better signals; even with no errors "
            f"it would need {floor:,} labelled items."
        )
    return REVIEW_ALL, Certificate(False, kept, items_needed=needed), sentence


def certified(
    certificate: Certificate, request: MaxRisk, tries: Mapping[str, Any] | None = None
) -> str:
    """The sentence on a test that passed. `tries` counts the requests tested on the same items."""
    risk, confidence = f"{request.max_risk:.3g}", f"{request.confidence:.3g}"
    evidence = (
        f"{certificate.errors} error(s) in {certificate.accepted} accepted of "
        f"{certificate.calibration_items} untouched dev items"
    )
    if not certificate.certified:
        return (
            f"The gate aims at a risk of {risk} ({evidence}), with no guarantee: items are split "
            "by group, and a certificate needs independent items."
        )
    if not tries or tries["count"] < 2:
        return f"Certified a risk of at most {risk} with confidence {confidence}: {evidence}."
    worth = f"only {left:.3g}" if (left := tries["confidence_left"]) > 0 else "none"
    return (
        f"A risk of at most {risk} passed its test ({evidence}), but {tries['count']} requests "
        f"have been tried on these items, so the confidence that is left is {worth}, not "
        f"{confidence}. New items, such as the holdout, test it afresh."
    )
