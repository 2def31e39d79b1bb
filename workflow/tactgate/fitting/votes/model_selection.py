"""Choose between the pool of dev's models and the best of them alone."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from msgspec.structs import replace

from tactgate.fitting.features.members import drop_ignored_models
from tactgate.fitting.features.spec import fit_feature_spec
from tactgate.fitting.gates.cross_fitting import measure_dev
from tactgate.fitting.votes.vote_selection import COMPARED, FittedVote, fit_vote
from tactgate.policy.ensemble import UNNAMED
from tactgate.policy.features import FeatureSpec
from tactgate.policy.forms import AnyForm
from tactgate.policy.gates import PROBABILITY
from tactgate.policy.prediction import Subject
from tactgate.policy.votes import AnyVote
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.paired import aurc_parts, z_score
from tactgate.stats.ragged import Array

# To be worth its samples, a pool must gain this much accuracy, or cut this share of AURC.
MIN_GAIN, MIN_CUT = 0.005, 0.2
# Both tests are lenient, because the best of several models looks better on dev than it is.
BETTER_Z = 0.5  # in standard errors
WORSE_P = 0.01  # the chance that any of the models looks plainly better than a pool that is as good


def fit_alone(
    dev: LabelledItems,
    pooled: FeatureSpec,
    method: str,
    given: Sequence[AnyVote] = (),
    compared: Sequence[str] = ("majority",),
) -> dict[str, FittedVote]:
    """Fit a vote for each model of a pool on its own samples. Without a pool there are none."""
    if not (pooled.models and pooled.of_several_models):
        return {}
    votes, unfitted = {}, [vote for vote in given if vote.label_free]
    for name in sorted({*pooled.models.usual} - {UNNAMED}):
        own = drop_ignored_models(ensemble := pooled.models.alone(name), dev)
        spec = replace(fit_feature_spec(own, bool(pooled.words), pooled.form), models=ensemble)
        votes[name] = fit_vote(own, method, unfitted, compared, spec)
    return votes


def _item_metrics(dev: LabelledItems, fitted: FittedVote, subject: Subject) -> tuple[Array, Array]:
    """Return each item's contribution to cross-fitted accuracy, and to negated AURC."""
    table = measure_dev(dev, fitted, subject, certify=False).table
    trust, correct = table.get(PROBABILITY, table["support"]), table["correct"]
    # Across folds, equal items would rank by their fit: highest in the fold with most errors.
    parts = np.zeros(len(dev))
    for fold in np.unique(dev.fold):
        held = dev.fold == fold
        parts[held] = aurc_parts(trust[held], correct[held])
    return correct.astype(float), -parts


def _beats(pool: tuple[Array, Array], alone: tuple[Array, Array], unit: Array, models: int) -> bool:
    """Return whether the pool wins by a margin in one metric and is not plainly worse in either."""
    margins = MIN_GAIN, -MIN_CUT * alone[1].mean()
    gains = [pooled - single for pooled, single in zip(pool, alone, strict=True)]
    leads = [z_score(gain, unit) for gain in gains]
    return min(leads) > NormalDist().inv_cdf(WORSE_P / models) and any(
        lead >= BETTER_Z and gain.mean() >= margin
        for lead, gain, margin in zip(leads, gains, margins, strict=True)
    )


def choose_vote(
    dev: LabelledItems,
    method: str,
    subject: Subject = "auto",
    sentences: bool = False,
    given: Sequence[AnyVote] = (),
    compared: Sequence[str] = COMPARED,
    form: AnyForm | None = None,
) -> FittedVote:
    """Return the pool's vote or, under `auto`, the best model's if the pool does not beat it.

    `dev` must leave out any items that a certificate will be tested on.
    """
    spec = fit_feature_spec(dev, sentences or method == "overlap", form)
    pool = fit_vote(dev, method, given, compared, spec)
    chooses = method == "auto" and dev.has_gold
    if not (alone := fit_alone(dev, spec, method, given, compared) if chooses else {}):
        return pool
    name = max(alone, key=lambda name: alone[name].accuracy[alone[name].vote.method])
    measure = "in cross-fitted dev accuracy or AURC"
    pooled, single = (_item_metrics(dev, each, subject) for each in (pool, alone[name]))
    if _beats(pooled, single, dev.unit, len(alone)):
        why = f"{pool.reason}; the pool beat the best model alone, {name}, {measure}"
        return replace(pool, reason=why)
    why = f"{name} decides alone, as the pool did not beat it {measure}"
    return replace(alone[name], reason=f"{alone[name].reason}; {why}")
