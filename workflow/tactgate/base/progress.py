"""Print progress lines during long steps. A step that ends within a few seconds prints none."""

import sys
import time

SECONDS_BETWEEN_LINES = 5


class Progress:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def say(self, message: str) -> None:
        if (now := time.monotonic()) - self._last >= SECONDS_BETWEEN_LINES:
            self._last = now
            print(f"tactgate: {message}", file=sys.stderr, flush=True)
