"""Read the ZIP archive that is an Inspect .eval log.

Its members are compressed with Zstandard, a large one in several frames. `zipfile` reads none of
that before Python 3.14, and only the first frame since, so Arrow's decoder does the work.
"""

import re
import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pyarrow as pa

from tactgate.base.errors import InputError, error_prefix
from tactgate.importers.logs import json_files

_ZSTANDARD = 93
# A member's local header ends with the lengths of the two fields that come before its data.
_LOCAL_HEADER = struct.Struct("<26xHH")
_SAMPLE = re.compile(r"samples/(.*)_epoch_(\d{1,9})(?:/sample)?\.json", re.DOTALL)
_ATTACHMENT = re.compile(r"attachment://(\d{1,9})")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError)


class Archive:
    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (*_DAMAGE, NotImplementedError):
            raise InputError(
                f"{path}: not a whole .eval archive. It is damaged, cut short or being written."
            ) from None
        self._path, self.names = path, set(self._zip.namelist())

    def close(self) -> None:
        self._zip.close()

    def samples(self) -> list[str]:
        """Return the names of the members that hold samples, sorted by id and epoch."""
        found = filter(None, map(_SAMPLE.fullmatch, self.names))
        return [match[0] for match in sorted(found, key=lambda m: (m[1], int(m[2]), m[0]))]

    def read_sample(self, name: str) -> dict[str, Any]:
        """Read a sample. A chunked one is reassembled as far as the import needs."""
        logged = self.read(name)
        if (folder := name.removesuffix("/sample.json")) != name:
            texts = logged["attachments"] = self._sequence(f"{folder}/attachments")
            logged["input"] = _inlined(logged.get("input"), texts)
            if logged.get("error") or logged.get("choices"):
                logged["events"] = self._sequence(f"{folder}/events")
                logged["events_data"] = self._sequence(f"{folder}/messages")
        return logged

    def _sequence(self, folder: str) -> list[Any]:
        """Join a folder's chunks, each of which is named for the position of its first entry."""
        entries: list[Any] = []
        while (name := f"{folder}/{len(entries)}.json") in self.names:
            if not (chunk := self.read(name, list)):
                break
            entries += chunk
        return entries

    def read(self, name: str, kind: type = dict) -> Any:
        """Parse one JSON member. If a name was written twice, the later member counts."""
        info = self._zip.getinfo(name)
        with error_prefix(f"{self._path}, {name}"):
            json_files.check_size(max(info.file_size, info.compress_size))
            try:
                if info.compress_type == _ZSTANDARD:
                    data = _read_zstandard(self._path, info)
                else:
                    with self._zip.open(info) as member:
                        data = member.read(info.file_size)
            except (*_DAMAGE, RuntimeError) as error:
                raise InputError(f"this part of the archive is damaged ({error})") from None
            return json_files.parse(data, kind)


def _inlined(value: Any, texts: list[Any]) -> Any:
    """Replace the attachment references in a sample's input with their texts."""
    match value:
        case str() if (found := _ATTACHMENT.fullmatch(value)) and int(found[1]) < len(texts):
            return texts[int(found[1])]
        case [*parts]:
            return [_inlined(part, texts) if isinstance(part, dict) else part for part in parts]
        case dict():
            return value | {k: _inlined(value[k], texts) for k in ("content", "text") if k in value}
    return value


def _read_zstandard(path: Path, info: zipfile.ZipInfo) -> bytes:
    with path.open("rb") as file:
        file.seek(info.header_offset)
        file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
        packed = pa.BufferReader(file.read(info.compress_size))
    with pa.CompressedInputStream(packed, "zstd") as stream:
        data = stream.read(info.file_size)
    if zlib.crc32(data) != info.CRC:
        raise zipfile.BadZipFile("its checksum is wrong")
    return data
