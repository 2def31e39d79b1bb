"""Load and store artifacts by their file extension. Arrow is imported only when it is needed."""

import json
from pathlib import Path
from typing import Any

from tactgate.base.output import write_csv, write_json


def load(path: Path) -> Any:
    match path.suffix:
        case ".json":
            return json.loads(path.read_bytes())
        case ".arrow":
            from tactgate.tables.items import Items

            return Items.read(path)
        case ".parquet":
            from tactgate.tables.parquet import read_table

            return read_table(path)
    return path.read_bytes()


def store(path: Path, value: Any) -> None:
    if isinstance(value, bytes):
        path.write_bytes(value)
    elif path.suffix == ".json":
        write_json(path, value)
    elif path.suffix == ".csv":
        write_csv(path, list(value[0]), value)
    elif path.suffix == ".arrow":
        value.write(path)
    else:
        from tactgate.tables.parquet import write_table

        write_table(path, value)
