"""Put a set of files into a folder together, or leave the folder as it was."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from tactgate.base.errors import InputError, few


def check_targets(folder: Path, names: Sequence[str], inputs: Sequence[Path], force: bool) -> None:
    """Refuse to replace a folder, an input or, without `force`, any existing file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; -o names a folder")
    taken = [folder / name for name in names if _is_taken(folder / name)]
    for target in taken:
        if target.is_dir():
            raise InputError(f"{target} is a folder, where tactgate writes a file")
        if target.exists() and any(target.samefile(path) for path in inputs):
            raise InputError(f"{target} is both read and written. Choose another folder with -o.")
    if taken and not force:
        raise InputError(
            f"{folder} already holds {few(path.name for path in taken)}. Choose another folder "
            "with -o, or add --force to replace them."
        )


@contextmanager
def staged(folder: Path, scratch: str = "", last: str | None = None) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into `folder` only if the block succeeds.

    The block may also use that folder's parent, which lies in `folder / scratch`. The file named
    `last` is absent while the others move, so after a kill its presence shows that all arrived.
    """
    inside = folder / scratch
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        inside.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".staged-", dir=inside) as name:
            (new := Path(name, "new")).mkdir()
            yield new
            _swap(new, folder, Path(name), last)
    except BaseException:
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise


def _swap(new: Path, folder: Path, old: Path, last: str | None) -> None:
    names = sorted(path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file())
    names.sort(key=lambda name: name == last)
    with ExitStack() as undo:

        def set_aside(name: str) -> None:
            if _is_taken(target := folder / name):
                undo.callback(target.replace(old / f"old-{uuid4().hex}").replace, target)

        if last:
            set_aside(last)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            set_aside(name)
            undo.callback((new / name).replace(folder / name).unlink)
        undo.pop_all()


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()
