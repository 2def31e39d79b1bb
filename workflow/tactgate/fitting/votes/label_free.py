"""Estimate γ without gold, by taking each item's consensus answer for the right one.

This is the label-free TACT of Ko ("Trust-Anchored Confidence Tempering"). It assumes that the
consensus is usually right. Where it is usually wrong, γ takes the wrong sign, and no alarm need
fire. `semi` takes the sign from labelled items for that reason.
"""

import math
from typing import Any

import numpy as np

from tactgate.base.structs import from_json
from tactgate.policy.votes import VOTES, AnyVote
from tactgate.stats import ragged
from tactgate.stats.candidates import MAIN_CHANNEL, Candidates, Samples, is_measured
from tactgate.stats.discrimination import aggregate_items, aggregate_table, discriminate
from tactgate.stats.labelled import LabelledItems, large_groups, rounded
from tactgate.stats.ragged import Array
from tactgate.stats.tempering import MIN_INFORMATIVE_ITEMS, temper

METHODS = tuple(name for name, vote in VOTES.items() if vote.label_free)

NU = 2.326
GAMMA_CAP = 2.0
MARGIN_QUANTILE = 0.4
HALF_SPLITS = 20
MIN_SPLIT_SAMPLES = 4
RESAMPLES = 200
MIN_ETA = 0.2
MIN_EFFECTIVE_SHARE = 0.5
MAX_DECOUPLING = 0.05
MIN_DISCRIMINANT = 0.02
MIN_GATED_ITEMS = 50
MIN_GROUP_ITEMS = 60
MIN_GATED_IN_GROUP = 25
GATED_SHARE_OF_GROUP = 0.4
SIGN_Z = 1.0
DECIMALS = 9  # Sums that are equal as fractions must tie as floats.

ALARMS = {
    "E1_duplicates": "most items' samples are largely copies of one another",
    "E2_margin": "confidence follows the consensus more where it is narrow than where it is wide",
    "E3_root": "an item's halves agree too seldom to tell how often the consensus is right",
    "E4_size": "too few items have a clear consensus, a dissenting sample and confidences for both",
}


