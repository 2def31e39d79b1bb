"""Wrap Snakemake's workflow object. No other module reaches into it.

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
        """Return the config files, or none under `module`, where they are the outer workflow's."""
        is_main = self._workflow.modifier.is_main_snakefile()
        return list(map(Path, self._workflow.configfiles)) if is_main else []

    def prefixed(self, path: str) -> Path:
        return Path(self._workflow.modifier.path_modifier.replace_prefix(path))

    def has_rule_for(self, paths: Iterable[Path]) -> bool:
        """Return whether a rule of an outer workflow makes any of the files."""
        rules = [rule for rule in self._workflow.rules if "record" not in rule.output.keys()]  # noqa: SIM118
        return any(rule.is_producer(str(path)) for path in paths for rule in rules)

    @property
    def is_main_process(self) -> bool:
        """Return False in a process that only runs one job on a cluster."""
        return self._workflow.is_main_process

    @property
    def executes(self) -> bool:
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    @property
    def executes_locally(self) -> bool:
        return self.executes and self._workflow.local_exec

    def lift_default_rate_limit(self) -> None:
        """Turn off Snakemake's default limit on starting local jobs. A stricter one is kept.

        Any limit sets a timer whenever jobs start, and the process cannot exit until it fires.
        """
        if self.executes_locally:
            settings = self._workflow.scheduling_settings
            limit = settings.max_jobs_per_timespan
            if limit and limit.max_jobs >= _DEFAULT_JOBS_A_SECOND * limit.timespan:
                settings.max_jobs_per_timespan = None

    def force_unless_current(self, record: Path, current: bool) -> None:
        """Rerun the job that writes this job record, and all downstream, unless it is current."""
        # Snakemake compares no times for a job whose oldest output has time 0. `ancient` inputs
        # would do that too, but would also keep a rerun from reaching downstream.
        self._workflow.iocache.mtime[str(record)] = Mtime(local=0)
        if not current:
            self._workflow.dag.forcefiles.add(str(record))

    def log_to(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        handler, out = logging.FileHandler(path), self._workflow.output_settings
        handler.setFormatter(DefaultFormatter(out.quiet, out.show_failed_logs))
        handler.addFilter(
            DefaultFilter(out.quiet, out.debug_dag, out.verbose, out.dryrun, out.printshellcmds)
        )
        logger.addHandler(handler)

    def use_brief_output(self, starting: Callable[[str, Mapping[str, str]], None]) -> None:
        """Keep Snakemake off the terminal in a run that executes jobs.

        `starting` is called with each job's rule and the descriptions of all the rules to be run.
        Errors that come after the first job has begun are collected in `hidden`.
        """
        self.brief, plan = True, dict[str, str]()

        def shown(record: Any) -> bool:
            event = getattr(record, "event", None)
            if not self.executes:  # Until jobs execute, all but Snakemake's preamble is shown.
                preamble = event == LogEvent.WORKFLOW_STARTED or record.module == "api"
                return record.levelno > logging.INFO or not preamble
            if event == LogEvent.JOB_INFO:
                rules = () if plan else {job.rule for job in self._workflow.dag.needrun_jobs()}
                plan.update({rule.name: rule.docstring or "" for rule in rules if rule.output})
                starting(record.rule_name, plan)
            elif plan and record.levelno >= logging.ERROR:
                self.hidden.append(terminal.format(record))
            return not plan and record.levelno >= logging.WARNING

        terminals = [each for each in logger.handlers if each.name == "DefaultStreamHandler"]
        for terminal in terminals:
            terminal.addFilter(shown)

    @property
    def started(self) -> float | None:
        """Return when the run began, or None if no job was ever scheduled."""
        return self._workflow.scheduler and self._workflow.start_time.timestamp()

    def unfinished_logs(self) -> list[list[Path]]:
        return [list(map(Path, job.log)) for job in self._workflow.dag.needrun_jobs()]

    def written(self) -> set[Path]:
        return {Path(name) for job in self._workflow.dag.finished_jobs for name in job.output}
