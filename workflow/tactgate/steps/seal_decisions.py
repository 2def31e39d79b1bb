import sys
from collections import Counter

from tactgate import drift, layout
from tactgate.files.parquet import read_sorted, to_arrays, write_table
from tactgate.items import Items
from tactgate.promise import outlook
from tactgate.provenance.content import decisions_digest, item_set
from tactgate.provenance.digests import checksum_line, file_digest
from tactgate.provenance.job import Job
from tactgate.provenance.ledger import DECIDE
from tactgate.provenance.witness import witness
from tactgate.steps.frozen import read_policy


def seal_decisions(job: Job) -> None:
    """Gather and hash the decisions, say what they could show, and enter them in the ledger."""
    policy, policy_sha256 = read_policy(job)
    decisions = read_sorted(job.shard_inputs(layout.SHARD_DECISIONS))
    written = job.meanwhile(write_table, path := job.output(layout.DECISIONS), decisions)
    counted = [
        job.meanwhile(lambda file: drift.count_confidence(policy, Items.read(file).samples), shard)
        for shard in job.shard_inputs(layout.SAMPLES, "holdout")
    ]
    expected = outlook(decisions, policy)
    sums: Counter[str] = Counter()
    for counts in counted:
        sums.update(counts.result())
    signals = to_arrays(decisions.select(drift.PROFILED))
    expected["warnings"] = drift.drift_warnings(policy, signals, sums)
    job.write_json(layout.OUTLOOK, expected)
    print(f"tactgate: before any holdout gold is read: {expected['summary']}", file=sys.stderr)

    written.result()
    digest = str(file_digest(path))
    job.output(layout.DECISIONS_HASH).write_text(checksum_line(digest, layout.DECISIONS))
    event = {"event": DECIDE, "policy_sha256": policy_sha256, "decisions_sha256": digest}
    event["content_sha256"] = decisions_digest(decisions)
    witness(job, event, item_set(decisions["item_id"]))
