"""Put a table's samples in the order drawn, to replay them for a policy that stops early."""

import numpy as np

from tactgate.base.errors import InputError
from tactgate.policy.document import PolicyDocument
from tactgate.stats import ragged
from tactgate.stats.candidates import Samples
from tactgate.stats.ragged import Array
from tactgate.stats.sample_order import SORTED, Order, strongest_order
from tactgate.tables.fingerprints import fingerprint, mix, uniform
from tactgate.tables.items import Items


def draw_order(items: Items, seed: int) -> Array | slice:
    """Return the rows in order of `sample_index`, or shuffled for an item that has none.

    The shuffle depends only on the seed, the id and the samples, and not on the file's row order.
    """
    if items.numbered.all():
        return slice(None)
    samples, chosen = items.samples, np.flatnonzero(~items.numbered)
    order, rows = np.arange(len(samples.spelling)), samples.rows_of(chosen)
    each = samples.tokens, *(c for _, c in sorted(samples.confidence.items())), samples.model
    content = [column for column in (*each, samples.spelling) if column is not None]
    prints = fingerprint(items.ids)[chosen]
    for block, span in ragged.blocks(samples.sizes[chosen]):
        sizes, own = samples.sizes[chosen[block]], rows[span]
        item = ragged.owners(sizes)
        canonical = own[np.lexsort([*(column[own] for column in content), item])]
        place = (np.arange(len(own)) - ragged.offsets_of(sizes)[item]).astype(np.uint64)
        keys = uniform(prints[block][item] ^ mix(place), seed, "draws")
        order[own] = canonical[ragged.sort_within(sizes, keys)]
    return order


def refuse_sorted(order: Order) -> None:
    if order.strength >= SORTED:
        raise InputError(
            f"trajectories: within an item, sample_index sorts the samples by {order.by}, so they "
            "cannot be replayed for `stopping`. Number them in the order drawn or, if they are "
            "independent and none was dropped, leave sample_index out"
        )


def as_drawn(policy: PolicyDocument, items: Items) -> Samples:
    """Return the items' samples in the order that the policy is to see them."""
    if not policy.stopping:
        return items.samples
    samples = items.samples.select(slice(None), draw_order(items, policy.dev.fit.seed))
    if (order := strongest_order(samples)).strength >= SORTED:
        # Logs that end where the policy stopped can look sorted: a dissent is then often last.
        seen = policy.replay(next(samples.blocks())[2].samples)
        if (seen["samples_used"] < seen["samples"]).mean() > 0.5:
            refuse_sorted(order)
    return samples
