"""`tactgate run` checks the config, and then replaces its own process with Snakemake."""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

from tactgate.base.installation import BRIEF, ROOT, STRICT, snakemake_command
from tactgate.base.settings import read_config

_SETS_PARALLELISM = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
_ASKS_FOR_OUTPUT = ("-p", "--printshellcmds", "--debug-dag", "--show-failed-logs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [TARGET] [options] [Snakemake's own flags]"
    parser.epilog = (
        "TARGET is dev (reads no holdout gold; start here), freeze, decide, score, report or "
        "sweep. With none, the run goes as far as the inputs allow. `score` goes on where dev "
        "shows that the study is wrong, and `resplit` is dev after a change of split."
    )
    parser.add_argument("--configfile", type=Path, help="instead of ./config.yaml")
    parser.add_argument("-d", "--directory", type=Path, default=Path(), help="run in this folder")
    parser.add_argument("--slurm", action="store_true", help="submit the jobs to SLURM")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="exit 3 unless the score is prospective, the promise is not broken, and something "
        "is accepted",
    )
    parser.add_argument("--verbose", action="store_true", help="show all of Snakemake's output")


def run(args: argparse.Namespace) -> NoReturn:
    config = args.configfile or args.directory / "config.yaml"
    read_config(config)
    flags = ["--profile", str(ROOT / "workflow" / "profiles" / "slurm")] if args.slurm else []
    if not any(word.startswith(_SETS_PARALLELISM) for word in flags + args.extra):
        flags = ["--cores", "all"]
    command = snakemake_command(config.absolute(), args.directory, *flags) + args.extra
    brief = not (args.verbose or {*_ASKS_FOR_OUTPUT} & {*args.extra})
    sys.stdout.flush()
    # Replacing this process means that a signal reaches Snakemake itself.
    os.execve(command[0], command, os.environ | {BRIEF: "1" * brief, STRICT: "1" * args.strict})
