import random

import msgspec
import pyarrow as pa
import pytest

from spelled import spelled
from tactgate.answers import kinds
from tactgate.answers.reader import Reader
from tactgate.answers.reading import REPLY, canonical
from tactgate.fitting.answers.kind_selection import choose_reader
from tactgate.tables.grades import grade
from tactgate.tables.lexicon import Lexicon


def study(make, count=60):
    """`make(n)` gives an item's samples and its gold: an answer, a list of verdicts, or None."""
    made = [(f"q{n}", *make(n)) for n in range(count)]
    traces = [
        {"item_id": item, "sample_index": at, "answer": answer}
        for item, answers, _ in made
        for at, answer in enumerate(answers)
    ]
    gold = [{"item_id": item, "gold": gold} for item, _, gold in made]
    if isinstance(made[0][2], list):
        gold = [
            {"item_id": item, "sample_index": at, "correct": verdict}
            for item, _, verdicts in made
            for at, verdict in enumerate(verdicts)
        ]
    return pa.Table.from_pylist(traces), pa.Table.from_pylist(gold)


def chosen(make, kind="auto"):
    return choose_reader(*spelled(*study(make)), Reader(kind))


def in_pool(make, kind="auto"):
    """Return the share of all items that have a sample graded right, under the chosen reader."""
    items, gold_item, rows = spelled(*study(make))
    lexicon = Lexicon(choose_reader(items, gold_item, rows, Reader(kind))[0])
    grades = grade(lexicon.match(items)[0], gold_item, rows, lexicon).table
    return grades["gold_in_pool"].to_numpy().mean()


def letter(n):
    return "ABCD"[n % 4]


BLOOD = ["O-", "O", "AB-", "AB"]
CASES = {
    "phrases": ("number", lambda n: ([f"{n}", f"{n} apples", f"She has ${n}."], f"{n}")),
    "no gold": ("number", lambda n: ([f"{n}", f"{n} apples", f"She has ${n}."], None)),
    "chinese": ("number", lambda n: ([f"{n}萬元", f"{n * 10_000}"], f"{n}萬")),
    "percent": ("number", lambda n: ([f"{n}", f"{n} percent", f"{n}%"], f"{n}%")),
    "judged": ("number", lambda n: ([f"{n}", f"{n} apples", "7.5"], [1, 1, 0])),
    "options": ("choice", lambda n: ([letter(n), f"{letter(n)}) Paris"], letter(n))),
    "sets": ("choice", lambda n: (["C and A", "A, C", letter(n)], "AC" if n % 2 else "B")),
    "roots": ("math", lambda n: ([rf"\sqrt{{{4 * n}}}", rf"2\sqrt{{{n}}}"], rf"2\sqrt{{{n}}}")),
    "lines": ("math", lambda n: ([f"3x+y-{n}=0", f"y=-3x+{n}"], f"y=-3x+{n}")),
    "names": ("text", lambda n: ([f"The Band{n}.", f"band{n}"], f"Band{n}")),
    "replies": ("sentence", lambda n: ([f"{REPLY}I think it was king {n}."] * 2, f"King {n}")),
    "case": ("exact", lambda n: (["CO", "Co", *[["CO", "Co"][n % 2]] * 3], ["CO", "Co"][n % 2])),
    "stray case": ("plain", lambda n: (["True"] * 4 + ["true"], "True" if n % 5 else "true")),
    "clean": ("plain", lambda n: ([f"{n}", f"{n}.0", f"{n + 1}"], f"{n}")),
    "units": ("plain", lambda n: ([f"{n} m", f"{n} cm", f"{n}"], f"{n} m")),
    "one unit in gold": ("plain", lambda n: ([f"{n} m", f"{n} cm"], f"{n}" if n else "0 m")),
    "units, no gold": ("plain", lambda n: ([f"{n} m", f"{n} cm", f"{n}"], None)),
    "units, judged": ("plain", lambda n: ([f"{n} m", f"{n} cm", f"{n}"], [1, 0, 1])),
    "currencies": ("plain", lambda n: ([f"€{n}", f"£{n}"], f"€{n}")),
    "dates": ("plain", lambda n: ([f"1/{n}/2020", f"2/{n}/2020"], f"1/{n}/2020")),
    "times": ("plain", lambda n: ([f"{n}:30", f"{n + 1}:30"], f"{n}:30")),
    "pairs": ("plain", lambda n: ([f"{n},1", f"1,{n}"], f"{n},1")),
    "codes": ("plain", lambda n: ([f"0{n}", f"{n}"], f"0{n}")),
    "metres": ("label", lambda n: (["3/4", "6/8"], "3/4" if n % 2 else "6/8")),
    "orders": ("label", lambda n: (["A, B, C", "C, A, B"], "A, B, C" if n % 2 else "C, A, B")),
    "blood": ("label", lambda n: (BLOOD, BLOOD[n % 4])),
    "grammar": ("label", lambda n: (["its", "it's"], "its" if n % 2 else "it's")),
    "nothing": ("plain", lambda n: ([None, "nan", ""], "7")),
}


