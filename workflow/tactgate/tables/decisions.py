"""Decide many items, and return a table with their ids and the texts of their answers."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reader import Reader
from tactgate.policy.baselines import decide_for_comparison
from tactgate.policy.document import PolicyDocument
from tactgate.policy.features import Columns
from tactgate.policy.gates import PROBABILITY
from tactgate.policy.signals import SIGNALS
from tactgate.policy.stages import first_samples, in_draw_order
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_ANSWER, Candidates, Samples
from tactgate.stats.ragged import Array
from tactgate.tables.draw_order import as_drawn
from tactgate.tables.items import Items
from tactgate.tables.parquet import with_nulls

ALL_SAMPLES = ":all_samples"  # the suffix of a column for the same policy without early stopping
_FIGURES = ("tied", "samples", "samples_used", *SIGNALS, PROBABILITY)


class AnswerTexts:
    """Calling this gives the text of each spelling. An assembled record is written only once."""

    def __init__(self, items: Items, reader: Reader) -> None:
        self._items, self._reader, self._write = items, reader, cache(self._write_record)

    def _write_record(self, key: str, sources: tuple[int, ...]) -> str:
        return self._reader.record.spell(key, self._items.shown(np.array(sources)).to_pylist())

    def __call__(self, spelling: Array) -> pa.Array:
        samples = self._items.samples
        if not (assembled := samples.is_assembled(spelling)).any():
            return self._items.shown(spelling)
        texts = self._items.shown(np.where(assembled, NO_ANSWER, spelling))
        records = (samples.assembled[at] for at in spelling[assembled] - len(samples.keys))
        written = [self._write(key, tuple(sources.tolist())) for key, sources in records]
        return pc.replace_with_mask(texts, assembled, pa.array(written, texts.type))


def _tokens(samples: Samples) -> Array:
    """Return each item's tokens, or NaN if any of its samples has no count."""
    if samples.tokens is None:
        return np.full(len(samples.sizes), np.nan)
    return np.bincount(ragged.owners(samples.sizes), samples.tokens, len(samples.sizes)) * 1.0


def _decide_block(policy: PolicyDocument, candidates: Candidates, group: Array | None) -> Columns:
    """Return `reason`, any `disputed` fields, and the other columns in the order of the table."""
    seen = policy.decide(candidates, group)
    columns = {n: seen[n] for n in ("answer", "reason", "disputed", *_FIGURES) if n in seen}
    columns["trust"] = policy.trust(seen)
    # Votes are compared on every sample, also where the policy stops early.
    full = (
        decide_for_comparison(policy.on_all_samples, candidates, group) if policy.stopping else seen
    )
    columns |= {f"answer_{v.method}": policy.answers_of(v, candidates) for v in policy.comparisons}
    columns[f"answer_{policy.vote.method}"] = full["voted"]
    if policy.rivals:
        columns |= policy.rivals.decide(candidates, group)
    if policy.stopping:
        drawn = in_draw_order(candidates.samples, policy.features)[0]
        used = first_samples(drawn, np.arange(candidates.items), seen["samples_used"])[0]
        columns |= {"needs_samples": seen["needs_samples"], "tokens_used": _tokens(used)}
        columns |= {n + ALL_SAMPLES: full[n] for n in ("answer", "accept", "trust", "agreement")}
        columns["tokens" + ALL_SAMPLES] = _tokens(policy.features.narrow(candidates).samples)
    return columns


def decide_items(policy: PolicyDocument, items: Items) -> pa.Table:
    """Return a row for each item, with the columns of `decisions.parquet`."""
    groups = items.group_names() if policy.vote.by_group else None
    columns = ragged.stack(
        [
            _decide_block(policy, candidates, None if groups is None else groups[at])
            for at, _, candidates in as_drawn(policy, items).blocks()
        ]
    )
    answer, reason = columns.pop("answer"), columns.pop("reason")
    texts, (codes, reasons) = AnswerTexts(items, policy.answers), zip(*policy.reasons, strict=True)
    table = {
        "item_id": items.ids,
        "group": items.groups,
        "answer": texts(answer),
        "decision": pa.array(["ACCEPT", "REVIEW"]).take(reason.clip(0, 1)),
        "reason": pa.array(reasons).take(reason),
    }
    if policy.features.records:
        table["disputed_fields"] = pa.array(map(", ".join, columns.pop("disputed")), pa.string())
        columns["assembled"] = items.samples.is_assembled(answer)
    table["reason_code"] = pa.array(codes).take(reason)
    for name, column in columns.items():
        table[name] = texts(column) if name.startswith("answer") else with_nulls(column)
    return pa.table(table)
