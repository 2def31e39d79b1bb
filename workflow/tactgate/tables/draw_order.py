"""Replaying a table for a policy that stops early: the order of draws, and the further columns."""

import numpy as np
import pyarrow as pa

from tactgate.base.errors import InputError
from tactgate.policy.document import PolicyDocument
from tactgate.policy.features import Columns
from tactgate.policy.field_votes import assembled_as
from tactgate.policy.stages import ALL_SAMPLES, arrange, first_samples
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates, Samples
from tactgate.stats.ragged import Array
from tactgate.stats.sample_order import SORTED, Order, strongest_order
from tactgate.tables.fingerprints import fingerprint, mix, uniform
from tactgate.tables.items import Items
from tactgate.tables.parquet import with_nulls

_BESIDE = ("answer", "accept", "trust", "agreement", "tokens")


def draw_order(items: Items, seed: int) -> Array | slice:
    """Rows by `sample_index`. An item without one is shuffled by a seeded hash of its id, from an
    order that its samples alone fix, so that the order of the file's rows changes nothing."""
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
    """The items' samples as the policy is to be given them."""
    if not policy.stopping:
        return items.samples
    samples = items.samples.select(slice(None), draw_order(items, policy.dev.fit.seed))
    if (order := strongest_order(samples)).strength >= SORTED:
        # Logs that end where the policy stopped can look sorted: a dissent is then often last.
        seen = policy.stopping.replay(policy, next(samples.blocks())[2].samples)
        if (seen["samples_used"] < seen["samples"]).mean() > 0.5:
            refuse_sorted(order)
    return samples


def beside_all_samples(
    policy: PolicyDocument, candidates: Candidates, group: Array | None, used: Array
) -> Columns:
    """The further columns of a policy that stopped after `used` samples. Votes are compared on
    every sample, so its own vote's answer is among them."""
    seen = policy.on_all_samples.decide(candidates, group)
    seen["accept"] = seen["reason"] == 0
    seen["trust"] = policy.gate.trust(seen, seen["accept"])
    drawn, spent = (
        arrange(candidates.samples, policy.features)[0],
        np.full(candidates.items, np.nan),
    )
    seen["tokens"] = spent
    if drawn.tokens is not None:
        spent = _tokens(first_samples(drawn, np.arange(candidates.items), used)[0])
        seen["tokens"] = _tokens(policy.features.narrow(candidates).samples)
    voted = f"answer_{policy.vote.method}"
    beside = assembled_as(seen, voted, voted) | assembled_as(seen, "answer", "answer" + ALL_SAMPLES)
    beside |= {voted: seen[voted], "tokens_used": spent}
    return beside | {name + ALL_SAMPLES: seen[name] for name in _BESIDE}


def replay_columns(items: Items, columns: Columns) -> dict[str, pa.Array]:
    names = "needs_samples", "tokens_used", *(name + ALL_SAMPLES for name in _BESIDE)
    return {
        n: items.shown(columns[n]) if n.startswith("answer") else with_nulls(columns[n])
        for n in names
    }


def _tokens(samples: Samples) -> Array:
    """Of each item; NaN if any of its samples has no count."""
    return np.bincount(ragged.owners(samples.sizes), samples.tokens, len(samples.sizes)) * 1.0
