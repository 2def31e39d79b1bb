"""Read JSON objects that come one per line, spread over lines, or in one array.

Arrow reads each chunk of flat rows whose types it keeps. `json` reads any other, and names the line
of an error.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from tactgate.base.errors import InputError
from tactgate.base.limits import MAX_LOG_ENTRY_BYTES
from tactgate.intake.cells import any_true, column_of, is_list
from tactgate.intake.files.batch import Chooser, ColumnBatch, single_array
from tactgate.intake.files.text import TextChunks, count_newlines
from tactgate.stats.candidates import is_channel

# A number stays as it was typed, in bytes, which tells it from a text.
VERBATIM_JSON = json.JSONDecoder(
    parse_int=str.encode, parse_float=str.encode, parse_constant=lambda _: None
)
_BETWEEN = re.compile(r"[\s,\ufeff]*")  # files joined end to end keep their byte order marks
# Arrow makes a column of every key of a nested object, and there may be a key per token. So it
# learns such a schema from the first lines alone, and gives up at any other key.
NESTED_SAMPLE_BYTES = 1 << 15
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_NESTED = r'[^\\]"\s*:[\s\[]*\{|\[\s*\[\s*\['


def json_column(cells: list[Any]) -> pa.Array:
    """Make a column of values that `VERBATIM_JSON` decoded."""
    if set(map(type, cells)) <= {bytes, type(None)}:
        return pa.array(cells, pa.string())
    try:
        return column_of([c.decode() if type(c) is bytes else _with_numbers(c) for c in cells])
    except RecursionError:
        raise InputError("a value is nested too deeply") from None


def _with_numbers(value: Any) -> Any:
    if type(value) is dict:
        return {key: _with_numbers(member) for key, member in value.items()}
    if type(value) is list:
        return list(map(_with_numbers, value))
    if type(value) is bytes:
        return json.loads(value) if len(value) < 400 else value.decode()
    return value


class _JsonParser:
    """This parser consumes the complete objects at the start of a text, using `json`."""

    def __init__(self, text: TextChunks, decoder: json.JSONDecoder) -> None:
        self.text, self.decoder, self.in_array = text, decoder, False

    def take(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each object with its line number."""
        text, data = self.text, self.text.data.decode()
        line, at, counted = text.line, 0, 0
        while (at := _BETWEEN.match(data, at).end()) < len(data):  # type: ignore[union-attr]
            line, counted = line + data.count("\n", counted, at), at
            if data[at] == "[]"[self.in_array]:
                self.in_array, at = not self.in_array, at + 1
                continue
            try:
                row, at = self.decoder.raw_decode(data, at)
            except RecursionError:
                raise InputError(f"line {line} is nested too deeply") from None
            except json.JSONDecodeError as error:
                if text.ended or "\n" in data[error.pos :]:
                    cause = f"is not valid JSON, or is truncated ({error.msg})"
                    raise InputError(f"line {line} {cause}") from None
                break
            except ValueError:
                raise InputError(f"line {line} has a number with too many digits") from None
            if not isinstance(row, dict):
                raise InputError(f"line {line} is not a JSON object")
            yield line, row
        if text.ended and self.in_array:
            raise InputError("the JSON array is not closed; the file may be truncated")
        text.take(len(text.data) - len(data[at:].encode()), data.count("\n", 0, at))

    def rows(self) -> list[dict[str, Any]]:
        """Return the objects without line numbers, several times faster if each is one line."""
        lines = self.text.data[: self.text.data.rfind(b"\n") + 1]
        if not self.in_array and (rows := _one_a_line(lines)):
            self.text.take(len(lines), lines.count(b"\n"))
            return rows
        return [row for _, row in self.take()]


def _one_a_line(lines: bytes) -> list[dict[str, Any]]:
    with suppress(ValueError, RecursionError):
        rows = VERBATIM_JSON.decode((b"[%b]" % lines.rstrip().replace(b"\n", b"\n,")).decode())
        if set(map(type, rows)) == {dict}:
            return rows
    return []


