"""Fill one model's empty sample slots concurrently, storing each response as it arrives."""

import asyncio
import random
import time
from collections.abc import Iterator, Sequence
from functools import partial

from tactgate.importers.log_entry import Sample
from tactgate.sampling.dialect import Dialect
from tactgate.sampling.endpoint import Failure, FailureKind
from tactgate.sampling.questions import Question
from tactgate.sampling.response import Reply
from tactgate.sampling.run_config import ModelSource, RunConfig
from tactgate.sampling.run_state import RunState
from tactgate.sampling.series_guard import SeriesGuard
from tactgate.sampling.store import Store

FIRST_WAIT, LONGEST_WAIT = 0.5, 300
# Eight tries span a minute, which is the usual window of a rate limit.
TRIES = {FailureKind.BUSY: 8, FailureKind.FAULT: 4, FailureKind.UNREACHABLE: 3}
# Requests are spaced evenly over the fastest reply's latency. If they are sent in a burst, their
# replies arrive in a burst, and each reply waits while all the others are handled.
LONGEST_GAP = 0.002
# Requests that are due within one interval go together, since waking for each costs 10% more CPU.
SEND_INTERVAL = 0.008
# The run stops when this many requests in a row have been given up.
FAILURES_AT_FIRST, FAILURES_LATER = 3, 16


def group_slots(slots: Sequence[int], n: int) -> Iterator[list[int]]:
    """Group slots into requests of at most `n` consecutive slots, whose seeds are consecutive."""
    run: list[int] = []
    for slot in slots:
        if run and (len(run) == n or slot != run[-1] + 1):
            yield run
            run = []
        run.append(slot)
    if run:
        yield run


