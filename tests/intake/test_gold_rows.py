import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from studies import gold_of
from tactgate import InputError
from tactgate.intake.labels.gold_rows import GoldFilter, read_gold_rows
from tactgate.tables.fingerprints import fingerprint


def counted(size, first):
    return gold_of({number: first + number for number in range(size)})


@pytest.mark.parametrize("together", [list, pd.concat])
def test_two_sets_that_both_count_from_zero(together):
    with pytest.raises(InputError, match=r"30 id\(s\) come twice.*a prefix"):
        read_gold_rows(together([counted(30, 100), counted(40, 200)]), {})
    agreeing = read_gold_rows(together([counted(30, 100), counted(40, 100)]), {})
    assert len(agreeing) == 70


@pytest.mark.parametrize(
    "order", [lambda t: t.sort_index(), lambda t: t.sample(frac=1, random_state=0)]
)
def test_accepted_answers_on_several_rows_are_not_two_sets(order):
    assert len(read_gold_rows(order(pd.concat([counted(30, 100), counted(30, 200)])), {})) == 60


def test_gold_without_traces_is_counted_by_id_and_never_read():
    def prints(ids):
        return np.sort(fingerprint(pa.array(map(str, ids))))

    gold = pd.DataFrame({"item_id": [*range(400), 399], "sample_index": 0, "correct": "unreadable"})
    gold.loc[:99, "correct"] = "1"
    wanted = GoldFilter(prints(range(100)), prints(range(250)))
    assert len(read_gold_rows(gold, {}, wanted)) == 100
    assert wanted.without_traces == 150
    assert "150 item(s) have gold but no samples, such as '250'" in wanted.warnings[0]


@pytest.mark.parametrize("cell", [["A", "C"], '["A", "C"]'])
def test_a_list_is_several_answers_unless_the_answers_are_lists(cell):
    gold = gold_of({"q": cell})
    assert read_gold_rows(gold, {})["gold"].to_pylist() == ["A", "C"]
    assert read_gold_rows(gold, {}, whole_lists=True)["gold"].to_pylist() == ['["A", "C"]']


def test_gold_as_an_object_or_a_column_a_field(tmp_path):
    record = {"lines": [1, 2], "note": None, "total": "9.50", "vendor": {"name": "Ünal"}}
    (tmp_path / "g.csv").write_text(
        'item_id,Total,vendor.name,lines,note,source\nq,9.50,Ünal,"[1, 2]",,scan\nblank,,,,,scan\n'
    )
    for source in (tmp_path / "g.csv", pa.table(gold_of({"q": record}))):
        (row,) = read_gold_rows(source, {}, fields=list(record)).to_pylist()
        assert json.loads(row["gold"]) == record


def test_a_header_alone_is_no_gold(tmp_path):
    (tmp_path / "g.csv").write_text("item_id,gold\n")
    assert len(read_gold_rows(tmp_path / "g.csv", {})) == 0
