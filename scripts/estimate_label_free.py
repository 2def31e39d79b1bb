"""Estimate γ from the agreement of dev samples, discounting duplicate texts."""

from tactgate.base import layout
from tactgate.base.structs import as_json
from tactgate.fitting.votes.label_free import fit_label_free
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job


def main(job: Job) -> None:
    items, (_, dev) = job.read(layout.CONSENSUS_SAMPLE), artifacts.fit_sample(job)
    vote, diagnostics = fit_label_free(
        job.settings["vote"]["method"],
        items.samples,
        job.read(layout.DUPLICATES)["duplicate_group"].to_numpy(),
        items.group_names(),
        dev.fitting_part(job.settings["certify"]) if dev.has_gold else None,
    )
    job.write(layout.LABEL_FREE, {"figures": "development", "vote": as_json(vote), **diagnostics})
