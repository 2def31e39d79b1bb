"""`tactgate init` starts a study folder."""

import argparse
import shutil
from pathlib import Path

from tactgate.base.errors import InputError
from tactgate.base.installation import ROOT

TEMPLATE = Path(__file__).with_name("starter.yaml")
# Each example has a config, and a folder of its name under data/.
EXAMPLES = {"demo": ROOT / "config.yaml"} | {
    name: ROOT / "data" / name / "config.yaml" for name in ("gate48", "invoices")
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: here")
    examples = parser.add_mutually_exclusive_group()
    for name, summary in (
        ("demo", "real traces of a small model"),
        ("gate48", "48 constructed cases"),
        ("invoices", "a small model's JSON records of invoices"),
    ):
        examples.add_argument(
            f"--{name}", dest="example", action="store_const", const=name, help=f"copy {summary}"
        )


def run(args: argparse.Namespace) -> int:
    copies = {args.folder / "config.yaml": EXAMPLES.get(args.example, TEMPLATE)}
    if args.example:
        for file in sorted((ROOT / "data" / args.example).glob("*")):
            if file.suffix in (".parquet", ".csv", ".md"):
                copies[args.folder / file.relative_to(ROOT)] = file
    missing = {target: source for target, source in copies.items() if not target.exists()}
    for target, source in copies.items():
        if target not in missing and target.read_bytes() != source.read_bytes():
            raise InputError(f"{target} already exists and was left as it is; use another folder")
    for target, source in missing.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        print(f"wrote {target}")
    there = "" if args.folder == Path() else f" in {args.folder}"
    first = "" if args.example else "name your files in config.yaml, then run "
    print(f"Next{there}: {first}`tactgate run dev` to try settings without reading holdout gold.")
    print("When they are final, `tactgate run` freezes the policy and scores the holdout.")
    return 0
