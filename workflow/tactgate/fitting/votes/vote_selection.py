"""Fit each vote on dev, compare them on items that their fit did not see, and choose one."""

from collections.abc import Mapping, Sequence

import numpy as np

from tactgate.base.errors import InputError
from tactgate.base.structs import Struct
from tactgate.fitting.features.spec import fit_feature_spec
from tactgate.fitting.grading import is_right, is_ungraded
from tactgate.policy.features import FeatureSpec
from tactgate.policy.field_votes import closeness, vote_by_field
from tactgate.policy.training import Training
from tactgate.policy.votes import VOTES, AnyVote, Majority
from tactgate.stats.candidates import at
from tactgate.stats.labelled import FOLDS, LabelledItems
from tactgate.stats.ragged import Array
from tactgate.stats.tempering import MIN_INFORMATIVE_ITEMS

COMPARED = ("majority", "tact", "softmax", "learned")
# These use ranks alone, so the default ignores the scale of confidence.
AUTO_CHOICES = ("majority", "tact", "learned", "blend")
# A vote needs these leads, in standard errors, to replace the simpler one or be averaged with it.
EVIDENCE_Z, BLEND_Z = 1.0, -0.5


class FittedVote(Struct, frozen=True):
    """This is the content of `vote.json`."""

    vote: AnyVote
    reason: str
    items: int
    accuracy: dict[str, float]  # cross-fitted, by method
    fold_votes: tuple[AnyVote, ...]  # each fitted without its fold
    features: FeatureSpec
    comparisons: tuple[AnyVote, ...]
    figures: str = "development"


def out_of_fold_weights(
    dev: LabelledItems, spec: FeatureSpec, fold_votes: Sequence[AnyVote]
) -> Array:
    """Return each candidate's weight under the vote that was fitted without its item."""
    weights = [vote.weigh(dev.candidates, spec, dev.group) for vote in fold_votes]
    return np.choose(dev.fold[dev.candidates.item], weights)


def lead(credit: Array, other: Array) -> float:
    """Return by how many standard errors one vote beats another on the same items."""
    gain = credit - other
    return round(float(gain.sum() / np.sqrt(gain @ gain or 1)), 6)


def _choose(training: Training, credit: Mapping[str, Array], tact: AnyVote) -> tuple[str, str]:
    """Return a method and the reason. The simple vote stays unless beaten by more than noise."""
    spec, enough = training.spec, training.contested.sum() >= MIN_INFORMATIVE_ITEMS
    if spec.of_several_models and enough:
        return "learned", "it weighs the pooled models, where a count would trust all alike"
    if spec.of_sentences:
        if enough and lead(credit["learned"], credit["overlap"]) >= EVIDENCE_Z:
            return "learned", "it beat overlap on cross-fitted dev accuracy by more than noise"
        return "overlap", "most answers are sentences, and no other vote did clearly better"
    if not (spec.scales or spec.words):
        return "majority", "there is no confidence that varies"
    if not enough:
        return "majority", f"under {MIN_INFORMATIVE_ITEMS} dev items have right and wrong samples"
    harms = lead(credit["majority"], credit["tact"]) >= EVIDENCE_Z
    if lead(credit["learned"], credit["majority" if harms else "tact"]) >= EVIDENCE_Z:
        return "learned", "it beat the simpler vote on cross-fitted dev accuracy by more than noise"
    if not harms and lead(credit["learned"], credit["tact"]) > BLEND_Z:
        return "blend", "dev cannot tell tact and the learned vote apart, so it averages them"
    simple = "majority" if harms or not tact.channels(training.spec) else "tact"
    return simple, "the learned vote did no better on cross-fitted dev accuracy"


def _choose_for_records(credit: Mapping[str, Array], whole: str, why: str) -> tuple[str, str]:
    """Fields can depend on each other, so assembling must beat the best whole sample."""
    if "fields" not in credit:
        return whole, why
    if lead(credit["closest"], credit[whole]) > 0:
        whole, why = "closest", "it was the most accurate on dev of the votes for a whole sample"
    if lead(credit["fields"], credit[whole]) >= EVIDENCE_Z:
        return "fields", f"it beat the best whole sample ({whole}) on dev by more than noise"
    return whole, f"{why}, and assembling by field did not beat it by more than noise"


def record_credits(dev: LabelledItems, method: str) -> dict[str, Array]:
    """Return each item's credit under the two votes for JSON records, which need no fit."""
    if dev.gold_keys is None:
        if method in ("closest", "fields"):
            raise InputError(f"vote.method {method} is for answers.kind json")
        return {}
    weights = closeness(dev.candidates)
    voted = vote_by_field(dev.candidates, weights)
    # Where `fields` ships one of several equally close samples, it earns what `closest` does.
    closest = dev.credit(weights)
    by_chance = at(dev.candidates.leaders(weights), voted.candidate, False) & voted.tied
    # With verdicts alone an assembled record is ungraded, and its closest sample stands in for it.
    by_chance |= is_ungraded(dev, voted.spelling)
    return {
        "closest": closest,
        "fields": np.where(by_chance, closest, is_right(dev, voted.spelling)),
    }


def fit_vote(
    dev: LabelledItems,
    method: str,
    given: Sequence[AnyVote] = (),
    compared: Sequence[str] = COMPARED,
    spec: FeatureSpec | None = None,
) -> FittedVote:
    """Cross-fit the `compared` votes, and fit `method` or, under `auto`, the one that is chosen.

    `given` votes were estimated elsewhere, and are frozen as they are. They are label-free votes,
    or TACT from all of dev where `dev` is a subsample.
    """
    training = Training(dev, spec or fit_feature_spec(dev))
    known = {vote.method: vote for vote in given}
    compared = [*compared, "overlap"] if training.spec.words else compared

    def final(name: str) -> AnyVote:
        return known.get(name) or VOTES[name].fit(training, training.everything)

    folds = {
        name: tuple(
            known[name] if VOTES[name].label_free else VOTES[name].fit(training, dev.fold != fold)
            for fold in range(FOLDS)
        )
        for name in dict.fromkeys([*compared, *(AUTO_CHOICES if method == "auto" else [method])])
    }
    credit = {n: dev.credit(out_of_fold_weights(dev, training.spec, v)) for n, v in folds.items()}
    tact, reason = final("tact"), "it is named in the config"
    by_field = record_credits(dev, method)
    folds |= {name: (final(name),) * FOLDS for name in by_field}
    credit |= by_field
    if method == "auto":
        method, reason = _choose(training, credit, tact)
        method, reason = _choose_for_records(credit, method, reason)
    return FittedVote(
        final(method),
        reason,
        len(dev),
        {name: round(float(c.mean()), 9) for name, c in credit.items() if len(c) and dev.has_gold},
        folds[method],
        training.spec,
        tuple(vote for vote in (Majority(), tact) if vote.method != method),
    )
