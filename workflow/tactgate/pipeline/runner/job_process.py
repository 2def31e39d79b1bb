"""Run the script of one rule as a job. Snakemake starts this program for every job."""

import argparse
import gc
import json
import os
import resource
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from tactgate.base import layout
from tactgate.base.errors import ERROR_PREFIX, InputError
from tactgate.base.installation import BRIEF
from tactgate.pipeline.job import program
from tactgate.pipeline.recorded import execute, versions
from tactgate.pipeline.steps import STEPS


class _WithoutPandas:
    """This import hook hides pandas from pyarrow, which imports it just to know its types.

    That import takes a third of a short job. A program that uses pandas has imported it before the
    hook takes effect.
    """

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is left out of this job", name=name)


def warm_up() -> Iterator[int]:
    """Import what a study's jobs will need, in their order, yielding after each step."""
    for step in (step for step in STEPS.values() if step.stage or step.name == "write_report"):
        sys.meta_path.insert(0, blocker := _WithoutPandas())
        program(step.name)
        versions()
        if step.name == "select_gate":
            import_module("scipy.special")
        sys.meta_path.remove(blocker)
        gc.freeze()  # so that no job's collector walks, and thereby copies, all of this
        yield 0


def run_job(words: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rule")
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--spec", required=True, help="JSON: the code digest and the settings")
    parser.add_argument("--shard")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args(words)
    main, began = program(arguments.rule), time.monotonic()
    sys.meta_path.insert(0, _WithoutPandas())
    if arrow := sys.modules.get("pyarrow"):
        arrow.set_cpu_count(arguments.threads)
    name = layout.job_name(arguments.rule, arguments.shard)
    try:
        spec = json.loads(arguments.spec)
        written = execute(main, name, spec, arguments.results, arguments.threads)
    except (InputError, OSError) as error:
        # Standard output is the log alone, from which a run takes its last lines.
        print(f"{ERROR_PREFIX}{error}", file=sys.stdout if os.environ.get(BRIEF) else sys.stderr)
        sys.exit(1)
    seconds, peak = time.monotonic() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{name} wrote {', '.join(written)}\nseconds: {seconds:.2f}\npeak MB: {peak >> 10}")


if __name__ == "__main__":
    run_job(sys.argv[1:])
