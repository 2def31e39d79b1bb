"""Summarise dev for the frozen policy, and serialise a policy as canonical JSON (RFC 8785)."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import rfc8785

from tactgate.base.structs import as_json, from_json
from tactgate.policy.document import PROFILED, Development, PolicyDocument
from tactgate.stats.labelled import rounded
from tactgate.tables.content_digests import item_set_digest, tables_digest
from tactgate.tables.parquet import to_arrays

Json = Mapping[str, Any]

# These columns have exact values, so their digest is the same on every processor.
_EVIDENCE = ("item_id", "n_correct", "n_wrong", "u", "samples_answered", "samples_right")
_GATE_EVIDENCE = ("item_id", "correct", "samples", "agreement", "support")


def round_floats(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: round_floats(item) for name, item in value.items()}
    return rounded(value) if isinstance(value, float) else value


def describe_dev(
    ids: pa.Array, discrimination: pa.Table, gate_items: pa.Table, sample: Json, **known: Any
) -> Development:
    """Summarise dev. `sample` is the content of `fit_sample.json`; `known` has ready fields."""
    signals = to_arrays(gate_items.select(PROFILED))
    evidence = discrimination.select(_EVIDENCE), gate_items.select(_GATE_EVIDENCE)
    fields = {
        "items": len(ids),
        "items_sha256": item_set_digest(ids),
        "evidence_sha256": tables_digest(evidence),
        "fit": {name: sample[name] for name in ("items", "eligible_items", "seed")},
        "profile": {name: {"mean": c.mean(), "sd": c.std()} for name, c in signals.items()},
        "channel_coverage": {name: c for name, c in sample["channel_coverage"].items() if c},
    }
    return from_json(round_floats(fields | as_json(known)), Development)


def canonical(document: PolicyDocument) -> bytes:
    return rfc8785.dumps(as_json(document))
