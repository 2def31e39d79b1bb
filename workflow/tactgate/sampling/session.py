"""One run of `tactgate sample`: check, collect, and write the study."""

import asyncio
import gc
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from tactgate.base import progress
from tactgate.base.errors import InputError
from tactgate.base.staging import check_targets
from tactgate.importers.log_entry import Sample
from tactgate.importers.sample_table import Tally
from tactgate.importers.starter_config import CONFIG, GOLD, TRAJECTORIES
from tactgate.sampling.collector import Collector, requests_for
from tactgate.sampling.endpoint import NO_EXTRA
from tactgate.sampling.export import write_study
from tactgate.sampling.questions import Question, read_questions
from tactgate.sampling.run_config import RunConfig
from tactgate.sampling.run_state import Run
from tactgate.sampling.store import STORE, Series, Store, open_store


@dataclass
class Receipt:
    run: Run
    items: int
    has_gold: bool
    ordered: int
    stored: int = 0  # of the samples ordered, before this run
    requests_needed: int = 0
    tally: Tally = field(default_factory=Tally)
    written: list[str] = field(default_factory=list)
    unused: int = 0  # stored samples that are not in the study


def fulfil(order: RunConfig, dry_run: bool) -> Receipt:
    folder, suppliers = order.output, order.suppliers
    recipe = suppliers[0].recipe
    questions, gold = read_questions(order.questions, order.columns, recipe, order.literals)
    if order.decided not in (None, {question.id for question in questions}):
        raise InputError(
            f"{folder} holds another batch than {order.questions}, and its queue and spot checks "
            "may still be needed. Give each batch a folder of its own, or pass --force to "
            "replace this one"
        )
    resumed = (folder / STORE).exists()
    check_targets(folder, [TRAJECTORIES, GOLD, CONFIG], [order.questions], order.force or resumed)
    if not dry_run:
        folder.mkdir(parents=True, exist_ok=True)
    with open_store(folder / STORE if resumed or not dry_run else None) as store:
        marked = {series.name: series.stopped_early for series in store.series()}
        if order.early and not all(marked.values()):
            raise InputError(f"{folder} holds a complete study. With --policy, choose another -o.")
        ordered = len(questions) * sum(supplier.samples for supplier in suppliers)
        receipt = Receipt(Run(order.limits), len(questions), gold is not None, ordered)
        _take_stock(order, store, questions, receipt)
        if dry_run:
            return receipt

        def declare(marked: dict[str, bool]) -> None:
            for s in suppliers:
                early = bool(order.early or marked.get(s.name))
                store.declare(Series(s.name, s.recipe.settings(), s.samples, early))

        declare(marked)
        collectors = {s.name: Collector(s, order, store, receipt.run) for s in suppliers}
        if receipt.requests_needed:
            try:
                import uvloop
            except ImportError:
                raise InputError(NO_EXTRA) from None
            uvloop.run(_collect(order, collectors, questions, receipt.run))
        for collector in collectors.values():
            collector.guard.finish()
        if not receipt.run.stopping:
            declare({})  # what a policy had stopped early is now topped up
        if receipt.stored or receipt.run.samples:
            reported = {name: each.guard.reported_model for name, each in collectors.items()}
            receipt.tally, receipt.written = write_study(
                folder, store, questions, gold, order.answers, reported
            )
            receipt.unused = max(0, store.count() - receipt.tally.statuses.total())
    return receipt


def _take_stock(
    order: RunConfig, store: Store, questions: Sequence[Question], receipt: Receipt
) -> None:
    for supplier in order.suppliers:
        store.check(supplier.name, supplier.recipe, questions)
        slots = range(supplier.samples)
        for question in questions:
            stored = store.samples(supplier.name, question.id, slots)
            empty = [slot for slot in slots if slot not in stored]
            receipt.stored += len(stored)
            receipt.requests_needed += sum(1 for _ in requests_for(empty, order.n))


async def _collect(
    order: RunConfig, collectors: dict[str, Collector], questions: Sequence[Question], run: Run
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

        if order.early:
            await order.early(question, draw)
        else:
            await asyncio.gather(*(draw(s.samples, s.name) for s in order.suppliers))
        return all(whole)

    async def work() -> None:
        while not run.stopping and (question := next(waiting, None)):
            if await complete(question):
                run.items_done += 1

    # What has failed before goes last, so that it cannot hold up the rest again.
    waiting = iter(sorted(questions, key=failures))
    for collector in collectors.values():
        collector.guard.check_texts()
    run.stop_on_signals()
    async with AsyncExitStack() as stack:
        for supplier in order.suppliers:
            await stack.enter_async_context(supplier.endpoint)
        stack.callback(asyncio.create_task(_show(run, len(questions))).cancel)
        # The collector of cycles would otherwise go through every loaded library again and again.
        gc.freeze()
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(50_000)  # by default it would run after every other reply
        stack.callback(gc.unfreeze)
        await asyncio.gather(*(work() for _ in range(order.limits.concurrency)))


async def _show(run: Run, items: int) -> None:
    """A bar on a terminal, and a line every few seconds in a log."""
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
