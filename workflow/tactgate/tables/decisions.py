"""Decide many items, and label the results with their ids and answer texts."""

import pyarrow as pa

from tactgate.policy.document import PolicyDocument
from tactgate.policy.features import Columns
from tactgate.policy.gates import PROBABILITY
from tactgate.policy.signals import SIGNALS
from tactgate.stats import ragged
from tactgate.stats.candidates import Candidates
from tactgate.stats.ragged import Array
from tactgate.tables.draw_order import as_drawn, beside_all_samples, replay_columns
from tactgate.tables.items import Items
from tactgate.tables.parquet import with_nulls
from tactgate.tables.record_columns import with_records


def decide_items(policy: PolicyDocument, items: Items) -> pa.Table:
    """A row an item, with the columns of `decisions.parquet`."""
    groups = items.group_names() if policy.vote.by_group else None

    def decide(candidates: Candidates, group: Array | None) -> Columns:
        others = {
            f"answer_{v.method}": policy.answers_of(v, candidates) for v in policy.comparisons
        }
        others |= policy.rivals.decide(candidates, group) if policy.rivals else {}
        seen = policy.decide(candidates, group)
        if policy.stopping:
            seen |= beside_all_samples(policy, candidates, group, seen["samples_used"])
        return others | seen

    blocks = as_drawn(policy, items).blocks()
    columns = ragged.stack(
        [decide(p, None if groups is None else groups[at]) for at, _, p in blocks]
    )
    reason, (codes, texts) = columns["reason"], zip(*policy.reasons, strict=True)
    rivals = policy.rivals.columns if policy.rivals else []
    numbers = ("samples", "samples_used", *SIGNALS, PROBABILITY)
    table = pa.table(
        {
            "item_id": items.ids,
            "group": items.groups,
            "answer": items.shown(columns["answer"]),
            "decision": pa.array(["ACCEPT", "REVIEW"]).take(reason.clip(0, 1)),
            "reason": pa.array(texts).take(reason),
            "reason_code": pa.array(codes).take(reason),
            "tied": columns["tied"],
            **{name: with_nulls(columns[name]) for name in numbers if name in columns},
            "trust": policy.gate.trust(columns, reason == 0),
            **{name: items.shown(c) for name, c in columns.items() if name.startswith("answer_")},
            **{
                name: items.shown(columns[name]) if name.startswith("answer:") else columns[name]
                for name in rivals
            },
            **(replay_columns(items, columns) if policy.stopping else {}),
        }
    )
    if policy.features.records:
        return with_records(table, columns, policy.answers, items)
    return table
