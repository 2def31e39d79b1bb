"""What the Snakefile needs from a config: paths, each rule's settings, and what must rerun.

Snakemake judges staleness by modification times and by `.snakemake`, and both can mislead: new
content with an old time, a touched file, a copied folder. So `_plan` overrules it: times are
ignored, and the jobs whose provenance records no longer hold are forced.
"""

import atexit
import contextlib
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from snakemake.io import local
from snakemake.ioflags import update
from snakemake_interface_storage_plugins.io import Mtime

from tactgate import layout
from tactgate.config import (
    LABEL_FREE_VOTES,
    UNLABELLED_VOTES,
    check_config,
    gold_files,
    read_config,
)
from tactgate.errors import ERROR_PREFIX, InputError, naming
from tactgate.files.paths import Patterns, all_present, count_shards, expand
from tactgate.installation import script
from tactgate.provenance.digests import code_digest, compact_json
from tactgate.provenance.freshness import Digests, Freshness
from tactgate.summary import failure_lines, summary_lines
from tactgate.sweep import PARTS as SWEEP_PARTS

Lazy = Callable[..., Any]


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would print a traceback for anything but an exit."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"{ERROR_PREFIX}{error}")


class Study:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self._workflow = workflow
        self._specs: dict[str, Callable[[], dict[str, Any]]] = {}
        self._digests = Digests()
        self._planned = False
        with _plain_errors():
            files = workflow.configfiles if workflow.modifier.is_main_snakefile() else []
            for file in map(Path, files):
                read_config(file)  # stricter than Snakemake's reader, which allows repeated keys
            with naming(", ".join(dict.fromkeys(Path(file).name for file in files)) or "config"):
                self.config = check_config(config)
            self.results = self._results_folder()
            if self.config["policy"]:
                self._adopt_policy()
            shards = self.config["shards"]
            if shards == "auto":
                shards = count_shards(expand(self.config["trajectories"], must_exist=False))
        self.shards = layout.shard_names(shards)
        self.fits = not self.config["policy"]
        self.has_holdout = not self.fits or self.config["split"]["dev_fraction"] < 1
        self.label_free = self.config["vote"]["method"] in LABEL_FREE_VOTES

    def _results_folder(self) -> Path:
        named = str(Path(self.config["results"]).expanduser())
        if "{" in named or "}" in named:
            raise InputError(f"results: Snakemake cannot use a folder with braces: {named}")
        folder = Path(self._workflow.modifier.path_modifier.replace_prefix(named))
        # Snakemake keeps its backups at the same relative path, which `..` would lead out of.
        return folder.resolve() if ".." in folder.parts else folder

    def _adopt_policy(self) -> None:
        from tactgate.policy import Policy, policy_file

        file = policy_file(self.config["policy"]["path"])
        if file.resolve().is_relative_to((self.results / "frozen").resolve()):
            raise InputError(f"{file}: validating it needs another `results` folder than its own")
        policy = Policy.load(file, self.config["policy"]["sha256"])
        self.config |= {"answers": policy.document["answers"], "split": None}

    # How far the inputs allow a run to go. Under `module`, other rules may make the user's files.

    def _made_by_a_rule(self, patterns: Patterns | None) -> bool:
        missing = expand(patterns, must_exist=False) if patterns else []
        rules = [rule for rule in self._workflow.rules if "record" not in rule.output.keys()]  # noqa: SIM118
        return any(rule.is_producer(str(path)) for path in missing for rule in rules)

    def gold(self, split: str) -> Patterns | None:
        """A split's gold files; None if they may be absent and are."""
        files = gold_files(self.config, split)
        required = split == "dev" and self.config["vote"]["method"] not in UNLABELLED_VOTES
        return files if required or all_present(files) or self._made_by_a_rule(files) else None

    @cached_property
    def stage(self) -> str:
        if not self.has_holdout:
            return "freeze"
        return "score" if self.gold("holdout") else "decide"

    def _require(self, stage: str) -> None:
        if stage == "dev" and not self.fits:
            raise InputError("there is no dev split: the config names a frozen `policy`")
        if stage in ("decide", "score") and not self.has_holdout:
            raise InputError("there is no holdout: split.dev_fraction is 1")
        if stage == "score" and self.stage != "score":
            files = gold_files(self.config, "holdout") or "gold.holdout is not set"
            raise InputError(f"{files}: scoring needs the holdout's gold, which is not there yet")

    # The pieces of a rule.

    def _path(self, name: str) -> str:
        return local(str(self.results / name))

    def _names(self, pattern: str, split: str, shards: Sequence[str] | None) -> list[str]:
        each = (self.shards if shards is None else shards) if "{shard}" in pattern else [""]
        return [pattern.format(split=split, shard=shard) for shard in each]

    def write(self, name: str, split: str = "") -> str:
        """An output. It is replaced only by a job that succeeds, so bad input loses nothing."""
        return update(self._path(name.replace("{split}", split)))

    def write_shards(self, pattern: str, split: str) -> list[str]:
        return [self.write(name) for name in self._names(pattern, split, None)]

    def record(self, rule: str) -> str:
        return self.write(layout.record_name(self._job(rule)))

    def log(self, rule: str) -> str:
        return self._path(f"{layout.LOGS}/{self._job(rule)}.log")

    def benchmark(self, rule: str) -> str:
        return self._path(f"{layout.LOGS}/{self._job(rule)}.benchmark.tsv")

    def _job(self, rule: str) -> str:
        return layout.job_name(rule, "{shard}" if rule in layout.SHARDED_RULES else None)

    def read(self, *patterns: str, split: str = "", shards: Sequence[str] | None = None) -> Lazy:
        """Artifacts as inputs: a job's own shard if it has one, else every shard."""

        def inputs(wildcards: Any) -> list[str]:
            own = [wildcards.shard] if wildcards.get("shard") else shards
            names = [name for pattern in patterns for name in self._names(pattern, split, own)]
            return self._as_inputs(self.results / name for name in names)

        return inputs

    def read_source(self, setting: str, split: str = "") -> Lazy:
        """The user's `trajectories`, or a split's `gold`, as inputs."""

        def inputs(wildcards: Any) -> list[str]:
            with _plain_errors():
                if split == "holdout":
                    self._require("score")
                patterns = self.gold(split) if split else self.config[setting]
                made = self._made_by_a_rule(patterns)
                files = expand(patterns, must_exist=not made) if patterns else []
                return self._as_inputs(files)

        return inputs

    def reached(self, stage: str | None = None) -> Lazy:
        """The artifacts that stand for a stage and all before it; by default the furthest one."""

        def inputs(wildcards: Any) -> list[str]:
            with _plain_errors():
                self._require(stage or self.stage)
            return self.read(*layout.stage_artifacts(stage or self.stage, self.fits))(wildcards)

        return inputs

    def examples(self) -> Lazy:
        """The holdout's samples, once it is scored, for the report's escaped errors."""
        samples = self.read(layout.SAMPLES, split="holdout")
        return lambda wildcards: samples(wildcards) if self.stage == "score" else []

    def _as_inputs(self, paths: Iterable[Path]) -> list[str]:
        self._plan()
        return [local(str(path)) for path in paths]

    def command(self, rule: str) -> Lazy:
        """Taking `output` keeps Snakemake from tracking the interpreter's path as a parameter."""

        def words(wildcards: Any, output: Any, threads: int) -> list[str]:
            shard = ["--shard", wildcards.shard] if wildcards.get("shard") else []
            options = [f"--results={self.results}", f"--threads={threads}", *shard]
            return [sys.executable, str(script(rule)), *options]

        return words

    def spec(self, rule: str, *sections: str, gold: str = "") -> Lazy:
        """The digest of a rule's code and just the settings that it uses, as one JSON string."""

        def current() -> dict[str, Any]:
            settings = {name: self._setting(name) for name in sections}
            settings |= {"gold": self.gold(gold)} if gold else {}
            return {"code": code_digest(rule), "settings": settings}

        self._specs[rule] = current
        return lambda wildcards: compact_json(current())

    def _setting(self, name: str) -> Any:
        match name:
            case "shards":
                return len(self.shards)
            case "certify":
                return "max_risk" in self.config["gate"]
            case "label_free" | "fits" | "stage":
                return getattr(self, name)
        return self.config[name]

    # Before and after the run.

    def _freshness(self) -> Freshness:
        specs = {rule: current() for rule, current in self._specs.items()}
        return Freshness(self.results, specs.get, self._digests)

    def _plan(self) -> None:
        """Force the stale jobs. This runs once, as Snakemake starts to build its DAG."""
        workflow = self._workflow
        if self._planned or not workflow.is_main_process:
            return
        self._planned = True
        with _plain_errors():
            if workflow.executor_plugin is not None and not workflow.dryrun:
                self._take_turn()
                # Unlike `onsuccess`, this also runs under `module` and with nothing to be done.
                atexit.register(self._finish, Path.cwd())
            current = self._freshness().current
        for rule in self._specs:
            shards = SWEEP_PARTS if rule == "simulate_cells" else self.shards
            for shard in shards if rule in layout.SHARDED_RULES else [None]:
                job = layout.job_name(rule, shard)
                record = str(self.results / layout.record_name(job))
                # Snakemake compares no times for a job whose oldest output has time 0. `ancient`
                # inputs would do that too, but would also keep a rerun from reaching downstream.
                workflow.iocache.mtime[record] = Mtime(local=0)
                if job not in current:
                    workflow.dag.forcefiles.add(record)

    def _take_turn(self) -> None:
        """One run at a time in a results folder. The system frees this lock even after a kill."""
        self._lock = FileLock(self.results / layout.LOGS / "run.lock")
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            print(f"tactgate: waiting for another run in {self.results}", file=sys.stderr)
            self._lock.acquire()
        shutil.rmtree(self.results / layout.SCRATCH, ignore_errors=True)

    def _finish(self, workdir: Path) -> None:
        if self._workflow.scheduler is None:
            return
        with contextlib.chdir(workdir), _plain_errors():
            shutil.rmtree(self.results / layout.SCRATCH, ignore_errors=True)
            if unfinished := list(self._workflow.dag.needrun_jobs()):
                logs = [Path(log) for job in unfinished for log in job.log]
                since = self._workflow.start_time.timestamp()
                print(*failure_lines(logs, since), sep="\n", file=sys.stderr)
                return
            freshness = self._freshness()
            moved = freshness.retire_superseded()
            waiting = gold_files(self.config, "holdout") if self.stage == "decide" else None
            print(*summary_lines(freshness, self.stage, waiting, moved), sep="\n")
