"""Score the candidate gates and the risk-coverage grid on dev, and select one gate.

It reads the fit sample, the answer kind and the vote. It writes the gate, the two tables, and what
it saw of each item.
"""

from tactgate.base import layout
from tactgate.base.structs import as_json, from_json
from tactgate.fitting.gates.cross_fitting import measure_dev
from tactgate.fitting.gates.dev_tables import item_table, with_tables
from tactgate.fitting.gates.gate_selection import GateConfig, select_gate, with_tries
from tactgate.fitting.votes.vote_selection import FittedVote
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job


def main(job: Job) -> None:
    config = GateConfig.of(job.settings["gate"], job.settings["split"])
    (items, dev), certify = artifacts.fit_sample(job), config.objective.certifies
    fitted = from_json(job.read(layout.VOTE), FittedVote)
    cross_fitted = measure_dev(dev, fitted, config.subject, certify)
    chosen = select_gate(cross_fitted, config, dev.has_gold)
    if certify:
        chosen = with_tries(chosen, config, job.read(layout.TRIES))
    chosen = with_tables(chosen, cross_fitted, config, items, dev.has_gold)
    job.write(layout.GATE, as_json(chosen))
    reader = artifacts.study_reader(job)
    job.write(layout.GATE_ITEMS, item_table(cross_fitted, chosen.gate, items, reader))
    job.write(layout.GATE_CANDIDATES, chosen.candidates)
    job.write(layout.RISK_COVERAGE, chosen.grid)
