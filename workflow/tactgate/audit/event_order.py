"""Check the order of events, in the job records' receipts and in the ledger itself."""

import json
from collections.abc import Callable
from pathlib import Path

from tactgate.audit.check import Check
from tactgate.audit.compare import same_value
from tactgate.audit.files import Records
from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.pipeline.steps import producer
from tactgate.provenance.digests import file_digest
from tactgate.provenance.ledger import (
    DECIDE,
    FREEZE,
    READ_GOLD,
    SCORE,
    Entry,
    Ledger,
    arrays_of,
    receipt_is_sound,
)
from tactgate.provenance.other_studies import read_prior_reads, readings_before
from tactgate.provenance.status import holdout_status, score_event

EVENTS = {
    "freeze_policy": FREEZE,
    "seal_decisions": DECIDE,
    "reveal_gold": READ_GOLD,
    "score_holdout": SCORE,
}


def find_workdir(results: Path, records: Records) -> Path:
    """Return where the study ran: beside its results, or else the current folder."""
    beside = layout.owning_results(results.resolve()).parent
    names = [name for record in records.values() for name in record["sources"]]
    return next((at for at in (beside, Path()) if all((at / n).exists() for n in names)), beside)


def ledger_of(results: Path, records: Records, workdir: Path | None = None) -> Path:
    named = [name for record in records.values() if (name := record["settings"].get("ledger"))]
    if named:
        return (workdir or find_workdir(results, records)) / Path(named[-1]).expanduser()
    return layout.default_ledger(layout.owning_results(results))


def last_entry(records: Records, job: str) -> Entry:
    return (records[job].get("receipt") or [{}])[-1]


def check_order(results: Path, records: Records) -> Check:
    jobs = [job for job in EVENTS if job in records]
    jobs = [job for job in jobs if EVENTS[job] != SCORE or records[job]["format"] > 1]
    steps = " before ".join(
        f"{EVENTS[job]} (entry {last_entry(records, job).get('n')})" for job in jobs
    )
    check = Check("order", steps or "nothing is frozen yet", skipped=not jobs)
    before: list[Entry] = []
    for job in jobs:
        receipt, entry = records[job].get("receipt", []), last_entry(records, job)
        file = layout.job_record_name(job)
        sound = receipt_is_sound(receipt) and entry.get("event") == EVENTS[job]
        check.require(sound, file, "has no sound receipt from the ledger")
        follows = len(receipt) > len(before) and receipt[: len(before)] == before
        check.require(follows, file, "has a receipt that does not follow the step before")
        hashes = (
            name for name in ("policy_sha256", "decisions_sha256") if before and name in before[-1]
        )
        same = all(entry.get(name) == before[-1][name] for name in hashes)
        check.require(same, file, "has a receipt for another policy or other decisions")
        before = receipt
    quoting = {*jobs, "count_tries"} & records.keys()
    for name, agrees in _QUOTING.items():
        job = str(producer(name))
        if (
            job in quoting
            and (name, file_digest(results / name)) in records[job]["outputs"].items()
        ):
            try:
                holds = agrees(json.loads((results / name).read_bytes()), results, records)
            except (OSError, ValueError, KeyError, TypeError, AttributeError, IndexError):
                holds = False
            check.require(holds, name, "does not say what the receipts say")
    return check


def _quotes(document: Entry, entry: Entry, *names: str) -> bool:
    return all(document.get(name) == entry.get(name) for name in names)


def _reveal_agrees(reveal: Entry, results: Path, records: Records) -> bool:
    hashes = ("policy_sha256", "decisions_sha256", "gold_sha256")
    score = last_entry(records, "score_holdout") if "score_holdout" in records else {}
    scored = not score or _quotes(reveal, score, "status", "revision")
    return scored and _quotes(reveal, last_entry(records, "reveal_gold"), *hashes)


def _prior_reads_agree(stored: Entry, results: Path, records: Records) -> bool:
    policy = last_entry(records, "freeze_policy")["policy_sha256"]
    read_prior_reads(results / layout.PRIOR_READS, policy)
    if file_digest(results / layout.POLICY) != policy:
        return True  # Another check reports the altered policy.
    dev = json.loads((results / layout.POLICY).read_bytes())["dev"]["items_sha256"]
    return stored["readings"] == readings_before(records["freeze_policy"]["receipt"], policy, dev)


# These artifacts repeat what was entered in the ledger.
_QUOTING: dict[str, Callable[[Entry, Path, Records], bool]] = {
    layout.TRIES: lambda tries, _, records: _quotes(
        tries, last_entry(records, "count_tries"), "count", "confidence_left"
    ),
    layout.PRIOR_READS: _prior_reads_agree,
    layout.REVEAL: _reveal_agrees,
    layout.METRICS: lambda metrics, _, records: same_value(
        score_event(metrics), last_entry(records, "score_holdout")
    ),
}


def check_ledger(results: Path, records: Records, path: Path, required: bool) -> Check:
    if not path.is_file() and not required:
        return Check("ledger", f"{path} is not here; only its receipts were checked", skipped=True)
    ledger, check = Ledger(path), Check("ledger", "")
    try:
        entries = ledger.entries()
        ledger.check_holds(entries, [record.get("receipt", []) for record in records.values()])
        for read in arrays_of(entries).values():
            read()
    except InputError as error:
        check.require(False, path, f"fails: {str(error).removeprefix(f'{path}: ')}")
        return check
    check.detail = f"{len(entries)} entries chain up, and hold every receipt"
    if "reveal_gold" in records and "seal_decisions" in records:
        decided, reading = (last_entry(records, job) for job in ("seal_decisions", "reveal_gold"))
        status = holdout_status(entries, decided, reading)["status"]
        check.detail += f"; by them the score is {status}"
        try:
            claimed = json.loads((results / layout.REVEAL).read_bytes())["status"]
        except (OSError, ValueError, KeyError, TypeError):
            claimed = None
        check.require(
            claimed == status, layout.REVEAL, f"does not give the ledger's status, {status}"
        )
    return check