def fit_label_free(
    method: str,
    samples: Samples,
    duplicate_group: Array,
    group: Array | None,
    labelled: LabelledItems | None,
) -> tuple[AnyVote, dict[str, Any]]:
    """Return the vote to freeze, and the diagnostics behind it.

    `duplicate_group` has a number for each sample. Only `label_free_group` reads `group`, which
    has a name or None for each item, and only `semi` reads `labelled`.
    The order of the samples within an item changes nothing.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    found = _estimate(samples, duplicate_group, MIN_GATED_ITEMS, check_margin=method != "semi")
    if method == "semi":
        found = _signed_by_labels(found, labelled)
    vote = {"method": method, "gamma": found["gamma"]}
    if method == "label_free_group":
        found["groups"] = _estimate_groups(samples, duplicate_group, group)
        vote["groups"] = {name: own["gamma"] for name, own in found["groups"].items()}
    vote["sign_verified"] = method == "semi" and found["gamma"] != 0
    diagnostics = {"method": method, "sign_verified": vote["sign_verified"], **found}
    return from_json(vote, VOTES[method]), diagnostics


class _Consensus:
    """The consensus is each item's top answer when a group of duplicates counts as one sample."""

    def __init__(self, samples: Samples, duplicate_group: Array) -> None:
        self.candidates = candidates = Candidates(samples)
        number = duplicate_group[candidates.row]
        by_group = ragged.sort_within(candidates.answered, number)
        _, lengths = ragged.runs(ragged.run_heads(candidates.sample_item, number[by_group]))
        copies = np.empty(len(number), dtype=np.int64)
        copies[by_group] = lengths.repeat(lengths)
        # Samples with one answer and one weight are interchangeable, so this order is canonical.
        order = ragged.sort_within(candidates.count, copies)
        self.weight = 1 / copies[order]
        self.ranked = is_measured(samples.values(MAIN_CHANNEL)[candidates.row[order]])
        # An item's m samples are worth m²/Σ(group size²) independent ones. This is that over m.
        self.effective_share = ragged.divide(
            candidates.answered, np.bincount(candidates.sample_item, copies, candidates.items)
        )

        mass = self._candidate_sum(self.weight)
        top = candidates.best(mass.round(DECIMALS))
        self.is_top = np.arange(len(mass)) == top[candidates.item]
        dissent = mass * ~self.is_top
        lead = candidates.item_max(mass) - candidates.item_max(dissent)
        self.margin = ragged.divide(lead, candidates.item_sum(mass)).round(DECIMALS)
        self.rivals = ragged.divide(
            candidates.item_sum(dissent) ** 2, candidates.item_sum(dissent**2)
        )
        self.contested = candidates.distinct > 1

    def _candidate_sum(self, per_sample: Array) -> Array:
        return np.bincount(
            self.candidates.sample_candidate, per_sample, len(self.candidates.count)
        ).astype(float)

    def margin_quantile(self, level: float) -> float:
        """Return a quantile of contested items' margins. Unanimous items would push it to 1."""
        return round(float(np.quantile(self.margin[self.contested], level)), DECIMALS)

    def discrimination(self, gated: Array) -> dict[str, Any]:
        """Return pooled D against the consensus. Duplicates lower an item's weight, not its D."""
        table = discriminate(self.candidates.channel(), self.is_top)
        mass = self._candidate_sum(self.weight * self.ranked)
        item_sum = self.candidates.item_sum
        pairs = item_sum(mass * self.is_top) * item_sum(mass * ~self.is_top)
        return aggregate_items(pairs[gated], table["d"][gated], table["variance"][gated])

    def half_agreement(self, gated: Array, rng: np.random.Generator) -> Array:
        """Return how often two random halves agree, for each gated item large enough to split."""
        candidates = self.candidates
        split = gated & (candidates.answered >= MIN_SPLIT_SAMPLES)
        rows, sizes = split[candidates.sample_item], candidates.answered[split]
        candidate, weight = candidates.sample_candidate[rows], self.weight[rows]
        total = len(candidates.count)
        in_first_half = ragged.spans(np.zeros_like(sizes), sizes) < (sizes // 2).repeat(sizes)
        agreed = np.zeros(len(sizes))
        for _ in range(HALF_SPLITS):
            first = in_first_half[ragged.sort_within(sizes, rng.random(len(candidate)))]
            masses = (np.bincount(candidate, weight * half, total) for half in (first, ~first))
            one, other = (candidates.best(mass.round(DECIMALS)) for mass in masses)
            agreed += (one == other)[split]
        return agreed / HALF_SPLITS

    def decoupling(self, sign: float) -> float:
        """Measure how much more sign·φ favours the consensus at narrow margins than at wide."""
        candidates, channel = self.candidates, self.candidates.channel()
        favoured = candidates.leaders(
            (sign * channel.candidate_sum(channel.phi) / candidates.count).round(DECIMALS)
        )
        credit = ragged.divide(
            candidates.item_sum(favoured & self.is_top), candidates.item_sum(favoured)
        )
        narrow = self.contested & (self.margin <= self.margin_quantile(1 / 3))
        wide = self.contested & (self.margin >= self.margin_quantile(2 / 3))
        return float(credit[narrow].mean() - credit[wide].mean())


def _reliability(agreement: Array, rivals: float, rng: np.random.Generator) -> dict[str, float]:
    """Estimate η, the factor by which wrong consensus labels shrink D, from how often halves agree.

    Halves that are right with probability p, and otherwise pick among k rivals, agree at the rate
    α = p² + (1 − p)²/k. The larger root is taken: that is the assumption that the consensus is
    usually right. η is an upper bound on 2p − 1, so dividing by it errs toward a small γ.
    """

    def discriminant(alpha: Array) -> Array:
        return 1 - (rivals + 1) * (1 - rivals * alpha)

    def accuracy(alpha: Array) -> Array:
        return ((1 + np.sqrt(discriminant(alpha).clip(0))) / (rivals + 1)).clip(0.5, 1)

    rates = agreement if len(agreement) else np.zeros(1)
    draws = (rates[(rng.random(len(rates)) * len(rates)).astype(int)] for _ in range(RESAMPLES))
    resampled = np.array([draw.mean() for draw in draws])
    return {
        "half_agreement": float(rates.mean()),
        "rivals": rivals,
        "discriminant": float(discriminant(rates.mean())),
        "consensus_accuracy": float(accuracy(rates.mean())),
        "eta": max(MIN_ETA, float(np.quantile(2 * accuracy(resampled) - 1, 0.95))),
    }


def _measure(consensus: _Consensus) -> dict[str, Any]:
    """Compute every statistic, with None for any that the items do not define."""
    answered, contested = consensus.candidates.answered > 0, consensus.contested
    cut = consensus.margin_quantile(MARGIN_QUANTILE) if contested.any() else None
    gated = contested & (consensus.margin >= (cut or 0))
    pooled = consensus.discrimination(gated)
    share = float(np.median(consensus.effective_share[answered])) if answered.any() else None
    found = {
        "items": consensus.candidates.items,
        "contested_items": int(contested.sum()),
        "margin_cut": cut,
        "gated_items": pooled.pop("items"),
        **pooled,
        "effective_share": share,
    }
    if pooled["d"] is None:
        undefined = ("half_agreement", "rivals", "discriminant", "consensus_accuracy", "eta")
        return found | dict.fromkeys(("decoupling", *undefined))
    rng = np.random.default_rng(0)
    found["decoupling"] = consensus.decoupling(-1 if pooled["d"] < 0 else 1)
    rivals = float(consensus.rivals[gated].mean())
    return found | _reliability(consensus.half_agreement(gated, rng), rivals, rng)


def _estimate(
    samples: Samples, duplicate_group: Array, min_gated: int, check_margin: bool = True
) -> dict[str, Any]:
    consensus = _Consensus(samples, duplicate_group)
    found = _measure(consensus)
    measured = found["d"] is not None
    alarms = {
        "E1_duplicates": (found["effective_share"] or 1) < MIN_EFFECTIVE_SHARE,
        "E2_margin": check_margin and measured and rounded(found["decoupling"]) > MAX_DECOUPLING,
        "E3_root": measured and rounded(found["discriminant"]) < MIN_DISCRIMINANT,
        "E4_size": found["informative_items"] < min_gated,
    }
    gamma = 0.0
    if not consensus.candidates.answered.any():
        reason = "no sample has an answer"
    elif not consensus.ranked.any():
        reason = "no sample has both an answer and a confidence"
    elif not found["gated_items"]:
        reason = "no item has two different answers"
    elif found["se_null"] == 0:
        reason = "confidence is tied within every gated item, so it ranks nothing"
    elif any(alarms.values()):
        reason = "; ".join(f"{ALARMS[name]} ({name})" for name in alarms if alarms[name])
    else:
        if abs(found["z"]) > NU:
            d = max(-0.999, min(0.999, found["d"] / found["eta"]))
            # p̄ is unknown without labels, and 0 drops its term.
            gamma = rounded(temper(d, found["se"] / found["eta"], 0.0, NU, GAMMA_CAP)[1])
        reason = f"against the consensus, z = {found['z']:.2f} is "
        if abs(found["z"]) <= NU:
            reason += f"inside the dead zone of ±{NU:.2f}"
        elif gamma:
            reason += f"outside the dead zone of ±{NU:.2f}"
        else:
            reason += "too uncertain once wrong consensus answers are allowed for"
    return {"gamma": gamma, "reason": reason, "alarms": alarms, "min_gated": min_gated, **found}


def _estimate_groups(
    samples: Samples, duplicate_group: Array, group: Array | None
) -> dict[str, dict[str, Any]]:
    """Estimate γ separately for each group that is large enough. The others take the global γ."""
    everyone, estimates = np.ones(len(samples.sizes), dtype=bool), {}
    for name, mask in large_groups(group, everyone, MIN_GROUP_ITEMS).items():
        members = np.flatnonzero(mask)
        rows = samples.rows_of(members)
        min_gated = max(MIN_GATED_IN_GROUP, int(GATED_SHARE_OF_GROUP * len(members)))
        estimates[name] = _estimate(samples.select(members, rows), duplicate_group[rows], min_gated)
    return estimates


def _signed_by_labels(found: dict[str, Any], labelled: LabelledItems | None) -> dict[str, Any]:
    """Give the label-free γ the sign that the labelled items show, or 0 if they show none."""
    if labelled is None:
        pooled = aggregate_items(np.zeros(0), np.zeros(0), np.zeros(0))
    else:
        pooled = aggregate_table(discriminate(labelled.candidates.channel(), labelled.right))
    gamma, informative, z = 0.0, pooled["informative_items"], pooled["z"]
    if informative < MIN_INFORMATIVE_ITEMS:
        reason = (
            f"only {informative} labelled item(s) have right and wrong samples with a confidence; "
            f"at least {MIN_INFORMATIVE_ITEMS} are needed to set the sign"
        )
    elif abs(z) <= SIGN_Z:
        reason = f"the labelled items show no sign: z = {z:.2f} is within ±{SIGN_Z:.0f}"
    elif found["gamma"]:
        gamma = math.copysign(found["gamma"], z)
        verb = "confirm" if gamma == found["gamma"] else "reverse"
        reason = f"{found['reason']}; the labelled items {verb} its sign (z = {z:.2f})"
    else:
        reason = found["reason"]
    return found | {"gamma": gamma, "reason": reason, "labelled": pooled}
