"""The tables on dev that go with a selected gate."""

import pyarrow as pa
from msgspec.structs import replace

from tactgate.fitting.gates.cross_fitting import CrossFitted
from tactgate.fitting.gates.gate_selection import (
    GRID,
    ChosenGate,
    GateConfig,
    evaluate,
    other_points,
)
from tactgate.policy.gates import PROBABILITY, Gate
from tactgate.policy.signals import SIGNALS
from tactgate.stats.metrics import Tally
from tactgate.tables.groups import group_rows
from tactgate.tables.items import Items
from tactgate.tables.parquet import with_nulls

_SHOWN = ("samples", *SIGNALS, "has_answer", "correct", PROBABILITY, "calibration", "unit")


def with_tables(
    chosen: ChosenGate, measured: CrossFitted, request: GateConfig, items: Items, labelled: bool
) -> ChosenGate:
    accept, correct = measured.accepts(chosen.gate), measured.table["correct"]
    slices = group_rows(pa.chunked_array([items.groups])) if labelled else {}
    return replace(
        chosen,
        grid=[evaluate(measured, point, labelled) for point in GRID],
        alternatives=other_points(measured, request) if labelled else [],
        groups={name: Tally.of(accept[at], correct[at]).figures() for name, at in slices.items()},
    )


def item_table(measured: CrossFitted, gate: Gate, items: Items) -> pa.Table:
    table, accept = measured.table, measured.accepts(gate)
    return pa.table(
        {
            "item_id": items.ids,
            "group": items.groups,
            "answer": items.shown(table["spelling"]),
            # The answer is then the sample that is closest to the assembled record.
            **({"assembled": table["assembled"].astype(bool)} if "assembled" in table else {}),
            **{name: with_nulls(table[name]) for name in _SHOWN if name in table},
            "accept": accept,
            "trust": gate.trust(table, accept),
        }
    )
