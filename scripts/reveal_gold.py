"""Open the holdout's gold, once its decisions are sealed, and get its status from the ledger.

The job stops first if the study already shows a fault, since a later fix would be post hoc.
"""

from tactgate.answers.records.record_reader import top_level_names
from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.evaluation.sanity_checks import gold_faults, sample_faults
from tactgate.pipeline import artifacts
from tactgate.pipeline.gold_access import open_gold, split_rosters
from tactgate.pipeline.overrides import SCORE, is_overridden
from tactgate.pipeline.recorded import RecordedJob
from tactgate.provenance.status import gold_was_read, holdout_status


def main(job: RecordedJob) -> None:
    job.input(layout.DECISIONS)
    job.input(layout.DECISIONS_HASH)
    (holdout,), faults = split_rosters(job, "holdout"), sample_faults(job.read(layout.SUMMARY))
    if job.settings["fits"]:
        faults += gold_faults(job.read(layout.FIT_SUMMARY)["alignment"])
    stops = faults and not is_overridden(job.results, SCORE)
    if stops and not gold_was_read(job.entries(), holdout.seen).all():
        raise InputError(
            f"stopped before the holdout's gold is read, which can be done only once. {faults[0]} "
            "To score it as it is, name the target: tactgate run score"
        )
    decided = job.record("seal_decisions")["receipt"][-1]
    sealed = {name: decided[name] for name in ("policy_sha256", "decisions_sha256")}
    fields = top_level_names(artifacts.frozen_policy(job)[0].answers.fields)
    entries = open_gold(job, holdout, sealed, fields)
    status = holdout_status(entries, decided, reading := job.receipt[-1])
    job.write(layout.REVEAL, status | sealed | {"gold_sha256": reading["gold_sha256"]})
