"""Gather what the report shows from a study's artifacts, and render it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reader import Reader
from tactgate.base import layout
from tactgate.base.structs import from_json
from tactgate.evaluation.class_scores import class_scores
from tactgate.policy.forms import AnyForm
from tactgate.policy.gates import PROBABILITY
from tactgate.report import charts, findings, headline
from tactgate.report.examples import escaped_errors, respellings
from tactgate.report.graded_items import GradedItems
from tactgate.report.html import render_page
from tactgate.tables.fingerprints import fingerprint, shard_of
from tactgate.tables.items import Items
from tactgate.tables.parquet import read_table

Json = Mapping[str, Any]

MAX_CHART_ROWS = 12
MAX_TABLE_ROWS = 30
_COLUMNS = ("item_id", "group", "answer", "gold", "correct", "trust", "support", "agreement")


class ReportJob(Protocol):
    """A report needs only this part of a rule's job."""

    settings: Json

    def input(self, name: str) -> Path: ...
    def read(self, name: str) -> Any: ...
    def record(self, job: str) -> Json: ...


def _largest(groups: Json, size: str, most: int) -> list[tuple[str, Any]]:
    return sorted(sorted(groups.items(), key=lambda pair: -pair[1][size])[:most])


def _graded_items(job: ReportJob, found: Mapping[str, Json]) -> dict[str, GradedItems]:
    """Return, by split, the items whose shipped answer is known to be right or wrong."""
    tables = {}
    if found.get(layout.FIT_SUMMARY, {}).get("labelled"):
        gold = read_table(job.input(layout.FIT_GRADES))["gold"]
        tables["development"] = read_table(job.input(layout.GATE_ITEMS)).append_column("gold", gold)
    if layout.METRICS in found:
        wanted = (*_COLUMNS, "correct_majority", "decision", "copy", "disputed_fields", PROBABILITY)
        scored = read_table(job.input(layout.SCORED), wanted)
        scored = scored.append_column("accept", pc.equal(scored["decision"], "ACCEPT"))
        tables["holdout"] = scored.filter(pc.invert(scored["copy"]))
    return {split: GradedItems.of(table) for split, table in tables.items()}


def _confidence_pictures(job: ReportJob, pooled: Json) -> dict[str, Any]:
    pictures = {}
    if pooled["d"] is not None:
        d = read_table(job.input(layout.DISCRIMINATION), ["d"])["d"].drop_null().to_numpy()
        pictures["item_d"] = charts.item_d(d, pooled)
    for name in ("channels", "groups"):
        known = {
            k.removeprefix("confidence_") if name == "channels" else k: v
            for k, v in pooled[name].items()
            if v["d"] is not None
        }
        if len(known) > 1 or (known and pooled["d"] is None):
            pictures[name] = charts.pooled_d(_largest(known, "pairs", MAX_CHART_ROWS))
    return pictures


def _gate_pictures(found: Mapping[str, Json], graded: Mapping[str, GradedItems]) -> dict[str, Any]:
    dev, metrics = found.get(layout.GATE, {}), found.get(layout.METRICS, {})
    frozen = {"development": dev.get("expected", {}), "holdout": metrics.get("gate", {})}
    learned = all(PROBABILITY in items.columns for items in graded.values())
    pooled, ceilings = found.get(layout.POOLED), {}
    if "development" in graded and pooled:
        ceilings["development"] = pooled["items_with_gold_in_pool"] / pooled["items"]
    if "holdout" in graded:
        ceilings["holdout"] = metrics["ceiling"]
    scored = metrics["votes"] if "holdout" in graded else {}
    return {
        "votes": charts.votes(found.get(layout.VOTE, {}).get("accuracy", {}), scored, ceilings),
        "risk": charts.risk_coverage(graded, frozen, dev.get("candidates", [])),
        "calibration": charts.calibration(graded, learned),
    }


def _saving_pictures(offer: Json) -> dict[str, Any]:
    figures = {"coverage": "items accepted", "selective_risk": "wrong among accepted"}
    return {
        f"{unit}_{figure}": charts.saving(offer, unit, figure, label)
        for unit in ("samples", "tokens")
        for figure, label in figures.items()
        if any(None not in (point[unit], point[figure]) for point in offer["curve"])
    }