@pytest.mark.parametrize("name", CASES)
def test_auto_chooses(name):
    kind, make = CASES[name]
    reader, evidence = chosen(make)
    assert (reader.kind, evidence["kind"]) == (kind, kind), evidence
    assert msgspec.json.decode(msgspec.json.encode(reader), type=Reader) == reader


def test_a_named_kind_is_kept_with_a_warning_if_it_reads_little():
    reader, evidence = chosen(CASES["phrases"][1], "choice")
    assert reader.kind == "choice"
    assert "100% of dev's answers count as no answer" in evidence["warnings"][0]
    assert chosen(CASES["phrases"][1], "number")[1]["warnings"] == []


def test_the_order_of_rows_does_not_matter():
    traces, gold = study(CASES["phrases"][1], count=400)
    shuffled = (t.take(random.Random(0).sample(range(len(t)), len(t))) for t in (traces, gold))
    again = choose_reader(*spelled(*shuffled), Reader("auto"))
    assert again == choose_reader(*spelled(traces, gold), Reader("auto"))


def test_a_marker_is_an_answer_only_where_gold_shows_it():
    reader, evidence = chosen(lambda n: (["N/A", "nan", "yes"], "n/a" if n % 3 else "yes"))
    assert (reader.key("N/A"), reader.key("nan")) == ("n/a", None)
    assert "'nan'" in evidence["warnings"][0]
    assert chosen(lambda n: (["None", "nan"], [1, 0]))[0].real_answers == ("none",)


def test_gold_that_dev_never_had_still_counts():
    items, gold_item, rows = spelled(*study(lambda n: (["None"], "None")))
    lexicon = Lexicon(Reader("plain"))
    grades = grade(lexicon.match(items)[0], gold_item, rows, lexicon).table
    assert (grades["gold"].null_count, grades["gold_in_pool"].to_numpy().any()) == (0, False)


@pytest.mark.parametrize(
    ("kind", "make", "share"),
    [
        ("auto", lambda n: ([letter(n)], f"({letter(n)})" if n % 2 else letter(n)), 1),
        ("plain", lambda n: ([letter(n)], f"({letter(n)})" if n % 2 else letter(n)), 1),
        ("auto", lambda n: ([letter(n)], f"{letter(n)}. Paris"), 1),
        ("auto", lambda n: ([f"{n}"], f"[{n}, 9999]"), 1),
        ("auto", lambda n: (["Paris, TX"], "['Paris, TX', 'Paris']"), 1),
        ("auto", lambda n: ([f"[{n}, 9999]"], f"[{n}, 9999]"), 1),
        ("auto", lambda n: ([f"{n}", "[0, 0]"], f"[{n}, 9999]"), 0),
        ("math", lambda n: ([f"{n}", f"({n}, 9999)"], f"[{n}, 9999]"), 0),
        ("exact", lambda n: ([f"{n}"], f"so #### {n}"), 1),
        ("math", lambda n: ([f"{n}, -1"], rf"$\boxed{{-1}}$ and $\boxed{{{n}}}$"), 1),
    ],
)
def test_gold_in_its_usual_forms_is_matched(kind, make, share):
    assert in_pool(make, kind) == share


def test_the_witness_names_what_another_reader_reads_differently(monkeypatch):
    def make(n):
        return [f"{n}", f"{n}.0", f"{n} apples", "€5" if n == 7 else f"{n}"], f"{n}"

    reader = choose_reader(*spelled(*study(make, count=2000)), Reader("plain"))[0]
    assert len(reader.witness) <= 500
    assert reader.misread() == []
    plain = kinds.kind_named("plain")
    changed = plain._replace(read=lambda s: canonical("5") if s == "€5" else plain.read(s))
    monkeypatch.setitem(kinds._KINDS, "plain", changed)
    assert msgspec.structs.replace(reader).misread() == ["€5"]
