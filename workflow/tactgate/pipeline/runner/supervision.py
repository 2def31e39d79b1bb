"""Supervise a Snakemake run: allow one at a time, choose what reruns, and print the summary.

Snakemake judges staleness by modification times and by `.snakemake`, and both can mislead: new
content with an old time, a touched file, a copied folder. So times are ignored here, and the jobs
whose job records no longer hold are forced.
"""

import atexit
import contextlib
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from tactgate import sweep
from tactgate.base import layout
from tactgate.base.errors import ERROR_PREFIX, InputError, exit_on_input_error
from tactgate.base.installation import STRICT
from tactgate.base.paths import Patterns
from tactgate.pipeline.hashing import DigestCache
from tactgate.pipeline.overrides import record_overrides
from tactgate.pipeline.runner.backup import Backup
from tactgate.pipeline.runner.engine import Engine
from tactgate.pipeline.runner.freshness import Freshness, Specs
from tactgate.pipeline.runner.run_summary import (
    failure_lines,
    format_rows,
    strict_failure,
    summary_lines,
)
from tactgate.pipeline.steps import STEPS


class Supervisor:
    def __init__(
        self, engine: Engine, results: Path, specs: Specs, stage: str, holdout_gold: Patterns | None
    ) -> None:
        self.engine, self.results, self.specs = engine, results, specs
        self.stage, self.holdout_gold = stage, holdout_gold
        self.digests, self._overrides, self._status = DigestCache(results), set[str](), 0
        atexit.register(self._exit)  # Exit handlers run in reverse order, so this one runs last.

    def begin(self, shards: Sequence[str]) -> None:
        with exit_on_input_error():
            if self.engine.executes:
                self._acquire_lock()
                self.engine.log_to(self.results / layout.RUN_LOG)
                record_overrides(self.results)
            self.digests.prefetch()
            if self.engine.executes:
                self._backup = Backup(self.results, self.digests)
                self._backup.back_up()
                # Unlike `onsuccess`, this also runs under `module` and with nothing to be done.
                atexit.register(self._finish, Path.cwd())
            current = Freshness(self.results, self.specs, self.digests).current
        for rule in self.specs:
            parts = sweep.PARTS if rule == "simulate_cells" else shards
            for shard in parts if STEPS[rule].sharded else [None]:
                job = layout.job_name(rule, shard)
                record = self.results / layout.job_record_name(job)
                self.engine.force_unless_current(record, job in current)

    def add_override(self, target: str) -> None:
        self._overrides.add(target)
        if self.engine.executes:
            record_overrides(self.results, *self._overrides)

    def _acquire_lock(self) -> None:
        """Wait for the run lock, which the system frees when the process ends, even by a kill."""
        self._lock = FileLock(self.results / layout.LOGS / "run.lock")
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            print(f"tactgate: waiting for another run in {self.results}", file=sys.stderr)
            self._lock.acquire()

    def _finish(self, workdir: Path) -> None:
        if (since := self.engine.started) is None:
            return
        self._status = 1  # The run fails unless `_conclude` returns.
        try:
            with contextlib.chdir(workdir):
                self._status = self._conclude(since)
                shutil.rmtree(self.results / layout.SCRATCH, ignore_errors=True)
        except (InputError, OSError) as error:
            print(f"{ERROR_PREFIX}{error}", file=sys.stderr)

    def _conclude(self, since: float) -> int:
        record_overrides(self.results)
        ran, unfinished = self.engine.written(), self.engine.unfinished_logs()
        self._backup.history.keep(self.results)
        # A run that fails before it freezes leaves the last results where they are.
        if not unfinished or self.results / layout.POLICY in ran:
            self._backup.clear_outdated()
        replaced = [
            ("Set aside", f"{file} was not as tactgate wrote it. It is now {copy}")
            for file, copy in self._backup.replaced()
        ]
        if unfinished:
            errors = failure_lines([log for job in unfinished for log in job], since)
            if self.engine.brief and not errors:
                errors = [*self.engine.hidden, f"The whole log is {self.results / layout.RUN_LOG}"]
            print("", *format_rows(replaced), *errors, sep="\n", file=sys.stderr)
            return 0  # Snakemake's own status stands
        freshness = Freshness(self.results, self.specs, self.digests)
        history = self._backup.history
        print(*summary_lines(freshness, history, self.stage, self.holdout_gold, replaced), sep="\n")
        if os.environ.get(STRICT) and (failure := strict_failure(freshness)):
            print(*format_rows([("Strict", f"Failed: {failure}.")]))
            return 3
        return 0

    def _exit(self) -> None:
        if self._status:  # an exit handler has no other way to set the status
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(self._status)
