"""Compute D, γ, the TACT vote and an agreement gate in Polars, as a user would without tactgate.

python polars_script.py TRACES GOLD DECISIONS
"""

import sys
from pathlib import Path
from statistics import NormalDist
from typing import Any

import polars as pl
from scipy.special import ndtri

READ: dict[str, Any] = {".parquet": pl.read_parquet, ".csv": pl.read_csv, ".jsonl": pl.read_ndjson}
traces, gold = (READ[Path(name).suffix](name) for name in sys.argv[1:3])
item, c = "item_id", pl.col
rows = traces.with_columns(
    c("answer").cast(pl.String),
    dev=c(item).hash(0) % 2 == 0,
    rank=c("confidence").rank().over(item),
    k=pl.len().over(item),
)
dev = (
    rows.filter("dev")
    .join(gold, on=item)
    .with_columns(right=c("answer") == c("gold").cast(pl.String))
)
each = dev.group_by(item).agg(n1=c("right").sum(), k=pl.len(), ranks=(c("rank") * c("right")).sum())
each = each.with_columns(pairs=c("n1") * (c("k") - c("n1"))).filter(c("pairs") > 0)
d = each.select(2 * (c("ranks") - c("n1") * (c("n1") + 1) / 2).sum() / c("pairs").sum() - 1).item()
zeta, p = NormalDist().inv_cdf((1 + d) / 2), dev["right"].mean()
gamma = zeta * (2 + 4 * p * (1 - p) * zeta**2) ** 0.5
holdout = rows.filter(~c("dev"))
holdout = holdout.with_columns(v=ndtri((holdout["rank"] / (holdout["k"] + 1)).to_numpy()))
phi = ((c("v") - c("v").mean().over(item)) / c("v").std(ddof=0).over(item)).fill_nan(0)
votes = holdout.with_columns(weight=(gamma * phi).exp()).group_by(item, "answer")
votes = votes.agg(c("weight").sum(), share=pl.len() / c("k").first()).group_by(item)
decided = votes.agg(c("answer").get(c("weight").arg_max()), accept=c("share").max() >= 0.8)
decided.write_parquet(sys.argv[3])
