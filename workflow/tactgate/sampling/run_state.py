"""The requests of one run share its limits, its spending, and whether it is stopping.

Once the run is stopping, for any cause, no request is sent and those under way are awaited.
"""

import asyncio
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

_TICK = 0.001  # A shorter wait costs more than it lasts.


@dataclass(frozen=True)
class RunLimits:
    """Each limit is filled from the command-line option of the same name."""

    concurrency: int  # for each model
    max_requests: int | None
    max_total_tokens: int | None
    allow_identical: bool
    allow_model_change: bool


@dataclass
class RunState:
    limits: RunLimits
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
        """Stop gracefully on SIGINT or SIGTERM. A second signal of that kind ends the process."""
        loop = asyncio.get_running_loop()

        def interrupt(number: int) -> None:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)
            self.interrupted = True
            self._stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(RuntimeError):  # Only the main thread gets signals.
                loop.add_signal_handler(number, interrupt, number)

    async def may_send(self, not_before: Callable[[], float]) -> bool:
        """Wait until `not_before()`, which may change, and count a request unless the run stops."""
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
