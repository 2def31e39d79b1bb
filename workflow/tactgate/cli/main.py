"""Parse the `tactgate` command line, and run the subcommand that it names."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from tactgate.base.errors import ERROR_PREFIX, InputError

COMMANDS = {
    "init": ("init", "write a commented config.yaml, or set up an example"),
    "import": ("import_logs", "turn an evaluation tool's log into trajectories, gold and a config"),
    "sample": ("sample", "draw samples for your questions from an endpoint"),
    "run": ("run", "run the workflow on ./config.yaml"),
    "audit": ("audit", "check a results folder"),
    "history": ("history", "list every policy that was frozen, with its figures"),
    "apply": ("apply", "decide unlabelled traces with a frozen policy"),
    "monitor": ("monitor", "check a shipped policy's promise against reviewers' labels"),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tactgate",
        description="Pick which sampled answer to ship and when to send it to a person, "
        "and test that rule on a holdout.",
    )
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack γ, or a user's script.
        sys.stdout.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    version = import_module("importlib.metadata").version("tactgate") if "--version" in argv else ""
    parser.add_argument("--version", action="version", version=f"tactgate {version}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in argv[:1]:  # Importing the other subcommands would delay this one.
            chosen = import_module(f"tactgate.cli.{module}")
            chosen.add_arguments(command)
    args, extra = parser.parse_known_args(argv)
    if extra and args.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    args.extra = extra
    try:
        return chosen.run(args)
    except (InputError, OSError) as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
