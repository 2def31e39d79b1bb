"""The `tactgate` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from tactgate.commands import apply, audit, init, run
from tactgate.errors import ERROR_PREFIX, InputError
from tactgate.importers import command as import_

COMMANDS = {
    "init": (init, "write a commented config.yaml, or set up an example"),
    "import": (import_, "turn an evaluation tool's log into trajectories, gold and a config"),
    "run": (run, "run the workflow on ./config.yaml"),
    "audit": (audit, "check a results folder"),
    "apply": (apply, "decide unlabelled traces with a frozen policy"),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tactgate",
        description="Pick which sampled answer to ship and when to send it to a person, "
        "and test that rule on a holdout.",
    )
    parser.add_argument("--version", action="version", version=f"tactgate {version('tactgate')}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
    args, extra = parser.parse_known_args(argv)
    if extra and args.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    args.extra = extra
    try:
        return COMMANDS[args.command][0].run(args)
    except (InputError, OSError) as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
