"""Build the dev tables that are stored with a selected gate."""

import pyarrow as pa
from msgspec.structs import replace

from tactgate.answers.reader import Reader
from tactgate.fitting.gates.cross_fitting import CrossFitted
from tactgate.fitting.gates.gate_selection import (
    GRID,
    ChosenGate,
    GateConfig,
    alternative_gates,
    evaluate,
)
from tactgate.policy.gates import PROBABILITY, Gate
from tactgate.policy.signals import SIGNALS
from tactgate.stats.metrics import Tally
from tactgate.tables.decisions import AnswerTexts
from tactgate.tables.groups import group_rows
from tactgate.tables.items import Items
from tactgate.tables.parquet import with_nulls

_SHOWN = ("samples", *SIGNALS, "has_answer", "correct", PROBABILITY, "calibration", "unit")


def with_tables(
    chosen: ChosenGate, dev: CrossFitted, config: GateConfig, items: Items, labelled: bool
) -> ChosenGate:
    accept, correct = dev.accepts(chosen.gate), dev.table["correct"]
    slices = group_rows(pa.chunked_array([items.groups])) if labelled else {}
    return replace(
        chosen,
        grid=[evaluate(dev, point, labelled) for point in GRID],
        alternatives=alternative_gates(dev, config) if labelled else [],
        groups={name: Tally.of(accept[at], correct[at]).figures() for name, at in slices.items()},
    )


def item_table(dev: CrossFitted, gate: Gate, items: Items, reader: Reader) -> pa.Table:
    table, accept = dev.table, dev.accepts(gate)
    assembled = items.samples.is_assembled(table["spelling"])
    return pa.table(
        {
            "item_id": items.ids,
            "group": items.groups,
            "answer": AnswerTexts(items, reader)(table["spelling"]),
            **({"assembled": assembled} if dev.policy.vote.assembles else {}),
            **{name: with_nulls(table[name]) for name in _SHOWN if name in table},
            "accept": accept,
            "trust": gate.trust(table, accept),
        }
    )
