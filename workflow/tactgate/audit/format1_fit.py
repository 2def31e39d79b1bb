"""Where format 1 fitted otherwise than today's code does, so that its figures can be checked.

Its `auto` vote was the most accurate one, its score had no constraints and needed more errors,
and it had no guards.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tactgate.fitting.gate_model import Measured, cross_fit
from tactgate.fitting.selection import Request, select_gate
from tactgate.fitting.vote import FittedVote, fit_vote
from tactgate.policy.deciding import Decider
from tactgate.policy.features import Columns
from tactgate.policy.gates import Gate
from tactgate.policy.scores import INTERCEPT, Unconstrained
from tactgate.policy.training import Training
from tactgate.policy.votes import AnyVote
from tactgate.stats import ragged
from tactgate.stats.labelled import Labelled, rounded
from tactgate.stats.logit import fit_logistic
from tactgate.stats.ragged import Array


def most_accurate(dev: Labelled) -> str:
    fitted = fit_vote(dev, "majority")
    if not fitted.features.scales or Training(dev, fitted.features).contested.sum() < 10:
        return "majority"
    return max(("majority", "tact", "learned"), key=fitted.accuracy.__getitem__)


def _fit_score(features: Columns, correct: Array, train: Array) -> Unconstrained:
    names = [name for name in features if name != INTERCEPT]
    x = np.column_stack([features[name][train] for name in names]).astype(float)
    mean, sd = x.mean(axis=0), x.std(axis=0)
    sd[sd < 1e-3] = np.inf
    prior = np.array([0.0, *(name == "support" for name in names)])
    standard = np.column_stack([np.ones(len(x)), (x - mean) / sd])
    fitted = fit_logistic(
        standard, correct[train] * 1.0, prior, np.array([0.01] + [10] * len(names))
    )
    slopes = fitted[1:] / sd
    weights = {INTERCEPT: fitted[0] - slopes @ mean, **dict(zip(names, slopes, strict=True))}
    return Unconstrained({name: rounded(weight) for name, weight in weights.items()})


def measure(dev: Labelled, fitted: FittedVote, request: Request) -> Measured:
    decider = Decider(fitted.features, fitted.vote, Gate("", subject=request.subject), None)
    certify = request.objective.certifies
    return cross_fit(dev, fitted, decider, certify, Unconstrained, _fit_score, 9 if certify else 30)


def budget_curve(
    dev: Labelled, method: str, given: Sequence[AnyVote], request: Request, seed: int
) -> list[dict[str, float]]:
    """The vote and the gate refitted on at most k random samples of each item."""
    dev = dev.take(np.arange(min(len(dev), 2000)))
    samples, item, points = dev.samples, ragged.owners(dev.samples.sizes), []
    canonical = np.lexsort([*samples.confidence.values(), samples.spelling, item])
    draws = np.random.default_rng(seed).random(len(item))
    shuffled = canonical[ragged.sort_within(samples.sizes, draws)]
    most = max(1, int(np.quantile(samples.sizes, 0.9, method="lower")))
    for k in np.unique(np.geomspace(1, most, 7).round().astype(int)).tolist():
        sizes = np.minimum(samples.sizes, k)
        rows = shuffled[ragged.spans(ragged.offsets_of(samples.sizes)[:-1], sizes)]
        fewer = replace(samples.select(slice(None), rows), sizes=sizes)
        thinned = replace(dev, samples=fewer, correct=dev.correct[rows])
        part = thinned.fitting_part(request.objective.certifies)
        fitted = fit_vote(part, method, given, ("majority",))
        expected = select_gate(measure(thinned, fitted, request), request).expected
        points.append(
            {
                "samples": k,
                "items": len(dev),
                "majority_accuracy": fitted.accuracy["majority"],
                "vote_accuracy": fitted.accuracy[method],
                "review_share": 1 - expected["coverage"],
                "selective_risk": expected["selective_risk"],
            }
        )
    return points
