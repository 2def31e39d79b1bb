"""Define the options that tell `apply` and `monitor` a user's own column names."""

import argparse
from pathlib import Path

from tactgate.base.errors import InputError, error_prefix
from tactgate.base.settings import read_config
from tactgate.config import check_columns, check_config


def add_column_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--configfile", type=Path, help="take `columns` from a study's config")
    parser.add_argument(
        "--column", action="append", default=[], metavar="OURS=YOURS", help="name one column"
    )


def named_columns(args: argparse.Namespace) -> dict[str, str]:
    """Map tactgate's column names to the user's. A `--column` overrides the config."""
    columns = {}
    if args.configfile:
        settings = read_config(args.configfile)
        with error_prefix(args.configfile):
            columns = check_config(settings)["columns"]
    if any("=" not in pair for pair in args.column):
        raise InputError("--column takes OURS=YOURS, such as item_id=question_id")
    columns |= dict(pair.split("=", 1) for pair in args.column)
    with error_prefix("--column"):
        return check_columns(columns)
