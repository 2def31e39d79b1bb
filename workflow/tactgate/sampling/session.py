"""Carry out `tactgate sample`: check the inputs, collect the samples, and write the study."""

import asyncio
import gc
import sys
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from tactgate.base import progress
from tactgate.base.errors import InputError
from tactgate.base.staging import check_targets
from tactgate.importers.log_entry import Sample
from tactgate.importers.sample_table import SampleCounts
from tactgate.importers.starter_config import CONFIG, GOLD, TRAJECTORIES
from tactgate.sampling.collector import Collector, group_slots
from tactgate.sampling.endpoint import NO_EXTRA
from tactgate.sampling.export import write_study
from tactgate.sampling.questions import Question, read_questions
from tactgate.sampling.run_config import RunConfig
from tactgate.sampling.run_state import RunState
from tactgate.sampling.store import STORE, Series, Store, open_store


@dataclass
class RunResult:
    run: RunState
    items: int
    has_gold: bool
    requested: int
    stored: int = 0  # requested samples that were stored before this run
    requests_needed: int = 0
    tally: SampleCounts = field(default_factory=SampleCounts)
    written: list[str] = field(default_factory=list)
    unused: int = 0  # stored samples that are not in the study


def run_sampling(config: RunConfig, dry_run: bool) -> RunResult:
    folder, sources = config.output, config.sources
    recipe = sources[0].recipe
    questions, gold = read_questions(config.questions, config.columns, recipe, config.literals)
    if config.decided not in (None, {question.id for question in questions}):
        raise InputError(
            f"{folder} holds another batch than {config.questions}, and its queue and spot checks "
            "may still be needed. Give each batch a folder of its own, or pass --force to "
            "replace this one"
        )
    resumed = (folder / STORE).exists()
    check_targets(folder, [TRAJECTORIES, GOLD, CONFIG], [config.questions], config.force or resumed)
    if not dry_run:
        folder.mkdir(parents=True, exist_ok=True)
    with open_store(folder / STORE if resumed or not dry_run else None) as store:
        marked = {series.name: series.stopped_early for series in store.series()}
        if config.early and not all(marked.values()):
            raise InputError(f"{folder} holds a complete study. With --policy, choose another -o.")
        requested = len(questions) * sum(source.samples for source in sources)
        result = RunResult(RunState(config.limits), len(questions), gold is not None, requested)
        _count_stored(config, store, questions, result)
        if dry_run:
            return result

        def declare(marked: dict[str, bool]) -> None:
            for s in sources:
                early = bool(config.early or marked.get(s.name))
                store.declare(Series(s.name, s.recipe.settings(), s.samples, early))

        declare(marked)
        collectors = {s.name: Collector(s, config, store, result.run) for s in sources}
        if result.requests_needed:
            try:
                import uvloop
            except ImportError:
                raise InputError(NO_EXTRA) from None
            uvloop.run(_collect(config, collectors, questions, result.run))
        for collector in collectors.values():
            collector.guard.finish()
        if not result.run.stopping:
            declare({})  # The items that a policy had stopped early are now topped up.
        if result.stored or result.run.samples:
            reported = {name: each.guard.reported_model for name, each in collectors.items()}
            result.tally, result.written = write_study(
                folder, store, questions, gold, config.answers, reported
            )
            result.unused = max(0, store.count() - result.tally.statuses.total())
    return result


def _count_stored(
    config: RunConfig, store: Store, questions: list[Question], result: RunResult
) -> None:
    for source in config.sources:
        store.check(source.name, source.recipe, questions)
        slots = range(source.samples)
        for question in questions:
            stored = store.samples(source.name, question.id, slots)
            empty = [slot for slot in slots if slot not in stored]
            result.stored += len(stored)
            result.requests_needed += sum(1 for _ in group_slots(empty, config.n))


async def _collect(
    config: RunConfig, collectors: dict[str, Collector], questions: list[Question], run: RunState
) -> None:
    def failures(question: Question) -> int:
        return sum(c.failed_before.get(question.id, 0) for c in collectors.values())

    async def complete(question: Question) -> bool:
        drawn, whole = Counter[str](), []

        async def draw(count: int, name: str) -> list[Sample]:
            drawn[name] += count
            samples, filled = await collectors[name].draw(question, drawn[name] - count, count)
            whole.append(filled)
            return samples

        if config.early:
            await config.early(question, draw)
        else:
            await asyncio.gather(*(draw(s.samples, s.name) for s in config.sources))
        return all(whole)

    async def work() -> None:
        while not run.stopping and (question := next(waiting, None)):
            if await complete(question):
                run.items_done += 1

    # Items that have failed before go last, so that they cannot hold up the rest again.
    waiting = iter(sorted(questions, key=failures))
    for collector in collectors.values():
        collector.guard.check_texts()
    run.stop_on_signals()
    async with AsyncExitStack() as stack:
        for source in config.sources:
            await stack.enter_async_context(source.endpoint)
        stack.callback(asyncio.create_task(_show_progress(run, len(questions))).cancel)
        # The garbage collector would otherwise go through every loaded library again and again.
        gc.freeze()
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(50_000)  # By default, a collection would follow every other reply.
        stack.callback(gc.unfreeze)
        await asyncio.gather(*(work() for _ in range(config.limits.concurrency)))


async def _show_progress(run: RunState, items: int) -> None:
    """Show a progress bar on a terminal, or write a line every few seconds to a log."""
    console, lines = Console(stderr=True), progress.Progress()
    columns = (BarColumn(), TextColumn("{task.description}"), TimeRemainingColumn())
    live = console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=not live) as bar:
        task, warned = bar.add_task("", total=items), False
        while True:
            state = (
                f"{run.items_done:,} of {items:,} items, {run.samples:,} samples, "
                f"{run.failed:,} failed, {run.tokens:,} tokens"
            )
            bar.update(task, description=state, completed=run.items_done)
            if not live:
                lines.say(state)
            if run.interrupted and not warned:
                warned = True
                print("Waiting for the replies under way. Ctrl-C drops them.", file=sys.stderr)
            await asyncio.sleep(0.2)
