"""Compare votes on JSON invoices with a majority of whole strings, over ten half splits.

python benchmarks/records.py
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tactgate
from tactgate.answers.reader import Reader
from tactgate.answers.records.record_reader import fields_of
from tactgate.stats.metrics import Tally, aurc

INVOICES = Path(__file__).resolve().parents[1] / "data" / "invoices"
SEEDS = range(10)
GATE = ("coverage", "selective_risk", "error_capture")


def scores(decided: pd.DataFrame, gold: pd.Series, reader: Reader) -> dict[str, Any]:
    """Return a policy's figures. Every policy's answers are graded alike, as records."""
    keys = [reader.key(answer) if isinstance(answer, str) else None for answer in decided["answer"]]
    pairs = list(zip(keys, decided["item_id"].map(gold).map(reader.key), strict=True))
    right = np.array([answer == wanted for answer, wanted in pairs])
    gate = Tally.of((decided["decision"] == "ACCEPT").to_numpy(), right).figures()
    by_field = {
        path: np.mean(
            [bool(a) and fields_of(a).get(path) == fields_of(g).get(path) for a, g in pairs]
        )
        for path in sorted({path for _, wanted in pairs for path in fields_of(wanted)})
    }
    figures = {name: gate[name] for name in GATE}
    return {
        "record": right.mean(),
        **by_field,
        **figures,
        "aurc": aurc(decided["trust"].to_numpy(), right),
    }


def split_rows(traces: pd.DataFrame, gold: pd.DataFrame, seed: int) -> Iterator[dict[str, Any]]:
    def fit(samples: pd.DataFrame, labels: pd.DataFrame, **settings: Any) -> Any:
        return tactgate.fit(samples, labels, split={"seed": seed}, **settings)

    default, golds = fit(traces, gold), gold.set_index("item_id")["gold"]
    reader, held = default.policy.parts.answers, traces["item_id"].isin(default.holdout_ids)
    # Verdicts spare the string vote from also being graded, and so gated, by gold's own spacing.
    strings = traces.drop(columns=["answer", "text_only"]).rename(columns={"text": "answer"})
    keys = strings["answer"].fillna("").map(reader.key)
    correct = keys == strings["item_id"].map(golds).map(reader.key)
    verdicts = strings[["item_id", "sample_index"]].assign(correct=correct)
    whole = fit(strings, verdicts, answers={"kind": "exact"}, vote={"method": "majority"})
    fits = {"strings": (whole, strings), "auto": (default, traces)}
    for method in ("majority", "closest", "fields"):
        fits[method] = fit(traces, gold, vote={"method": method}), traces
    for name, (fitted, samples) in fits.items():
        figures = scores(fitted.policy.decide_table(samples[held]), golds, reader)
        yield {"seed": seed, "policy": name, "vote": fitted.policy.parts.vote.method, **figures}


def main() -> None:
    traces, gold = (pd.read_parquet(INVOICES / f"{n}.parquet") for n in ("trajectories", "gold"))
    rows = pd.DataFrame(row for seed in SEEDS for row in split_rows(traces, gold, seed))
    print(f"{len(gold)} items, {len(traces)} samples")
    print("auto chose", dict(Counter(rows["vote"][rows["policy"] == "auto"])))
    record = rows.pivot(index="seed", columns="policy", values="record")
    gain = record["auto"] - record["strings"]
    print(f"auto less strings: {gain.mean():+.3f} ({gain.min():+.3f} to {gain.max():+.3f})")
    means = rows.drop(columns=["seed", "vote"]).groupby("policy", sort=False).mean()
    print(means.T.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
