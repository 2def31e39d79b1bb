"""Simulate sampled answers with confidences, as the TACT paper does."""

from dataclasses import dataclass

import numpy as np

from tactgate.stats.candidates import MAIN_CHANNEL, NO_PRIMARY, Samples
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.ragged import Array

DRAWN_SAMPLES = 20
SLIP = 0.05  # chance that a fresh sample gives a uniformly drawn answer instead of its cluster's
NOISE = 0.1
DISTORTIONS = {
    "none": lambda c: c,
    "compress": lambda c: 0.5 + 0.15 * (c - 0.5),
    "overconfident": lambda c: 1 / (1 + np.exp(-8 * (c - 0.5))),
    "power": lambda c: c**4,
}


@dataclass(frozen=True)
class ItemKind:
    """A kind of item draws samples from weighted clusters. Cluster j answers j, and 0 is right."""

    kappa: float  # how much more confident a right sample is
    weights: tuple[float, ...] = (0.45, 0.25, 0.18, 0.12)


@dataclass(frozen=True)
class Cell:
    """A cell is a population of items, each drawn uniformly from `kinds`."""

    kinds: tuple[ItemKind, ...]
    answers: int = 4
    samples: int = 15
    kappa_sd: float = 0.0
    distortion: str = "none"
    wrong_echo: float = 0.0  # chance that a wrong cluster's sample copies an earlier one
    echo_confidence: float | None = None


@dataclass(frozen=True)
class Simulated:
    labelled: LabelledItems
    kind: Array  # each item's index into the cell's kinds
    duplicate_group: Array  # a number for each sample, shared by samples that echo one another


def plain(kappa: float, distortion: str = "none") -> Cell:
    return Cell((ItemKind(kappa),), distortion=distortion)


HETEROGENEOUS = Cell((ItemKind(0.0),), kappa_sd=0.6)
GROUPED = Cell((ItemKind(0.6), ItemKind(0.0), ItemKind(-0.6)))
CONFIDENT_ECHO = Cell(
    (ItemKind(0.6, (0.4, 0.6)),), answers=3, wrong_echo=0.85, echo_confidence=0.95
)
PARAPHRASED = Cell((ItemKind(0.6, (0.4, 0.6)),), answers=3, samples=12)
MIXED = Cell((ItemKind(0.3, (0.7, 0.2, 0.07, 0.03)), ItemKind(-0.1, (0.4, 0.3, 0.2, 0.1))))


def _draw_answers(cell: Cell, kind: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return each sample's answer, and the position of the sample that it descends from."""
    shape = (len(kind), DRAWN_SAMPLES)
    bounds = np.cumsum([k.weights for k in cell.kinds], axis=1)[kind, None, :-1]
    cluster = (rng.random(shape)[:, :, None] >= bounds).sum(axis=2)
    answer = np.where(rng.random(shape) < SLIP, rng.integers(cell.answers, size=shape), cluster)
    origin = np.tile(np.arange(DRAWN_SAMPLES), (len(kind), 1))
    for at in range(1, DRAWN_SAMPLES if cell.wrong_echo else 0):
        earlier = cluster[:, :at] == cluster[:, [at]]
        source = (earlier * rng.uniform(1, 2, earlier.shape)).argmax(axis=1)
        tempted = (cluster[:, at] > 0) & (rng.random(len(kind)) < cell.wrong_echo)
        echoes = np.flatnonzero(tempted & earlier.any(axis=1))
        answer[echoes, at] = answer[echoes, source[echoes]]
        origin[echoes, at] = origin[echoes, source[echoes]]
    return answer, origin


def simulate(cell: Cell, items: int, rng: np.random.Generator) -> Simulated:
    kind = rng.integers(len(cell.kinds), size=items)
    answer, origin = _draw_answers(cell, kind, rng)
    group = origin + DRAWN_SAMPLES * np.arange(items)[:, None]
    correct = answer == 0
    kappa = np.array([k.kappa for k in cell.kinds])[kind] + rng.normal(0, cell.kappa_sd, items)
    confidence = 0.5 + kappa[:, None] * (correct - 0.5)
    if cell.echo_confidence is not None:
        confidence[np.bincount(group.ravel())[group] > 1] = cell.echo_confidence
    confidence = np.clip(confidence + rng.normal(0, NOISE, answer.shape), 0.01, 0.99)
    confidence = DISTORTIONS[cell.distortion](confidence)
    # Ties go to the smallest answer, so the right one must not always be the smallest.
    codes = rng.permuted(np.tile(np.arange(cell.answers), (items, 1)), axis=1)
    kept = np.s_[:, : cell.samples]
    samples = Samples(
        sizes=np.full(items, cell.samples),
        spelling=np.take_along_axis(codes, answer, axis=1)[kept].ravel(),
        keys=[str(code) for code in range(cell.answers)],
        key_of=np.arange(cell.answers),
        confidence={MAIN_CHANNEL: confidence[kept].ravel()},
        primary=np.full(items, NO_PRIMARY),
    )
    labelled = LabelledItems(
        samples, correct[kept].ravel(), np.zeros(items, bool), np.arange(items)
    )
    return Simulated(labelled, kind, group[kept].ravel())
