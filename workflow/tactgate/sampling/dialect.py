"""Adapt requests to a server that refuses optional fields, such as `logprobs` or `seed`."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from tactgate.sampling.endpoint import Failure, FailureKind
from tactgate.sampling.recipe import Recipe


@dataclass(frozen=True)
class Dialect:
    """A dialect writes requests for one server. `notes` tell the user what had to be changed."""

    recipe: Recipe
    n: int
    seed: int | None
    logprobs: bool
    renames_limit: bool = False
    notes: tuple[str, ...] = ()

    def request(self, messages: object, item: str, slot: int, n: int) -> dict[str, Any]:
        request = {"model": self.recipe.model, "messages": messages, **self.recipe.body}
        if self.renames_limit:
            request["max_completion_tokens"] = request.pop("max_tokens")
        if self.logprobs:
            request["logprobs"] = True
        if n > 1:
            request["n"] = n
        if self.seed is not None:
            # Servers give choice i the seed plus i, and some take only 31 bits.
            drawn = hashlib.sha256(json.dumps([self.seed, item, messages]).encode()).digest()
            request["seed"] = int.from_bytes(drawn[:4]) // 4 + slot
        return request

    def fall_back(self, failure: Failure) -> "Dialect | None":
        """Return a dialect without what the failure seems to be about, or None if there is none.

        Servers share no code for an unknown field, but they do name it. This is only a guess,
        so a run adopts the new dialect only once a request in it has succeeded.
        """
        if failure.kind is not FailureKind.REJECTED:
            return None
        said = failure.cause.lower()
        if self.logprobs and "logprob" in said:
            note = "the server refuses `logprobs`, so the samples have no confidence."
            return self.changed(note, logprobs=False)
        if self.seed is not None and re.search(r"\bseed\b", said):
            return self.changed("the server refuses `seed`, so none is sent.", seed=None)
        limited = "max_tokens" in self.recipe.body and not self.renames_limit
        if limited and "max_tokens" in said and "max_completion_tokens" in said:
            note = "the server takes the token limit as `max_completion_tokens`."
            return self.changed(note, renames_limit=True)
        if self.n > 1:
            return self.changed(
                f"each sample is a request, without `n`, since {failure.cause}", n=1
            )
        return None

    def changed(self, note: str, **fields: Any) -> "Dialect":
        return replace(self, notes=(*self.notes, note), **fields)
