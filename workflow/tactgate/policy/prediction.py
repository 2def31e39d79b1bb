"""A prediction is the answer that each item would ship."""

from typing import Literal, NamedTuple

import numpy as np

from tactgate.stats.candidates import NO_PRIMARY, Candidates
from tactgate.stats.ragged import Array

Subject = Literal["auto", "vote", "primary"]


class Prediction(NamedTuple):
    """Every answer is a spelling number, whether it is a sample's, a primary one or assembled."""

    candidates: Candidates
    spelling: Array  # each item's answer, or a negative number if it has none
    candidate: Array  # the candidate that equals the answer, or NO_ANSWER if no sample gave it
    tied: Array  # whether the vote was tied
    weights: Array  # the vote's weight for each candidate

    def for_subject(self, subject: Subject) -> "Prediction":
        """Return the answers that the gate judges. `auto` takes any primary answer there is."""
        primary = self.candidates.samples.primary
        uses = primary != NO_PRIMARY if subject == "auto" else subject == "primary"
        if not np.count_nonzero(uses):
            return self
        return self.with_answers(np.where(uses, primary, self.spelling))

    def with_answers(self, spelling: Array) -> "Prediction":
        return self._replace(spelling=spelling, candidate=self.candidates.find(spelling))

    def keys(self) -> list[str | None]:
        return self.candidates.samples.keys_at(self.spelling)
