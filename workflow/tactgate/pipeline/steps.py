"""Declare each rule's outputs, settings and stage once, in the table of steps.

A step's program is `scripts/<name>.py`, and its rule in `workflow/rules` wires its inputs.
"""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from tactgate.base import layout
from tactgate.base.layout import of_split
from tactgate.provenance.job_records import JobRecord, read_records, rule_of

STAGES = ("dev", "freeze", "decide", "score")


@dataclass(frozen=True)
class Step:
    name: str
    stage: str | None  # one of STAGES, or None if only its own target asks for the step
    outputs: dict[str, str]  # file patterns, by their names in the rule
    settings: tuple[str, ...] = ()  # the keys of `Plan.settings` that its job is given
    when: str | None = None  # the setting that must be true for the step to run
    sharded: bool = False  # whether each shard has a job of its own
    gold: Literal["dev", "holdout"] | None = None  # the gold files that it opens
    # This audit check replays the step. None means that the step is not replayed.
    check: str | None = None
    reads_answers: bool = False  # whether a replay needs the same version of the answer reader
    shown: dict[str, str] = field(default_factory=dict)  # categories in Snakemake's own report

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        names = "|".join(map(re.escape, self.outputs.values()))
        return re.compile(names.replace(r"\{shard\}", r"(\w+)"))

    def job_for(self, artifact: str) -> str | None:
        match = self._pattern.fullmatch(artifact)
        return match and layout.job_name(self.name, match[1] if self.sharded else None)


def _graded(split: str) -> dict[str, str]:
    return {"summary": of_split(layout.GRADING, split), "grades": of_split(layout.GRADES, split)}


