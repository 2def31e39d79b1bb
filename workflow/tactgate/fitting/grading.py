"""Grade the answers that a policy would ship on dev."""

import numpy as np

from tactgate.answers.records.record_reader import is_accepted
from tactgate.stats.candidates import at
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.ragged import Array


def is_right(dev: LabelledItems, spelling: Array) -> Array:
    """Return whether each item's answer is right. An answer that nothing grades is wrong."""
    samples = dev.samples
    right = at(dev.right, dev.candidates.find(spelling), False)
    right |= (spelling == samples.primary) & dev.primary_correct
    if dev.gold_keys is not None:
        items = np.flatnonzero(samples.is_assembled(spelling))
        right[items] = list(
            map(is_accepted, samples.keys_at(spelling[items]), dev.gold_keys[items])
        )
    return right


def is_ungraded(dev: LabelledItems, spelling: Array) -> Array:
    """Mark the assembled records that nothing grades, because verdicts are only on samples."""
    if dev.gold_keys is None:
        return np.zeros(len(dev), bool)
    return dev.samples.is_assembled(spelling) & ~np.fromiter(map(len, dev.gold_keys), bool)


def has_one_right_answer(dev: LabelledItems) -> bool:
    """Return whether one gold answer for each item could stand in for dev's verdicts.

    It could if some item has wrong answers beside a right one, and none has two right answers.
    """
    right = dev.candidates.item_count(dev.right)
    return bool(right.max(initial=0) <= 1 and ((right == 1) & (dev.candidates.distinct > 1)).any())
