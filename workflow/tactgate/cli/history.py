"""`tactgate history` lists each policy that a study has frozen, with its settings and figures."""

import argparse
import json
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="?", type=Path, default=Path("results"))
    parser.add_argument("--json", action="store_true", help="print the entries as JSON")


def run(args: argparse.Namespace) -> int:
    from tactgate.audit.history_listing import describe, listing

    entries = listing(args.results)
    if args.json:
        print(json.dumps(entries, indent=2))
    elif entries:
        print("\n\n".join(map(describe, entries)))
    else:
        print(
            f"{args.results} has no history yet. A run keeps each policy that it finds or freezes."
        )
    return 0