def _pictures(
    job: ReportJob, found: Mapping[str, Json], graded: Mapping[str, GradedItems]
) -> dict[str, Any]:
    pooled = found.get(layout.POOLED)
    pictures = _confidence_pictures(job, pooled) if pooled else {}
    if weighed := {split: items for split, items in graded.items() if items.weight is not None}:
        pictures |= _gate_pictures(found, weighed)
    if offer := found.get(layout.STOPPING):
        pictures |= _saving_pictures(offer)
    return pictures


def _escaped(job: ReportJob, split: str, items: GradedItems) -> dict[str, Any]:
    @cache
    def read(name: str) -> Items:
        return Items.read(job.input(name))

    def load_shard(item_id: str) -> Items:
        if split != "holdout":
            return read(layout.FIT_SAMPLE)
        shards = job.settings["shards"]
        shard = layout.shard_names(shards)[shard_of(fingerprint(pa.array([item_id])), shards)[0]]
        return read(layout.SAMPLES.format(split=split, shard=shard))

    errors = items.table.filter(pc.and_(items.table["accept"], pc.invert(items.table["correct"])))
    return {"split": split, "count": len(errors), "rows": escaped_errors(errors, load_shard)}


def render(job: ReportJob, stage: str, artifacts: list[str], rules: list[dict[str, Any]]) -> str:
    found = {name: job.read(name) for name in findings.SOURCES if name in artifacts}
    for name in artifacts:
        job.input(name)
    graded = _graded_items(job, found)
    pictures = _pictures(job, found, graded) | {"rules": charts.rule_graph(rules)}
    latest, figures = list(graded.items())[-1:], headline.outcome(found)
    # Items that stopped early have no agreement on every sample to compare with.
    compared = [] if figures and figures.stopped else [items for _, items in latest]
    simpler = [*map(GradedItems.against_agreement, compared), headline.against_majority(found)]
    metrics, chosen = found.get(layout.METRICS), found.get(layout.GATE)
    dev_groups = {
        g: m | {"items": m["accepted"] + m["reviewed"]}
        for g, m in (chosen or {}).get("groups", {}).items()
    }
    groups = metrics["groups"] if metrics else dev_groups
    classes = metrics or {}
    if not metrics and "development" in graded:
        kind = found[layout.KIND]
        reading = from_json(kind["reader"], Reader), from_json(kind["form"], AnyForm | None)
        classes = class_scores(graded["development"].table, *reading)
    frozen = job.record("freeze_policy") if layout.POLICY in found else None
    return render_page(
        "report.html.j2",
        outcome=figures,
        advice=figures and headline.advice(found, figures),
        simpler=simpler,
        offer=found.get(layout.STOPPING),
        models=job.read(layout.MODELS) if layout.MODELS in artifacts else None,
        stage=stage,
        findings=findings.statistics(found),
        warnings=findings.study_warnings(found),
        policy_sha256=frozen and frozen["outputs"][layout.POLICY],
        grouped=(job.record("prepare_samples")["settings"]["split"] or {}).get("by") == "group",
        summary=found[layout.SUMMARY],
        pooled=found.get(layout.POOLED),
        sample=found.get(layout.FIT_SUMMARY),
        chosen=chosen,
        outlook=found.get(layout.OUTLOOK),
        metrics=metrics,
        gold={
            s: found[n]
            for s, n in (("dev", layout.DEV_GOLD), ("holdout", layout.HOLDOUT_GOLD))
            if n in found
        },
        groups=_largest(groups, "items", MAX_TABLE_ROWS),
        classes=_largest(classes.get("classes", {}), "items", MAX_TABLE_ROWS),
        confusions=classes.get("confusions", []),
        more_groups=len(groups) > MAX_TABLE_ROWS,
        escaped=_escaped(job, *latest[0]) if latest else None,
        respellings=respellings(read_table(job.input(layout.SPELLINGS))),
        rules=rules,
        pictures=pictures,
    )
