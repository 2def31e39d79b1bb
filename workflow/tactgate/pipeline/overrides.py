"""The targets that were named to go past a stop. A job on a cluster knows no targets, so they are
left in the results folder, for one run."""

from pathlib import Path

from tactgate.base import layout

TARGETS = SCORE, RESPLIT = "score", "resplit"


def _mark(results: Path, target: str) -> Path:
    return results / layout.LOGS / f"{target}.named"


def record_overrides(results: Path, *targets: str) -> None:
    """On these, and no others."""
    (results / layout.LOGS).mkdir(parents=True, exist_ok=True)
    for target in TARGETS:
        if target in targets:
            _mark(results, target).touch()
        else:
            _mark(results, target).unlink(missing_ok=True)


def is_overridden(results: Path, target: str) -> bool:
    return _mark(results, target).exists()
