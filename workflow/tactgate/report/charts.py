"""Draw the report's charts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from tactgate.report.graded_items import GradedItems
from tactgate.report.svg import BLUE, INK, MUTED, ORANGE, ZONE, Plot, axis_span, element, picture
from tactgate.stats.ragged import Array
from tactgate.stats.tempering import NU

Json = Mapping[str, Any]

COLOURS = {"development": BLUE, "holdout": ORANGE}


def _interval(pooled: Json) -> tuple[float, float]:
    return pooled["d"] - 1.96 * pooled["se"], pooled["d"] + 1.96 * pooled["se"]


def item_d(d: Array, pooled: Json) -> Plot:
    counts, edges = np.histogram(d, np.linspace(-1.05, 1.05, 22))
    plot = Plot((-1.1, 1.1), (0, 1.2 * counts.max()), ("D of an item", "items"), whole="y")
    plot.box((-NU * pooled["se"], NU * pooled["se"]), plot.y_span, ZONE, "dead zone")
    for count, left, right in zip(counts, edges, edges[1:], strict=False):
        plot.box((left + 0.005, right - 0.005), (0, count), f"{BLUE}99", "dev items")
    plot.error_bar(pooled["d"], 1.1 * counts.max(), _interval(pooled), INK, "pooled D, 95%")
    return plot


def pooled_d(rows: Sequence[tuple[str, Json]]) -> Plot:
    plot = Plot((-1.05, 1.05), [name for name, _ in rows], ["D on dev"])
    for at, (_, pooled) in enumerate(rows):
        plot.box((-NU * pooled["se"], NU * pooled["se"]), (at - 0.4, at + 0.4), ZONE, "dead zone")
        plot.error_bar(pooled["d"], at, _interval(pooled), BLUE, "pooled D, 95%")
    plot.line((0, 0), plot.y_span, MUTED, width=1)
    return plot


def votes(dev: Mapping[str, float], holdout: Json, ceilings: Mapping[str, float]) -> Plot:
    """Plot each vote's accuracy on dev and on the holdout, and each split's ceiling."""
    names = list(dict.fromkeys([*dev, *holdout]))
    bounds = [bound for vote in holdout.values() for bound in vote["accuracy_interval"]]
    plot = Plot(axis_span([*dev.values(), *bounds, *ceilings.values()]), names, ["accuracy"], "x")
    for name, accuracy in dev.items():
        plot.dots([accuracy], [names.index(name) - 0.16], BLUE, "development")
    for name, vote in holdout.items():
        at = names.index(name) + 0.16
        plot.error_bar(vote["accuracy"], at, vote["accuracy_interval"], ORANGE, "holdout, 95%")
    for split, ceiling in ceilings.items():
        plot.line((ceiling, ceiling), plot.y_span, COLOURS[split], f"{split} ceiling", 1.5, True)
    return plot


def saving(offer: Json, unit: str, figure: str, label: str) -> Plot:
    """Plot a metric against the samples or tokens spent, for early stopping and fixed counts."""

    def known(points: Sequence[Json | None]) -> tuple[list[float], list[float]]:
        kept = [point for point in points if point and point[figure] is not None]
        return [point[unit] for point in kept], [point[figure] for point in kept]

    x, y = known([*offer["curve"], *offer["fixed"], offer["all_samples"]])
    plot = Plot(
        axis_span(x, 0),
        axis_span(y, None if figure == "coverage" else 0),
        (f"{unit} an item (development)", label),
        "y",
        "x",
    )
    for name, colour, key in (
        ("fixed", MUTED, "a fixed number"),
        ("curve", BLUE, "stopping early"),
    ):
        plot.line(*known(offer[name]), colour, key)
        plot.dots(*known(offer[name]), colour, radius=2.5)
    plot.dots(*known([offer["all_samples"]]), INK, "every sample", 4.5)
    for point in zip(*known([offer["chosen"]]), strict=True):
        plot.star(*point, BLUE, f"keep: {offer['keep']:g}")
    return plot


def risk_coverage(
    splits: Mapping[str, GradedItems], frozen: Mapping[str, Json], candidates: Sequence[Json]
) -> Plot:
    """Plot risk against coverage by split. `frozen` has the chosen gate's figures on each split."""
    curves = {split: items.risk_by_coverage() for split, items in splits.items()}
    risky = [row for row in candidates if row["selective_risk"] is not None]
    coverages, risks = ([row[name] for row in risky] for name in ("coverage", "selective_risk"))
    highest = axis_span([*risks, *(risk.max() for _, risk in curves.values())], 0)
    labels = "coverage: share of items accepted", "risk: errors among them"
    plot = Plot((0, 1.02), highest, labels, "xy")
    for split, curve in curves.items():
        plot.line(*curve, COLOURS[split], split)
    if risky:
        plot.dots(coverages, risks, MUTED, "dev candidates", 3)
    for split in curves:
        if (risk := frozen[split]["selective_risk"]) is not None:
            plot.star(frozen[split]["coverage"], risk, COLOURS[split], "the chosen gate")
    return plot


def calibration(splits: Mapping[str, GradedItems], learned: bool) -> Plot:
    label = "the gate's probability of being right" if learned else "share of samples behind it"
    plot = Plot((0, 1.02), (0, 1.03), (label, "share that was right"), "xy")
    plot.line((0, 1), (0, 1), MUTED, width=1, dash=True)
    for split, items in splits.items():
        score, right, sizes = items.calibration(learned)
        plot.line(score, right, COLOURS[split], split, 1)
        for x, y, size in zip(score, right, sizes, strict=True):
            plot.dots([x], [y], COLOURS[split], radius=1.5 + 7 * float(size) ** 0.5)
    return plot


def rule_graph(rules: Sequence[Json]) -> Markup:
    y, shapes = {rule["name"]: 12 + 22 * at for at, rule in enumerate(rules)}, []
    for rule in rules:
        end = y[rule["name"]]
        for start in (y[name] for name in rule["after"]):
            radii = f"{6 + 3.8 * (end - start) / len(rules):.1f} {(end - start) / 2}"
            arc = f"M96 {start}A{radii} 0 0 0 96 {end}"
            shapes.append(element("path", d=arc, fill="none", stroke=MUTED, stroke_width=0.7))
        place = {"x": 416, "y": end + 4, "text_anchor": "end", "font_family": "monospace"}
        shapes += [
            element("circle", cx=96, cy=end, r=3.5, fill=BLUE),
            element("text", rule["name"], x=108, y=end + 4),
            element("text", rule["digest"][:12], fill=MUTED, **place),
        ]
    return picture(shapes, 22 * len(rules) + 2)
