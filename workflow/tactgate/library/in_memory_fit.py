"""Fit a policy by running the workflow's own programs in memory, up to the freeze."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.base.installation import THREADS
from tactgate.base.output import json_text
from tactgate.config import check_config, gold_files
from tactgate.intake.sources import shards_for, sources_of
from tactgate.library.serving import Policy
from tactgate.pipeline.job import Job, program
from tactgate.pipeline.plan import Plan
from tactgate.tables.items import flags

_WORKFLOW_ONLY = ("policy", "results", "ledger")


@dataclass(frozen=True)
class Fit:
    """A fit is a policy together with the evidence for it, as `fit` returns them.

    Attributes:
        policy: The frozen policy.
        artifacts: The tables and JSON documents that the workflow would write under `results`,
            by the same names.

    Example:
        >>> import tactgate
        >>> fitted = tactgate.fit("traces.csv", "gold.csv")
        >>> fitted.figures["selective_accuracy"] > fitted.figures["accuracy"]
        True
    """

    policy: Policy
    artifacts: Mapping[str, Any] = field(repr=False)

    @property
    def figures(self) -> dict[str, Any]:
        """These are dev's D and γ, and its cross-fitted accuracy and gate metrics."""
        dev = self.policy.parts.dev
        return {"d": dev.d, "se": dev.se, "gamma": dev.gamma, **dev.expected}

    @property
    def warnings(self) -> list[str]:
        """These are the distinct warnings of all the steps."""
        documents = (value for value in self.artifacts.values() if isinstance(value, dict))
        return list(dict.fromkeys(text for each in documents for text in each.get("warnings", [])))

    @property
    def holdout_ids(self) -> list[str]:
        """These items played no part in the fit, and their gold was not read."""
        roster = self.artifacts[layout.ROSTER]
        return roster["item_id"].filter(~flags(roster["dev"])).to_pylist()


class _MemoryJob(Job):
    def __init__(self, held: dict[str, Any], sources: Mapping[str, list[Any]], *job: Any) -> None:
        super().__init__(*job)
        self._held, self._sources = held, sources

    def read(self, name: str) -> Any:
        return self._held[name]

    def write(self, name: str, value: Any) -> None:
        self._held[name] = json.loads(json_text(value)) if isinstance(value, dict) else value

    def sources(self, setting: str) -> list[Any]:
        return self._sources[setting]


def fit(trajectories: Any, gold: Any = None, **settings: Any) -> Fit:
    """Fit a policy on the dev split, with the hash that the workflow gives for the same inputs.

    Only the gold of dev items is used. There is no ledger here, so nothing counts how often you
    try for a certificate.

    Args:
        trajectories: A table with a row for each sample, with `item_id`, `answer` and any
            confidences. It is a DataFrame, an Arrow table, a path or a list of them.
        gold: A table of `item_id` and `gold` in any of those forms, or None to fit without labels.
        **settings: The settings of config.yaml, but for `policy`, `results` and `ledger`.

    Returns:
        The policy, with its dev figures and artifacts.

    Raises:
        InputError: A table or a setting cannot be used.

    Example:
        >>> import tactgate
        >>> fitted = tactgate.fit("traces.csv", "gold.csv", gate={"max_review": 0.3})
        >>> fitted.policy.decide(["18"] * 8, [0.9] * 8).decision
        'ACCEPT'
    """
    if unusable := [name for name in _WORKFLOW_ONLY if name in settings]:
        raise InputError(f"{unusable[0]!r} is a setting of the workflow, not of `fit`")
    gold = gold_files({"gold": gold}, "dev")
    sources = {
        "trajectories": sources_of(trajectories),
        "gold": [] if gold is None else sources_of(gold, "gold"),
    }
    same = gold is trajectories or (isinstance(gold, str | Path) and str(gold) == str(trajectories))
    named = None if gold is None else "trajectories" if same else "gold"
    config = check_config(settings | {"trajectories": "trajectories", "gold": named})
    shards = shards_for(sources["trajectories"]) if config["shards"] == "auto" else config["shards"]
    plan, held = Plan(config, shards), dict[str, Any]()
    with ThreadPoolExecutor(THREADS) as workers:
        for step, names in plan.jobs("freeze"):
            main, given = program(step.name), plan.settings_of(step)
            jobs = (_MemoryJob(held, sources, name, given, None, THREADS) for name in names)
            for running in [workers.submit(job.run, main) for job in jobs]:
                running.result()
    kept = {name: value for name, value in held.items() if not name.endswith(".arrow")}
    return Fit(Policy(held[layout.POLICY], held[layout.DEV_ITEMS]), kept)
