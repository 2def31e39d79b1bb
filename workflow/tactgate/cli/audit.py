"""`tactgate audit` checks a results folder, and prints one line for each check."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="?", type=Path, default=Path("results"))
    parser.add_argument("--json", action="store_true", help="print the checks as JSON")
    parser.add_argument("--ledger", type=Path, help="default: the study's own, if it is at hand")
    parser.add_argument(
        "--recompute", action="store_true", help="also rerun from the raw inputs, and compare"
    )
    parser.add_argument(
        "--workdir",
        type=Path,
        help="the folder that the config's paths start from (default: beside RESULTS, or here)",
    )


def run(args: argparse.Namespace) -> int:
    from tactgate.audit.procedure import audit

    checks = audit(args.results, args.ledger, args.workdir, args.recompute)
    files = sorted({fault.file for check in checks for fault in check.faults})
    if args.json:
        listed = [{"status": check.status, **asdict(check)} for check in checks]
        print(json.dumps({"ok": not files, "files_at_fault": files, "checks": listed}, indent=2))
    else:
        for check in checks:
            faults = "; ".join(f"{fault.file} {fault.cause}" for fault in check.faults)
            print(f"{check.status.upper():5} {check.name:15} {faults or check.detail}")
        print(f"\nAudit failed. At fault: {', '.join(files)}" if files else "\nAudit passed.")
    return 1 if files else 0
