"""Plot each vote's accuracy against κ."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tactgate.sweep.cells import KAPPAS

# Each method has a label, a colour (from Okabe and Ito's palette), a line style and a marker.
LINES = {
    "tact": ("tact", "#0072B2", "-", "o"),
    "label_free": ("label_free", "#56B4E9", "--", "x"),
    "learned": ("learned", "#009E73", "-", "^"),
    "majority": ("majority", "#444444", "-", ""),
    "cisc_tuned": ("CISC, power tuned on dev", "#E69F00", "--", "D"),
    "cisc_1": ("CISC, weight = confidence", "#D55E00", "-", "s"),
}


def draw_kappa(table: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(7.2, 4.4), layout="constrained")
    axes = figure.subplots()
    kappa = list(KAPPAS.values())
    for method, (label, colour, style, marker) in LINES.items():
        line = table[table["method"] == method].set_index("cell").loc[list(KAPPAS)]
        axes.fill_between(kappa, line["low"], line["high"], color=colour, alpha=0.15, linewidth=0)
        axes.plot(kappa, line["accuracy"], style + marker, color=colour, label=label, markersize=4)
    axes.set(
        title="One-way weighting collapses when wrong answers are the confident ones",
        xlabel="κ: mean confidence of right samples minus that of wrong ones",
        ylabel=f"Test accuracy (mean of {table['seeds'].min()} seeds, 95% interval)",
        xticks=kappa,
        ylim=(0, 1.03),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    figure.savefig(path, format="png", dpi=130, metadata={"Software": None})
