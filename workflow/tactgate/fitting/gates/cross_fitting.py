"""Fit `p_correct`, and measure every dev item as a gate would, under fits that did not see it."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tactgate.fitting.features.members import drop_ignored_models
from tactgate.fitting.features.spec import fit_guards
from tactgate.fitting.grading import is_right, is_ungraded
from tactgate.fitting.votes.vote_selection import FittedVote, out_of_fold_weights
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

MIN_CASES = 9  # A learned gate needs this many errors on dev, and as many right answers.
RIDGE = 10.0
# The score shrinks toward a simple gate, which has these prior weights and ridge strengths.
# Few dev samples fail, so the weight of `answered` is mostly this prior.
PRIORS = {INTERCEPT: (0.0, 0.01), "support": (4.0, 0.1), "answered": (2.0, 1.0)}
_ANY_LABEL = LABEL + "\0"  # After the fit, this feature's weight is added to each label's.


def fit_monotone(features: Columns, correct: Array, train: Array, penalty: float = 1.0) -> Monotone:
    """Fit a monotone logistic model, with a ridge on what each feature adds to the simple gate.

    `penalty` scales the ridge. Samples agree on a label by chance more often than on an open
    answer, so labels share one weight, and each is shrunk toward it however few items have it.
    """
    if labels := [name for name in features if name.startswith(LABEL)]:
        features = features | {_ANY_LABEL: np.sum([features[name] for name in labels], axis=0)}
    x = np.array([column[train] for column in features.values()], dtype=float).T
    mean = x.mean(axis=0) * [name != INTERCEPT for name in features]
    x -= mean
    simple = x[:, [name in PRIORS for name in features]]
    explained = np.linalg.solve(simple.T @ simple + 1e-6 * np.eye(len(PRIORS)), simple.T @ x)
    spread = (x - simple @ explained).var(axis=0) + 0.01 * x.var(axis=0) + 1e-4
    spread[[name in labels for name in features]] = 1
    prior, ridge = np.transpose(
        [PRIORS.get(name, (0.0, RIDGE * own)) for name, own in zip(features, spread, strict=True)]
    )
    floor = np.where([is_signed(name) for name in features], -np.inf, 0)
    fitted = fit_logistic(x, correct[train].astype(float), prior, penalty * ridge, floor)
    weights = dict(zip(features, fitted, strict=True))
    weights[INTERCEPT] -= fitted @ mean
    shared = weights.pop(_ANY_LABEL, 0.0)
    weights |= {name: weights[name] + shared for name in labels}
    return Monotone({name: rounded(weight) for name, weight in weights.items()})


class CrossFitted(NamedTuple):
    """`policy` is fitted but for its gate's conditions, and `table` has a row for each dev item."""

    policy: StagedPolicy
    table: Columns  # what the gate sees, `correct`, `spelling`, `calibration` and `unit`

    def with_gate(self, gate: Gate) -> StagedPolicy:
        gate = replace(gate, subject=self.policy.gate.subject, score=self.policy.gate.score)
        return replace(self.policy, gate=gate)

    def accepts(self, gate: Gate) -> Array:
        return self.with_gate(gate).judge(self.table) == 0


def measure_dev(
    dev: LabelledItems, fitted: FittedVote, subject: Subject, certify: bool
) -> CrossFitted:
    """Cross-fit the fitting items, and measure the calibration items under the final fit.

    `fitted` must not have seen the calibration items. A score is fitted only if the fitting items
    have `MIN_CASES` errors, and as many right answers.
    """
    spec = fitted.features
    dev = drop_ignored_models(spec.models, dev)
    fitting, calibration = dev.fitting_part(certify), dev.calibration(certify)
    # With one sample an item, only a confidence can tell right answers from wrong ones.
    one_sample = bool(spec.scales) and (fitting.samples.sizes < 2).mean() > 0.5
    gate = Gate("", subject=subject, min_samples=1 if one_sample else 2)
    policy = StagedPolicy(spec, fitted.vote, gate, fit_guards(fitting.candidates))
    guards = guards_in_force(policy.guards, spec, policy.guards.channels)

    def observe(part: LabelledItems, weights: Array) -> tuple[Columns, Columns]:
        prediction = fitted.vote.choose(part.candidates, weights).for_subject(gate.subject)
        spelling, k = prediction.spelling, policy.full_size(part.candidates)
        labels = {"spelling": spelling, "correct": is_right(part, spelling)}
        # The gate counts ungraded answers as wrong, to be safe, but accuracy leaves them out.
        labels["ungraded"] = is_ungraded(part, spelling)
        features = policy.score_features(prediction, k, early=False)
        return policy.observe(prediction, k, guards) | labels, features

    calib = dev.take(np.flatnonzero(calibration))
    table, features = observe(fitting, out_of_fold_weights(fitting, spec, fitted.fold_votes))
    calib_weights = fitted.vote.weigh(calib.candidates, spec, calib.group)
    calib_table, calib_features = observe(calib, calib_weights)
    correct, usable, fold = table["correct"], table["has_answer"], fitting.fold
    trainable = all((usable & (fold != held)).any() for held in range(FOLDS))
    if trainable and min(correct.sum(), (~correct).sum()) >= MIN_CASES:
        score = fit_monotone(features, correct, usable)
        models = [fit_monotone(features, correct, usable & (fold != held)) for held in range(FOLDS)]
        table[PROBABILITY] = np.choose(fold, [m.probability(features) for m in models]) * usable
        calib_table[PROBABILITY] = score.probability(calib_features) * calib_table["has_answer"]
        gate = replace(gate, score=score)
    else:
        gate = replace(gate, min_samples=2)
    back = calibration.argsort(kind="stable").argsort()
    joined = {name: column[back] for name, column in ragged.stack([table, calib_table]).items()}
    parts = {"calibration": calibration, "unit": dev.unit}
    return CrossFitted(replace(policy, gate=gate), joined | parts)
