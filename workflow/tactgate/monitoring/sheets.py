"""Write the CSV files that reviewers fill in, so that a spreadsheet leaves their cells intact."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tactgate.intake.files.apostrophes import escape_cells
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.grade_lookup import pack, unpack
from tactgate.tables.items import Items, codes

MAX_OTHERS = 5
MAX_CELL_CHARS = 30_000  # Excel's limit is 32,767.


def check_ids(batch: str, rows: Array) -> pa.Array:
    """Return ids that name rows of a batch's decisions, even if a spreadsheet alters `item_id`."""
    return pc.binary_join_element_wise(batch, pa.array(rows).cast(pa.string()), "-")


def other_answers(items: Items, shipped: pa.Array) -> pa.Array:
    """List each item's commonest answers other than the shipped one, as in `3 × 20 | 1 × 17`."""
    samples, shown = items.samples, items.vocabulary.field("shown")
    key_of = np.append(samples.key_of, -1)
    owner, key = ragged.owners(samples.sizes), key_of[samples.spelling]
    differs = (key >= 0) & (key != key_of[codes(pc.index_in(shipped, shown))][owner])
    # Spellings are in order of key, so the spellings of one answer lie together.
    item, spelling = unpack(np.sort(pack(owner[differs], samples.spelling[differs])))
    first, count = ragged.runs(ragged.run_heads(item, key_of[spelling]))
    order = np.lexsort((-count, item[first]))
    sizes = np.bincount(item[first], minlength=len(items))
    kept = sizes.clip(max=MAX_OTHERS)
    order = order[ragged.spans(ragged.offsets_of(sizes)[:-1], kept)]
    counts = pa.array(count[order]).cast(pa.string())
    texts = pc.binary_join_element_wise(counts, items.shown(spelling[first[order]]), " × ")
    return pc.binary_join(pa.LargeListArray.from_arrays(ragged.offsets_of(kept), texts), " | ")


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        return pc.round(column, 9)
    if column.type not in (pa.string(), pa.large_string()):
        return column
    return escape_cells(pc.utf8_slice_codeunits(column.cast(pa.string()), 0, MAX_CELL_CHARS))


def write_sheet(path: Path, table: pa.Table) -> None:
    """Write UTF-8 CSV with a byte-order mark, without which Excel assumes a local code page."""
    with path.open("wb") as file:
        file.write((",".join(table.column_names) + "\n").encode("utf-8-sig"))
        for batch in table.to_batches(50_000):
            cells = pa.record_batch(list(map(_cells, batch.columns)), batch.schema.names)
            pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=False))
