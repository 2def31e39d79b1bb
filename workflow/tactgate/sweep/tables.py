"""Write the sweep's results as a long CSV, tables beside the published values, and a figure."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tactgate.sweep.cells import DESIGNS, KAPPAS, SEEDS
from tactgate.sweep.comparison import compare
from tactgate.sweep.figure import draw_kappa
from tactgate.sweep.published import DISTORTION_METHODS, GROUP_METHODS, KAPPA_METHODS

# Each title maps to the cells and methods of one of the paper's tables.
PAPER_TABLES = {
    "The κ sweep": (list(KAPPAS), KAPPA_METHODS),
    "Distorted and adversarial confidence": (
        ["compress", "overconfident", "power", "heterogeneous", "confident_echo", "paraphrased"],
        DISTORTION_METHODS,
    ),
    "Groups": (["grouped", "iid"], GROUP_METHODS),
}
OTHER_TABLES = {
    "The votes of tactgate": [
        *("majority", "tact", "tact_group", "softmax", "learned", "auto"),
        *("label_free", "label_free_group", "semi"),
    ],
    "CISC at fixed powers": ["cisc_0.25", "cisc_0.5", "cisc_1", "cisc_2", "cisc_4", "cisc_tuned"],
    "The other baselines": [
        *("signed_grid", "ece_gate", "auc_gate", "best_confidence", "oracle"),
        *("per_item_naive", "per_item_oracle"),
    ],
}


def summarise(parts: list[Path], accuracy_csv: Path, tables_md: Path, figure_png: Path) -> None:
    """Combine the CSVs that `runs.run_part` wrote, given in any order."""
    rows = pd.concat([pd.read_csv(part) for part in parts], ignore_index=True)
    found = sorted(rows.loc[rows["method"] == "majority", ["cell", "seed"]].to_numpy().tolist())
    if found != sorted([cell, seed] for cell in DESIGNS for seed in range(SEEDS)):
        raise ValueError(f"the parts must hold each of {SEEDS} seeds of every cell exactly once")
    table = compare(rows)
    table.to_csv(accuracy_csv, index=False, float_format="%.5f", lineterminator="\n")
    tables_md.write_text(_document(table), encoding="utf-8", newline="\n")
    draw_kappa(table, figure_png)


def _document(table: pd.DataFrame) -> str:
    sections = [
        "# The sweep",
        f"Test accuracy: the mean of {SEEDS} seeds ± half of its 95% interval. In brackets is the "
        "value in Wei-Chen Ko's \"TACT: Trust-Anchored Confidence Tempering for Self-Consistency "
        'Voting in Large Language Models", which is from one seed. '
        f"{table['agrees'].sum()} of {table['agrees'].count()} published values lie within our 95% "
        "prediction interval for one seed; the others are in bold.",
    ]
    indexed = table.set_index(["cell", "method"])
    for title, (cells, methods) in PAPER_TABLES.items():
        sections += [f"## {title}", _grid(indexed, cells, methods)]
    for title, others in OTHER_TABLES.items():
        sections += [f"## {title}", _grid(indexed, list(DESIGNS), others)]
    return "\n\n".join(sections) + "\n"


def _grid(table: pd.DataFrame, cells: Sequence[str], methods: Sequence[str]) -> str:
    lines = [["cell", *methods], ["---"] * (len(methods) + 1)]
    for cell in cells:
        label = cell.replace("kappa=", "κ = ").replace("-", "−")
        lines.append([label, *(_entry(table.loc[cell, method]) for method in methods)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _entry(row: pd.Series) -> str:
    # The interval is cut off at 0 and 1, so its longer side is the half-width.
    half_width = max(row["high"] - row["accuracy"], row["accuracy"] - row["low"])
    text = f"{_short(row['accuracy'])} ±{_short(half_width)}"
    if pd.isna(row["published"]):
        return text
    text += f" ({_short(row['published'])})"
    return text if row["agrees"] else f"**{text}**"


def _short(value: float) -> str:
    return f"{value:.3f}".removeprefix("0")
