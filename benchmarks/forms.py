"""Measure the coverage that the guard on the form of answers costs. Exit 1 if it costs a point.

python benchmarks/forms.py
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from reference_sets import DATA, TraceSet
from tactgate.base.installation import ROOT
from tactgate.library.table_io import decide_table

SEEDS = range(3)
MOST_COST = 0.01
SAMPLES = 10  # samples of each model


def measure(folder: Path) -> dict[str, object]:
    """Return the default policy's holdout coverage, and how much more it is without the guard."""
    gold, rows = "gold" if (folder / "gold.parquet").exists() else "labels", []
    data = TraceSet.load(folder, "auto", gold).first_samples(SAMPLES)
    for seed in SEEDS:
        fit = data.fit(seed)
        policy, holdout = fit.policy.parts, data.split(fit)[1].traces
        unguarded = replace(policy, features=replace(policy.features, form=None))
        coverage, without_guard = (
            (decide_table(each, holdout, {}).to_pandas().decision == "ACCEPT").mean()
            for each in (policy, unguarded)
        )
        form = policy.features.form and policy.features.form.__struct_config__.tag
        rows.append((policy.answers.kind, str(form), coverage, without_guard - coverage))
    kinds, forms, coverages, costs = zip(*rows, strict=True)
    return {
        "set": folder.name,
        "kind": "/".join(sorted({*kinds})),
        "form": "/".join(sorted({*forms})),
        "coverage": sum(coverages) / len(rows),
        "cost": sum(costs) / len(rows),
    }


def main() -> int:
    warnings.simplefilter("ignore")
    groups = ("real", "many", "labels", "cascades", "paper")
    folders = [ROOT / "data/demo", ROOT / "data/invoices"]
    folders += [f for group in groups for f in sorted((DATA / group).iterdir()) if f.is_dir()]
    table = pd.DataFrame(map(measure, folders)).set_index("set")
    print(table.round(4).to_string())
    return int((table.cost >= MOST_COST).any())


if __name__ == "__main__":
    sys.exit(main())
