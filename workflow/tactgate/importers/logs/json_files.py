"""Read a log's JSON row by row, or as one whole document."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tactgate.base.errors import InputError, error_prefix, few
from tactgate.importers.log_entry import LogFile
from tactgate.intake.files import jsonlines

MAX_JSON_SIZE = 2**30  # bytes in one archive member or whole JSON file


def read_rows(source: LogFile) -> Iterator[tuple[str, dict[str, Any]]]:
    path = source.path
    with error_prefix(path):
        for magic, log_format in ((b"PAR1", "hf-wide"), (b"PK", "inspect")):
            if starts_with(path, magic):
                raise InputError(f"this is not JSON. Try `tactgate import {log_format}`.")
        for place, row in jsonlines.read_objects(path, source.progress):
            yield f"{path}, {place}", row


def parse(data: bytes, kind: type, hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    try:
        value = json.loads(data, object_hook=hook)
    except json.JSONDecodeError as error:
        place = f"{error.msg}: line {error.lineno}, column {error.colno}"
        if error.colno == 1 and error.doc.startswith("{", error.pos):
            raise InputError(
                f"not one JSON object ({place}). It seems to be JSON Lines, which the other "
                "formats of `tactgate import` read."
            ) from None
        raise InputError(f"not valid JSON, or cut short ({place})") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply; the limit is about 1,000 levels") from None
    except ValueError as error:
        raise InputError(f"not readable as JSON ({error})") from None
    if not isinstance(value, kind):
        raise InputError(
            f"expected a JSON {'list' if kind is list else 'object'}, not {few([value])}"
        )
    return value


def check_size(size: int, advice: str = "") -> None:
    if size > MAX_JSON_SIZE:
        raise InputError(
            f"over the limit of {MAX_JSON_SIZE:,} bytes for one piece of JSON.{advice}"
        )


def starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic
