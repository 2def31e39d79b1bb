"""Select the loosest threshold whose risk can be certified."""

import math

import numpy as np

from tactgate.fitting.certificate import (
    SEQUENCE_LENGTH,
    PolicySequence,
    describe_certificate,
    fixed_sequence_test,
)
from tactgate.fitting.gates.cross_fitting import CrossFitted
from tactgate.policy.document import Certificate
from tactgate.policy.gates import PROBABILITY, REVIEW_ALL, Condition, Gate, Signal
from tactgate.policy.objectives import RiskLimit, floor_threshold
from tactgate.stats import ragged
from tactgate.stats.labelled import FITTING_SHARE
from tactgate.stats.metrics import binomial_tail
from tactgate.stats.ragged import Array

POWER_Z = 0.84  # The estimate of the items needed aims to succeed four times in five.
MIN_USEFUL_COVERAGE = 0.1


def certify_gate(
    dev: CrossFitted, limit: RiskLimit, grouped: bool
) -> tuple[Gate, Certificate, str]:
    """Return the gate, its certificate, and a sentence about them."""
    table, template = dev.table, dev.policy.gate
    signal: Signal = PROBABILITY if PROBABILITY in table else "support"
    score, wrong, calibration = table[signal], ~table["correct"], table["calibration"]
    proposed = np.sort(score[template.decidable(table) & ~calibration])
    places = np.arange(SEQUENCE_LENGTH if len(proposed) else 0) * len(proposed) // SEQUENCE_LENGTH
    gates = [
        Gate("RISK_BOUND", (Condition(signal, threshold),), min_samples=template.min_samples)
        for threshold in sorted({*map(floor_threshold, proposed[places])}, reverse=True)
    ]
    accepts = np.array([*map(dev.accepts, gates)], bool).reshape(-1, len(score))
    # The score's own risk is smoother than the few errors that the fitting part holds.
    fitting, risk = accepts & ~calibration, 1 - score if signal == PROBABILITY else wrong * 1.0
    tested = accepts[:, calibration]
    sequence = PolicySequence(
        ragged.divide(fitting @ risk, fitting.sum(1)),
        fitting.sum(1) / max(1, (~calibration).sum()),
        tested,
        np.broadcast_to(wrong[calibration], tested.shape),
        table["unit"][calibration] if grouped else None,
    )
    passed, certificate = fixed_sequence_test(sequence, limit)
    if passed is not None:
        return gates[passed], certificate, describe_certificate(certificate, limit)

    least = math.ceil(math.log(limit.alpha) / math.log(1 - limit.max_risk) / (1 - FITTING_SHARE))
    needed = _items_needed(accepts, wrong, sequence.design_effects(), limit)
    needed = needed and max(needed, least, len(score) * 5 // 4)
    sentence = (
        f"Could not certify a risk of at most {limit.max_risk:.3g} with confidence "
        f"{limit.confidence:.3g}, so the gate reviews everything. "
    )
    if needed:
        sentence += f"The request needs about {needed:,} labelled items."
    else:
        sentence += (
            "No threshold met the request on dev, so it needs better signals; even with no errors "
            f"it would need {least:,} labelled items."
        )
    failed = Certificate(False, certificate.calibration_items, items_needed=needed)
    return REVIEW_ALL, failed, sentence


def _items_needed(accepts: Array, wrong: Array, effects: Array, limit: RiskLimit) -> int | None:
    """Return how many dev items would probably suffice, if the risks seen on dev are true."""
    trials, needs = 1.05 ** np.arange(400), []
    for accepted, effect in zip(accepts, effects, strict=True):
        if (coverage := accepted.mean()) >= MIN_USEFUL_COVERAGE:
            risk = wrong[accepted].mean()
            errors = risk * trials + POWER_Z * np.sqrt(trials * risk * (1 - risk))
            enough = trials[binomial_tail(errors, trials, limit.max_risk) <= limit.alpha]
            needs += [*enough[:1] * effect / coverage / (1 - FITTING_SHARE)]
    return int(float(f"{min(needs):.2g}")) if needs else None