class Collector:
    def __init__(self, source: ModelSource, config: RunConfig, store: Store, run: RunState) -> None:
        self._name, self._endpoint, self._most = source.name, source.endpoint, source.samples
        self._dialect = Dialect(source.recipe, config.n, config.seed, source.recipe.logprobs)
        self._store, self._run = store, run
        # Only one request is sent at a time until one has succeeded.
        self._semaphore = asyncio.Semaphore(1)
        self._successes = self._streak = 0
        self._paused_until = self._next_send = 0.0
        self._gap = LONGEST_GAP
        self._answered = False  # whether a response with choices has come
        self.guard = SeriesGuard(source, store, run)
        self.failed_before = store.failed_runs(self._name)

    async def draw(self, question: Question, start: int, count: int) -> tuple[list[Sample], bool]:
        """Return the samples in `count` slots, and whether the run lasted to fill them all."""
        slots = range(start, min(start + count, self._most))
        found = self._store.samples(self._name, question.id, slots)
        if empty := [slot for slot in slots if slot not in found]:
            self.guard.recall(question.id)
            rejected: list[Failure] = []
            runs = group_slots(empty, self._dialect.n)
            filled = await asyncio.gather(*(self._fill(question, run, rejected) for run in runs))
            if not all(filled):
                return [], False
            found = self._store.samples(self._name, question.id, slots, failures=True)
        return [*found.values()], True

    async def _fill(self, question: Question, slots: list[int], rejected: list[Failure]) -> bool:
        """Fill slots or mark them failed, and return False if the run stopped first.

        An item's requests share `rejected`, so that none repeats a request that was refused.
        """
        async with self._semaphore:
            while slots and not rejected:
                try:
                    if not (filled := await self._request(question, slots)):
                        return False
                    slots = [slot for slot in slots if slot not in filled]
                except Failure as failure:
                    self._count_failure(question, failure)
                    rejected += [failure] * (failure.kind is FailureKind.REJECTED)
                    self._give_up(question, slots, failure)
                    return True
            if slots:
                self._give_up(question, slots, rejected[0])
        return True

    async def _request(self, question: Question, slots: list[int]) -> list[int]:
        """Retry until a reply comes, and return the slots it filled, or none if the run stops."""
        prompt = self._dialect.recipe.prompt(question.fields)
        tries, successes = 0, self._successes
        trial: Dialect | None = None
        self._next_send = max(time.monotonic(), self._next_send + self._gap)
        again = self._next_send // SEND_INTERVAL * SEND_INTERVAL
        while await self._run.may_send(partial(self._not_before, again)):
            dialect = trial or self._dialect
            asked = next(group_slots(slots, dialect.n))
            request = dialect.request(prompt, question.id, asked[0], len(asked))
            sent = time.monotonic()
            try:
                reply = await self._endpoint.ask(request)
            except Failure as failure:
                if not self._successes and (simpler := dialect.fall_back(failure)):
                    trial = simpler
                    continue
                others_succeed, successes = self._successes > successes, self._successes
                # A rate limit that lets others through is only a queue.
                tries = 1 if others_succeed and failure.kind is FailureKind.BUSY else tries + 1
                again = time.monotonic() + self._wait_after(failure, tries, others_succeed)
                continue
            self._gap = min(self._gap, (time.monotonic() - sent) / self._run.limits.concurrency)
            self._dialect = trial or self._dialect
            self._count_success(reply, len(asked))
            # A response of another model was paid for, so it is stored, but it fills no slot.
            offered = zip(asked, reply.samples if self.guard.admits(reply) else [], strict=False)
            filled = {slot: sample for slot, sample in offered if not sample.interrupted}
            self._store.add(self._name, question, prompt, filled, reply.body)
            if filled:
                self._run.samples += len(filled)
                self.guard.check(question.id, reply)
            return list(filled)
        return []

    def _not_before(self, again: float) -> float:
        return max(again, self._paused_until)

    def _wait_after(self, failure: Failure, tries: int, others_succeed: bool) -> float:
        """Return the seconds until the next try, or raise the failure to give the request up."""
        spent = tries >= TRIES.get(failure.kind, 1)
        if (failure.wait or 0) > LONGEST_WAIT:
            self._run.fail(f"the server asks for a wait of {failure.wait:,.0f} s. {failure.cause}")
        elif spent and failure.kind in (FailureKind.DENIED, FailureKind.BUSY):
            self._run.fail(failure.cause)
        elif spent:
            if failure.kind is FailureKind.UNREACHABLE and not others_succeed:
                self._run.fail(failure.cause)
            raise failure
        elif failure.wait:
            self._paused_until = max(self._paused_until, time.monotonic() + failure.wait)
        return FIRST_WAIT * 2 ** (tries - 1) * random.uniform(1, 1.25)

    def _count_success(self, reply: Reply, asked: int) -> None:
        run = self._run
        if not self._successes:
            for _ in range(run.limits.concurrency - 1):
                self._semaphore.release()
        self._successes, self._streak = self._successes + 1, 0
        if len(reply.samples) < asked and self._dialect.n > 1:
            # If one cut-off sample fails its whole request, only short replies get through.
            cause = "fails a request for one cut-off reply" if reply.is_error else "ignores `n`"
            note = f"the server {cause}, so each sample is a request."
            self._dialect = self._dialect.changed(note, n=1)
        run.notes += [note for note in self._dialect.notes if note not in run.notes]
        if reply.is_error:
            # An error counts no tokens, but a reply that was cut off may have used its whole limit.
            run.tokens += self._dialect.recipe.token_limit()
            return
        run.tokens += reply.tokens
        if not self._answered:
            self._answered = True
            run.notes += self._first_reply_notes(reply)
        if run.limits.max_total_tokens is not None and not run.tokens:
            run.fail("the server reports no token counts, so cap the run with --max-requests")

    def _first_reply_notes(self, reply: Reply) -> Iterator[str]:
        model = self._dialect.recipe.model
        if reply.model and model not in reply.model:
            yield f"{model!r} was asked for, and the server says that it is {reply.model!r}."
        if self._dialect.logprobs and all(s.confidence.value is None for s in reply.samples):
            yield "the first response has no logprobs, so expect samples without confidence."

    def _count_failure(self, question: Question, failure: Failure) -> None:
        rejected = failure.kind is FailureKind.REJECTED
        # An item that is refused again, as too long say, tells nothing about the server.
        known = rejected and question.id in self.failed_before and self._store.series()
        self._streak += not known
        most = FAILURES_LATER if self._successes else FAILURES_AT_FIRST if rejected else 1
        if self._streak >= most:
            in_a_row = f"{self._streak} requests in a row failed. " if self._streak > 1 else ""
            self._run.fail(in_a_row + failure.cause)

    def _give_up(self, question: Question, slots: list[int], failure: Failure) -> None:
        self._store.add_failure(self._name, question.id, slots, failure.cause)
        self._run.failed += len(slots)
        self._run.last_failure = f"{question.id}: {failure.cause}"
