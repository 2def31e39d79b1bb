"""Average the sweep over its seeds, and judge each published value against the result."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tactgate.sweep.cells import DESIGNS
from tactgate.sweep.published import PUBLISHED

PUBLISHED_ROUNDING = 0.0005


def compare(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each cell and method, from rows of at least two seeds.

    `low` and `high` are the 95% t interval of the mean. A published value is a single seed, so it
    `agrees` if it is within `tolerance` of the mean: the 95% prediction interval for one more
    seed. Near 0 and 1 a few seeds can all be equal, so the spread is at least the binomial one.
    """
    rows = rows.assign(
        cell=pd.Categorical(rows["cell"], list(DESIGNS)),
        method=pd.Categorical(rows["method"], rows["method"].unique()),
        alarmed=rows["alarms"].fillna("") != "",
    ).sort_values(["cell", "method", "seed"])
    table = rows.groupby(["cell", "method"], observed=True, as_index=False).agg(
        seeds=("seed", "size"),
        accuracy=("accuracy", "mean"),
        sd=("accuracy", "std"),
        gamma=("gamma", "mean"),
        alarmed_seeds=("alarmed", "sum"),
    )
    table = table.astype({"cell": str, "method": str})
    mean, seeds = table["accuracy"], table["seeds"]
    t = stdtrit(seeds - 1, 0.975)
    half_width = t * table["sd"] / np.sqrt(seeds)
    table.insert(4, "low", (mean - half_width).clip(lower=0))
    table.insert(5, "high", (mean + half_width).clip(upper=1))

    pairs = zip(table["cell"], table["method"], strict=True)
    table["published"] = [PUBLISHED.get(pair, np.nan) for pair in pairs]
    known = table["published"].notna()
    binomial = np.sqrt(mean * (1 - mean) / [DESIGNS[cell].test for cell in table["cell"]])
    tolerance = t * np.maximum(table["sd"], binomial) * np.sqrt(1 + 1 / seeds) + PUBLISHED_ROUNDING
    table["tolerance"] = tolerance.where(known)
    table["agrees"] = (
        ((table["published"] - mean).abs() <= tolerance).astype("boolean").where(known)
    )
    return table
