"""Where dev is a pool of models, fit a vote and a gate for the pool and for each model alone.

It reads the fit sample and the vote that ships. It writes them all, with their dev figures.
"""

from tactgate.base import layout
from tactgate.base.structs import as_json, from_json
from tactgate.fitting.baselines import fit_baselines
from tactgate.fitting.gates.gate_selection import GateConfig
from tactgate.fitting.votes.vote_selection import FittedVote
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job


def main(job: Job) -> None:
    settings, shipped = job.settings, from_json(job.read(layout.VOTE), FittedVote)
    config, dev = GateConfig.of(settings["gate"], settings["split"]), artifacts.fit_sample(job)[1]
    given = [shipped.vote] if shipped.vote.label_free else []
    fitted = fit_baselines(dev, shipped, settings["vote"]["method"], config, given)
    job.write(layout.MODELS, as_json(fitted))
