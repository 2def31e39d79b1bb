"""Define the features, guards and order of draws for a pool of models or prompts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from tactgate.base.structs import Struct
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates, Samples
from tactgate.stats.ragged import Array

MODEL = "model="
UNNAMED = ""
ALWAYS = 0.99  # What this share of dev's items had counts as always there.

Share = Annotated[float, Meta(ge=0, le=1)]


class Member(Struct, frozen=True):
    name: str
    samples: Annotated[int, Meta(ge=1)]  # the median number, over the items that have any
    present: Share  # the share of dev's items with a sample from this model
    answering: Share  # the share with an answer from this model


def model_indices(samples: Samples, names: Sequence[str]) -> Array:
    """Return the index in `names` of each sample's model, or `len(names)` for any other model."""
    known = {name: at for at, name in enumerate(names)}
    table = np.array([known.get(name, len(names)) for name in (*samples.models, UNNAMED)])
    return table[np.full(len(samples.spelling), -1) if samples.model is None else samples.model]


def _crosstab(row: Array, column: Array, rows: int, columns: int) -> Array:
    return np.bincount(row * columns + column, minlength=rows * columns).reshape(rows, columns)


class Ensemble(Struct, frozen=True):
    """An ensemble lists dev's models, the most accurate first."""

    members: Annotated[tuple[Member, ...], Meta(min_length=1)]
    ignored: tuple[str, ...] = ()  # the rest of dev's pool, where one model decides alone

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def pooled(self) -> bool:
        return len(self.members) > 1

    @property
    def usual(self) -> list[str]:
        """Most of dev's items had samples from these models."""
        return [member.name for member in self.members if member.present > 0.5]

    @property
    def routed(self) -> bool:
        """This is true if each of dev's items came from one of several models, as by a router."""
        always = any(member.present >= ALWAYS for member in self.members)
        return self.pooled and len(self.usual) < 2 and not always

    def alone(self, name: str) -> "Ensemble":
        (member,) = (member for member in self.members if member.name == name)
        return Ensemble((member,), tuple(sorted({*self.names} - {name})))

    def narrow(self, samples: Samples) -> tuple[Samples, Array | slice]:
        """Drop the samples of ignored models but keep every item. Also return the rows kept."""
        if not self.ignored:
            return samples, slice(None)
        rows = np.flatnonzero(model_indices(samples, self.ignored) == len(self.ignored))
        sizes = np.bincount(ragged.owners(samples.sizes)[rows], minlength=len(samples.sizes))
        return replace(samples.select(slice(None), rows), sizes=sizes), rows

    def _counts_by_model(self, samples: Samples, rows: Array | slice = slice(None)) -> Array:
        """Count `rows` by item and member, with a last column for all other models."""
        item, place = ragged.owners(samples.sizes), model_indices(samples, self.names)
        return _crosstab(item[rows], place[rows], len(samples.sizes), len(self.members) + 1)

    def features(self, candidates: Candidates) -> dict[str, Array]:
        """Return each candidate's share of each model's samples, and whether the model gave it.

        Samples short of what dev had count as failed.
        """
        if not self.pooled:
            return {}
        place = model_indices(candidates.samples, self.names)[candidates.row]
        columns = len(self.members) + 1
        count = _crosstab(candidates.sample_candidate, place, len(candidates.count), columns)
        given, features = self._counts_by_model(candidates.samples), {}
        for at, member in enumerate(self.members):
            k = np.maximum(given[:, at], member.samples)[candidates.item]
            features[f"{MODEL}{member.name}:share"] = count[:, at] / k
            features[f"{MODEL}{member.name}:gave"] = (count[:, at] > 0).astype(float)
        return features

    def absent(self, samples: Samples) -> Array:
        """Mark the items that lack a sample or an answer which dev always had from a model."""
        needed = np.array([(m.present, m.answering) for m in self.members]) >= ALWAYS
        lacking = (self._counts_by_model(samples)[:, :-1] == 0) & needed[:, 0]
        lacking |= (self._counts_by_model(samples, samples.spelling >= 0)[:, :-1] == 0) & needed[
            :, 1
        ]
        return lacking.any(axis=1) & self.pooled

    def unknown(self, samples: Samples) -> Array:
        """Mark the items with a sample of a model that dev lacked. A lone model needs no name."""
        names = self.names if self.pooled or self.ignored else [*self.names, UNNAMED]
        others = ragged.owners(samples.sizes)[model_indices(samples, names) == len(names)]
        return np.bincount(others, minlength=len(samples.sizes)) > 0

    def draws(self) -> tuple[str, ...]:
        """Return each draw's model, in proportional turns, or nothing if the caller picks it."""
        if self.routed:
            return ()
        turns = sorted(
            (draw / member.samples, at)
            for at, member in enumerate(self.members)
            for draw in range(member.samples * (member.name in self.usual))
        )
        return tuple(self.members[at].name for _, at in turns)

    def turn(self, samples: Samples) -> Array:
        """Return each row's index in `draws`, keeping each model's order. Other rows come last."""
        item, draws = ragged.owners(samples.sizes), np.array(self.draws(), object)
        row = np.arange(len(item)) - ragged.offsets_of(samples.sizes)[item]
        if len(self.usual) < 2:
            return row
        turn, place = len(draws) + row, model_indices(samples, self.names)
        for at, name in enumerate(self.names):
            own, rows = np.flatnonzero(draws == name), np.flatnonzero(place == at)
            nth = np.arange(len(rows)) - item[rows].searchsorted(item[rows])
            turn[rows[nth < len(own)]] = own[nth[nth < len(own)]]
        return turn
