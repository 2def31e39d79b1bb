"""Read rows of cells under a header, as people keep them in spreadsheets and export them."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from tactgate.base.errors import InputError, few
from tactgate.intake.cells import column_of
from tactgate.intake.files.batch import Chooser, ColumnBatch, fold_name

HEADER_SEARCH_LINES = 50


class Grid:
    def __init__(self, names: list[str], chosen: dict[str, str]) -> None:
        self.names = names
        self.width = max(at for at, name in enumerate(names, 1) if name.strip())
        self._positions = {role: names.index(header) for role, header in chosen.items()}
        self.id_place = self._positions["item_id"]
        self.places = sorted({0, *self._positions.values()})
        self._last: list[Any] = [None, None]  # the first cells of the last two rows

    def holds_data(self, row: list[Any]) -> bool:
        """Return False for a blank row, or for a header that repeats where files were joined."""
        if row[1:] == self.names[1:] and row and str(row[0]).strip('\ufeff"') == self.names[0]:
            return False
        return any(str(cell).strip() for cell in row)

    def cells(self, rows: Sequence[Sequence[Any]]) -> dict[int, pa.Array]:
        return {at: column_of([row[at] for row in rows]) for at in self.places}

    def batch(self, cells: dict[int, pa.Array], encoding: str | None = None) -> ColumnBatch:
        self._last = [*self._last, *cells[0][-2:].to_pylist()][-2:]
        columns = {role: cells[at] for role, at in self._positions.items()}
        return ColumnBatch(columns, self.names, encoding=encoding)

    def finish(self) -> None:
        before, last = self._last
        if last != before and fold_name(str(last)) in ("total", "totals", "grand_total"):
            raise InputError(
                f"the last row starts with {last!r}, like a spreadsheet's sum; remove it"
            )


def read_workbook(file: Any, choose: Chooser) -> Iterator[ColumnBatch]:
    """Read the one sheet that has ids, with answers or gold beside them."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise OSError(error) from None
    headers = {
        name: (at, names)
        for name, rows in sheets.items()
        for at, row in reversed(list(enumerate(rows[:HEADER_SEARCH_LINES])))
        if "item_id" in choose(names := list(map(str, row)))
    }
    if not headers:
        first = next((rows[0] for rows in sheets.values() if rows), [])
        yield ColumnBatch({}, list(map(str, first)))
        return
    leads = {"answer", "text", "gold", "correct"}
    useful = [name for name, (_, names) in headers.items() if choose(names).keys() & leads]
    if len(useful) > 1:
        raise InputError(
            f"several sheets could hold the table: {few(useful)}. Save each on its own"
        )
    name = next(iter(useful or headers))
    at, names = headers[name]
    grid = Grid(names, choose(names))
    yield grid.batch(grid.cells([row for row in sheets[name][at + 1 :] if grid.holds_data(row)]))
    grid.finish()