def read_objects(
    path: Path, progress: Callable[[float], None] | None = None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each object of a file with its location. `progress` is told the share read so far."""
    objects = _JsonParser(TextChunks(path, progress, MAX_LOG_ENTRY_BYTES), json.JSONDecoder())
    number = 0
    for _ in objects.text:
        for line, row in objects.take():
            number += 1
            yield f"entry {number}" if objects.in_array else f"line {line}", row


def read_json(path: Path, choose: Chooser) -> Iterator[ColumnBatch]:
    objects = _JsonParser(text := TextChunks(path), VERBATIM_JSON)
    arrow = _ArrowParser(text)
    seen: dict[str, None] = {}
    for _ in text:
        if not objects.in_array and (batch := arrow.take(seen, choose)):
            yield batch
        elif rows := objects.rows():
            for keys in dict.fromkeys(map(tuple, rows)):
                seen |= dict.fromkeys(keys)
            chosen, fallback = _chosen(seen, choose)
            ids = chosen.get("item_id", "")
            if {dict, list} & {type(row.get(ids)) for row in rows}:
                raise InputError("an item_id is nested. Give an object a row (orient='records')")
            text_only = None
            if fallback and not all(keyed := [chosen["answer"] in row for row in rows]):
                chosen, text_only = chosen | {"text": fallback}, pc.invert(pa.array(keyed))
            columns = {
                role: json_column([row.get(header) for row in rows])
                for role, header in chosen.items()
            }
            yield ColumnBatch(columns, list(seen), text_only, text.code_page)


def _chosen(names: dict[str, None], choose: Chooser) -> tuple[dict[str, str], str | None]:
    """Return the columns to read, and the one that replaces `answer` in a row without that key."""
    if "answer" not in (chosen := choose(list(names))):
        return chosen, None
    return chosen, choose([name for name in names if name != chosen["answer"]]).get("text")


class _ArrowParser:
    """This parser consumes the whole lines at the start of a text, unless they need `json`."""

    def __init__(self, text: TextChunks) -> None:
        self.text = text
        self.schema: pa.Schema | None = None  # the last chunk's schema, which speeds up parsing
        self.failed = False  # Arrow gave up once, perhaps at answers that are numbers

    def take(self, seen: dict[str, None], choose: Chooser) -> ColumnBatch | None:
        size = self.text.data.rfind(b"\n") + 1
        if not size or not re.match(rb"\s*\{", self.text.data):
            return None
        lines, chosen = self.text.data, choose(list(seen)) if self.failed else {}
        if lead := chosen.get("answer") or chosen.get("gold"):
            lines = _numbers_quoted(lines, lead)
        if batch := self._batch(lines, seen, choose):
            self.text.take(size, count_newlines(np.frombuffer(self.text.data, np.uint8, size)))
        else:
            self.schema, self.failed = None, True
        return batch

    def _batch(self, lines: bytes, seen: dict[str, None], choose: Chooser) -> ColumnBatch | None:
        if (table := self._parse(lines)) is None:
            return None
        chosen, fallback = _chosen(seen | dict.fromkeys(present := table.column_names), choose)

        def column(name: str) -> pa.Array:
            return single_array(table[name]) if name in present else pa.nulls(len(table))

        columns, text_only = {role: column(header) for role, header in chosen.items()}, None
        # Arrow cannot tell a null answer from an absent one, so a mixture is left to `json`.
        if fallback and fallback in present and (nulls := columns["answer"].null_count):
            written = _nulls_written(lines, chosen["answer"])
            if not written:
                columns["text"], text_only = column(fallback), columns["answer"].is_null()
            elif written != nulls or any("struct" in str(kind) for kind in table.schema.types):
                return None
        if not columns or not all(map(_is_verbatim, columns, columns.values())):
            return None
        seen |= dict.fromkeys(present)
        return ColumnBatch(columns, list(seen), text_only, self.text.code_page)

    def _parse(self, lines: bytes) -> pa.Table | None:
        data = np.frombuffer(lines, np.uint8, lines.rfind(b"\n") + 1)
        if self.schema and (table := _parsed(data, self.schema)) is not None:
            return table
        sample = data
        if any_true(pc.match_substring_regex([lines], _NESTED)):
            sample = data[: lines.rfind(b"\n", 0, NESTED_SAMPLE_BYTES) + 1]
            if not _one_a_line(sample.tobytes()):  # such as nesting too deep for Arrow
                return None
        if (table := _parsed(sample, None)) is None:
            return None
        dates = {field.name for field in table.schema if pa.types.is_temporal(field.type)}
        self.schema = pa.schema(
            field.with_type(pa.string()) if field.name in dates else field for field in table.schema
        )
        return _parsed(data, self.schema) if dates or len(sample) < len(data) else table


def _key(name: str) -> str:
    """Return a regex for a JSON key. It cannot match within a string, where quotes are escaped."""
    forms = {re.escape(json.dumps(name, ensure_ascii=escaped)) for escaped in (True, False)}
    return rf"(?:{'|'.join(sorted(forms))})\s*:\s*"


def _numbers_quoted(lines: bytes, name: str) -> bytes:
    """Put quotes around a column's numbers, so that Arrow keeps their digits."""
    pattern = rf"({_key(name)})({_NUMBER})(\s*[,}}])"
    return pc.replace_substring_regex([lines], pattern, r'\1"\2"\3')[0].as_py()


def _nulls_written(lines: bytes, name: str) -> int:
    return len(re.compile(f"{_key(name)}null".encode()).findall(lines, 0, lines.rfind(b"\n")))


def _parsed(data: np.ndarray, schema: pa.Schema | None) -> pa.Table | None:
    options = pyarrow.json.ParseOptions(schema, False, "error" if schema else "infer")
    # Small blocks stay in cache and share out evenly, but a longer line fails them.
    blocks = pyarrow.json.ReadOptions(block_size=1 << 18 if schema else 1 << 20)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(data), blocks, options)
        return table if table.column_names else None
    except (pa.ArrowException, UnicodeError):
        return None


def _is_verbatim(name: str, column: pa.Array) -> bool:
    """Return False if Arrow made a date of a text, or a float of a number whose digits matter."""
    kind = column.type.value_type if is_list(column) and name != "item_id" else column.type
    if pa.types.is_floating(kind):
        return is_channel(name) or name in ("tokens", "sample_index")
    return not (pa.types.is_nested(kind) or pa.types.is_temporal(kind))
