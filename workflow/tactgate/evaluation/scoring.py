"""Score sealed decisions against gold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reader import Reader
from tactgate.evaluation.class_scores import class_scores
from tactgate.evaluation.field_scores import field_scores, is_gold, is_unjudged
from tactgate.evaluation.promise import CANNOT_TELL, check_promise
from tactgate.policy.document import PolicyDocument
from tactgate.stats.metrics import Tally, aurc, interval, mcnemar
from tactgate.stats.ragged import Array
from tactgate.tables.grade_lookup import is_right
from tactgate.tables.groups import group_rows
from tactgate.tables.items import flags

Columns = Mapping[str, Array]


def score_decisions(
    decisions: pa.Table, grades: pa.Table, reader: Reader | None = None
) -> pa.Table:
    """Return the decisions, the grades (in the same order), and `correct` for each answer column.

    `correct` is null without gold, and for an assembled record where there are only verdicts.
    """
    scored, no_gold = decisions, flags(grades["gold"].is_null())
    for name in grades.column_names[1:]:
        scored = scored.append_column(name, grades[name])
    for name in decisions.column_names:
        if name.startswith("answer"):
            right = is_right(decisions[name], grades["right_answers"])
            unknown = no_gold
            if reader and "gold_keys" in grades.column_names:
                right |= is_gold(decisions[name], grades["gold_keys"], reader)
                unknown = unknown | is_unjudged(decisions, name, grades["gold_keys"])
            correct = pa.array(right, mask=unknown)
            scored = scored.append_column(name.replace("answer", "correct", 1), correct)
    return scored


class WeightedItems:
    """Items with gold are weighted to stand for all the items on their side of the gate.

    Where the two sides weigh alike these are the plain, exact figures. Otherwise intervals and
    tests use Kish's effective number of items. Where a side has no gold there is no figure.
    """

    def __init__(self, columns: Columns) -> None:
        self._known, self._accept = columns["known"], columns["accept"]
        self.tally = Tally.of(self._accept, columns["correct"], self._known)
        weights = self.tally.weights or (0, 0)
        self._weights = np.array(weights) / (max(weights) or 1)
        self._total = self._mass(self._known)

    def _mass(self, mask: Array, power: int = 1) -> float:
        counts = [
            np.count_nonzero(mask & self._known & side) for side in (self._accept, ~self._accept)
        ]
        return float(self._weights**power @ counts)

    def _effective(self, part: Array, whole: Array) -> tuple[float, float]:
        scale = self._mass(whole) / (self._mass(whole, 2) or 1)
        return self._mass(part) * scale, self._mass(whole) * scale

    def share(self, mask: Array) -> float | None:
        return self._mass(mask) / self._total if self._total else None

    def measured(self, name: str, mask: Array) -> dict[str, Any]:
        bounds = interval(*self._effective(mask, self._known))
        return {name: self.share(mask), f"{name}_interval": bounds}

    def paired(self, correct: Array, other: Array) -> dict[str, Any]:
        won, lost = correct & ~other, other & ~correct
        counts = {"wins": int(won.sum()), "losses": int(lost.sum())}
        if (share := self.share(won | lost)) is None:
            return counts | dict.fromkeys(("p_value", "gain", "gain_interval"))
        wins, differing = self._effective(won, won | lost)
        # The interval is exact for the share of wins, given the number of items that differ.
        bounds = interval(wins, differing) or [0.5, 0.5]
        return counts | {
            "p_value": mcnemar(wins, differing - wins),
            "gain": (self._mass(won) - self._mass(lost)) / self._total,
            "gain_interval": [(2 * bound - 1) * share for bound in bounds],
        }

    def aurc(self, trust: Array, correct: Array) -> float | None:
        known = self._known & (self._total > 0)
        return aurc(trust[known], correct[known], np.where(self._accept[known], *self._weights))


def figures(columns: Columns) -> dict[str, Any]:
    correct, majority, items = (
        columns["correct"],
        columns["correct_majority"],
        WeightedItems(columns),
    )
    tally = items.tally
    return {
        "items": tally.accepted_known + tally.reviewed_known,
        "with_gold": {"accepted": tally.accepted_known, "reviewed": tally.reviewed_known},
        **items.measured("accuracy", correct),
        "votes": {
            name.removeprefix("correct_"): items.measured("accuracy", c) | items.paired(c, majority)
            for name, c in columns.items()
            if name.startswith("correct_")
        },
        **items.measured("rescuable", columns["gold_in_pool"] & ~majority),
        "ceiling": items.share(columns["gold_in_pool"]),
        "gate": tally.figures()
        | {
            "intervals": tally.intervals(),
            "aurc": items.aurc(columns["trust"], correct),
            "aurc_agreement": items.aurc(columns["agreement"], majority),
        },
    }


def columns_of(scored: pa.Table) -> dict[str, Array]:
    marks = [name for name in scored.column_names if name.startswith("correct")]
    # Agreement ranks the majority vote, which has every sample even if the policy stops early.
    agreement = max(name for name in scored.column_names if name.startswith("agreement"))
    return {
        **{name: flags(scored[name]) for name in (*marks, "gold_in_pool")},
        "trust": scored["trust"].to_numpy(),
        "agreement": scored[agreement].to_numpy(),
        "accept": flags(pc.equal(scored["decision"], "ACCEPT")),
        "known": flags(scored["correct"].is_valid()),
    }


def _allow_for_unjudged(
    promise: dict[str, Any], policy: PolicyDocument, columns: Columns, graded: Array
) -> dict[str, Any]:
    """Keep a verdict only if it stands with the unjudged records at their worst and their best."""
    accept, unjudged = columns["accept"], graded & ~columns["known"]
    tallies = (
        Tally.of(accept, columns["correct"] | unjudged & side, graded) for side in (accept, ~accept)
    )
    if all(check_promise(policy, tally)["verdict"] == promise["verdict"] for tally in tallies):
        return promise
    summary = "Whether the promise holds depends on assembled records, which have no verdict."
    return promise | {"verdict": CANNOT_TELL, "items_needed": None, "summary": summary}


def summarise_scores(scored: pa.Table, policy: PolicyDocument) -> dict[str, Any]:
    """Return the figures of `metrics.json`. A copy of another item counts in none of them."""
    copy = flags(scored["copy"])
    counted = scored.filter(~copy) if copy.any() else scored
    columns = columns_of(counted)
    items = WeightedItems(columns)
    tally, warnings = items.tally, []
    if missing := counted["gold"].null_count:
        have = (
            f"{tally.accepted_known:,} of {tally.accepted:,} accepted items have gold, and "
            f"{tally.reviewed_known:,} of {tally.reviewed:,} reviewed ones."
        )
        warnings.append(
            f"{have} Each side is weighted to its full size, which assumes that its items with "
            "gold are a random sample of it."
            if tally.weights
            else f"{have} A figure that needs the side with none is not given."
        )
    promise, unjudged = check_promise(policy, tally), counted["correct"].null_count - missing
    if unjudged:
        warnings.append(
            f"{unjudged:,} assembled record(s) have no verdict, since no sample gave them, and "
            "count in no figure. They are among the harder items, so give gold to score them."
        )
        promise = _allow_for_unjudged(promise, policy, columns, flags(counted["gold"].is_valid()))
    accept = columns["accept"]
    labelled = counted.select(["answer", "gold", "correct"]).append_column("accept", [accept])
    breakdown = class_scores(labelled, policy.answers, policy.features.form)
    if policy.features.records:
        breakdown["fields"] = field_scores(counted, policy.answers, accept, items.measured)
    return {
        "vote": policy.vote.method,
        "decided": len(scored),
        "copies": int(copy.sum()),
        "without_gold": missing,
        **figures(columns),
        **breakdown,
        "promise": promise,
        "groups": {
            group: figures({name: column[rows] for name, column in columns.items()})
            for group, rows in group_rows(counted["group"]).items()
        },
        "warnings": warnings,
    }
