"""Implement the TACT paper's baseline votes. They need confidences strictly between 0 and 1."""

import numpy as np

from tactgate.policy.votes import tact_weights
from tactgate.stats import ragged
from tactgate.stats.candidates import MAIN_CHANNEL, Candidates
from tactgate.stats.discrimination import cross_item_auc, discriminate
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.ragged import Array
from tactgate.stats.tempering import temper

CISC_POWERS = (0.25, 0.5, 1.0, 2.0, 4.0)
SIGNED_POWERS = (-4.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 4.0)
ECE_BINS = 10
MAX_ECE = 0.1
AUC_BAND = (0.45, 0.55)


def accuracy(items: LabelledItems, weights: Array) -> float:
    """Return the accuracy of the answers that the given candidate weights would ship."""
    return float(items.right[items.candidates.best(weights)].mean())


def power_weights(candidates: Candidates, power: float) -> Array:
    """Return Σ c^g for each candidate, or Σ (1 − c)^|g| for a negative power g."""
    channel = candidates.channel()
    return channel.candidate_sum((channel.value if power > 0 else 1 - channel.value) ** abs(power))


def best_power(items: LabelledItems, powers: tuple[float, ...]) -> float:
    """Return the most accurate power, or the earliest such power on a tie."""
    return max(powers, key=lambda power: accuracy(items, power_weights(items.candidates, power)))


def calibration_error(confidence: Array, correct: Array) -> float:
    bins = np.minimum((confidence * ECE_BINS).astype(int), ECE_BINS - 1)
    return float(np.abs(np.bincount(bins, correct - confidence)).sum() / len(confidence))


def ece_power(dev: LabelledItems) -> float:
    """Trust confidence only if it is calibrated."""
    return float(calibration_error(dev.samples.confidence[MAIN_CHANNEL], dev.correct) <= MAX_ECE)


def auc_power(dev: LabelledItems) -> float:
    """Follow or reverse confidence by one AUC that ignores item boundaries."""
    auc = cross_item_auc(dev.samples.confidence[MAIN_CHANNEL], dev.correct)
    return 0.0 if auc is None else float(auc >= AUC_BAND[1]) - float(auc <= AUC_BAND[0])


def most_confident(candidates: Candidates) -> Array:
    """Give weight 1 to the answer of each item's most confident sample, the earliest on a tie."""
    samples = candidates.samples
    order = np.lexsort((-samples.confidence[MAIN_CHANNEL], ragged.owners(samples.sizes)))
    key = samples.key_of[samples.spelling[order[ragged.offsets_of(samples.sizes)[:-1]]]]
    return (candidates.key == key[candidates.item]).astype(float)


def per_item_weights(candidates: Candidates, right: Array) -> Array:
    """Return TACT weights, with each item's γ from its own unshrunk D against `right`."""
    d = np.nan_to_num(discriminate(candidates.channel(), right)["d"]).clip(-0.99, 0.99)
    values, index = np.unique(d, return_inverse=True)
    gammas = np.array([temper(value, se=1.0, p_bar=0.5, nu=0.0)[1] for value in values])
    return tact_weights(candidates, gammas[index])


def baseline_weights(dev: LabelledItems, test: LabelledItems) -> dict[str, Array]:
    """Return every baseline's weights for the test candidates. The two oracles read test labels."""
    powers = {
        **{f"cisc_{power:g}": power for power in CISC_POWERS},
        "cisc_tuned": best_power(dev, (0.0, *CISC_POWERS)),
        "signed_grid": best_power(dev, SIGNED_POWERS),
        "ece_gate": ece_power(dev),
        "auc_gate": auc_power(dev),
        "oracle": best_power(test, SIGNED_POWERS),
    }
    candidates = test.candidates
    top = candidates.best(candidates.count)
    plurality = np.arange(len(candidates.count)) == top[candidates.item]
    return {name: power_weights(candidates, power) for name, power in powers.items()} | {
        "best_confidence": most_confident(candidates),
        "per_item_naive": per_item_weights(candidates, plurality),
        "per_item_oracle": per_item_weights(candidates, test.right),
    }
