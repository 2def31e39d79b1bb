"""What the guard on the form of answers costs on public traces. Exits 1 if it costs a point.

python benchmarks/forms.py
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from msgspec.structs import replace

import tactgate
from reference_sets import DATA
from tactgate.base.installation import ROOT
from tactgate.library.table_io import decide_table

SEEDS = range(3)
MOST_COST = 0.01
SAMPLES = 10  # of each model


def measure(folder: Path) -> dict[str, object]:
    """Return the default policy's holdout coverage, and how much more it is without the guard."""
    traces = pd.read_parquet(folder / "trajectories.parquet")
    traces = traces.groupby([name for name in ("item_id", "model") if name in traces]).head(SAMPLES)
    gold, rows = folder / "gold.parquet", []
    if not gold.exists():
        gold = folder / "labels.parquet"
    for seed in SEEDS:
        fit = tactgate.fit(traces, pq.read_table(gold), split={"seed": seed})
        policy, holdout = fit.policy.parts, traces[traces.item_id.astype(str).isin(fit.holdout_ids)]
        unguarded = replace(policy, features=replace(policy.features, form=None))
        ours, theirs = (
            (decide_table(each, holdout, {}).to_pandas().decision == "ACCEPT").mean()
            for each in (policy, unguarded)
        )
        form = policy.features.form and policy.features.form.__struct_config__.tag
        rows.append((policy.answers.kind, str(form), ours, theirs - ours))
    kinds, forms, coverage, cost = zip(*rows, strict=True)
    return {
        "set": folder.name,
        "kind": "/".join(sorted({*kinds})),
        "form": "/".join(sorted({*forms})),
        "coverage": sum(coverage) / len(rows),
        "cost": sum(cost) / len(rows),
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
