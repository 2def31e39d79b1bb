"""Define and read the folder that `tactgate apply` writes for one batch of traffic."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from tactgate.base.errors import InputError, error_prefix, few
from tactgate.base.structs import Struct
from tactgate.provenance.digests import file_digest
from tactgate.stats.ragged import Array
from tactgate.tables.parquet import read_table

DECISIONS, QUEUE, SPOT_CHECKS = "decisions.parquet", "review_queue.csv", "spot_checks.csv"
POLICY, SUMMARY = "applied_policy.json", "apply.json"
SAMPLES, PRINTS = "sent_samples.parquet", "item_prints.parquet"
PRINT_COLUMNS = ("question_print", "samples_print")


class SpotChecks(Struct, frozen=True):
    count: int
    rate: float | None  # each accepted item's chance of being drawn
    seed: int
    rows: list[int]  # row numbers in the decisions, in the order of the sheet


class BatchSummary(Struct, frozen=True, kw_only=True, forbid_unknown_fields=False):
    """A summary is stored as `apply.json`. Older folders lack the fields that have defaults."""

    policy_sha256: str
    reader_version: int | None = None  # the version of the answer reader that decided
    misread: list[str] = []  # the policy's witness spellings that this reader reads differently
    batch: str | None = None
    items: int
    reviewed: int
    warnings: list[str]
    outputs: dict[str, str]
    spot_checks: SpotChecks = SpotChecks(0, None, 0, [])


def read_summary(folder: Path) -> BatchSummary:
    try:
        return msgspec.json.decode((folder / SUMMARY).read_bytes(), type=BatchSummary)
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: not a folder that `tactgate apply` wrote ({error})") from None


@dataclass(frozen=True)
class BatchFolder:
    folder: Path
    summary: BatchSummary

    @staticmethod
    def read(folder: Path) -> "BatchFolder":
        summary = read_summary(folder)
        with error_prefix(folder):
            for name in (DECISIONS, *(summary.outputs.keys() & {SAMPLES, PRINTS})):
                if file_digest(folder / name) != summary.outputs.get(name, ""):
                    raise InputError(f"{name} is missing, or not as `tactgate apply` left it")
        return BatchFolder(folder, summary)

    def decisions(self, *columns: str) -> pa.Table:
        """Return the named columns of the decisions, skipping any that are absent."""
        return read_table(self.folder / DECISIONS, columns).combine_chunks()

    def content_prints(self) -> list[Array]:
        """Return the `PRINT_COLUMNS` of each item, which are 0 where they are not known."""
        if PRINTS not in self.summary.outputs:
            return [np.zeros(self.summary.items, np.uint64) for _ in PRINT_COLUMNS]
        return [column.to_numpy() for column in read_table(self.folder / PRINTS).columns]

    def samples(self) -> pa.Table | None:
        """Return the answers of the items on the sheets, or None if the folder lacks them."""
        return read_table(self.folder / SAMPLES) if SAMPLES in self.summary.outputs else None


def edited_file(folder: Path, manifest: str, names: Sequence[str]) -> Path | None:
    """Return the first existing file whose digest is not in the JSON manifest's `outputs`."""
    try:
        written = dict(json.loads((folder / manifest).read_bytes())["outputs"])
        written[manifest] = file_digest(folder / manifest)
    except (OSError, ValueError, KeyError, TypeError):
        written = {}
    paths = (folder / name for name in (*names, manifest))
    return next(
        (p for p in paths if p.exists() and file_digest(p) != written.get(p.name, "")), None
    )


def natural_order(paths: Sequence[Path]) -> list[Path]:
    """Keep the given order, unless it is a shell's: then sort so that `week10` follows `week9`."""
    if list(paths) != sorted(paths, key=str):
        return list(paths)
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def read_batches(folders: Sequence[Path]) -> list[BatchFolder]:
    """Read one policy's folders, oldest first. A folder that is named twice is read once."""
    distinct: dict[Path, BatchFolder] = {}
    for batch in map(BatchFolder.read, natural_order(folders)):
        distinct.setdefault(batch.folder.resolve(), batch)
    policies = {batch.summary.policy_sha256: str(batch.folder) for batch in distinct.values()}
    if len(policies) > 1:
        raise InputError(
            f"{few(policies.values())} were decided by different policies, and each policy makes "
            "its own promise. Monitor one policy's folders at a time"
        )
    return list(distinct.values())
