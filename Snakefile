# Fit a vote and a gate on sampled answers, freeze them, and test them on a holdout.

import os

from tactgate.base import layout
from tactgate.pipeline.runner.study import Study

# Snakemake would merge the demo's settings into the user's, so they load only when there are none.
if "trajectories" not in config and os.path.exists("config.yaml"):

    configfile: "config.yaml"


study = Study(config, workflow)

# Every rule runs its script this way. Progress and errors reach both the terminal and the log.
RUN = "{params.command:q} 2>&1 >>{log:q} | tee -a {log:q} >&2"


include: "workflow/rules/prepare.smk"
include: "workflow/rules/dev.smk"
include: "workflow/rules/freeze.smk"
include: "workflow/rules/holdout.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/sweep.smk"


rule all:
    """Go as far as the inputs allow, and write the report."""
    default_target: True
    input:
        study.read(layout.REPORT),


rule dev:
    """Fit and report on dev alone. Holdout gold is not read, so try settings here."""
    input:
        study.reached("dev"),
        study.read(layout.DEV_REPORT),


rule resplit:
    """As dev, even if a changed split reads the gold of former holdout items."""
    input:
        study.reached("dev"),
        study.read(layout.DEV_REPORT),
        study.override("resplit"),


rule freeze:
    """Freeze the policy under its SHA-256."""
    input:
        study.reached("freeze"),


rule decide:
    """Decide the holdout without gold, and seal the decisions."""
    input:
        study.reached("decide"),


rule score:
    """Reveal holdout gold, and score the sealed decisions, even if dev looks wrong."""
    input:
        study.reached("score"),
        study.override("score"),


rule report:
    """Write report.html."""
    input:
        study.read(layout.REPORT),


rule sweep:
    """Simulate the studies of the TACT paper."""
    input:
        study.read(layout.SWEEP_TABLES),
