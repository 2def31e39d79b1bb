"""`tactgate apply` decides unlabelled traces with a frozen policy."""

import argparse
from pathlib import Path

from tactgate.cli.column_options import add_column_options, named_columns


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, help="policy.json, or the frozen folder")
    parser.add_argument("traces", nargs="+", help="trajectory files or globs")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder to write to")
    parser.add_argument("--sha256", help="the hash to insist on (default: the .sha256 beside it)")
    add_column_options(parser)
    parser.add_argument(
        "--spot-checks",
        type=_whole,
        metavar="N",
        help="accepted items to draw for a check (default: enough to reveal a doubled risk)",
    )
    parser.add_argument("--seed", type=_whole, default=0, help="of that draw")
    parser.add_argument(
        "--force", action="store_true", help="replace another batch, or files that were edited"
    )


def run(args: argparse.Namespace) -> int:
    from tactgate.library.serving import Policy
    from tactgate.monitoring.apply import apply_policy
    from tactgate.monitoring.monitor_messages import batch_rows
    from tactgate.pipeline.runner.run_summary import format_rows

    policy, folder = Policy.load(args.policy, args.sha256), args.output
    summary = apply_policy(
        policy, args.traces, named_columns(args), folder, args.force, args.spot_checks, args.seed
    )
    print(*format_rows(batch_rows(summary, policy.document["vote"], folder)), sep="\n")
    return 0
