"""Enter this request for a certificate in the ledger, before it is tested, and count the others.

A request is its settings, its vote and the graded answers that it is tested on.
"""

import numpy as np

from tactgate.base import layout
from tactgate.pipeline import artifacts
from tactgate.pipeline.job import Job
from tactgate.policy.objectives import objective_in
from tactgate.provenance.digests import json_digest
from tactgate.provenance.tries import TEST_RISK, count_tries
from tactgate.tables.fingerprints import fingerprint


def main(job: Job) -> None:
    gate, (items, dev) = job.settings["gate"], artifacts.fit_sample(job)
    limit = objective_in(gate).risk_limit()
    assert limit
    tested, fitted = np.sort(fingerprint(items.ids)[dev.calibration(True)]), job.read(layout.VOTE)
    right_counts = dev.candidates.item_sum(dev.candidates.count * dev.right).tolist()
    asked = {name: value for name, value in gate.items() if name != "candidates"}
    if (stopping := job.settings["stopping"]) is not None:
        asked["stopping"] = stopping
    request = json_digest([asked, fitted["vote"], fitted["features"], right_counts])
    tries = count_tries(job.entries(), tested, request, limit.confidence)
    event = {"event": TEST_RISK, "request": request, "confidence": limit.confidence, **tries}
    job.enter(event, tested.astype("<u8").tobytes())
    job.write(layout.TRIES, tries)
