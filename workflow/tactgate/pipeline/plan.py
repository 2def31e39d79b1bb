"""Work out from a config which steps run, and with what settings, without Snakemake."""

from collections.abc import Iterator
from typing import Any

from tactgate.base import layout
from tactgate.config import Config, gold_files
from tactgate.pipeline.steps import Step, steps_to
from tactgate.policy.objectives import objective_in
from tactgate.policy.votes import VOTES


class Plan:
    """A plan's `settings` are the checked config and the values derived from it."""

    def __init__(self, config: Config, shards: int) -> None:
        fits, vote = not config["policy"], VOTES.get(config["vote"]["method"])
        self.has_holdout = not fits or config["split"]["dev_fraction"] < 1
        self.shards = layout.shard_names(shards)
        self.settings: dict[str, Any] = config | {
            "shards": shards,
            "fits": fits,
            "label_free": fits and vote is not None and vote.label_free,
            "certify": fits and objective_in(config["gate"]).certifies,
            "subject": config["gate"]["subject"],
            "extraction": {k: config["answers"][k] for k in ("pattern", "stated_confidence")}
            | {"whole_objects": config["answers"]["kind"] == "json"},
            "stage": "score" if self.has_holdout else "freeze",
        }
        if not fits:
            self.settings |= dict.fromkeys(("split", "gate", "stopping", "extraction", "sampling"))

    def settings_of(self, step: Step) -> dict[str, Any]:
        gold = {"gold": gold_files(self.settings, step.gold)} if step.gold else {}
        return {name: self.settings[name] for name in step.settings} | gold

    def jobs(self, stage: str) -> Iterator[tuple[Step, list[str]]]:
        """Yield each step up to a stage, with the names of its jobs."""
        for step in steps_to(stage, self.settings):
            shards = self.shards if step.sharded else [None]
            yield step, [layout.job_name(step.name, shard) for shard in shards]
