"""Adopt another study's frozen policy, to validate it on new items."""

import hashlib
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base import layout
from tactgate.base.errors import InputError, few
from tactgate.pipeline.recorded import RecordedJob
from tactgate.policy.document import PolicyDocument, policy_file, read_policy
from tactgate.provenance.item_overlap import PRINTS, ItemSet, prints_digest, same_items
from tactgate.provenance.ledger import Ledger
from tactgate.provenance.other_studies import ledger_behind, read_prior_reads
from tactgate.tables.content_digests import item_set_digest
from tactgate.tables.items import flags
from tactgate.tables.parquet import read_table


def listing_beside(policy: str | Path) -> Path:
    return policy_file(policy).with_name(Path(layout.DEV_ITEMS).name)


def read_dev_items(listing: Path, policy: PolicyDocument) -> pa.Table:
    try:
        table = read_table(listing)
        ids = table["item_id"].combine_chunks().cast(pa.string())
    except (OSError, KeyError, pa.ArrowException):
        raise InputError(
            f"{listing}: missing or unreadable. It lists the policy's dev items, which a "
            "validation must leave out; copy the whole frozen folder"
        ) from None
    whole = not policy.dev.prints_sha256 or (
        {*PRINTS} <= {*table.column_names} and prints_digest(table) == policy.dev.prints_sha256
    )
    if item_set_digest(ids) != policy.dev.items_sha256 or not whole:
        raise InputError(f"{listing}: these are not the dev items that the policy names")
    return table


def _refuse_dev_items(job: RecordedJob, roster: pa.Table, dev_items: pa.Table, file: Path) -> None:
    same = same_items(ItemSet.of(roster), ItemSet.of(dev_items))
    if seen := roster["item_id"].combine_chunks().filter(same).sort():
        named = flags(pc.is_in(seen, dev_items["item_id"].combine_chunks()))
        advice = "Remove them. If they are new items that reuse ids, give them ids of their own"
        if not named.all():
            advice = "They have its questions or samples, whatever their ids. Remove them"
        raise InputError(
            f"{job.record('gather_items')['settings']['trajectories']}: {len(seen):,} item(s) "
            f"were in the dev split of {file}, so they cannot validate it: "
            f"{few(seen[:6].to_pylist())}. {advice}"
        )


def adopt_policy(job: RecordedJob, roster: pa.Table) -> tuple[bytes, pa.Table]:
    """Return the policy's bytes and its dev items. Refuse a roster that holds any of those items.

    The other study's gold readings are copied into this study's ledger.
    """
    file = policy_file(job.settings["policy"]["path"])
    content, policy = read_policy(file, job.settings["policy"]["sha256"])
    dev_items = read_dev_items(listing := listing_beside(file), policy)
    job.add_sources([file, listing])
    _refuse_dev_items(job, roster, dev_items, file)
    job.learn({str(path): Ledger(path).entries() for path in ledger_behind(file.parent)})
    prior = file.with_name(Path(layout.PRIOR_READS).name)
    if policy.dev.prints_sha256 or prior.exists():  # format 1 wrote none
        job.learn({str(prior): read_prior_reads(prior, hashlib.sha256(content).hexdigest())})
        job.add_sources([prior])
    return content, dev_items
