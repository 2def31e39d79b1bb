"""Show one line for each step of `tactgate run`, in place of Snakemake's own output."""

import sys
import textwrap
from collections.abc import Mapping

from tactgate.pipeline.runner.run_summary import WIDTH
from tactgate.pipeline.steps import STEPS

_NAME_WIDTH = max(map(len, STEPS))


class StepLines:
    def __init__(self) -> None:
        self._shown: set[str] = set()

    def starting(self, rule: str, plan: Mapping[str, str]) -> None:
        """Print a rule's line once. `plan` has the description of each rule that the run needs."""
        if rule in plan and rule not in self._shown:
            self._shown.add(rule)
            head = f"[{len(self._shown):{len(str(len(plan)))}}/{len(plan)}] {rule:{_NAME_WIDTH}} "
            about = textwrap.shorten(
                plan[rule].partition(". ")[0], WIDTH - len(head), placeholder="…"
            )
            print(head + about.rstrip("."), file=sys.stderr, flush=True)
