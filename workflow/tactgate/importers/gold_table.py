"""Build an import's gold table, from the log or from the file that --gold names."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa

from tactgate.answers import extract_gold
from tactgate.base.errors import InputError, error_prefix, few
from tactgate.base.values import text
from tactgate.importers.item_assignment import Item
from tactgate.intake.columns import find_columns
from tactgate.intake.files.formats import read_batches
from tactgate.intake.labels.gold_rows import ANSWER_ROWS, read_gold_rows

Gold = dict[str, list[str]]


def read_gold_file(path: Path, id_column: str | None, gold_column: str | None) -> Gold:
    """Return each id's accepted answers. The ids may be in a batch's `custom_id` column."""
    columns = {"item_id": id_column or "custom_id", "gold": gold_column or "gold"}
    _check_columns(path, columns)
    table = read_gold_rows([path], columns)
    if "gold" not in table.column_names:
        raise InputError(
            f"{path} holds verdicts on samples, not answers. Import without --gold, and set "
            "`gold:` in the config to this file."
        )
    gold: Gold = {}
    for row in table.to_pylist():
        gold.setdefault(row["item_id"], []).append(row["gold"])
    return gold


def _check_columns(path: Path, columns: dict[str, str]) -> None:
    """Refuse a missing column by its option, where the usual reader would name a config setting."""

    def choose(names: Sequence[str]) -> dict[str, str]:
        usual = find_columns(names, ["item_id", "correct"], {})
        return usual | find_columns(names, columns, columns)

    with error_prefix(path):
        batch = next(read_batches(path, choose))
        found = choose(batch.names).keys()
        for role, option in (("item_id", "--gold-id-column"), ("gold", "--gold-column")):
            if role not in found and not (role == "gold" and "correct" in found):
                raise InputError(
                    f"no column {few(dict.fromkeys([columns[role], role]))}; the file has "
                    f"{few(batch.names, 20)}. Name yours with {option} NAME."
                )


def join_gold(gold: Gold, items: Collection[Item], path: Path) -> tuple[Gold, int]:
    """Key a file's gold by item id, and count its ids that match no item.

    The file may spell its ids as the log does or with the prefix, but all in the same way.
    """
    plain = [item for item in items if item.unprefixed in gold]
    prefixed = [item for item in items if item.id in gold]
    if not plain and not prefixed:
        raise InputError(
            f"{path} has no id in common with the log. It has {few(gold, 3)}; the log has "
            f"{few((item.id for item in items), 3)}."
        )
    if len(prefixed) >= len({item.unprefixed for item in plain}):
        return {item.id: gold[item.id] for item in prefixed}, len(gold) - len(prefixed)
    owners: dict[str, Item] = {}
    for item in plain:
        other = owners.setdefault(item.unprefixed, item)
        if other is not item:
            raise InputError(
                f"{path}: the id {few([item.unprefixed])} could be any of "
                f"{few([other.id, item.id])}. Write this file's ids with their prefixes."
            )
    return {item.id: gold[item.unprefixed] for item in plain}, len(gold) - len(plain)


def gold_table(gold: Gold) -> pa.Table:
    """Return a row for each accepted answer. A worked solution is cut to its final answer."""
    rows = [
        {"item_id": item_id, "gold": text(answer)}
        for item_id, spellings in gold.items()
        for answer in dict.fromkeys(map(extract_gold, spellings))
    ]
    return pa.Table.from_pylist(rows, ANSWER_ROWS)
