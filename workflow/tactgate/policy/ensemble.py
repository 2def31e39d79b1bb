"""The models or prompts whose samples a policy pools: their features, guards and order of draws."""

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
ALWAYS = 0.99  # of dev's items

Share = Annotated[float, Meta(ge=0, le=1)]


class Member(Struct, frozen=True):
    name: str
    samples: Annotated[int, Meta(ge=1)]  # of an item that has any, as a rule
    present: Share  # of dev's items, those with a sample of it
    answering: Share  # and those with an answer


def places(samples: Samples, names: Sequence[str]) -> Array:
    """Of each sample, its model's place among `names`; their number where it is none of them."""
    known = {name: at for at, name in enumerate(names)}
    table = np.array([known.get(name, len(names)) for name in (*samples.models, UNNAMED)])
    return table[np.full(len(samples.spelling), -1) if samples.model is None else samples.model]


def tabulate(row: Array, column: Array, rows: int, columns: int) -> Array:
    return np.bincount(row * columns + column, minlength=rows * columns).reshape(rows, columns)


class Ensemble(Struct, frozen=True):
    """Dev's models, the most accurate first."""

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
        """The models that most of dev's items had."""
        return [member.name for member in self.members if member.present > 0.5]

    @property
    def routed(self) -> bool:
        """Whether dev's items came each from one of several models, as a router would pick them."""
        always = any(member.present >= ALWAYS for member in self.members)
        return self.pooled and len(self.usual) < 2 and not always

    def alone(self, name: str) -> "Ensemble":
        (member,) = (member for member in self.members if member.name == name)
        return Ensemble((member,), tuple(sorted({*self.names} - {name})))

    def narrow(self, samples: Samples) -> tuple[Samples, Array | slice]:
        """Every item without the samples of ignored models, and the rows that are left."""
        if not self.ignored:
            return samples, slice(None)
        rows = np.flatnonzero(places(samples, self.ignored) == len(self.ignored))
        sizes = np.bincount(ragged.owners(samples.sizes)[rows], minlength=len(samples.sizes))
        return replace(samples.select(slice(None), rows), sizes=sizes), rows

    def _given(self, samples: Samples, rows: Array | slice = slice(None)) -> Array:
        """Items by members, and a last column for all other models: how many of `rows`."""
        item, place = ragged.owners(samples.sizes), places(samples, self.names)
        return tabulate(item[rows], place[rows], len(samples.sizes), len(self.members) + 1)

    def features(self, candidates: Candidates) -> dict[str, Array]:
        """For each option and model: its share of that model's samples, and whether it has any.

        Samples short of what dev had count as failed.
        """
        if not self.pooled:
            return {}
        place = places(candidates.samples, self.names)[candidates.row]
        count = tabulate(
            candidates.sample_candidate, place, len(candidates.count), len(self.members) + 1
        )
        given, features = self._given(candidates.samples), {}
        for at, member in enumerate(self.members):
            k = np.maximum(given[:, at], member.samples)[candidates.item]
            features[f"{MODEL}{member.name}:share"] = count[:, at] / k
            features[f"{MODEL}{member.name}:gave"] = (count[:, at] > 0).astype(float)
        return features

    def absent(self, samples: Samples) -> Array:
        """Items without a sample, or an answer, of a pooled model that dev always had one of."""
        needed = np.array([(m.present, m.answering) for m in self.members]) >= ALWAYS
        lacking = (self._given(samples)[:, :-1] == 0) & needed[:, 0]
        lacking |= (self._given(samples, samples.spelling >= 0)[:, :-1] == 0) & needed[:, 1]
        return lacking.any(axis=1) & self.pooled

    def unknown(self, samples: Samples) -> Array:
        """Items with a sample of a model that dev lacked. Dev's only model may go unnamed."""
        names = self.names if self.pooled or self.ignored else [*self.names, UNNAMED]
        others = ragged.owners(samples.sizes)[places(samples, names) == len(names)]
        return np.bincount(others, minlength=len(samples.sizes)) > 0

    def draws(self) -> tuple[str, ...]:
        """The model of each draw: in turns, and in proportion. None where the caller picks it."""
        if self.routed:
            return ()
        turns = sorted(
            (draw / member.samples, at)
            for at, member in enumerate(self.members)
            for draw in range(member.samples * (member.name in self.usual))
        )
        return tuple(self.members[at].name for _, at in turns)

    def turn(self, samples: Samples) -> Array:
        """Each row's place in `draws`, a model's rows in their order. Other rows come after."""
        item, draws = ragged.owners(samples.sizes), np.array(self.draws(), object)
        row = np.arange(len(item)) - ragged.offsets_of(samples.sizes)[item]
        if len(self.usual) < 2:
            return row
        turn, place = len(draws) + row, places(samples, self.names)
        for at, name in enumerate(self.names):
            own, rows = np.flatnonzero(draws == name), np.flatnonzero(place == at)
            nth = np.arange(len(rows)) - item[rows].searchsorted(item[rows])
            turn[rows[nth < len(own)]] = own[nth[nth < len(own)]]
        return turn
