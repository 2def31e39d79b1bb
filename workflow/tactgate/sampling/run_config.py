"""What a run is asked to do."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from tactgate.importers.log_entry import Sample
from tactgate.sampling.endpoint import Endpoint
from tactgate.sampling.questions import Question
from tactgate.sampling.recipe import Recipe
from tactgate.sampling.run_state import Limits

# An item's next samples, stored or new, from the model of that name. Fewer if the run is stopping.
Draw = Callable[[int, str], Awaitable[list[Sample]]]
Plan = Callable[[Question, Draw], Awaitable[object]]


@dataclass(frozen=True)
class Supplier:
    name: str  # in the `model` column
    recipe: Recipe
    endpoint: Endpoint
    samples: int  # for each item, at most
    reported_model: str | None = None  # what the server must call it, as it did on a policy's dev


@dataclass(frozen=True)
class RunConfig:
    questions: Path
    columns: dict[str, str]
    output: Path
    suppliers: list[Supplier]
    limits: Limits
    n: int
    seed: int | None
    answers: dict[str, str]  # the settings of that section of the config that the command names
    force: bool
    literals: frozenset[str] = frozenset()  # names in braces that are to be sent as typed
    early: Plan | None = None  # stops an item early; without it, each gets all its samples
    usual: int = 0  # the samples that an item had on dev, against which the saving is counted
    decided: frozenset[str] | None = None  # the items of a batch in the folder that must be kept
