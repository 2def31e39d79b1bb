"""Turn the returned labels into gold that a study can be fitted on.

The gold is a plain random sample of each batch. It lists right answers where every label gives
one. Otherwise it has a verdict on every sample, and an answer that is not known to be right counts
as wrong: leaving such items out would hide the very errors that reviewers found.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from tactgate.monitoring.returned_labels import Grading, ReturnedLabels, judge
from tactgate.monitoring.traffic import Traffic
from tactgate.stats.ragged import Array
from tactgate.tables.label_grading import RIGHT

MIN_ANSWERED = 0.95  # A batch with less of its draw answered is left out.
_ANSWERS = pa.schema(dict.fromkeys(("item_id", "gold", "folder"), pa.string()))
_VERDICTS = pa.schema(
    {
        "item_id": pa.string(),
        "sample_index": pa.int32(),
        "model": pa.string(),
        "correct": pa.bool_(),
        "folder": pa.string(),
    }
)


class Refit(NamedTuple):
    gold: pa.Table
    without_samples: list[str]  # the folders that were left out because verdicts need samples


def _draws(traffic: Traffic, labels: pd.DataFrame) -> Iterator[Array]:
    """Yield each batch's spot checks, and its queue thinned to their rate, if they were answered.

    Where reviewers ticked, a blank may well mean wrong, so the unanswered items are kept.
    """
    labelled, ticked = np.zeros(traffic.starts[-1], bool), set(labels["batch"][labels["tick"]])
    labelled[labels.index] = True
    for at, batch in enumerate(traffic.batches):
        summary, items = batch.summary, traffic.new_items(at)
        rate = 1.0 if summary.reviewed == summary.items else summary.spot_checks.rate or 0.0
        sampled = np.random.default_rng(at).random(len(items)) < rate
        drawn = items[(traffic.queued[items] & sampled) | (traffic.check[items] >= 0)]
        if labelled[drawn].sum() >= MIN_ANSWERED * len(drawn):
            yield drawn if at in ticked else drawn[labelled[drawn]]


def _verdicts(
    drawn: pd.DataFrame, samples: pd.DataFrame, labels: ReturnedLabels, grading: Grading
) -> pd.DataFrame:
    """Return a verdict on each sample of the drawn items."""
    samples = samples.join(drawn[["item_id", "folder", "label"]], on="item", how="inner")
    samples = samples.sort_values("label", kind="stable")
    known = samples["label"].notna().to_numpy()
    _, grade = judge(samples[known], labels.rows, grading.reader)
    correct = np.zeros(len(samples), bool)
    correct[known] = grade == RIGHT
    return samples.assign(correct=correct).sort_values(["item", "sample_index"], kind="stable")


def refit_gold(traffic: Traffic, labels: ReturnedLabels, grading: Grading) -> Refit:
    """Return the content of refit_gold.parquet."""
    drawn = traffic.describe(np.concatenate([np.zeros(0, int), *_draws(traffic, labels.items)]))
    folders = np.array([str(batch.folder) for batch in traffic.batches], dtype=object)
    drawn = drawn.assign(folder=folders[drawn["batch"]]).join(labels.items["label"])
    kept = labels.items[labels.items.index.isin(drawn.index)]
    has_gold, confirmed = kept["gold"].map(len) > 0, kept["tick"] & ~kept["wrong"]
    if (has_gold | confirmed).sum() == len(drawn) and not grading.by_verdicts:
        gold = drawn.assign(gold=kept["gold"].where(has_gold, kept["answer"])).explode("gold")
        return Refit(_table(gold, _ANSWERS), [])
    parts, without = [], []
    for at in drawn["batch"].unique():
        if (samples := traffic.batches[at].samples()) is None:
            without.append(folders[at])
        else:
            frame = samples.to_pandas()
            frame["item"] = frame["row"] + traffic.starts[at]
            parts.append(frame[frame["item"].isin(drawn.index[drawn["batch"] == at])])
    if not parts:
        return Refit(_VERDICTS.empty_table(), without)
    return Refit(_table(_verdicts(drawn, pd.concat(parts), labels, grading), _VERDICTS), without)


def _table(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    columns = [pa.array(frame[f.name].to_numpy(object), f.type, from_pandas=True) for f in schema]
    return pa.table(columns, schema=schema)
