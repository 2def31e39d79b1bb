"""Locate the Snakefile, scripts, schemas and examples, in the wheel or in the checkout."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
SCHEMA = ROOT / "workflow" / "schemas" / "config.schema.json"
THREADS = min(4, os.cpu_count() or 1)  # for work outside Snakemake, which sets its own
# `tactgate run` hands its own options to the workflow through these environment variables.
BRIEF, STRICT = "TACTGATE_BRIEF", "TACTGATE_STRICT"


def script(rule: str) -> Path:
    return ROOT / "scripts" / f"{rule}.py"


def snakemake_command(config: Path, directory: Path, *flags: str) -> list[str]:
    """Return the command that runs the workflow. The caller may append targets and flags.

    The workflow holds its own lock, which a kill releases, so Snakemake's is turned off.
    """
    where = ["--snakefile", SNAKEFILE, "--configfile", config, "--directory", directory]
    always = ["--scheduler", "greedy", "--nolock", "--rerun-incomplete"]
    return [sys.executable, "-P", "-m", "snakemake", *map(str, where), *flags, *always]
