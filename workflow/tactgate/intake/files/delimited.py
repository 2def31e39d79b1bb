"""Read CSV and TSV as text columns: nothing is guessed, so `007` and `NA` stay as typed.

Arrow reads each chunk that is regular. It forgives bad quoting and names no lines, so any other
chunk goes through `csv`.
"""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tactgate.base.errors import InputError, few
from tactgate.base.limits import MAX_LINE_BYTES
from tactgate.intake.cells import any_true
from tactgate.intake.files.batch import Chooser, ColumnBatch, single_array
from tactgate.intake.files.grid import HEADER_SEARCH_LINES, Grid
from tactgate.intake.files.text import TextChunks, count_newlines

SEPARATORS = ",;\t|"


def read_delimited(path: Path, choose: Chooser) -> Iterator[ColumnBatch]:
    csv.field_size_limit(4 * MAX_LINE_BYTES)
    text, grid, separator = TextChunks(path), None, ""
    for _ in text:
        if grid is None:
            names, separator = _find_header(text, choose)
            if not separator:
                yield ColumnBatch({}, names)
                return
            grid = Grid(names, choose(names))
        cells = _through_arrow(text, grid, separator) or grid.cells(_rows(text, grid, separator))
        yield grid.batch(cells, text.code_page)
    if grid:
        grid.finish()


def _find_header(text: TextChunks, choose: Chooser) -> tuple[list[str], str]:
    """Return the names and separator of the first line with an id column, skipping any titles."""
    widest: list[str] = []
    lines = re.finditer(rb"([^\r\n]*)(?:\r\n?|\n)", text.data)
    for number, line in zip(range(1, HEADER_SEARCH_LINES + 1), lines, strict=False):
        splits = {s: next(csv.reader([line[1].decode()], delimiter=s), []) for s in SEPARATORS}
        for separator, names in sorted(splits.items(), key=lambda split: -len(split[1])):
            if "item_id" in choose(names):
                text.take(line.end(), number)
                return names, separator
            widest = names if len(names) > len(widest) else widest
    return widest, ""


def _through_arrow(text: TextChunks, grid: Grid, separator: str) -> dict[int, pa.Array] | None:
    data = np.frombuffer(text.data, np.uint8, text.data.rfind(b"\n") + 1)
    if b'"' in text.data:
        data = data[: _regular_rows(data, separator, grid.width)]
    if not len(data) or grid.width < len(grid.names) or (text.ended and len(data) < len(text.data)):
        return None
    wanted = {str(at): pa.string() for at in grid.places}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=list(map(str, range(grid.width)))),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in text.data),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=wanted, include_columns=list(wanted)
            ),
        )
    except pa.ArrowInvalid:
        return None
    cells = {at: single_array(table[str(at)]) for at in grid.places}
    ids = cells[grid.id_place]
    if any_true(pc.or_(pc.less(ids, "!"), pc.ends_with(ids, grid.names[grid.id_place]))):
        return None  # a blank row, or the header again
    text.take(len(data), count_newlines(data))
    return cells


def _regular_rows(data: np.ndarray, separator: str, width: int) -> int:
    """Return the bytes in whole rows, or 0 if a quote is misplaced or may have swallowed rows."""
    quotes, breaks = (np.flatnonzero(data == ord(mark)) for mark in '"\n')
    edge = np.zeros(256, dtype=bool)
    edge[list(f'{separator}"\r\n'.encode())] = True
    if not (edge[data[quotes[::2] - 1]].all() and edge[data[quotes[1::2] + 1]].all()):
        return 0
    before = quotes.searchsorted(breaks)
    quoted = before % 2 == 1
    opened, inside = np.unique(before[quoted & (before < len(quotes))] - 1, return_counts=True)
    if len(opened):
        marks = np.flatnonzero(data == ord(separator))
        held = marks.searchsorted(quotes[opened + 1]) - marks.searchsorted(quotes[opened])
        if (held == inside * (width - 1)).any():
            return 0
    return int(breaks[~quoted].max(initial=-1)) + 1


def _rows(text: TextChunks, grid: Grid, separator: str) -> list[list[str]]:
    lines = text.data.splitlines(keepends=True)
    if not text.ended:
        del lines[-1:]
    reader = csv.reader(map(bytes.decode, lines), delimiter=separator, strict=True)
    rows, done = [], 0
    try:
        for row in reader:
            if grid.holds_data(row):
                if len(row) != grid.width and (
                    len(row) < grid.width or "".join(row[grid.width :]).strip()
                ):
                    raise InputError(
                        f"line {text.line + done} has {len(row)} cell(s) where the header has "
                        f"{grid.width}: {few(row)}. The file may be truncated, or a cell that "
                        f"holds {separator!r} may lack its quotes"
                    )
                if reader.line_num > done + 1 and _swallows_rows(row, grid, separator):
                    raise InputError(
                        f"a quote opens on line {text.line + done} and closes on line "
                        f"{text.line + reader.line_num - 1}, and the lines between look like rows. "
                        'Quote such cells, doubling the quotes in them ("12"""), or use Parquet'
                    )
                rows.append(row)
            done = reader.line_num
    except csv.Error as error:
        if text.ended or reader.line_num < len(lines):
            raise InputError(
                f"line {text.line + done}: {error}. The file may be truncated, or a quote is not "
                "closed or doubled"
            ) from None
    text.take(sum(map(len, lines[:done])), done)
    return rows


def _swallows_rows(row: list[str], grid: Grid, separator: str) -> bool:
    """Return whether every line of a multi-line row would be a full row, with a similar id."""
    lines = [line.split(separator) for line in re.split(r"[\r\n]+", separator.join(row))]
    if any(len(line) != len(row) for line in lines):
        return False
    ids = [line[grid.id_place] for line in lines]
    if separator == "\t" or len({re.sub(r"\d+", "0", name) for name in ids}) == 1:
        return len(lines) * len(row) > 4 or separator == "\t" or not ids[0].isdigit()
    return len(set(map(len, ids))) == 1 and len(lines) > 2 and " " not in "".join(ids)
