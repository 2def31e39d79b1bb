"""Decide whole tables and save a policy's folder, which are the tasks that need Arrow."""

import hashlib
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.base.installation import THREADS
from tactgate.base.output import json_text
from tactgate.base.staging import staged
from tactgate.config import check_columns
from tactgate.intake.shards import map_shards
from tactgate.intake.sources import shards_for, sources_of
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.pipeline.external_policy import listing_beside, read_dev_items
from tactgate.policy.document import PolicyDocument
from tactgate.provenance.digests import checksum_line
from tactgate.provenance.other_studies import prior_reads, read_prior_reads
from tactgate.tables.decisions import decide_items
from tactgate.tables.fingerprints import by_id
from tactgate.tables.items import Items
from tactgate.tables.lexicon import Lexicon
from tactgate.tables.parquet import write_table

T = TypeVar("T")


def map_items(
    work: Callable[[Items], T],
    policy: PolicyDocument,
    trajectories: Any,
    columns: Mapping[str, str],
    scratch: Path | None = None,
) -> list[T]:
    """Apply `work` to each shard of the trajectories, read as the policy reads them."""
    sources, lexicon = sources_of(trajectories), Lexicon(policy.answers)
    reader = TrajectoryReader(columns, policy.answers, keep_split=False, allow_stopped=True)
    each = lambda _, shard: work(lexicon.match(shard.items)[0])  # noqa: E731
    results = list(map_shards(each, sources, reader, shards_for(sources), scratch, THREADS))
    for message in reader.warnings:
        warnings.warn(message, stacklevel=2)
    return results


def decide_table(policy: PolicyDocument, trajectories: Any, columns: Mapping[str, str]) -> pa.Table:
    tables = map_items(partial(decide_items, policy), policy, trajectories, check_columns(columns))
    return by_id(pa.concat_tables(tables))


def save_frozen(
    content: bytes, policy: PolicyDocument, dev_items: pa.Table | Path | None, folder: Path
) -> Path:
    if dev_items is None:
        raise InputError("this policy was made from bytes alone, so its dev items are unknown")
    digest, prior = hashlib.sha256(content).hexdigest(), Path(layout.PRIOR_READS).name
    reads = json_text(prior_reads([], digest, "")).encode()
    if isinstance(dev_items, Path):
        if policy.dev.prints_sha256 or dev_items.with_name(prior).exists():
            read_prior_reads(dev_items.with_name(prior), digest)
            reads = dev_items.with_name(prior).read_bytes()
        dev_items = read_dev_items(listing_beside(dev_items), policy)
    names = [Path(name).name for name in (layout.POLICY, layout.POLICY_HASH, layout.DEV_ITEMS)]
    file, checksum, listing = names
    same = (folder / file).is_file() and (folder / file).read_bytes() == content
    if not same and (taken := [name for name in (*names, prior) if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]} is not this policy's; choose another folder")
    with staged(folder) as stage:
        (stage / file).write_bytes(content)
        (stage / checksum).write_text(checksum_line(digest, file))
        (stage / prior).write_bytes(reads)
        write_table(stage / listing, dev_items)
    return folder
