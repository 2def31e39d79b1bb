"""Fit ridge-penalised logit models by Newton's method on flat arrays."""

from collections.abc import Callable

import numpy as np

from tactgate.stats import ragged
from tactgate.stats.ragged import Array

# An evaluation is the loss, and a function that gives its gradient and Hessian at those weights.
Evaluation = tuple[float, Callable[[], tuple[Array, Array]]]


def _bounded_step(hessian: Array, gradient: Array, room: Array) -> Array:
    """Find the Newton step that lowers no weight by more than its `room`, by an active set."""
    step, held = np.zeros(len(room)), room <= 0
    for _ in range(10 * len(room)):
        free, aim = ~held, np.where(held, room, 0)
        pull = gradient - hessian @ aim
        aim[free] = np.linalg.solve(hessian[np.ix_(free, free)], pull[free])
        if (blocked := aim > room).any():
            reach = np.where(blocked, room - step, np.inf) / np.where(blocked, aim - step, 1)
            step, held[reach.argmin()] = step + reach.min() * (aim - step), True
        elif (slope := np.where(held, gradient - hessian @ aim, 0)).min() < -1e-9:
            step, held[slope.argmin()] = aim, False
        else:
            return aim
    return step


def _minimise(
    evaluate: Callable[[Array], Evaluation],
    prior: Array,
    ridge: Array,
    floor: Array | float = -np.inf,
) -> Array:
    """Minimise loss + ½·Σ ridge·(w − prior)², which is strictly convex, for w ≥ `floor`."""
    weights = prior
    loss, derive = evaluate(weights)
    for _ in range(100):
        gradient, hessian = derive()
        gradient = gradient + ridge * (weights - prior)
        step = _bounded_step(hessian + np.diag(ridge), gradient, weights - floor)
        if np.abs(step).max() < 1e-6:
            return weights - step
        for _ in range(40):
            trial = weights - step
            trial_loss, derive = evaluate(trial)
            trial_loss += (ridge * (trial - prior) ** 2).sum() / 2
            if trial_loss <= loss + 1e-7:
                break
            step = step / 2
        weights, loss = trial, trial_loss
    return weights


def fit_logistic(
    x: Array, y: Array, prior: Array, ridge: Array, floor: Array | float = -np.inf
) -> Array:
    """Fit a logistic regression that shrinks towards `prior`, with no weight below `floor`."""

    def evaluate(weights: Array) -> Evaluation:
        score = x @ weights
        softplus = np.logaddexp(0, score)

        def derive() -> tuple[Array, Array]:
            p = np.exp(score - softplus)
            return (p - y) @ x, (x.T * (p * (1 - p))) @ x

        return float((softplus - y * score).sum()), derive

    return _minimise(evaluate, prior, ridge, floor)


def fit_conditional_logit(
    x: Array, right: Array, sizes: Array, prior: Array, ridge: Array
) -> Array:
    """Fit a softmax over each item's candidates. Each needs a right one; several share its mass."""
    if not len(sizes):
        return prior
    starts, item = ragged.offsets_of(sizes)[:-1], ragged.owners(sizes)
    target = right / np.bincount(item, right)[item]

    def evaluate(weights: Array) -> Evaluation:
        score = x @ weights
        score -= np.maximum.reduceat(score, starts)[item]
        log_p = score - np.log(np.bincount(item, np.exp(score)))[item]

        def derive() -> tuple[Array, Array]:
            p = np.exp(log_p)
            weighted = x.T * p
            mean = np.array([np.bincount(item, feature) for feature in weighted])
            return (p - target) @ x, weighted @ x - mean @ mean.T

        return float(-(target * log_p).sum()), derive

    return _minimise(evaluate, prior, ridge)
