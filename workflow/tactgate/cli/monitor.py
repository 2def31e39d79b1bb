"""`tactgate monitor` checks a policy's promise against the labels that came back."""

import argparse
from pathlib import Path

from tactgate.cli.column_options import add_column_options, named_columns

EXIT_BROKEN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "decided", nargs="+", type=Path, help="folders that `tactgate apply` wrote, oldest first"
    )
    parser.add_argument(
        "--labels",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        metavar="FILE",
        help="filled-in sheets, gold or verdicts, corrections last (default: the folders' sheets)",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder to write to")
    add_column_options(parser)


def run(args: argparse.Namespace) -> int:
    from tactgate.evaluation.promise import BROKEN
    from tactgate.monitoring import monitor_messages
    from tactgate.monitoring.batches import natural_order
    from tactgate.monitoring.monitor import PAGE, monitor
    from tactgate.pipeline.runner.run_summary import format_rows

    result = monitor(args.decided, natural_order(args.labels), args.output, named_columns(args))
    rows = [
        ("Verdict", f"{monitor_messages.VERDICTS[result['verdict']]}. {result['summary']}"),
        *(
            ("Promise", f"{text} [{monitor_messages.VERDICTS[v]}]")
            for v, text in monitor_messages.promises(result)
        ),
        ("Checks", monitor_messages.checks(result)),
        *(("Warning", text) for text in result["warnings"]),
        ("Page", str(args.output / PAGE)),
    ]
    print(*format_rows(rows), sep="\n")
    return EXIT_BROKEN if result["verdict"] == BROKEN else 0
