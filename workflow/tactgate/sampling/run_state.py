"""What the requests of one run share: its limits, what it has spent, and whether it is stopping.

Once it is stopping, for any cause, no request is sent and those under way are awaited.
"""

import asyncio
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

_TICK = 0.001  # a shorter wait costs more than it lasts


@dataclass(frozen=True)
class Limits:
    concurrency: int  # for each model
    max_requests: int | None = None
    max_total_tokens: int | None = None
    allow_identical: bool = False
    allow_model_change: bool = False


@dataclass
class Run:
    limits: Limits
    requests: int = 0
    samples: int = 0
    failed: int = 0
    tokens: int = 0
    items_done: int = 0
    last_failure: str = ""
    notes: list[str] = field(default_factory=list)
    capped: str = ""
    error: str = ""
    interrupted: bool = False
    _stop: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def fail(self, cause: str) -> None:
        self.error = self.error or cause
        self._stop.set()

    def stop_on_signals(self) -> None:
        """The first stops the run politely, and a second of the same kind ends the process."""
        loop = asyncio.get_running_loop()

        def interrupt(number: int) -> None:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)
            self.interrupted = True
            self._stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(RuntimeError):  # only the main thread gets signals
                loop.add_signal_handler(number, interrupt, number)

    async def may_send(self, not_before: Callable[[], float]) -> bool:
        """Wait for a time that may move on meanwhile, and then count one request."""
        while not self.stopping and (left := not_before() - time.monotonic()) > _TICK:
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._stop.wait()
        for option, cap, used in (
            ("--max-requests", self.limits.max_requests, self.requests),
            ("--max-total-tokens", self.limits.max_total_tokens, self.tokens),
        ):
            if cap is not None and used >= cap and not self.stopping:
                self.capped = f"{option} {cap}"
                self._stop.set()
        self.requests += not self.stopping
        return not self.stopping