# The steps are listed in an order in which they can run.
_STEPS = (
    Step(
        "gather_items",
        "dev",
        {"roster": layout.ROSTER, "intake": layout.INTAKE, "shards": layout.GATHERED},
        ("trajectories", "columns", "extraction", "policy", "split", "shards"),
    ),
    Step(
        "open_dev_gold",
        "dev",
        {"rows": of_split(layout.GOLD_ROWS, "dev")},
        ("columns", "ledger", "shards"),
        when="fits",
        gold="dev",
    ),
    Step(
        "choose_kind",
        "dev",
        {"kind": layout.KIND},
        ("answers", "split", "fit", "shards"),
        when="fits",
        check="answers",
        reads_answers=True,
    ),
    Step(
        "prepare_samples",
        "dev",
        {
            "summary": layout.SUMMARY,
            "spellings": layout.SPELLINGS,
            "dev": of_split(layout.SAMPLES, "dev"),
            "holdout": of_split(layout.SAMPLES, "holdout"),
        },
        ("policy", "split", "shards"),
        check="answers",
        reads_answers=True,
    ),
    Step(
        "take_dev_gold",
        "dev",
        _graded("dev"),
        ("shards",),
        when="fits",
        check="grades",
        reads_answers=True,
    ),
    Step(
        "discriminate_items",
        "dev",
        {"table": layout.SHARD_DISCRIMINATION},
        when="fits",
        sharded=True,
        check="D",
    ),
    Step(
        "pool_discrimination",
        "dev",
        {"table": layout.DISCRIMINATION, "pooled": layout.POOLED},
        ("shards",),
        when="fits",
        check="D",
    ),
    Step("derive_gamma", "dev", {"gamma": layout.GAMMA}, when="fits", check="gamma"),
    Step(
        "draw_fit_sample",
        "dev",
        {"summary": layout.FIT_SUMMARY, "sample": layout.FIT_SAMPLE, "grades": layout.FIT_GRADES},
        ("split", "fit", "shards"),
        when="fits",
        check="selection",
    ),
    Step(
        "find_duplicates",
        "dev",
        {"sample": layout.CONSENSUS_SAMPLE, "duplicates": layout.DUPLICATES},
        ("trajectories", "columns", "split", "fit", "shards", "certify"),
        when="label_free",
    ),
    Step(
        "estimate_label_free",
        "dev",
        {"estimate": layout.LABEL_FREE},
        ("split", "vote", "certify"),
        when="label_free",
        check="gamma",
    ),
    Step(
        "fit_vote",
        "dev",
        {"vote": layout.VOTE},
        ("split", "vote", "certify", "label_free", "subject"),
        when="fits",
        check="selection",
    ),
    Step(
        "count_tries",
        "dev",
        {"tries": layout.TRIES},
        ("split", "gate", "stopping", "ledger"),
        when="certify",
    ),
    Step(
        "select_gate",
        "dev",
        {
            "gate": layout.GATE,
            "per_item": layout.GATE_ITEMS,
            "candidates": layout.GATE_CANDIDATES,
            "grid": layout.RISK_COVERAGE,
        },
        ("split", "gate"),
        when="fits",
        check="selection",
        shown={"candidates": "Development", "grid": "Development"},
    ),
    Step(
        "fit_models",
        "dev",
        {"models": layout.MODELS},
        ("split", "vote", "gate"),
        when="fits",
        check="selection",
    ),
    Step(
        "fit_stopping",
        "dev",
        {"stopping": layout.STOPPING},
        ("split", "gate", "stopping"),
        when="fits",
        check="selection",
    ),
    Step("write_dev_report", None, {"page": layout.DEV_REPORT}, ("label_free", "certify")),
    Step(
        "freeze_policy",
        "freeze",
        {
            "policy": layout.POLICY,
            "sha256": layout.POLICY_HASH,
            "dev_items": layout.DEV_ITEMS,
            "prior_reads": layout.PRIOR_READS,
        },
        ("policy", "split", "gate", "sampling", "ledger"),
        check="policy",
        shown={"policy": "Policy"},
    ),
    Step(
        "decide_holdout",
        "decide",
        {"decisions": layout.SHARD_DECISIONS},
        sharded=True,
        check="decisions",
    ),
    Step(
        "seal_decisions",
        "decide",
        {"decisions": layout.DECISIONS, "sha256": layout.DECISIONS_HASH, "outlook": layout.OUTLOOK},
        ("shards", "ledger"),
        check="decisions",
    ),
    Step(
        "reveal_gold",
        "score",
        {"reveal": layout.REVEAL, "rows": of_split(layout.GOLD_ROWS, "holdout")},
        ("columns", "ledger", "fits"),
        gold="holdout",
    ),
    Step(
        "grade_holdout",
        "score",
        _graded("holdout"),
        ("shards",),
        check="grades",
        reads_answers=True,
    ),
    Step(
        "score_holdout",
        "score",
        {"scored": layout.SCORED, "metrics": layout.METRICS},
        ("shards", "ledger"),
        check="metrics",
        shown={"metrics": "Holdout"},
    ),
    Step(
        "write_report",
        None,
        {"page": layout.REPORT},
        ("stage", "fits", "label_free", "certify", "shards"),
        shown={"page": "Report"},
    ),
    Step("simulate_cells", None, {"rows": layout.SWEEP_PART}, sharded=True),
    Step(
        "summarise_sweep",
        None,
        {
            "accuracy": layout.SWEEP_ACCURACY,
            "tables": layout.SWEEP_TABLES,
            "figure": layout.SWEEP_FIGURE,
        },
        shown={"figure": "Sweep"},
    ),
)
STEPS = {step.name: step for step in _STEPS}
# These rules of format 1 wrote other files than today's do.
_FORMAT_1 = (
    Step("vary_samples", "dev", {"curve": layout.SAMPLE_BUDGET}),
    Step("reveal_gold", "score", {"grades": of_split(layout.GRADES, "holdout")}),
)


def steps_to(stage: str, settings: Mapping[str, object]) -> Iterator[Step]:
    stages = STAGES[: STAGES.index(stage) + 1]
    return (s for s in _STEPS if s.stage in stages and (not s.when or settings.get(s.when)))


def stage_artifacts(stage: str, settings: Mapping[str, object]) -> list[str]:
    """Return what a report on a stage may read: its steps' outputs, except for shards."""
    names = (name for step in steps_to(stage, settings) for name in step.outputs.values())
    return [name for name in names if "{shard}" not in name]


def producer(artifact: str, recorded: Container[str] = ()) -> str | None:
    """Return the job that writes an artifact, or None for any other file.

    Where formats differ, a job in `recorded`, which the folder has a job record of, is preferred.
    """
    jobs = [job for step in (*_STEPS, *_FORMAT_1) if (job := step.job_for(artifact))]
    return next((job for job in jobs if job in recorded), jobs[0] if jobs else None)


def ordered_records(results: Path) -> tuple[dict[str, JobRecord], list[str]]:
    """Return the intact job records by job, producers first, and the jobs with damaged ones."""
    rules = list(STEPS)
    rules.insert(rules.index("write_dev_report"), _FORMAT_1[0].name)
    records, damaged = read_records(results)
    jobs = sorted(
        (j for j in records if rule_of(j) in rules), key=lambda j: rules.index(rule_of(j))
    )
    return {job: records[job] for job in jobs}, [job for job in damaged if rule_of(job) in rules]
