"""What only records have in a table: assembled answers, disputed fields, and names of fields."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reader import Reader
from tactgate.answers.records.json_search import find_object
from tactgate.base.surrogates import encodable
from tactgate.policy.features import Columns
from tactgate.policy.field_votes import ASSEMBLED
from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.items import Items


def _spelled(reader: Reader, items: Items, assembled: Array) -> list[str]:
    parts = [np.zeros(0, int), *(each.spellings for each in assembled)]
    given = items.shown(np.concatenate(parts)).to_pylist()
    ends = ragged.offsets_of(np.array(list(map(len, parts))))[1:].tolist()
    return [
        reader.record.spell(each.key, given[start:stop])
        for each, start, stop in zip(assembled, ends, ends[1:], strict=False)
    ]


def with_records(table: pa.Table, seen: Columns, reader: Reader, items: Items) -> pa.Table:
    """Decisions with assembled answers in their place, `assembled` and `disputed_fields`."""
    done: dict[object, str] = {}
    for place, name in enumerate(table.column_names):
        if (assembled := seen.get(ASSEMBLED + name)) is not None:
            rows, shown = assembled.astype(bool), table[name].combine_chunks()
            new = np.array([each for each in assembled[rows] if each not in done], object)
            done.update(zip(new, _spelled(reader, items, new), strict=True))
            texts = pa.array([done[each] for each in assembled[rows]], shown.type)
            table = table.set_column(place, name, pc.replace_with_mask(shown, rows, texts))
    disputed = pa.array(map(", ".join, seen["disputed"]), pa.string())
    table = table.add_column(table.column_names.index("reason") + 1, "disputed_fields", disputed)
    return table.append_column("assembled", pa.array(seen[ASSEMBLED + "answer"].astype(bool)))


def field_names(items: Items) -> list[str]:
    """The outermost names of the answers that hold an object."""
    shown = items.vocabulary.field("shown")
    found = map(find_object, shown.filter(pc.match_substring(shown, "{")).to_pylist())
    return sorted({encodable(name) for each in found if each for name in each.record})
