"""Score a pool and each of its models alone, with paired tests between every two of them."""

from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa

from tactgate.evaluation.scoring import WeightedItems, columns_of
from tactgate.policy.baselines import POOL, model_label
from tactgate.policy.document import PolicyDocument
from tactgate.stats.metrics import Tally
from tactgate.stats.paired import aurc_parts, holm, two_sided, z_score
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import unit_fingerprints
from tactgate.tables.items import flags

Row = dict[str, Any]
# Under this many errors a normal approximation to AURC is not to be trusted.
MIN_ERRORS = 20


class _Comparison:
    """All models use the shipped gate's weights, as that gate may decide which items have gold."""

    def __init__(self, scored: pa.Table, split_by: str) -> None:
        self._scored, self._columns = scored, columns_of(scored)
        self._items, self._known = WeightedItems(self._columns), self._columns["known"]
        ids, groups = (scored[name].combine_chunks() for name in ("item_id", "group"))
        units = unit_fingerprints(ids, groups, split_by)[self._known]
        self._unit = np.unique(units, return_inverse=True)[1]
        accepted, reviewed = self._items.tally.weights or (0, 0)
        self._weight = np.where(self._columns["accept"], accepted, reviewed) * self._known

    def _column(self, name: str, label: str) -> Array:
        column = self._scored[f"{name}:{label}"]
        return flags(column) if pa.types.is_boolean(column.type) else column.to_numpy()

    def figures(self, label: str) -> Row:
        correct, accept = self._column("correct", label), self._column("accept", label)
        masks = accept, ~accept, accept & ~correct, ~accept & ~correct
        known = (float(self._weight[mask].sum()) for mask in masks)
        tally = Tally(int(accept.sum()), int((~accept).sum()), *known)
        return {
            "samples": float(self._column("samples", label).mean()),
            **self._items.measured("accuracy", correct),
            "gate": {
                "coverage": tally.coverage,
                "selective_risk": tally.selective_risk,
                "error_capture": tally.error_capture,
                "aurc": self._items.aurc(self._column("trust", label), correct),
            },
        }

    def accuracy(self, one: str, other: str) -> Row:
        return self._items.paired(self._column("correct", one), self._column("correct", other))

    def aurc(self, one: str, other: str) -> Row:
        """Return how much lower `one`'s AURC is, with a p-value only if items weigh about alike."""
        known = self._known
        both = [(self._column("trust", x), self._column("correct", x)) for x in (one, other)]
        one_aurc, other_aurc = (self._items.aurc(*each) for each in both)
        if one_aurc is None or other_aurc is None:
            return {"gain": None, "p_value": None}
        gain = other_aurc - one_aurc
        errors = max(int((known & ~correct).sum()) for _, correct in both)
        if errors < MIN_ERRORS or np.ptp(self._weight[known]) > 0.1 * self._weight.max():
            return {"gain": gain, "p_value": None}
        first, second = (aurc_parts(trust[known], correct[known]) for trust, correct in both)
        return {"gain": gain, "p_value": two_sided(z_score(first - second, self._unit))}


def _adjust(tests: list[Row]) -> int:
    """Add Holm's p-value to each test, and return how many tests could be made."""
    made = [test for test in tests if test["p_value"] is not None]
    for test in tests:
        test["p_adjusted"] = None
    for test, adjusted in zip(made, holm(np.array([t["p_value"] for t in made])), strict=True):
        test["p_adjusted"] = float(adjusted)
    return len(made)


def compare_models(scored: pa.Table, policy: PolicyDocument) -> Row:
    """Return `models`, `pool` and `shipped_model` for `metrics.json`, if dev was a pool."""
    if not (baselines := policy.rivals):
        return {}
    compare = _Comparison(scored.filter(~flags(scored["copy"])), policy.dev.split_by)
    tests = {
        pair: {"accuracy": compare.accuracy(*pair), "aurc": compare.aurc(*pair)}
        for pair in combinations(baselines.by_label, 2)
    }
    count = _adjust([test for both in tests.values() for test in both.values()])

    def versus(label: str, other: str) -> Row:
        if (label, other) in tests:
            return tests[label, other]
        return {
            name: getattr(compare, name)(label, other) | {"p_adjusted": test["p_adjusted"]}
            for name, test in tests[other, label].items()
        }

    def row(label: str) -> Row:
        others = {
            n: versus(label, model_label(n)) for n in baselines.models if model_label(n) != label
        }
        pool = {} if label == POOL else {"versus_pool": versus(label, POOL)}
        vote = baselines.by_label[label].vote.method
        return {"vote": vote, **compare.figures(label), **pool, "versus": others}

    ensemble = policy.features.models
    return {
        "shipped_model": ensemble.names[0] if ensemble and ensemble.ignored else None,
        "models": {name: row(model_label(name)) for name in sorted(baselines.models)},
        "pool": row(POOL) | {"tests": count},
    }
