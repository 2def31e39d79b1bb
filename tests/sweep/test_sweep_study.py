import numpy as np
import pandas as pd
import pytest

from tactgate.sweep import cells, tables
from tactgate.sweep import runs as study
from tactgate.sweep.comparison import compare
from tactgate.sweep.published import PUBLISHED

OUTPUTS = ("accuracy.csv", "tables.md", "kappa.png")


def run(folder):
    parts = [folder / f"part-{part}.csv" for part in study.PARTS]
    for part, path in zip(study.PARTS, parts, strict=True):
        study.run_part(part, path)
    return parts


def summarise(parts, folder):
    tables.summarise(parts, *(folder / name for name in OUTPUTS))
    return [(folder / name).read_bytes() for name in OUTPUTS]


def disagreements(table):
    judged = table.dropna(subset="agrees")
    return judged.loc[~judged["agrees"].astype(bool), ["cell", "method"]].to_numpy().tolist()


@pytest.fixture(scope="module")
def reduced():
    names = ("kappa=-0.2", "kappa=0.1", "compress", "confident_echo", "paraphrased", "grouped")
    rows = [row for name in names for seed in range(5) for row in study.run_cell(name, seed)]
    return compare(pd.DataFrame(rows))


def test_five_seeds_of_six_cells_agree_with_the_paper(reduced):
    assert reduced["agrees"].count() == 32
    assert disagreements(reduced) == [["paraphrased", "majority"]]


def test_one_way_weights_collapse_where_tact_gains(reduced):
    accuracy = reduced[reduced["cell"] == "kappa=-0.2"].set_index("method")["accuracy"]
    assert accuracy["cisc_1"] + 0.2 < accuracy["majority"] < accuracy["tact"] - 0.15


def test_alarms_fire_on_echoes_and_not_on_paraphrases(reduced):
    alarmed = reduced[reduced["method"] == "label_free"].set_index("cell")["alarmed_seeds"]
    assert (alarmed["confident_echo"], alarmed["paraphrased"]) == (5, 0)


def test_the_published_paraphrased_majority_is_one_whose_ties_go_to_the_truth():
    design, accuracies = cells.DESIGNS["paraphrased"], []
    for seed in range(cells.SEEDS):
        test = study.draw(design.cell, design.test, seed, study.TEST).labelled
        accuracies.append((test.credit(test.candidates.count) > 0).mean())
    assert abs(np.mean(accuracies) - PUBLISHED["paraphrased", "majority"]) < np.std(accuracies)


def test_intervals_and_the_verdict_on_a_worked_example():
    rows = pd.DataFrame({"cell": "kappa=0", "seed": [0, 1, 2], "gamma": None, "alarms": None})
    both = [
        rows.assign(method="majority", accuracy=[0.6, 0.7, 0.8]),
        rows.assign(method="tact", accuracy=0.5),
        rows.assign(method="learned", accuracy=0.5),
    ]
    table, t = compare(pd.concat(both)), 4.302653
    assert table["high"].tolist() == pytest.approx([0.7 + t * 0.1 / 3**0.5, 0.5, 0.5])
    tolerances = [t * spread * (4 / 3) ** 0.5 + 0.0005 for spread in (0.1, 0.025)]
    assert table["tolerance"][:2].tolist() == pytest.approx(tolerances)
    assert table["agrees"].tolist() == [True, False, pd.NA]


def test_outputs_are_reproducible_and_need_every_part(tmp_path, monkeypatch):
    monkeypatch.setattr(study, "SEEDS", 2)
    monkeypatch.setattr(tables, "SEEDS", 2)
    for name, design in cells.DESIGNS.items():
        monkeypatch.setitem(cells.DESIGNS, name, cells.Design(design.cell, cells.SEMI_ITEMS, 20, 5))
    parts = run(tmp_path)
    study.run_part(study.PARTS[0], tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == parts[0].read_bytes()
    outputs = summarise(parts, tmp_path)
    assert summarise(parts[::-1], tmp_path) == outputs
    assert "| κ = −0.6 |" in outputs[1].decode()
    assert outputs[2].startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="exactly once"):
        summarise(parts[1:], tmp_path)


@pytest.mark.long
def test_the_whole_sweep_agrees_with_the_paper(tmp_path):
    summarise(run(tmp_path), tmp_path)
    table = pd.read_csv(tmp_path / "accuracy.csv")
    assert table["agrees"].count() == len(PUBLISHED)
    assert disagreements(table) == [["paraphrased", "majority"]]
    mixed = table[table["cell"] == "mixed"].set_index("method")
    assert mixed.loc["tact", "high"] < mixed.loc["majority", "low"]
    assert mixed.loc["majority", "high"] < mixed.loc["auto", "low"]
