"""Certify a bound on selective risk by fixed-sequence testing (Learn-then-Test).

The fitting part of dev proposes policies, from the strictest to the loosest. The calibration part,
which no fit has seen, tests them in that order with the exact binomial tail, and testing stops at
the first failure. If future items are drawn like dev's, independently, the chance of certifying a
policy whose true risk exceeds the limit is at most 1 − confidence (Angelopoulos et al. 2021).
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tactgate.policy.document import Certificate
from tactgate.policy.objectives import RiskLimit
from tactgate.stats.metrics import binomial_tail
from tactgate.stats.ragged import Array

SEQUENCE_LENGTH = 40


class PolicySequence(NamedTuple):
    """Each array has an entry or a row for each policy, from the strictest to the loosest."""

    # These two are predicted without the gold of any calibration item.
    predicted_risk: Array
    predicted_coverage: Array
    # These two have a column for each calibration item.
    accepted: Array
    wrong: Array
    unit: Array | None  # each calibration item's group, or None if items are independent

    def design_effects(self) -> Array:
        """Return how many times each risk's variance exceeds that of independent items."""
        effects = np.ones(len(self.accepted))
        if self.unit is not None:
            for at, (accepted, wrong) in enumerate(zip(self.accepted, self.wrong, strict=True)):
                residual = wrong[accepted] - wrong[accepted].sum() / max(accepted.sum(), 1)
                if independent := (residual**2).sum():
                    effects[at] = (
                        np.bincount(self.unit[accepted], residual) ** 2
                    ).sum() / independent
        return effects.clip(1)


def fixed_sequence_test(
    sequence: PolicySequence, limit: RiskLimit
) -> tuple[int | None, Certificate]:
    """Return the index of the loosest policy that passes, or None, and the certificate.

    The test starts at the policy that is predicted to pass most easily. If items come in groups,
    it runs on an effective sample size. That is an approximation, so nothing is called certified.
    """
    items = sequence.accepted.shape[1]
    if not len(sequence.accepted):
        return None, Certificate(False, items)
    expected = sequence.predicted_coverage * items
    predicted = binomial_tail(sequence.predicted_risk * expected, expected, limit.max_risk)
    start = int(predicted.round(12).argmin())
    trials, errors = sequence.accepted.sum(1), (sequence.accepted & sequence.wrong).sum(1)
    effects = sequence.design_effects()
    p_values = binomial_tail(errors / effects, trials / effects, limit.max_risk)
    passed = int(np.logical_and.accumulate(p_values[start:] <= limit.alpha).sum())
    if not passed:
        return None, Certificate(False, items)
    last = start + passed - 1
    return last, Certificate(sequence.unit is None, items, int(trials[last]), int(errors[last]))


def describe_certificate(
    certificate: Certificate, limit: RiskLimit, tries: Mapping[str, Any] | None = None
) -> str:
    """Describe a test that passed. `tries` counts the requests tested on the same items."""
    risk, confidence = f"{limit.max_risk:.3g}", f"{limit.confidence:.3g}"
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
