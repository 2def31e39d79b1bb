"""The one module that reaches into Snakemake's own objects.

`tests/pipeline/test_reruns.py` guards it against a new Snakemake, whose minor version is pinned.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from snakemake.logging import DefaultFilter, DefaultFormatter, logger
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_storage_plugins.io import Mtime

_DEFAULT_JOBS_A_SECOND = 100


class Engine:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.brief, self.hidden = False, list[str]()

    def config_files(self) -> list[Path]:
        """None under `module`, where they are the outer workflow's."""
        ours = self._workflow.modifier.is_main_snakefile()
        return list(map(Path, self._workflow.configfiles)) if ours else []

    def prefixed(self, path: str) -> Path:
        return Path(self._workflow.modifier.path_modifier.replace_prefix(path))

    def makes(self, paths: Iterable[Path]) -> bool:
        """Whether a rule of an outer workflow makes any of these files."""
        rules = [rule for rule in self._workflow.rules if "record" not in rule.output.keys()]  # noqa: SIM118
        return any(rule.is_producer(str(path)) for path in paths for rule in rules)

    @property
    def leads(self) -> bool:
        """False in a process that runs one job on a cluster."""
        return self._workflow.is_main_process

    @property
    def executes(self) -> bool:
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    @property
    def is_local(self) -> bool:
        """Whether jobs run on this machine."""
        return self._workflow.local_exec

    def lift_default_rate_limit(self) -> None:
        """Turn off Snakemake's default limit on starting local jobs. A stricter one is kept.

        Any limit sets a timer whenever jobs start, and the process cannot exit until it fires.
        """
        if self.executes and self.is_local:
            settings = self._workflow.scheduling_settings
            limit = settings.max_jobs_per_timespan
            if limit and limit.max_jobs >= _DEFAULT_JOBS_A_SECOND * limit.timespan:
                settings.max_jobs_per_timespan = None

    def judge_by_record(self, record: Path, current: bool) -> None:
        """Rerun the job that writes this record, and what follows it, unless it is current."""
        # Snakemake compares no times for a job whose oldest output has time 0. `ancient` inputs
        # would do that too, but would also keep a rerun from reaching downstream.
        self._workflow.iocache.mtime[str(record)] = Mtime(local=0)
        if not current:
            self._workflow.dag.forcefiles.add(str(record))

    # What Snakemake says.

    def log_to(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        handler, out = logging.FileHandler(path), self._workflow.output_settings
        handler.setFormatter(DefaultFormatter(out.quiet, out.show_failed_logs))
        handler.addFilter(
            DefaultFilter(out.quiet, out.debug_dag, out.verbose, out.dryrun, out.printshellcmds)
        )
        logger.addHandler(handler)

    def be_brief(self, starting: Callable[[str, Mapping[str, str]], None]) -> None:
        """In a run that executes jobs, report each one to `starting`, with the rules to be run, and
        keep Snakemake off the terminal. What goes wrong once jobs have begun is `hidden`."""
        self.brief, plan = True, dict[str, str]()

        def shown(record: Any) -> bool:
            event = getattr(record, "event", None)
            if not self.executes:  # or not yet, and then all but its preamble is shown
                preamble = event == LogEvent.WORKFLOW_STARTED or record.module == "api"
                return record.levelno > logging.INFO or not preamble
            if event == LogEvent.JOB_INFO:
                rules = () if plan else {job.rule for job in self._workflow.dag.needrun_jobs()}
                plan.update({rule.name: rule.docstring or "" for rule in rules if rule.output})
                starting(record.rule_name, plan)
            elif plan and record.levelno >= logging.ERROR:
                self.hidden.append(terminal.format(record))
            return not plan and record.levelno >= logging.WARNING

        for terminal in [
            handler for handler in logger.handlers if handler.name == "DefaultStreamHandler"
        ]:
            terminal.addFilter(shown)

    # Once the run is over.

    @property
    def started(self) -> float | None:
        """None if no job was ever scheduled."""
        return self._workflow.scheduler and self._workflow.start_time.timestamp()

    def unfinished_logs(self) -> list[list[Path]]:
        return [list(map(Path, job.log)) for job in self._workflow.dag.needrun_jobs()]

    def written(self) -> set[Path]:
        return {Path(name) for job in self._workflow.dag.finished_jobs for name in job.output}
