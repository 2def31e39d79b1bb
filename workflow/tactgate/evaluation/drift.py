"""Say when new items plainly differ from the dev items that a policy was fitted on."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from tactgate.policy.document import PolicyDocument
from tactgate.policy.votes import Softmax
from tactgate.stats.candidates import Samples
from tactgate.stats.ragged import Array

# A plain difference is both this large, in dev's standard deviations, and this unlikely as noise.
MIN_EFFECT = 0.5
MIN_Z = 4.0


def count_confidence(policy: PolicyDocument, samples: Samples) -> Counter[str]:
    """Sum the confidence channels that the policy uses, in totals that add up over shards."""
    sums = Counter[str]()
    answered = samples.spelling >= 0
    sums["answered"] = int(answered.sum())
    for name in policy.channels:
        values = samples.values(name)[answered]
        values = np.sort(values[~np.isnan(values)])  # sorted values are looked up faster
        sums[f"{name}:present"] = len(values)
        if scale := policy.features.scales.get(name):
            scores = scale(values)[0]
        elif isinstance(vote := policy.vote, Softmax):
            scores = (values - vote.mean) / vote.sd
        else:
            continue
        # Whole numbers add up to the same total in any sharding.
        sums[f"{name}:milli_z"] = int((1000 * scores.clip(-5, 5)).round().sum())
    return sums


def drift_warnings(
    policy: PolicyDocument, signals: Mapping[str, Array], sums: Mapping[str, int]
) -> list[str]:
    dev, warnings = policy.dev, []
    noise = np.sqrt(1 / len(signals["samples"]) + 1 / dev.fit.items)
    bar = max(MIN_EFFECT, MIN_Z * noise)
    for name, then in dev.profile.items():
        now = signals[name].mean()
        least = 0.2 * then.mean if name == "samples" else 0.05
        if abs(now - then.mean) > max(least, bar * then.sd):
            what = "The number of samples an item" if name == "samples" else f"The signal {name}"
            warnings.append(f"{what} averages {now:.3g} here, but {then.mean:.3g} on dev.")
    for name in policy.channels:
        present, answered = sums.get(f"{name}:present", 0), sums.get("answered", 0)
        if present < answered * dev.channel_coverage.get(name, 1) / 2:
            share = 1 - present / answered
            warnings.append(f"The policy uses {name}, which {share:.0%} of these answers lack.")
        elif abs(shift := sums.get(f"{name}:milli_z", 0) / 1000 / max(1, present)) > bar:
            side = "higher" if shift > 0 else "lower"
            warnings.append(f"{name} is far {side} here than on dev; is it on the same scale?")
    return [f"{warning} The policy's dev figures may not hold." for warning in warnings]
