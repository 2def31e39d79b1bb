"""Find which models dev has, and how many samples of each."""

from dataclasses import replace

import numpy as np

from tactgate.base.errors import InputError, few
from tactgate.policy.ensemble import UNNAMED, Ensemble, Member, model_indices
from tactgate.stats import ragged
from tactgate.stats.labelled import LabelledItems, rounded

MAX_MODELS = 32


def fit_ensemble(dev: LabelledItems) -> Ensemble | None:
    """Return dev's models, the most accurate first, or None if no sample names its model."""
    samples = dev.samples
    names = [name for name in samples.models if name != UNNAMED] + [UNNAMED]
    if len(samples.models) > MAX_MODELS:
        raise InputError(
            f"the `model` column has {len(samples.models):,} values on dev, such as "
            f"{few(samples.models)}; a pool has at most {MAX_MODELS}. Join some, or drop the column"
        )
    item, place = ragged.owners(samples.sizes), model_indices(samples, names)
    ranked = []
    for at in np.unique(place):
        own = place == at
        sizes = np.sort(np.unique(item[own], return_counts=True)[1])
        answering = len(np.unique(item[own & (samples.spelling >= 0)]))
        shares = rounded(len(sizes) / len(dev)), rounded(answering / len(dev))
        member = Member(names[at], int(sizes[len(sizes) // 2]), *shares)
        ranked.append((-dev.correct[own].mean(), names[at], member))
    if all(name == UNNAMED for _, name, _ in ranked):
        return None
    return Ensemble(tuple(member for *_, member in sorted(ranked)))


def drop_ignored_models(ensemble: Ensemble | None, dev: LabelledItems) -> LabelledItems:
    """Return dev without the samples of the models that the ensemble ignores."""
    if not (ensemble and ensemble.ignored):
        return dev
    samples, rows = ensemble.narrow(dev.samples)
    return replace(dev, samples=samples, correct=dev.correct[rows])
