"""Fit the votes, compare them by cross-fitting, and choose the one to freeze.

It reads the fit sample, the answer kind, γ and any label-free estimate. It writes the vote and each
one's dev accuracy. Where dev is a pool, the vote may be that of one model alone.
"""

from tactgate.base import layout
from tactgate.base.structs import as_json, from_json
from tactgate.fitting.votes.model_selection import choose_vote
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job
from tactgate.policy.forms import AnyForm
from tactgate.policy.votes import VOTES, AnyVote, Tact
from tactgate.stats.labelled import rounded


def main(job: Job) -> None:
    method, certify = job.settings["vote"]["method"], job.settings["certify"]
    tact = Tact(rounded(job.read(layout.GAMMA)["gamma"]))
    # γ comes from all of dev, so a vote that is to be certified must fit its own.
    given: list[AnyVote] = [] if certify else [tact]
    if job.settings["label_free"]:
        given.append(from_json(job.read(layout.LABEL_FREE)["vote"], VOTES[method]))
    dev = artifacts.fit_sample(job)[1].fitting_part(certify)
    sentences = artifacts.study_reader(job).kind == "sentence"
    form = from_json(job.read(layout.KIND)["form"], AnyForm | None)
    fitted = choose_vote(dev, method, job.settings["subject"], sentences, given, form=form)
    job.write(layout.VOTE, as_json(fitted))
