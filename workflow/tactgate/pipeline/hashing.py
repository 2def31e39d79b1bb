"""Hash each file once a run, however many jobs read it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tactgate.base import layout
from tactgate.pipeline.steps import ordered_records
from tactgate.provenance.digests import file_digest

SHARED_BYTES = 1 << 20  # a smaller file is hashed sooner than looked up


class DigestCache:
    """The cache keeps each file's SHA-256 for as long as the file is not written to.

    Jobs share the digests of large files through the scratch folder, which is removed when the run
    ends. The audit never uses this cache.
    """

    def __init__(self, results: Path) -> None:
        self._results, self._known = results, dict[str, str | None]()

    def _cache_keys(self, path: Path) -> tuple[str, Path | None]:
        stat = path.stat()
        key = f"{stat.st_ino}-{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
        shared = self._results / layout.SCRATCH / f"{path.name[-100:]}-{key}.sha256"
        return f"{path}:{key}", shared if stat.st_size > SHARED_BYTES else None

    def __call__(self, path: Path) -> str | None:
        if not path.is_file():
            return None
        key, shared = self._cache_keys(path)
        if key not in self._known:
            with suppress(OSError):
                if shared and len(digest := shared.read_text()) == 64:
                    self._known[key] = digest
        if key not in self._known:
            self._store(key, shared, file_digest(path))
        return self._known[key]

    def remember(self, path: Path, digest: str) -> None:
        self._store(*self._cache_keys(path), digest)

    def _store(self, key: str, shared: Path | None, digest: str | None) -> None:
        self._known[key] = digest
        if shared and digest:
            with suppress(OSError):  # such as when no job has made the folder
                shared.write_text(digest)

    def prefetch(self) -> None:
        """Hash the outputs and sources that the job records name, several at a time."""
        records = ordered_records(self._results)[0].values()
        paths = {self._results / name for record in records for name in record["outputs"]}
        paths |= {Path(name) for record in records for name in record["sources"]}
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(self, paths))
