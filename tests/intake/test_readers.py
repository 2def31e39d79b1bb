"""Every form of a table gives its rows, wherever the chunks of the file happen to end."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reading import frame_of, items_of, read, shards_of
from studies import make_traces
from tactgate import InputError
from tactgate.answers.reader import Reader
from tactgate.intake.files import text
from tactgate.intake.files.jsonlines import read_objects
from tactgate.intake.labels.gold_rows import read_gold_rows
from tactgate.intake.trajectories import DEV, TrajectoryReader
from tactgate.tables.items import Items

TRACES, _ = make_traces(14)
AWKWARD = [
    'say "hi"',
    "a, b",
    "two\nlines",
    '12"',
    "\\boxed{1}",
    "台北 🙂",
    "2020-01-01",
    "007",
    "1.50",
]
MESSY = TRACES.assign(answer=np.random.default_rng(0).choice([*AWKWARD, None], len(TRACES)))


def rows(table):
    return [{k: v for k, v in row.items() if v == v} for row in table.to_dict("records")]


def jsonl(table, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows(table))


FORMS = {
    "t.csv": lambda t: t.to_csv(index=False).encode(),
    "quoted.csv": lambda t: t.to_csv(index=False, quoting=1, lineterminator="\r\n").encode(),
    "joined.csv": lambda t: b"".join(p.to_csv().encode("utf-8-sig") for p in (t[:70], t[70:])),
    "t.tsv.gz": lambda t: gzip.compress(t.to_csv(sep="\t").encode()),
    "unicode.txt": lambda t: t.to_csv(sep="\t", index=False).encode("utf-16"),
    "t.jsonl": lambda t: jsonl(t, ensure_ascii=False).encode(),
    "t.jsonl.gz": lambda t: gzip.compress(jsonl(t).encode()),
    "nested.jsonl": lambda t: jsonl(t.assign(usage=[{"a": [{"b": 1}]}] * len(t))).encode(),
    "pretty.jsonl": lambda t: jsonl(t, indent=2).encode(),
    "array.json": lambda t: json.dumps(rows(t), ensure_ascii=False).encode(),
    "indented.json": lambda t: json.dumps(rows(t), indent=1).encode("utf-16"),
    "t.parquet.gz": lambda t: gzip.compress(t.to_parquet()),
}


@pytest.mark.parametrize("chunk", [1201, 1 << 20])
@pytest.mark.parametrize("name", FORMS)
def test_forms(tmp_path, monkeypatch, name, chunk):
    monkeypatch.setattr(text, "CHUNK_BYTES", chunk)
    for table in (TRACES, MESSY):
        (tmp_path / name).write_bytes(FORMS[name](table))
        pd.testing.assert_frame_equal(read(tmp_path / name), read(table))


def test_the_comparison_sees_the_cells():
    expected = MESSY.sort_values(["item_id", "sample_index"]).answer
    assert read(MESSY).answer.fillna("").tolist() == expected.fillna("").tolist()


@pytest.mark.parametrize(("name", "bad"), [("t.csv", b"q,1\n"), ("t.jsonl", b'{"item_id"\n')])
def test_an_error_names_its_line_after_chunks_that_arrow_read(tmp_path, monkeypatch, name, bad):
    monkeypatch.setattr(text, "CHUNK_BYTES", 1500)
    good = FORMS[name](MESSY)
    (tmp_path / name).write_bytes(good + bad + good)
    with pytest.raises(InputError, match=f"line {len(good.splitlines()) + 1} "):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("encoding", "answers"),
    [
        ("cp1252", ["São Paulo", "Zürich", "€5", "it’s"]),
        ("cp950", ["臺北", "高雄", "許功蓋", "答案是25萬"]),
        ("gbk", ["北京", "上海", "广州", "深圳"]),
        ("utf-8", ["é", "1", "2", "3"]),
    ],
)
def test_code_pages_even_after_a_plain_start(tmp_path, monkeypatch, encoding, answers):
    monkeypatch.setattr(text, "CHUNK_BYTES", 1000)
    table = pd.DataFrame({"item_id": "q", "answer": ["18"] * 500 + answers * 50})
    table.to_csv(tmp_path / "t.csv", index=False, encoding=encoding)
    reader = TrajectoryReader({}, Reader("exact"))
    assert read(tmp_path / "t.csv", 1, reader).answer.tolist() == table.answer.tolist()
    assert bool(reader.warnings) == (encoding != "utf-8")


@pytest.mark.parametrize("answer", ["–5", "µm", "“a”", "Ñandú"])
def test_a_code_page_with_a_single_word_to_show_it(tmp_path, answer):
    (tmp_path / "t.csv").write_bytes(f"item_id,answer,n\nq,{answer},1\nq,4,2\n".encode("cp1252"))
    assert read(tmp_path / "t.csv").answer.tolist() == [answer, "4"]


def test_a_character_cut_in_two_does_not_garble_the_other_rows(tmp_path):
    answers = [f"第{n}個" for n in range(60)]
    rows = "".join(f"q,{answer}\n" for answer in answers * 2).encode()
    (tmp_path / "t.csv").write_bytes(b"item_id,answer\n%bq,4\xf0\x9f\n" % rows)
    assert read(tmp_path / "t.csv").answer.tolist()[:-1] == answers * 2


def test_gold_in_a_code_page_names_the_guess(tmp_path):
    (tmp_path / "g.csv").write_bytes("item_id,gold\nq,café\n".encode("cp1252"))
    with pytest.warns(UserWarning, match=r"g\.csv .* read as cp1252"):
        assert read_gold_rows(tmp_path / "g.csv", {})["gold"].to_pylist() == ["café"]


@pytest.mark.parametrize(
    "cells",
    [
        {
            '"answer": 1.10': "1.10",
            '"answer":18': "18",
            '"answer": "x"': "x",
            '"answer":1e3': "1e3",
        },
        {'"answer": null': None, '"answer": "7"': "7"},
        {'"n": 1': "5", '"answer": "7"': "7"},
        {'"n": 1': "5", '"answer": "7"': "7", '"answer": null': None},
        {'"n": {"answer": null}': "5", '"answer": "7"': "7"},
        {r'"answer": "{\"answer\": 2.50}"': '{"answer": 2.50}', '"answer": 2.50': "2.50"},
    ],
)
def test_json_answers_stay_as_typed_in_every_chunk(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(text, "CHUNK_BYTES", 700)
    lines = "".join(f'{{"item_id": "q", {cell}, "text": "Answer: 5"}}\n' for cell in cells)
    (tmp_path / "t.jsonl").write_text(lines * 30)
    answers = read(tmp_path / "t.jsonl", 1, TrajectoryReader({}, Reader("exact"))).answer
    assert [None if pd.isna(answer) else answer for answer in answers] == [*cells.values()] * 30


def test_a_first_accent_at_the_end_of_a_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 100)
    answers = ["x" * 82 + "é", "台北"]
    (tmp_path / "t.csv").write_bytes("item_id,answer\nq,{}\nq,{}".format(*answers).encode())
    assert read(tmp_path / "t.csv").answer.tolist() == answers


def test_a_workbook_with_a_title_notes_and_numbers(tmp_path):
    table = TRACES.astype({"answer": float}).round(6)
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"notes": ["run 7"]}).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="Samples", startrow=2, startcol=1, index=False)
    pd.testing.assert_frame_equal(read(path), read(TRACES.round(6)))
    with pd.ExcelWriter(path, mode="a") as book:
        table.to_excel(book, sheet_name="Again")
    with pytest.raises(InputError, match="'Samples', 'Again'"):
        read(path)


@pytest.mark.parametrize("pattern", ["", "/*", "/**/*.parquet"])
def test_partitions_are_columns(tmp_path, pattern):
    table = TRACES.assign(split=np.where(TRACES.item_id < "q2", "dev", "test"))
    table = table.assign(group=table.group + " a/b")
    table.to_parquet(tmp_path, partition_cols=["split", "group"])
    (tmp_path / "_SUCCESS").touch()
    table[:0].to_parquet(tmp_path / "split=dev" / "empty.parquet")
    (shard,) = shards_of(f"{tmp_path}{pattern}")
    assert (shard.split == DEV).tolist() == [name < "q2" for name in shard.items.ids.to_pylist()]
    pd.testing.assert_frame_equal(frame_of(shard.items), read(table))


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.set_index(["item_id", "sample_index"]),
        lambda t: t.convert_dtypes(),
        lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
        lambda t: t.astype({"answer": "category", "item_id": "category"}),
        lambda t: t.assign(
            answer=[pd.NA if a != a else int(a) if a < "5" else a for a in t.answer]
        ),
        lambda t: t.assign(confidence=[str(c) if c < 0.5 else c for c in t.confidence]),
        lambda t: t.assign(unused=[object()] * len(t)).sample(frac=1, random_state=0),
        lambda t: pa.table(t).to_reader(50),
        lambda t: pa.table(t).set_column(2, "answer", pa.array(t.answer).cast(pa.string_view())),
        lambda t: [t[::2], pa.table(t[1::2])],
    ],
)
def test_tables_in_memory(tmp_path, change):
    TRACES.to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read(change(TRACES), 3), read(tmp_path / "t.parquet"))


@pytest.mark.parametrize("value", [{"item_id": [1]}, TRACES.answer, b"t.csv", None, []])
def test_what_is_no_table(value):
    with pytest.raises(InputError, match="trajectories"):
        read(value)


def saved(folder, table, name):
    if name == "t.parquet":
        table.to_parquet(folder / name)
    elif name == "t.csv":
        as_json = table.map(lambda v: json.dumps(v) if isinstance(v, list | dict) else v)
        as_json.to_csv(folder / name)
    elif name:
        (folder / name).write_text(jsonl(table))
    return folder / name if name else table


EVERY_WAY = pytest.mark.parametrize("name", ["t.parquet", "t.csv", "t.jsonl", None])


@EVERY_WAY
@pytest.mark.parametrize(
    ("answer", "more"),
    [(["A", "C"], {}), (["A", "C"], {"sample_index": range(6)}), ([1, 2], {}), ({"a": "é"}, {})],
)
def test_a_list_or_object_on_each_of_an_items_rows_is_one_answer(tmp_path, name, answer, more):
    table = pd.DataFrame({"item_id": "q", "answer": [answer] * 6, **more})
    assert list(map(json.loads, read(saved(tmp_path, table, name)).answer)) == [answer] * 6


@EVERY_WAY
def test_a_wide_pool_has_a_row_a_model(tmp_path, name):
    table = pd.DataFrame({"item_id": "q", "model": ["a", "b"], "answer": [["1", "2"], ["3"]]})
    found = read(saved(tmp_path, table, name))
    assert found[["model", "answer"]].to_numpy().tolist() == [["a", "1"], ["a", "2"], ["b", "3"]]


@EVERY_WAY
def test_a_bad_sample_affects_itself_alone(tmp_path, name):
    table = pd.DataFrame(
        {
            "item_id": "q",
            "answer": ["1", "0." + "3" * 10_000, "3", "4", "5", "6"],
            "confidence": ["0.1", "0.2", "unsure", "0.4", "0.5", "0.6"],
            "finish_reason": ["stop", None, "END_TURN", "FinishReason.MAX_TOKENS", "abort", "odd"],
        }
    )
    reader = TrajectoryReader({}, Reader("exact"))
    found = read(saved(tmp_path, table, name), 1, reader)
    assert found.answer.tolist() == ["1", None, "3", None, None, None]
    assert found.confidence.tolist() == [0.1, 0.2, None, 0.4, 0.5, 0.6]
    assert ["'odd'" in warning for warning in reader.warnings] == [True, False]


@pytest.mark.parametrize("cut", ["\ud83d", "\ude00"])
@pytest.mark.parametrize("name", ["t.jsonl", None])
def test_a_cut_emoji(tmp_path, name, cut):
    table = pd.DataFrame({"item_id": "q", "answer": pd.Series(["1", "ok" + cut], dtype=object)})
    assert read(saved(tmp_path, table, name)).answer.tolist() == ["1", "ok\ufffd"]


@pytest.mark.parametrize("chunk", [50, 1 << 20])
def test_each_json_row_keeps_its_answer_as_typed(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(text, "CHUNK_BYTES", chunk)
    said = '"text": "The answer is 7."'
    cells = [said, '"answer": 1.50', said, f'"answer": null, {said}', f'"answer": 3, {said}']
    cells += ['"answer": 12345678901234567890123', '"answer": "2020-01-01"', '"answer": true']
    (tmp_path / "t.jsonl").write_text("".join(f'{{"item_id": 1, {cell}}}\n' for cell in cells))
    expected = ["7", "1.50", "7", None, "3", "12345678901234567890123", "2020-01-01", "true"]
    assert read(tmp_path / "t.jsonl").answer.tolist() == expected


def test_rows_can_ask_for_their_text_to_be_read():
    table = pd.DataFrame({"item_id": "q", "answer": [None, None, "3"], "text": "The answer is 7."})
    assert read(table.assign(text_only=[True, None, False])).answer.tolist() == ["7", None, "3"]


def test_a_mapped_text_column_beats_one_called_answer():
    table = pd.DataFrame({"item_id": ["q"], "completion": "The answer is 7.", "answer": "gold"})
    assert read(table, text="completion").answer.tolist() == ["7"]
    assert read(table, text="completion", answer="answer").answer.tolist() == ["gold"]


def test_records_for_importers(tmp_path):
    (tmp_path / "a.json").write_text('[{"a": 1.5},\n{"a": 2}]')
    (tmp_path / "b.jsonl").write_text('{"a": 1.5}\n\n{"a": 2}')
    assert dict(read_objects(tmp_path / "a.json")) == {"entry 1": {"a": 1.5}, "entry 2": {"a": 2}}
    assert dict(read_objects(tmp_path / "b.jsonl")) == {"line 1": {"a": 1.5}, "line 3": {"a": 2}}


def test_a_pool_survives_shards_and_the_disk_in_any_row_order(tmp_path):
    named = TRACES.assign(question="Why " + TRACES.item_id, tokens=TRACES.sample_index * 10.0)
    candidates = pd.concat(
        [named.assign(model="b"), named[named.item_id == "q7"].assign(model="a")]
    )
    for at, table in enumerate([candidates, candidates.sample(frac=1, random_state=0)]):
        shards_of(table)[0].items.write(tmp_path / f"{at}")
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()
    found = frame_of(items := Items.read(tmp_path / "0"))
    pd.testing.assert_frame_equal(found, read(candidates, 7))
    expected = candidates.sort_values(["item_id", "sample_index", "model"])
    for name in ("model", "tokens", "question"):
        assert found[name].tolist() == expected[name].tolist()
    assert items.take(np.flatnonzero(np.array(items.ids) != "q7")).samples.models == ("b",)
    assert items.numbered.all() and not items_of(named.drop(columns="sample_index")).numbered.any()


def test_logs_that_were_stopped_early_can_still_be_decided():
    reader = TrajectoryReader({}, Reader("exact"), allow_stopped=True)
    assert len(read(TRACES.assign(stopped_early=True), 1, reader)) == len(TRACES)
