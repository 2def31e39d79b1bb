"""List the entries of a study's history, oldest first."""

import json
from pathlib import Path
from typing import Any

import yaml

from tactgate.audit.event_order import ledger_of
from tactgate.audit.files import Records
from tactgate.base import layout
from tactgate.base.errors import InputError
from tactgate.config import schema
from tactgate.pipeline.history import History, result_key
from tactgate.pipeline.runner.run_summary import format_rows
from tactgate.pipeline.steps import ordered_records
from tactgate.provenance.digests import file_digest
from tactgate.provenance.ledger import Entry, Ledger, chained_fields

_NOT_SHOWN = ("shards", "ledger", "sampling")


def _settings(records: Records) -> dict[str, Any]:
    names = (name for name in schema()["properties"] if name not in _NOT_SHOWN)
    given = {k: v for r in records.values() for k, v in r["settings"].items() if v is not None}
    return {name: given[name] for name in names if name in given}


def _non_default(settings: dict[str, Any], node: dict[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in settings.items():
        child = node["properties"].get(name, {})
        if isinstance(value, dict) and "properties" in child:
            value = _non_default(value, child)
        if value not in (child.get("default"), {}, None):
            found[name] = value
    return found


def _entry(folder: Path, records: Records, ledger: list[Entry]) -> dict[str, Any]:
    outputs = {name: d for record in records.values() for name, d in record["outputs"].items()}
    last = max((record.get("receipt", []) for record in records.values()), key=len)[-1]
    shown = [name for name in (layout.POLICY, layout.METRICS) if name in outputs]
    entry = {
        "path": str(folder),
        "policy_sha256": outputs[layout.POLICY],
        "ledger_entry": last["n"],
        "time": next((e["time"] for e in ledger if chained_fields(e) == last), None),
        "status": "sealed" if layout.DECISIONS in outputs else "frozen",
        "settings": _settings(records),
    }
    if any(file_digest(folder / name) != outputs[name] for name in shown):
        return entry | {"status": "damaged"}
    policy, *scored = (json.loads((folder / name).read_bytes()) for name in shown)
    entry |= {"vote": policy["vote"]["method"], "gate": policy["gate"]["name"]}
    rates = ("accuracy", "coverage", "selective_risk")
    entry["dev"] = {name: policy["dev"]["expected"].get(name) for name in rates}
    for metrics in scored:
        entry |= {name: metrics[name] for name in ("status", "status_reason")}
        figures = metrics["gate"] | {"accuracy": metrics["accuracy"]}
        entry["holdout"] = {name: figures[name] for name in rates}
        entry["holdout"] |= {"items": metrics["items"], "promise": metrics["promise"]["verdict"]}
    return entry


def listing(results: Path) -> list[dict[str, Any]]:
    if not results.is_dir():
        raise InputError(f"{results}: no such folder")
    history, records = History(results, file_digest), ordered_records(results)[0]
    ledger, latest = Ledger(ledger_of(results, records)).entries(), result_key(records)
    entries = [
        _entry(folder, stored, ledger) | {"latest": result_key(stored) == latest}
        for folder, stored in history.entries.items()
    ]
    return sorted(entries, key=lambda entry: entry["ledger_entry"])


def _rates(figures: dict[str, Any]) -> str:
    names = {"accuracy": "accuracy", "coverage": "coverage", "selective_risk": "risk"}
    known = (
        f"{word} {figures[name]:.1%}" for name, word in names.items() if figures[name] is not None
    )
    return ", ".join(known)


def describe(entry: dict[str, Any]) -> str:
    unscored = {
        "frozen": "frozen, with no holdout decided",
        "sealed": "decisions sealed, not scored",
        "damaged": "damaged; `tactgate audit` on this folder says how",
    }
    status = unscored.get(entry["status"]) or (
        f"{entry['status'].replace('_', ' ')}: {entry['status_reason']}"
    )
    when = f"{entry['time'] or 'unknown'}{', the latest run' * entry['latest']}"
    settings = _non_default(entry["settings"], schema())
    flow = yaml.safe_dump(
        settings, default_flow_style=True, sort_keys=False, allow_unicode=True, width=1e9
    )
    rows = [("  Status", status), ("  Time", when), ("  Settings", flow.strip()[1:-1])]
    if "dev" in entry:
        rows.append(("  Policy", f"{entry['vote']} vote, gate {entry['gate']}"))
        rows.append(("  Dev", _rates(entry["dev"])))
    if holdout := entry.get("holdout"):
        promise = holdout["promise"].replace("_", " ")
        rows.append(
            ("  Holdout", f"{_rates(holdout)} on {holdout['items']:,} items; promise: {promise}")
        )
    return "\n".join([entry["path"], *format_rows(rows)])
