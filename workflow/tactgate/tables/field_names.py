"""Read the names of fields from answers that are JSON objects."""

import pyarrow.compute as pc

from tactgate.answers.records.json_search import find_object
from tactgate.base.surrogates import encodable
from tactgate.tables.items import Items


def field_names(items: Items) -> list[str]:
    """The outermost names of the answers that hold an object."""
    shown = items.vocabulary.field("shown")
    found = map(find_object, shown.filter(pc.match_substring(shown, "{")).to_pylist())
    return sorted({encodable(name) for each in found if each for name in each.record})
