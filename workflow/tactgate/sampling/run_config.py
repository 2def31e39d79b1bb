"""Define the settings of a sampling run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from tactgate.importers.log_entry import Sample
from tactgate.sampling.endpoint import Endpoint
from tactgate.sampling.questions import Question
from tactgate.sampling.recipe import Recipe
from tactgate.sampling.run_state import RunLimits

# A draw returns an item's next samples from the named model, or fewer if the run is stopping.
Draw = Callable[[int, str], Awaitable[list[Sample]]]
StoppingRule = Callable[[Question, Draw], Awaitable[object]]


@dataclass(frozen=True)
class ModelSource:
    name: str  # the value of the `model` column
    recipe: Recipe
    endpoint: Endpoint
    samples: int  # the most samples for one item
    reported_model: str | None = None  # the name that the server reported on a policy's dev split


@dataclass(frozen=True)
class RunConfig:
    questions: Path
    columns: dict[str, str]
    output: Path
    sources: list[ModelSource]
    limits: RunLimits
    n: int
    seed: int | None
    answers: dict[str, str]  # the config's `answers` settings that the command line gives
    force: bool
    literals: frozenset[str] = frozenset()  # names in braces that are to be sent as typed
    early: StoppingRule | None = None  # the stopping rule; without one, each item gets all samples
    usual: int = 0  # the samples that an item had on dev, against which the saving is counted
    decided: frozenset[str] | None = None  # the items of a batch in the folder that must be kept
