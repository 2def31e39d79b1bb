"""Fit `p_correct`, and measure every dev item as a gate would, under fits that did not see it."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tactgate.fitting.features.members import drop_ignored_models
from tactgate.fitting.features.spec import fit_guards
from tactgate.fitting.grading import is_right, is_ungraded
from tactgate.fitting.votes.vote_selection import FittedVote, unseen_weights
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import LABEL, Columns
from tactgate.policy.gates import PROBABILITY, Gate
from tactgate.policy.guards import guards_in_force
from tactgate.policy.prediction import Subject
from tactgate.policy.scores import INTERCEPT, Monotone, is_signed
from tactgate.stats import ragged
from tactgate.stats.labelled import FOLDS, LabelledItems, rounded
from tactgate.stats.logit import fit_logistic
from tactgate.stats.ragged import Array

MIN_CASES = 9  # errors, and right answers, that dev needs for a learned gate
RIDGE = 10.0
# The simple gate that the score shrinks toward: each feature's weight, and how firmly it is held.
# Few dev samples fail, so the weight of `answered` is mostly this prior.
SIMPLE = {INTERCEPT: (0.0, 0.01), "support": (4.0, 0.1), "answered": (2.0, 1.0)}
_ANY_LABEL = LABEL + "\0"  # only while fitting: its weight is then added to each label's


def fit_monotone(
    features: Columns, correct: Array, train: Array, firmness: float = 1.0
) -> Monotone:
    """A ridge holds back what each feature says beyond the simple gate's own.

    Samples agree on a label by chance more often than on an open answer. The labels learn that
    together, and each is held firmly to what they share, however few items have it.
    """
    if labels := [name for name in features if name.startswith(LABEL)]:
        features = features | {_ANY_LABEL: np.sum([features[name] for name in labels], axis=0)}
    x = np.array([column[train] for column in features.values()], dtype=float).T
    mean = x.mean(axis=0) * [name != INTERCEPT for name in features]
    x -= mean
    simple = x[:, [name in SIMPLE for name in features]]
    explained = np.linalg.solve(simple.T @ simple + 1e-6 * np.eye(len(SIMPLE)), simple.T @ x)
    spread = (x - simple @ explained).var(axis=0) + 0.01 * x.var(axis=0) + 1e-4
    spread[[name in labels for name in features]] = 1
    prior, ridge = np.transpose(
        [SIMPLE.get(name, (0.0, RIDGE * own)) for name, own in zip(features, spread, strict=True)]
    )
    floor = np.where([is_signed(name) for name in features], -np.inf, 0)
    fitted = fit_logistic(x, correct[train].astype(float), prior, firmness * ridge, floor)
    weights = dict(zip(features, fitted, strict=True))
    weights[INTERCEPT] -= fitted @ mean
    shared = weights.pop(_ANY_LABEL, 0.0)
    weights |= {name: weights[name] + shared for name in labels}
    return Monotone({name: rounded(weight) for name, weight in weights.items()})


class CrossFitted(NamedTuple):
    """`policy` has all that is fitted but the gate's conditions. `table` has a row an item: what
    the gate sees, `correct`, `spelling`, `calibration` and `unit`."""

    policy: StagedPolicy
    table: Columns

    def with_gate(self, gate: Gate) -> StagedPolicy:
        ours = self.policy.gate
        return replace(self.policy, gate=replace(gate, subject=ours.subject, score=ours.score))

    def accepts(self, gate: Gate) -> Array:
        return self.with_gate(gate).judge(self.table) == 0


def measure_dev(
    dev: LabelledItems, fitted: FittedVote, subject: Subject, certify: bool
) -> CrossFitted:
    """`fitted` is the vote of the items outside the calibration part."""
    dev = drop_ignored_models(fitted.features.models, dev)
    candidates = dev.fitting_part(certify).candidates
    # With one sample an item, only a confidence can tell right answers from wrong ones.
    lone = bool(fitted.features.scales) and (candidates.samples.sizes < 2).mean() > 0.5
    gate = Gate("", subject=subject, min_samples=1 if lone else 2)
    policy = StagedPolicy(fitted.features, fitted.vote, gate, fit_guards(candidates))
    return cross_fit(dev, fitted, policy, certify)


def cross_fit(
    dev: LabelledItems, fitted: FittedVote, policy: StagedPolicy, certify: bool
) -> CrossFitted:
    """Fitting items get cross-fitted figures, and calibration items those of the final fit.

    There is no score without `MIN_CASES` errors, and as many right answers.
    """
    calibration, spec, gate = dev.calibration(certify), policy.features, policy.gate

    guards = guards_in_force(policy.guards, spec, policy.guards.channels)

    def observe(part: LabelledItems, weights: Array) -> tuple[Columns, Columns]:
        prediction = fitted.vote.choose(part.candidates, weights).for_subject(gate.subject)
        spelling, k = prediction.spelling, policy.full_size(part.candidates)
        labels = {"spelling": spelling, "correct": is_right(part, spelling)}
        # The gate takes these for wrong, which is the safe side, but accuracy leaves them out.
        labels["ungraded"] = is_ungraded(part, spelling)
        features = policy.score_features(prediction, k, early=False)
        return policy.observe(prediction, k, guards) | labels, features

    fitting, kept = dev.fitting_part(certify), dev.take(np.flatnonzero(calibration))
    table, features = observe(fitting, unseen_weights(fitting, spec, fitted.fold_votes))
    kept_table, kept_features = observe(kept, fitted.vote.weigh(kept.candidates, spec, kept.group))
    correct, usable, fold = table["correct"], table["has_answer"], fitting.fold
    trainable = all((usable & (fold != held)).any() for held in range(FOLDS))
    if trainable and min(correct.sum(), (~correct).sum()) >= MIN_CASES:
        score = fit_monotone(features, correct, usable)
        models = [fit_monotone(features, correct, usable & (fold != held)) for held in range(FOLDS)]
        table[PROBABILITY] = np.choose(fold, [m.probability(features) for m in models]) * usable
        kept_table[PROBABILITY] = score.probability(kept_features) * kept_table["has_answer"]
        gate = replace(gate, score=score)
    else:
        gate = replace(gate, min_samples=2)
    back = calibration.argsort(kind="stable").argsort()
    joined = {name: column[back] for name, column in ragged.stack([table, kept_table]).items()}
    parts = {"calibration": calibration, "unit": dev.unit}
    return CrossFitted(replace(policy, gate=gate), joined | parts)
