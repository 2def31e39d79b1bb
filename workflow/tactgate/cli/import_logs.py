"""`tactgate import` turns an evaluation tool's logs into a study."""

import argparse
import dataclasses
from pathlib import Path

from tactgate.answers import KINDS

FORMATS = ("lm-eval", "inspect", "openai-batch", "vllm-batch", "hf-wide")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("format", choices=FORMATS, metavar="FORMAT", help=f"one of {', '.join(FORMATS)}")
    add("files", nargs="+", type=Path, metavar="FILE", help="the logs, as the tool wrote them")
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder to write in")
    add("--force", action="store_true", help="replace the files of an earlier import")

    add = parser.add_argument_group("ids").add_argument
    add(
        "--prefix",
        default="",
        metavar="TEXT",
        help="put before every id; may hold {task}, {file}, {folder} or {n}, the file's position",
    )
    add("--merge", action="store_true", help="a repeated id is more samples of the same question")
    add(
        "--id-pattern",
        metavar="REGEX",
        help=r"its first group is the item: '(.+)-\d+' makes q7-0 and q7-1 samples of q7",
    )
    add("--id-column", metavar="NAME", help="hf-wide: the column that holds the id")
    add("--group-column", metavar="NAME", help="hf-wide: the column that holds a slice label")

    add = parser.add_argument_group("answers").add_argument
    add("--pattern", metavar="REGEX", help="its last match, or that match's group, is the answer")
    kinds = ("auto", *KINDS)
    add("--kind", choices=kinds, default="auto", help="answers.kind in the config (default: auto)")

    add = parser.add_argument_group("gold").add_argument
    add(
        "--gold",
        type=Path,
        metavar="FILE",
        help="take gold from this Parquet, CSV, TSV or JSON Lines file instead of the log",
    )
    add("--gold-column", metavar="NAME", help="the gold column of that file, or else of the table")
    add("--gold-id-column", metavar="NAME", help="the id column of that file")


def run(args: argparse.Namespace) -> int:
    from tactgate.base.values import text
    from tactgate.importers.conversion import ImportArgs, import_study
    from tactgate.importers.import_summary import describe

    job = ImportArgs(
        **{field.name: getattr(args, field.name) for field in dataclasses.fields(ImportArgs)}
    )
    print(text(describe(import_study(job))))
    return 0
