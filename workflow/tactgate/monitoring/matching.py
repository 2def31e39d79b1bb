"""Find the item, and for a verdict the answer, that each row of a label file is about."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.errors import InputError, few
from tactgate.intake.files.apostrophes import unescape_cells
from tactgate.monitoring.batches import BatchFolder
from tactgate.monitoring.traffic import Traffic
from tactgate.tables.items import codes


def _lines_by_name(keys: pa.Array) -> dict[str, list[int]]:
    """Index the lines by the item or batch that they may name, so that no batch scans them all."""
    lines = defaultdict(list)
    for line, (key, bare) in enumerate(
        zip(keys.to_pylist(), unescape_cells(keys).to_pylist(), strict=True)
    ):
        for name in {key, bare, key.rpartition("-")[0]}:
            lines[name].append(line)
    return lines


def _find(
    keys: pa.Array, lines: dict[str, list[int]], batch: BatchFolder, start: int
) -> pd.DataFrame:
    """Return the lines whose key names an item of this batch, and that item's number."""
    ids = batch.decisions("item_id")["item_id"].combine_chunks()
    names = lines.keys() & [batch.summary.batch, *ids.to_numpy(zero_copy_only=False)]
    near = np.unique(np.array([line for name in names for line in lines[name]], int))
    keys = keys.take(near)
    numbered = pc.extract_regex(keys, rf"^{batch.summary.batch}-(?P<row>\d{{1,9}})$")
    by_check = pc.struct_field(numbered, "row").cast(pa.int32())
    row = codes(
        pc.coalesce(by_check, pc.index_in(unescape_cells(keys), ids), pc.index_in(keys, ids))
    )
    found = (row >= 0) & (row < len(ids))
    return pd.DataFrame({"line": near[found], "named": start + row[found].astype(np.int64)})


def match_keys(keys: pa.Array, traffic: Traffic) -> pd.DataFrame:
    """Return each `line` with every item that its key could mean.

    `named` is the item's number in the batch that has the key, and `item` that of its first copy.
    """
    lines = _lines_by_name(keys)
    each = zip(traffic.batches, traffic.starts, strict=False)
    found = pd.concat(_find(keys, lines, batch, start) for batch, start in each)
    found = found.sort_values(["line", "named"]).reset_index(drop=True)
    return found.assign(item=traffic.first[found["named"]])


def disambiguate_ids(found: pd.DataFrame, paths: Sequence[Path], traffic: Traffic) -> pd.DataFrame:
    """Keep the lines that name exactly one item.

    An id that several batches have belongs to the batch whose folder holds the label file, or else
    to the batch that asked for all of that file's items.
    """
    named = found["named"].to_numpy()
    found = found.assign(batch=traffic.batch_of(named), asked=traffic.requested(named))
    folders = {batch.folder.resolve(): at for at, batch in enumerate(traffic.batches)}
    homes = np.array([folders.get(path.resolve().parent, -1) for path in paths])
    asked = found.groupby(["file", "batch"])["asked"].transform("sum")
    whole = asked == found.groupby("file")["line"].transform("nunique")
    claim = 2 * (homes[found["file"]] == found["batch"]) + whole
    found = found[claim == claim.groupby(found["line"]).transform("max")]
    found = found.drop_duplicates(["line", "item"])
    return found[~found["line"].duplicated(keep=False)]


def judged_answers(verdicts: pd.DataFrame, paths: Sequence[Path], traffic: Traffic) -> pd.Series:
    """Return the answer of the sample that each verdict names by `sample_index` and `model`."""
    answers = [verdicts["answer"][:0]]
    for at, rows in verdicts.groupby("batch"):
        batch = traffic.batches[at]
        if (samples := batch.samples()) is None:
            raise InputError(
                f"{paths[rows['file'].iloc[0]]} has verdicts on samples, but {batch.folder} does "
                "not hold its samples. Run `tactgate apply` on its traces again, into a new folder"
            )
        wanted = rows[["sample_index", "model"]].assign(row=rows["named"] - traffic.starts[at])
        pairs = wanted.reset_index(names="verdict").merge(
            samples.to_pandas(), on=["row", "sample_index"], suffixes=("", "_given")
        )
        shared = pairs["verdict"].duplicated(keep=False)
        same_model = pairs["model"].fillna("") == pairs["model_given"].fillna("")
        pairs = pairs[~shared | same_model].drop_duplicates("verdict").set_index("verdict")
        if len(lost := rows.drop(pairs.index)):
            raise InputError(
                f"{paths[lost['file'].iloc[0]]}: item(s) {few(lost['key'].unique())} have a "
                f"verdict for a sample that they lack in {batch.folder}. Check sample_index, and "
                "add `model` if sample_index restarts for each model"
            )
        answers.append(pairs["answer"])
    return pd.concat(answers)
