"""Compute the SHA-256 of files, of JSON values, and of the code behind a rule."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from tactgate.base.installation import PACKAGE, script

_IMPORT = re.compile(r"^ *from (tactgate[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def file_digest(path: Path) -> str | None:
    """Return the SHA-256 of a file, or None if it does not exist."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def is_same_input(path: Path, digest: str) -> bool:
    """Return whether a user's file has this SHA-256, or had it before git converted its lines."""
    if (found := file_digest(path)) in (None, digest):
        return found == digest
    unix, windows = hashlib.sha256(), hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            if b"\0" in line:  # git leaves a binary file as it is
                return False
            line = line.replace(b"\r\n", b"\n")
            unix.update(line)
            windows.update(line.replace(b"\n", b"\r\n"))
    return digest in (unix.hexdigest(), windows.hexdigest())


def compact_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def json_digest(value: Any) -> str:
    return hashlib.sha256(compact_json(value).encode()).hexdigest()


def checksum_line(digest: str, name: str) -> str:
    """Return a line that `sha256sum -c` accepts in the folder of the named file."""
    return f"{digest}  {Path(name).name}\n"


@cache
def _module_files(module: str) -> frozenset[Path]:
    """Return the file of a module, if there is one, and those of the packages that hold it."""
    path, package = PACKAGE.joinpath(*module.split(".")[1:]), module.rpartition(".")[0]
    own = frozenset(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")))
    return own | _module_files(package) if package else own


@cache
def _imports(source: Path) -> frozenset[Path]:
    """Return the package's files that a source file imports, at its top or inside a function."""
    imports = _IMPORT.findall(source.read_text(encoding="utf-8"))
    # An imported name may be a module too.
    modules = (f"{at}.{name}" for at, names in imports for name in re.findall(r"\w+", names))
    return frozenset().union(*map(_module_files, modules))


def code_files(rule: str) -> set[Path]:
    """Return a rule's script, the code that records it, all they import, and their templates."""
    files, waiting = set(), [script(rule), PACKAGE / "pipeline" / "recorded.py"]
    while waiting:
        if (source := waiting.pop()) not in files:
            files.add(source)
            waiting += _imports(source)
    folders = {file.parent for file in files}
    return files | {path for folder in folders for path in folder.glob("templates/*")}


@cache
def _source_digest(path: Path) -> str:
    # Read as text, so that a checkout with Windows line ends is the same code.
    return hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()


@cache
def code_digest(rule: str) -> str:
    return json_digest(sorted(map(_source_digest, code_files(rule))))
