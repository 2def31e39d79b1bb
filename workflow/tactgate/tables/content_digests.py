"""Hash a table's content, whatever file format, library version or sharding held it."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.tables.fingerprints import fingerprint


def table_digest(table: pa.Table) -> str:
    """Return the SHA-256 of a table whose columns hold text, booleans and exact numbers."""
    digest = hashlib.sha256()
    for name in table.column_names:
        column = table[name].combine_chunks()
        digest.update(f"{name}:{len(column)}:".encode())
        if pa.types.is_string(column.type):
            lengths = pc.binary_length(column).fill_null(-1).to_numpy().astype("<i4")
            whole = pa.ListArray.from_arrays([0, len(column)], column.fill_null(""))
            digest.update(lengths.tobytes())
            digest.update(pc.binary_join(whole, "")[0].as_buffer())
        else:
            digest.update(column.to_numpy(zero_copy_only=False).astype("<f8").tobytes())
    return digest.hexdigest()


def tables_digest(tables: Iterable[pa.Table]) -> str:
    digests = json.dumps(list(map(table_digest, tables)), separators=(",", ":"))
    return hashlib.sha256(digests.encode()).hexdigest()


def decisions_digest(decisions: pa.Table) -> str:
    """Return the SHA-256 of the columns that will be scored as right or wrong."""
    scored = [name for name in decisions.column_names if name.startswith(("answer", "accept:"))]
    return table_digest(decisions.select(["item_id", "decision", *scored]))


def item_set(ids: pa.Array | pa.ChunkedArray) -> bytes:
    """Encode a set of ids as the ledger and the policy do, as sorted little-endian fingerprints."""
    ids = ids.combine_chunks() if isinstance(ids, pa.ChunkedArray) else ids
    return np.sort(fingerprint(ids)).astype("<u8").tobytes()


def item_set_digest(ids: pa.Array | pa.ChunkedArray) -> str:
    return hashlib.sha256(item_set(ids)).hexdigest()
