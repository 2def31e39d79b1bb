"""Recompute the figures of format 1 results, for the rules whose programs have changed since.

Each replay writes what that rule's artifacts must hold, in their old shape.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from tactgate.base import layout
from tactgate.evaluation.outlook import outlook
from tactgate.evaluation.promise import BROKEN, HELD, UNTESTED, check_promise, verdict_on
from tactgate.evaluation.scoring import columns_of, figures, score_decisions
from tactgate.intake import census
from tactgate.pipeline import artifacts
from tactgate.pipeline.recorded import RecordedJob
from tactgate.stats.metrics import Tally
from tactgate.tables.groups import group_rows


def prepare_samples(job: RecordedJob) -> None:
    counts: dict[str, Counter[Any]] = {split: Counter() for split in ("dev", "holdout", "all")}
    for split in ("dev", "holdout"):
        for shard in artifacts.shards(job, layout.SAMPLES, split):
            counts[split].update(counted := census.count_items(shard()))
            counts["all"].update(counted)
    summary = {split: census.describe(total) for split, total in counts.items()}
    job.write(layout.SUMMARY, summary | {"spellings": len(job.read(layout.SPELLINGS))})


def _count_gold(split: str, name: str) -> Callable[[RecordedJob], None]:
    def replay(job: RecordedJob) -> None:
        gold = artifacts.joined(job, layout.GRADES, split)["gold"]
        job.write(name, job.read(name) | {"items": len(gold), "without_gold": gold.null_count})

    return replay


def seal_decisions(job: RecordedJob) -> None:
    job.write(layout.DECISIONS, decisions := artifacts.by_id(job, layout.SHARD_DECISIONS))
    job.write(layout.OUTLOOK, outlook(decisions, artifacts.frozen_policy(job)[0].vote.method))


def score_holdout(job: RecordedJob) -> None:
    """Score as format 1 did: only items with gold count, and an estimate on target is `held`."""
    policy, grades = artifacts.frozen_policy(job)[0], artifacts.by_id(job, layout.GRADES, "holdout")
    job.write(layout.SCORED, scored := score_decisions(job.read(layout.DECISIONS), grades))
    known: pa.Table = scored.filter(scored["gold"].is_valid())
    columns = columns_of(known)
    promise = check_promise(policy, Tally.of(columns["accept"], columns["correct"]))
    if policy.gate.review_all or promise["observed"] is None:
        promise["verdict"] = UNTESTED
    elif verdict_on(policy.objective.promise(None), [promise["observed"]]) == HELD:
        promise["verdict"] = HELD
    elif promise["verdict"] != BROKEN:
        promise["verdict"] = "within_noise"
    groups = {
        group: figures({name: column[rows] for name, column in columns.items()})
        for group, rows in group_rows(known["group"]).items()
    }
    counts = {"decided": len(scored), "without_gold": len(scored) - len(known)}
    metrics = figures(columns) | {"vote": policy.vote.method, **counts}
    metrics |= {"promise": promise, "groups": groups}
    job.write(layout.METRICS, job.read(layout.REVEAL) | metrics)


# Each rule maps to the check that it belongs to, and its replay.
REPLAYS: dict[str, tuple[str, Callable[[RecordedJob], None]]] = {
    "prepare_samples": ("answers", prepare_samples),
    "take_dev_gold": ("grades", _count_gold("dev", layout.DEV_GOLD)),
    "seal_decisions": ("decisions", seal_decisions),
    "reveal_gold": ("grades", _count_gold("holdout", layout.REVEAL)),
    "score_holdout": ("metrics", score_holdout),
}
