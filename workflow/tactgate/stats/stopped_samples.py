"""Recognise samples that were stopped early, by each item's count following its first samples.

A stopping rule leaves two signs. Whether an item ends after k samples can be told from those k.
And an item's last sample is no ordinary one, since it settled the matter. Counts that were fixed
beforehand by difficulty, or samples that were lost on hard items, leave only a weak first sign.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates, Samples, at
from tactgate.stats.ragged import Array
from tactgate.stats.sample_order import SORTED, strongest_order

PLAIN = 0.3  # this share of the variance in where items end is enough by itself
WEAK = 0.1  # this share is enough if the items' last samples stand out too
Z = 4.5  # the standard errors that count as beyond chance
RARE = 0.05  # at a count where a rule waits for agreement, others end this much as often
PADDING = 0.8  # the share of blank samples that must be trailing to count as padding
MIN_VARIANCE = 5.0  # any less is only the smoothing of rates that are 0 or 1 within each part
MIN_PART = 20  # items in a group that may have a count of its own
MIN_EXPECTED = 2  # the least variance of a cell in the test of last samples
MAX_COUNTS = 64  # only so many of the commonest counts are looked at
_PRIOR_ITEMS = 2


def _parts(samples: Samples, group: Array) -> Array:
    """Number the parts that may have counts of their own: groups, and items' commonest models."""
    part = group.astype(np.int64) + 1
    part *= np.bincount(part)[part] >= MIN_PART
    if samples.model is not None:
        # A cascade's first model is in every item, so its items stay together.
        models = len(samples.models) + 1
        present = np.unique(ragged.owners(samples.sizes) * models + samples.model + 1) % models
        rank = np.bincount(present, minlength=models).argsort(kind="stable").argsort()
        part = part * models + ragged.segment_max(rank[samples.model + 1], samples.sizes, 0)
    return np.unique(part, return_inverse=True)[1]


def _without_padding(samples: Samples) -> Samples:
    """Drop the blanks after items' last answers if most blanks are such, and only fill a table."""
    blank, starts = samples.spelling < 0, ragged.offsets_of(samples.sizes)[:-1]
    place = ragged.spans(np.ones_like(starts), samples.sizes)
    sizes = ragged.segment_max(place * ~blank, samples.sizes, 0)
    if (samples.sizes - sizes).sum() < PADDING * blank.sum():
        return samples
    return replace(samples.select(slice(None), ragged.spans(starts, sizes)), sizes=sizes)


def _shuffle_if_sorted(samples: Samples) -> Samples:
    """Shuffle samples that were sorted. A lone dissent says nothing, as a rule may stop on it."""
    candidates = Candidates(samples)
    disputed = np.flatnonzero(candidates.answered - candidates.item_max(candidates.count) > 1)
    if not len(disputed):
        return samples
    if strongest_order(samples.select(disputed, samples.rows_of(disputed))).strength < SORTED:
        return samples
    keys = np.random.default_rng(0).random(len(samples.spelling))
    return samples.select(slice(None), ragged.sort_within(samples.sizes, keys))


def _left_out_rate(cell: Array, ends: Array, prior: Array | float) -> Array:
    """Predict whether each item ends from the other items of its cell."""
    _, cell, size = np.unique(cell, return_inverse=True, return_counts=True)
    others = np.bincount(cell, ends)[cell] - ends
    return (others + _PRIOR_ITEMS * prior) / (size[cell] - 1 + _PRIOR_ITEMS)


def _predictions(candidates: Candidates, part: Array, ends: Array, base: Array) -> Iterator[Array]:
    """Predict from how far the first samples agree, with the leader or each confidence as well."""
    k = candidates.samples.sizes[0]
    cell = part * (k + 1) + candidates.item_max(candidates.count)
    yield (by_agreement := _left_out_rate(cell, ends, base))
    leader = at(candidates.key, candidates.best(candidates.count), -1)
    yield _left_out_rate((cell << 32) + leader, ends, by_agreement)
    for _, values in sorted(candidates.samples.confidence.items()):
        known = ~np.isnan(values := values.reshape(-1, k))
        mean = ragged.divide(np.where(known, values, 0).sum(axis=1), known.sum(axis=1))
        quarter = np.quantile(mean, [0.25, 0.5, 0.75]).searchsorted(mean)
        yield _left_out_rate(4 * cell + quarter, ends, by_agreement)


def _explained(candidates: Candidates, part: Array) -> float:
    """Return the share of the variance in ending that first samples explain, if beyond chance.

    It is 1 if there is a count at which only the items whose answers all agree ever end.
    """
    samples, starts = candidates.samples, ragged.offsets_of(candidates.samples.sizes)
    counts, items = np.unique(samples.sizes, return_counts=True)
    gains, variance = np.zeros((2 + len(samples.confidence), candidates.items)), 0.0
    # An item with every answer was not stopped, though it took fewer tries than others.
    short = candidates.answered < candidates.answered.max()
    for k in counts[np.argsort(-items[:-1], kind="stable")[:MAX_COUNTS]].tolist():
        reach = np.flatnonzero(samples.sizes >= k)
        if k and (ends := ((samples.sizes == k) & short)[reach] * 1.0).any():
            rows = (starts[reach, None] + np.arange(k)).ravel()
            first = Candidates(replace(samples.select(reach, rows), sizes=np.full(len(reach), k)))
            base = _left_out_rate(part[reach], ends, ends.mean())
            expected = base[disputed := first.distinct > 1].sum()
            if expected >= Z**2 and ends[disputed].sum() <= RARE * expected:
                return 1.0
            predicted = np.array(list(_predictions(first, part[reach], ends, base)))
            gains[:, reach] += (ends - base) ** 2 - (ends - predicted) ** 2
            variance += ((ends - base) ** 2).sum()
    totals = gains.sum(axis=1)
    plain = totals[totals > Z * np.linalg.norm(gains, axis=1)]
    return float(plain.max() / max(variance, MIN_VARIANCE)) if len(plain) else 0.0


def _last_samples_stand_out(candidates: Candidates) -> bool:
    """Test whether items with the same counts end on a leading answer as often as chance has it."""
    sizes, leads = candidates.samples.sizes, candidates.leaders(candidates.count)
    leading, top = np.zeros(len(candidates.samples.spelling)), candidates.item_max(candidates.count)
    leading[candidates.row] = leads[candidates.sample_candidate]
    given = sizes > 0
    chance = candidates.item_sum(candidates.count * leads)[given] / sizes[given]
    last = leading[ragged.offsets_of(sizes)[1:][given] - 1]
    cell = np.unique(((sizes << 32) + top)[given], return_inverse=True)[1]
    excess, variance = np.bincount(cell, last - chance), np.bincount(cell, chance * (1 - chance))
    if not (cells := np.count_nonzero(usable := variance >= MIN_EXPECTED)):
        return False
    # The cube root of a chi-squared variable is nearly normal (Wilson and Hilferty).
    root, spread = np.cbrt((excess[usable] ** 2 / variance[usable]).mean()), 2 / (9 * cells)
    return bool(root > 1 - spread + Z * spread**0.5)


def looks_stopped(samples: Samples, group: Array) -> bool:
    """Say whether a rule stopped these samples early. `group` is -1 for an item without one."""
    part, samples = _parts(samples, group), _without_padding(samples)
    if len(np.unique(samples.sizes)) < 2:
        return False
    share = _explained(candidates := Candidates(_shuffle_if_sorted(samples)), part)
    return share >= PLAIN or (share >= WEAK and _last_samples_stand_out(candidates))
