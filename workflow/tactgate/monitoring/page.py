"""Render the monitor's page: the verdict, then risk, coverage and drift by batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tactgate.monitoring import monitor_messages
from tactgate.policy.document import PolicyDocument
from tactgate.report.html import render_page
from tactgate.report.svg import BLUE, MUTED, RED, Plot, axis_span

Json = Mapping[str, Any]

MAX_ERRORS = 20


def _axes(batches: Sequence[Json], values: Sequence[float], label: str, percent: str = "y") -> Plot:
    span = (0.5, len(batches) + 0.5)
    return Plot(span, axis_span(values, low=0), ("batch, oldest first", label), percent, whole="x")


def _risk(batches: Sequence[Json], found: Json) -> Plot:
    known = {at: batch for at, batch in enumerate(batches, 1) if batch["answered"]}
    highest = [batch["selective_risk_interval"][1] for batch in known.values()]
    plot = _axes(batches, [found["limit"] or 0.01, *highest], "wrong among accepted")
    if broken := found["broken_in"]:
        plot.box((broken[0] + 0.5, broken[1] + 1.5), plot.y_span, "#fbd9d9", "the break")
    if found["limit"] is not None:
        plot.line(plot.x_span, [found["limit"]] * 2, RED, "limit", dash=True)
    for at, batch in known.items():
        plot.line((at, at), batch["selective_risk_interval"], BLUE, width=1)
        plot.dots([at], [batch["selective_risk"]], BLUE, "spot checks", radius=3)
    return plot


def _trend(batches: Sequence[Json], name: str, dev: float | None, label: str) -> Plot:
    values, at = [batch[name] for batch in batches], range(1, len(batches) + 1)
    plot = _axes(batches, [*values, dev or 0], label, "" if name == "samples" else "y")
    if dev is not None:
        plot.line(plot.x_span, (dev, dev), MUTED, "dev", dash=True)
    plot.line(at, values, BLUE, width=1)
    plot.dots(at, values, BLUE, "batch", radius=3)
    return plot


def monitor_page(result: Json, policy: PolicyDocument | None, errors: pd.DataFrame) -> str:
    batches, dev = result["batches"], {}
    if policy:
        dev = policy.dev.expected | {name: then.mean for name, then in policy.dev.profile.items()}
    trends = {"coverage": "items accepted", "agreement": "agreement", "samples": "samples an item"}
    pictures = {name: _trend(batches, name, dev.get(name), text) for name, text in trends.items()}
    latest = errors.sort_values(["batch", "check"], ascending=[False, True])[:MAX_ERRORS]
    return render_page(
        "monitor.html.j2",
        result=result,
        verdicts=monitor_messages.VERDICTS,
        promises=monitor_messages.promises(result),
        checks=monitor_messages.checks(result),
        pictures=pictures | {"risk": _risk(batches, result["promises"]["selective_risk"])},
        errors=latest.to_dict("records"),
    )
