"""A stage is one point at which a policy may accept an item, review it or draw more samples."""

from dataclasses import replace
from itertools import cycle, islice
from typing import Annotated

import numpy as np
from msgspec import Meta

from tactgate.base.structs import Struct
from tactgate.policy.features import FeatureSpec
from tactgate.policy.scores import AnyScore, Monotone, Weights
from tactgate.stats import ragged
from tactgate.stats.candidates import Samples
from tactgate.stats.ragged import Array


class Stage(Struct, frozen=True):
    """A stage votes on an item's first `samples` samples, or on all of them if that is None.

    A score of at least `accept` is ACCEPT, and one below `review` is REVIEW. Between the two, the
    item goes on to the next stage.
    """

    samples: Annotated[int, Meta(ge=2)] | None
    score: AnyScore | None
    review: Annotated[float, Meta(ge=0)] = 0.0
    accept: Annotated[float, Meta(ge=0)] = 0.0


class Stopping(Struct, frozen=True):
    """`looks` are the stages of a policy that stops early, as fitted under `keep` and `round`."""

    keep: float
    round: int
    looks: Annotated[tuple[Stage, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if not all(s.samples and s.accept and isinstance(s.score, Monotone) for s in self.looks):
            raise ValueError("each look needs `samples`, a monotone score and `accept` above 0")
        counts, last = [stage.samples or 0 for stage in self.looks], self.looks[-1]
        if counts != sorted(set(counts)) or last.review != last.accept:
            raise ValueError("looks need rising `samples`, and the last must settle every item")


class StageTable:
    """The table holds stages as arrays, so that items at different stages are scored together."""

    def __init__(self, stages: tuple[Stage, ...]) -> None:
        self.samples = np.array([stage.samples or 0 for stage in stages])
        self.thresholds = np.array([(stage.review, stage.accept) for stage in stages])
        each = [stage.score.weights if stage.score else {} for stage in stages]
        self.used = {name for weights in each for name, weight in weights.items() if weight}
        self._each = each
        self._weights = {name: np.array([w.get(name, 0.0) for w in each]) for name in self.used}

    def weights(self, stage: Array | int) -> Weights | dict[str, Array]:
        if isinstance(stage, int):
            return self._each[stage]
        return {name: column[stage] for name, column in self._weights.items()}


def first_samples(samples: Samples, item: Array, k: Array | int) -> tuple[Samples, Array]:
    """Return up to the first `k` samples of the given items, and the rows that they were in."""
    sizes = np.minimum(samples.sizes[item], k)
    rows = ragged.spans(ragged.offsets_of(samples.sizes)[item], sizes)
    return replace(samples.select(item, rows), sizes=sizes), rows


def in_draw_order(samples: Samples, spec: FeatureSpec) -> tuple[Samples, Array | slice]:
    """Return the samples in the order that the policy draws them, and the rows that they were in.

    A pool's models take turns, and an item ends at the first turn for which it has no sample.
    """
    if not (ensemble := spec.models) or not spec.of_several_models:
        return ensemble.narrow(samples) if ensemble else (samples, slice(None))
    turn, item = ensemble.turn(samples), ragged.owners(samples.sizes)
    rows = ragged.sort_within(samples.sizes, turn)
    place = np.arange(len(rows)) - ragged.offsets_of(samples.sizes)[item]
    unbroken = (turn[rows] == place) & (place < len(ensemble.draws()))
    sizes, rows = np.bincount(item[unbroken], minlength=len(samples.sizes)), rows[unbroken]
    return replace(samples.select(slice(None), rows), sizes=sizes), rows


def models_to_draw(spec: FeatureSpec, drawn: int, needed: int) -> tuple[str, ...]:
    """Return the model of each of the next `needed` samples, or nothing if dev named no models."""
    turns = spec.models.draws() if spec.models else ()
    return tuple(islice(cycle(turns), drawn, drawn + needed))
