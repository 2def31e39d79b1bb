"""Items that are evidently the same stay on one side and count once, and no others do."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reading import items_of, shards_of
from studies import make_traces, traces_of
from tactgate import InputError
from tactgate.intake.split import assign_splits, roster, split_warnings
from tactgate.tables.content_prints import content_prints
from tactgate.tables.fingerprints import fingerprint, uniform

SPLIT = {"by": "item", "seed": 0, "dev_fraction": 0.5}
PRINTS = [17318540060327411221, 5600263095387830556]
TRACES, _ = make_traces(20)
PLAIN = TRACES[["item_id", "answer"]]


def sides(table, shards=1, **split):
    return assign_splits(pa.concat_tables(map(roster, shards_of(table, shards))), SPLIT | split)


def copied(table, times=20):
    return pd.concat(table.assign(item_id=table.item_id + f"-{n}") for n in range(times))


@pytest.mark.parametrize(
    "table",
    [
        copied(TRACES).sample(frac=1, random_state=0),
        copied(TRACES.drop(columns="confidence_other")),
        copied(PLAIN.assign(answer=(PLAIN.answer + "0" + (PLAIN.index % 7).astype(str)))),
        copied(PLAIN.assign(question="What is " + PLAIN.item_id)).sample(frac=0.9, random_state=0),
    ],
    ids=["precise", "two decimals", "answers alone", "question"],
)
def test_twenty_questions_copied_twenty_times(table):
    found = sides(table)
    families = found.to_pandas().groupby(lambda row: found["item_id"][row].as_py().split("-")[0])
    assert families["copy"].sum().tolist() == [19] * 20
    assert families["dev"].nunique().max() == 1
    assert "380 of 400 items" in split_warnings(found)[0]
    assert sides(table, 5).equals(found)


def test_without_copies_an_items_side_is_its_own_draw():
    found = sides(make_traces(500)[0])
    drawn = uniform(fingerprint(found["item_id"].combine_chunks()), 0, "split") < 0.5
    assert found["dev"].to_pylist() == drawn.tolist()
    assert not split_warnings(found)


@pytest.mark.parametrize(
    "palette", [[1.0], [0.7, 0.8, 0.85, 0.9, 0.95, 1], np.arange(8) / 7, np.arange(90, 101)]
)
def test_samples_that_match_by_chance_are_no_copies(palette):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"item_id": np.arange(5000).repeat(6), "answer": "18"})
    table["confidence"] = rng.choice(palette, len(table))
    assert sides(table)["copy"].to_numpy().sum() == 0
    assert not content_prints(items_of(table)).any()


def test_the_reference_sets_have_no_copies(shared):
    for path in shared.glob("[rp]*/*/trajectories.parquet"):
        assert sides(path)["copy"].to_numpy().sum() == 0, path


@pytest.mark.parametrize("templates", [1, 4])
def test_a_template_does_not_collapse_a_study(templates):
    labels = np.random.default_rng(0).choice(["yes", "no"], 400)
    table = traces_of({n: [label] * 5 for n, label in enumerate(labels)})
    found = sides(table.assign(question="Is it spam? " + (table.item_id % templates).astype(str)))
    assert not found["copy"].to_numpy().any() and not found["question_print"].to_numpy().any()
    assert "template" in split_warnings(found)[0]


def test_a_side_that_the_user_fixed_is_kept_and_its_twin_counts_for_nothing():
    dev, again = TRACES.assign(split="dev"), copied(TRACES[TRACES.item_id == "q3"], 1)
    new = make_traces(5, seed=1, prefix="new")[0]
    found = sides(pd.concat([dev, pd.concat([again, new]).assign(split="test")])).to_pandas()
    assert found[found["copy"]][["item_id", "dev"]].to_numpy().tolist() == [["q3-0", False]]
    with pytest.raises(InputError, match="every holdout item is a copy"):
        sides(pd.concat([dev, again.assign(split="test")]))


def test_prints_never_change():
    """Ledgers store them."""
    table = pd.DataFrame(
        {
            "item_id": "q",
            "answer": ["18", "18", "20", None, "18", "18"],
            "confidence": [0.113571, 0.357113, 0.571139, 0.713571, 0.935711, 0.013577],
            "question": "What is  9 + 9?",
        }
    )
    again = table[::-1].assign(item_id="other", question="what is 9 + 9? ")
    assert content_prints(items_of([table, again])).tolist() == [PRINTS] * 2
