"""Made-up traffic, and the commands of the review loop, run in the current folder."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import tactgate
from tactgate.cli.main import main

SHEETS = ("review_queue.csv", "spot_checks.csv")


def traffic(items, seed, spoiled=0.0, prefix="q"):
    """Six samples an item. On a spoiled item the model is sure, and wrong."""
    rng = np.random.default_rng(seed)
    truth, ease = rng.integers(10, 900, items), rng.beta(1, 0.7, items)
    wrong = (rng.random((items, 6)) > ease[:, None]) * rng.integers(1, 4, (items, 6))
    wrong[rng.random(items) < spoiled] = 1
    ids = np.char.add(prefix, np.arange(items).astype(str))
    answers = (truth[:, None] + wrong).ravel().astype(str)
    traces = pd.DataFrame({"item_id": ids.repeat(6), "answer": answers})
    return traces, pd.Series(truth.astype(str), pd.Index(ids, name="item_id"), name="gold")


def fit(folder, **gate):
    traces, gold = traffic(1_500, 0)
    return tactgate.fit(traces, gold.reset_index(), gate=gate).policy.save(folder)


def apply(frozen, traces, folder, *options):
    traces.to_parquet("new.parquet")
    return main(["apply", str(frozen), "new.parquet", "-o", folder, *options])


def sheet(folder, name=SHEETS[1]):
    return pd.read_csv(f"{folder}/{name}", dtype=str, keep_default_na=False)


def week(frozen, folder, seed, *options, items=1_200, **kind):
    """Every week reuses the ids. Gives the gold, and the sheets filled in with it."""
    traces, gold = traffic(items, seed, **kind)
    assert apply(frozen, traces, folder, *options) == 0
    sheets = (sheet(folder, name) for name in SHEETS)
    return gold, *(rows.assign(gold=rows.item_id.map(gold)) for rows in sheets)


def monitor(folders, *labels, files=()):
    for at, rows in enumerate(labels):
        rows.to_csv(f"labels{at}.csv", index=False)
    files = [*(f"labels{at}.csv" for at in range(len(labels))), *files]
    code = main(["monitor", *folders, *["--labels"] * bool(files), *files, "-o", "watch"])
    result = json.loads(Path("watch/monitor.json").read_bytes())
    assert code == 3 * (result["verdict"] == "broken")
    return result


def ticked(rows, yes="yes", no="no"):
    """A sheet that `week` filled in with gold, as a reviewer who only ticks would return it."""
    return rows.assign(correct=np.where(rows.answer == rows.gold, yes, no), gold="")
