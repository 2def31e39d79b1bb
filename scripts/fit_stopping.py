"""Fit when to stop sampling. Every study runs this, to report what stopping would save.

It reads the fit sample, the vote and the gate. It writes the rule, which is frozen if `stopping` is
set.
"""

from msgspec.structs import replace

from tactgate.base import layout
from tactgate.base.structs import as_json, from_json
from tactgate.fitting.gates.gate_selection import ChosenGate, GateConfig, staged_policy
from tactgate.fitting.stopping.rule_selection import StoppingConfig, fit_stopping
from tactgate.fitting.votes.vote_selection import FittedVote
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job
from tactgate.tables.draw_order import draw_order


def main(job: Job) -> None:
    split, (items, dev) = job.settings["split"], artifacts.fit_sample(job)
    fitted = from_json(job.read(layout.VOTE), FittedVote)
    chosen = from_json(job.read(layout.GATE), ChosenGate)
    stopping = fit_stopping(
        dev.reordered(draw_order(items, split["seed"])),
        replace(staged_policy(fitted, chosen), features=fitted.features),
        GateConfig.of(job.settings["gate"], split),
        StoppingConfig.of(job.settings["stopping"]),
        split["seed"],
        chosen.tries,
    )
    job.write(layout.STOPPING, as_json(stopping))
