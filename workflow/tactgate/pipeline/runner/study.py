"""Give the Snakefile each rule's files, command and settings, from a config."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.io import local, report
from snakemake.ioflags import update

from tactgate.base import layout
from tactgate.base.errors import InputError, error_prefix, exit_on_input_error
from tactgate.base.installation import BRIEF
from tactgate.base.paths import Patterns, all_present, count_shards, expand
from tactgate.base.settings import read_config
from tactgate.config import check_config, gold_files, needs_dev_gold
from tactgate.pipeline.plan import Plan
from tactgate.pipeline.runner import warm
from tactgate.pipeline.runner.engine import Engine
from tactgate.pipeline.runner.supervision import Supervisor
from tactgate.pipeline.runner.terminal import StepLines
from tactgate.pipeline.steps import STEPS, Step, stage_artifacts
from tactgate.policy.document import policy_file, read_policy
from tactgate.provenance.digests import code_digest, compact_json

Lazy = Callable[..., Any]


class Wiring(NamedTuple):
    outputs: dict[str, Any]
    log: str
    params: dict[str, Lazy]


class Study:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self._engine = Engine(workflow)
        self._supervisor: Supervisor | None = None
        self._launcher = warm.COLD
        # The warm process starts now, so that it imports while Snakemake reads the rules.
        self._warm = warm.start() if self._engine.is_main_process else self._launcher
        if os.environ.get(BRIEF) and self._engine.is_main_process:
            self._engine.use_brief_output(StepLines().starting)
        with exit_on_input_error():
            files = self._engine.config_files()
            for file in files:
                read_config(file)  # stricter than Snakemake's reader, which allows repeated keys
            with error_prefix(", ".join(dict.fromkeys(file.name for file in files)) or "config"):
                self.config = check_config(config)
            self.results = self._results_folder()
            if self.config["policy"]:
                self._check_policy()
            shards = self.config["shards"]
            if shards == "auto":
                shards = count_shards(expand(self.config["trajectories"], must_exist=False))
        self.plan = Plan(self.config, shards)

    def _results_folder(self) -> Path:
        named = str(Path(self.config["results"]).expanduser())
        if "{" in named or "}" in named:
            raise InputError(f"results: Snakemake cannot use a folder with braces: {named}")
        folder = self._engine.prefixed(named)
        # Snakemake keeps its backups at the same relative path, which `..` would lead out of.
        return folder.resolve() if ".." in folder.parts else folder

    def _check_policy(self) -> None:
        file = policy_file(self.config["policy"]["path"])
        if file.resolve().is_relative_to((self.results / "frozen").resolve()):
            raise InputError(f"{file}: validating it needs another `results` folder than its own")
        read_policy(file, self.config["policy"]["sha256"])

    def _made_by_a_rule(self, patterns: Patterns | None) -> bool:
        """Return whether another rule makes the user's files, as it may under `module`."""
        return self._engine.has_rule_for(expand(patterns, must_exist=False) if patterns else [])

    def gold(self, split: str) -> Patterns | None:
        """Return a split's gold files, or None if they are optional and absent."""
        files = gold_files(self.config, split)
        required = split == "dev" and needs_dev_gold(self.config)
        return files if required or all_present(files) or self._made_by_a_rule(files) else None

    @cached_property
    def stage(self) -> str:
        if not self.plan.has_holdout:
            return "freeze"
        return "score" if self.gold("holdout") else "decide"

    def _require(self, stage: str) -> None:
        if stage == "dev" and not self.plan.settings["fits"]:
            raise InputError("there is no dev split: the config names a frozen `policy`")
        if stage in ("decide", "score") and not self.plan.has_holdout:
            raise InputError("there is no holdout: split.dev_fraction is 1")
        if stage == "score" and self.stage != "score":
            files = gold_files(self.config, "holdout") or "gold.holdout is not set"
            raise InputError(f"{files}: scoring needs the holdout's gold, which is not there yet")

    def step(self, name: str) -> Wiring:
        step = STEPS[name]
        job = layout.job_name(name, "{shard}" if step.sharded else None)
        outputs: dict[str, Any] = {}
        for key, pattern in (step.outputs | {"record": layout.job_record_name(job)}).items():
            names = [pattern] if step.sharded else self._names(pattern, "", None)
            # Only a job that succeeds replaces an output, so bad input loses nothing.
            paths = [update(self._path(each)) for each in names]
            outputs[key] = paths if "{shard}" in pattern and not step.sharded else paths[0]
        outputs |= {key: report(outputs[key], category=kind) for key, kind in step.shown.items()}

        # Taking `output` keeps Snakemake from tracking the command. The job record has the spec.
        def command(wildcards: Any, output: Any, threads: int) -> list[str]:
            shard = ["--shard", wildcards.shard] if step.sharded else []
            options = [f"--results={self.results}", f"--threads={threads}", *shard]
            return [*self._launcher, name, *options, "--spec", compact_json(self._spec(step))]

        return Wiring(outputs, self._path(f"{layout.LOGS}/{job}.log"), {"command": command})

    def _spec(self, step: Step) -> dict[str, Any]:
        settings = self.plan.settings_of(step)
        settings |= {"gold": self.gold(step.gold)} if step.gold else {}
        settings |= {"stage": self.stage} if "stage" in settings else {}
        return {"code": code_digest(step.name), "settings": settings}

    def _path(self, name: str) -> str:
        return local(str(self.results / name))

    def _names(self, pattern: str, split: str, shards: Sequence[str] | None) -> list[str]:
        each = (self.plan.shards if shards is None else shards) if "{shard}" in pattern else [""]
        return [pattern.format(split=split, shard=shard) for shard in each]

    def read(
        self, *patterns: str, split: str = "", shards: Sequence[str] | None = None, when: str = ""
    ) -> Lazy:
        """Return an input function for artifacts: a job's own shard if it has one, else all.

        With `when`, the artifacts are inputs only in a study where that setting is true.
        """

        def inputs(wildcards: Any) -> list[str]:
            own = [wildcards.shard] if wildcards.get("shard") else shards
            wanted = patterns if not when or self.plan.settings[when] else ()
            names = [name for pattern in wanted for name in self._names(pattern, split, own)]
            return self._as_inputs(self.results / name for name in names)

        return inputs

    def read_source(self, setting: str, split: str = "") -> Lazy:
        """Return an input function for the user's `trajectories`, or for a split's `gold`."""

        def inputs(wildcards: Any) -> list[str]:
            with exit_on_input_error():
                if split == "holdout":
                    self._require("score")
                patterns = self.gold(split) if split else self.config[setting]
                made = self._made_by_a_rule(patterns)
                files = expand(patterns, must_exist=not made) if patterns else []
                return self._as_inputs(files)

        return inputs

    def reached(self, stage: str | None = None) -> Lazy:
        """Return an input function for all artifacts up to a stage, by default the furthest."""

        def inputs(wildcards: Any) -> list[str]:
            with exit_on_input_error():
                self._require(stage or self.stage)
            return self.read(*stage_artifacts(stage or self.stage, self.plan.settings))(wildcards)

        return inputs

    def override(self, target: str) -> Lazy:
        """Return an input function that gives no files, but overrides the target's safety stop.

        Snakemake calls the function only if the user named the target.
        """

        def inputs(wildcards: Any) -> list[str]:
            self._as_inputs([])
            if self._supervisor:
                self._supervisor.add_override(target)
            return []

        return inputs

    def examples(self) -> Lazy:
        """Return an input function for a scored holdout's samples, to show escaped errors."""
        samples = self.read(layout.SAMPLES, split="holdout")
        return lambda wildcards: samples(wildcards) if self.stage == "score" else []

    def _as_inputs(self, paths: Iterable[Path]) -> list[str]:
        self._engine.lift_default_rate_limit()
        if self._supervisor is None and self._engine.is_main_process:
            # When Snakemake first asks for an input, every rule is declared and the DAG is begun.
            specs = {name: self._spec(step) for name, step in STEPS.items()}
            gold = gold_files(self.config, "holdout")
            self._supervisor = Supervisor(self._engine, self.results, specs, self.stage, gold)
            if self._engine.executes_locally:
                self._launcher = self._warm
            self._supervisor.begin(self.plan.shards)
        return [local(str(path)) for path in paths]
