"""Read a text file as chunks of UTF-8, however it was compressed and encoded."""

import codecs
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from tactgate.base.errors import InputError
from tactgate.base.limits import MAX_LINE_BYTES
from tactgate.base.paths import COMPRESSIONS

CHUNK_BYTES = 1 << 22
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp950", "gb18030", "cp932", "cp949")
_CELLS, _IN_CACHE = 32, 1 << 17


class TextChunks:
    """A parser takes the whole rows at the start of `data`. The rest stays for the next chunk."""

    def __init__(
        self,
        path: Path,
        progress: Callable[[float], None] | None = None,
        limit: int = MAX_LINE_BYTES,
    ) -> None:
        self.path, self.progress, self.limit = path, progress, limit
        self.data, self.line, self.ended = b"", 1, False
        self.code_page: str | None = None

    def __iter__(self) -> Iterator[bytes]:
        decoder, compression = None, COMPRESSIONS.get(self.path.suffix.lower())
        with pa.OSFile(str(self.path)) as file, pa.input_stream(file, compression) as stream:
            while not self.ended:
                if len(self.data) > self.limit:
                    raise InputError(
                        f"the row at line {self.line} is over {self.limit:,} bytes long, or "
                        "a quote or bracket in it is not closed"
                    )
                chunk = stream.read(max(CHUNK_BYTES, len(self.data)))
                if not decoder and not chunk.isascii():  # until then, all these encodings agree
                    chunk += stream.read(CHUNK_BYTES // 8)  # or its one character could be cut
                    decoder = self._decoder(chunk)
                self.ended = len(chunk) < CHUNK_BYTES
                if decoder:
                    chunk = decoder.decode(chunk, self.ended).encode()
                self.data += chunk + b"\n" if self.ended else chunk
                if self.progress:
                    self.progress(file.tell() / max(file.size(), 1))
                yield self.data

    def _decoder(self, chunk: bytes) -> codecs.IncrementalDecoder:
        import chardet

        # Ids, figures and repeats would drown the evidence. A few cells are enough, and seldom
        # hold a damaged one, which would rule UTF-8 out for the whole file.
        cells = dict.fromkeys(
            chunk.translate(bytes.maketrans(b",;\t", b"\n\n\n")).splitlines(keepends=True)
        )
        sample = b"".join([cell for cell in cells if not cell.isascii()][:_CELLS])
        found = chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False)
        encoding = found["encoding"] or "utf-8"
        self.code_page = None if encoding.startswith("utf") else encoding
        return codecs.getincrementaldecoder(encoding)("replace")

    def take(self, size: int, lines: int) -> None:
        self.data, self.line = self.data[size:], self.line + lines


def guess_warning(source: object, code_page: str) -> str:
    return (
        f"{source} is not Unicode, and was read as {code_page}. If its answers look garbled, "
        "save it as UTF-8."
    )


def count_newlines(data: np.ndarray) -> int:
    """Count the newlines in an array of bytes, several times faster than `bytes.count`."""
    blocks = (data[at : at + _IN_CACHE] for at in range(0, len(data), _IN_CACHE))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
