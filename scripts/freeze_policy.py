"""Write the policy, fitted here or adopted, under its SHA-256, and enter it in the ledger.

It reads dev's artifacts, or the `frozen` folder that the config names. It writes `frozen`.
"""

import hashlib
from typing import Any

import pyarrow as pa
from msgspec.structs import asdict, replace

from tactgate.base import layout
from tactgate.base.structs import from_json
from tactgate.fitting.baselines import FittedBaselines
from tactgate.fitting.freezing import canonical, describe_dev
from tactgate.fitting.gates.gate_selection import ChosenGate, staged_policy
from tactgate.fitting.stopping.rule_selection import FittedStopping, with_stopping
from tactgate.fitting.votes.vote_selection import FittedVote
from tactgate.pipeline import artifacts
from tactgate.pipeline.external_policy import adopt_policy
from tactgate.pipeline.job import Job
from tactgate.policy.document import PolicyDocument, parse_policy
from tactgate.policy.objectives import objective_in
from tactgate.provenance.digests import checksum_line
from tactgate.provenance.item_overlap import PRINTS, prints_digest
from tactgate.provenance.ledger import FREEZE
from tactgate.provenance.other_studies import prior_reads
from tactgate.tables.fingerprints import by_id


def assemble(job: Job, dev_items: pa.Table) -> PolicyDocument:
    fitted = from_json(job.read(layout.VOTE), FittedVote)
    chosen = from_json(job.read(layout.GATE), ChosenGate)
    pooled = job.read(layout.POOLED)
    dev = describe_dev(
        dev_items["item_id"],
        *map(job.read, (layout.DISCRIMINATION, layout.GATE_ITEMS, layout.FIT_SUMMARY)),
        prints_sha256=prints_digest(dev_items),
        split_by=job.settings["split"]["by"],
        d=pooled["d"],
        se=pooled["se"],
        gamma=job.read(layout.GAMMA)["gamma"],
        expected=chosen.expected,
        certificate=chosen.certificate,
    )
    by_verdicts = job.read(layout.DEV_GOLD)["graded_by"] == "verdicts"
    if by_verdicts and not job.read(layout.FIT_SUMMARY)["one_right_answer"]:
        dev = replace(dev, graded_by="verdicts")
    policy = PolicyDocument(
        **asdict(staged_policy(fitted, chosen)),
        answers=artifacts.study_reader(job),
        comparisons=fitted.comparisons,
        objective=objective_in(job.settings["gate"]),
        dev=replace(dev, sampling=job.settings["sampling"]),
        rivals=from_json(job.read(layout.MODELS), FittedBaselines).rivals,
    )
    stopping = from_json(job.read(layout.STOPPING), FittedStopping)
    return with_stopping(policy, stopping, fitted.features)


def main(job: Any) -> None:
    roster = job.read(layout.ROSTER)
    if job.settings["policy"]:
        content, dev_items = adopt_policy(job, roster)
    else:
        dev_items = by_id(roster.select(["item_id", *PRINTS]).filter(roster["dev"]))
        content = canonical(assemble(job, dev_items))
    digest = hashlib.sha256(content).hexdigest()
    job.write(layout.POLICY, content)
    job.write(layout.POLICY_HASH, checksum_line(digest, layout.POLICY).encode())
    job.write(layout.DEV_ITEMS, dev_items)
    own = parse_policy(content).dev.items_sha256
    job.write(layout.PRIOR_READS, prior_reads(job.entries(), digest, own))
    job.enter({"event": FREEZE, "policy_sha256": digest})
