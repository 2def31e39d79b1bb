"""Store the targets named to override a stop as files, since a cluster job knows no targets."""

from pathlib import Path

from tactgate.base import layout

TARGETS = SCORE, RESPLIT = "score", "resplit"


def _mark(results: Path, target: str) -> Path:
    return results / layout.LOGS / f"{target}.named"


def record_overrides(results: Path, *targets: str) -> None:
    """Mark the given targets as overrides for this run, and clear all other marks."""
    (results / layout.LOGS).mkdir(parents=True, exist_ok=True)
    for target in TARGETS:
        if target in targets:
            _mark(results, target).touch()
        else:
            _mark(results, target).unlink(missing_ok=True)


def is_overridden(results: Path, target: str) -> bool:
    return _mark(results, target).exists()
