import random
import re
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from tactgate.answers import KINDS, MAX_ANSWER_CHARS, Reading, matches, read_answer
from tactgate.answers.kinds import kind_named
from tactgate.base.errors import InputError


def keys(spellings, kind):
    return {read_answer(spelling, kind).key for spelling in spellings}


@pytest.mark.parametrize("kind", ["plain", "number", "text", "math"])
@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        ("18", ["$18.00", "18.0", " 18\n", "+18", "18.", "１８", "١٨", "**18**", "$18$", "18 $"]),
        ("4200", ["4,200", r"\boxed{4{,}200}", r"4,\!200", r"4\,200", "4\u202f200", "4.2e3"]),
        ("-0.5", ["-.5", "−0.50", "-$0.5", "$-0.5", "-5E-1", r"$\boxed{\text{-0.5}}$"]),
        ("0", ["-0", "0.000", "0e5"]),
        ("100000", ["1,00,000", "100,000.00"]),
        ("9007199254740993", ["9,007,199,254,740,993.0"]),
    ],
)
def test_a_number_is_its_canonical_decimal(kind, value, spellings):
    assert {read_answer(spelling, kind) for spelling in spellings} == {(value, value, value)}


@pytest.mark.parametrize(
    "spellings",
    [
        [" Wells", "WELLS", "\ufeffwells\u200b", "ｗｅｌｌｓ", r"\text{Wells}"],
        ["Café  noir", "cafe\u0301\u00a0noir"],
        ["ﬁve o’clock", "Five o'clock"],
    ],
)
def test_plain_joins_space_form_and_case(spellings):
    assert len(keys(spellings, "plain")) == 1


@pytest.mark.parametrize("kind", ["plain", "text"])
@pytest.mark.parametrize(
    "spellings",
    [
        ["3,1", "1,3", "31", "3.1"],
        ["007", "7", "-7", "0,007"],
        ["2²", "22", "4", "2₂"],
        ["1½", "11/2", "11⁄2", "5.5"],
        ["50", "50%", "0.5", "1/2", "01/02", "2/4"],
        ["listen", "silent", "5 m", "5 cm", "5", "0.0000001", "0.0000002"],
        ["C", "C++", "C#", "vitamin A", "vitamin", "a", "the", "?", "!"],
        ["1e999999999", "1e999999998", "inf", "nan"],
    ],
)
def test_what_may_differ_stays_apart(kind, spellings):
    assert len(keys(spellings, kind)) == len(spellings)


@pytest.mark.parametrize("spelling", ["007", "NA", "None", "3,1", "New York", "03/05/1973"])
def test_plain_ships_text_as_typed(spelling):
    assert read_answer(rf" \boxed{{{spelling}}}", "plain").shown == spelling


@pytest.mark.parametrize("kind", ["plain", "text", "math"])
def test_a_currency_sign_is_a_unit(kind):
    assert len(keys(["$5", "€5", "£5", "¥5", "₹5"], kind)) == 5
    assert len(keys(["€1,500.00", "1500 €", r"\boxed{€ 1500}"], kind)) == 1
    euros = read_answer("€5.00", kind)
    assert euros.shown == "€5.00"
    right = [gold for gold in ("5", "5 €", "£5", "€6") if matches(euros, read_answer(gold, kind))]
    assert right == ["5", "5 €"]


def test_currencies_stay_apart_in_a_formula():
    assert len(keys([r"€\frac{1}{2}", "0.5 €"], "math")) == 1
    assert len(keys([r"€\frac{1}{2}", r"£\frac{1}{2}", r"\frac{1}{2}"], "math")) == 3


def test_exact_joins_nothing():
    spellings = ["18", " 18", "18.0", "a", "A", r"\boxed{18}"]
    assert [read_answer(spelling, "exact") for spelling in spellings] == [
        (spelling,) * 3 for spelling in spellings
    ]


@pytest.mark.parametrize(
    "spellings",
    [
        ["The Beatles!", "beatles", '"Beatles."'],
        ["U.S.A.", "the USA"],
        ["well-known", "Well known"],
        ["(18.0)", "18"],
    ],
)
def test_text_ignores_punctuation_and_articles(spellings):
    assert len(keys(spellings, "text")) == 1


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        ("16 miles", "16"),
        ("Adam has $16 left", "16"),
        ("$ 16,", "16"),
        ("500 + 15 = 515", "515"),
        ("a loss of -$1,250.50.", "-1250.5"),
        ("18 €", "18"),
        ("3,5", "3,5"),
        ("Es sind -3,5 Grad", "-3,5"),
        ("1.234,56 €", "1234.56"),
        ("3,5 million", "3,5 million"),
        ("5, 3", "3, 5"),
        ("3,5 and then 1,200", "1200"),
        ("COVID-19", "19"),
        ("x = −3", "-3"),
        ("58.8%", "58.8"),
        ("007", "7"),
        ("12 m^2", "12"),
        ("12 m²", "12"),
        ("12 cm2 of CO2", "12"),
        ("about .5 kg", "0.5"),
        ("3/4 cup", "0.75"),
        ("2/6", "1/3"),
        ("1 1/2 hours", "1.5"),
        ("1½", "1.5"),
        (r"so $-\frac{1}{4}$", "-0.25"),
        ("$1.5 million", "1500000"),
        ("3 × 10⁸ m/s", "300000000"),
        ("2^10", "1024"),
        ("1e999999999", "1e999999999"),
        ("Twenty-one apples", "21"),
        ("two thousand and five", "2005"),
        ("no one knows", None),
        ("one half", None),
        ("1/0", None),
        ("N/A", None),
    ],
)
def test_number_takes_the_final_number(spelling, value):
    assert read_answer(spelling, "number") == (value and (value,) * 3)


@pytest.mark.parametrize(
    ("letter", "spellings"),
    [
        ("B", ["b", "(B)", "B.", "b) Paris", "B. Paris", "**B**", r"\text{(B)}", "Option B", "Ｂ"]),
        ("B", ["The answer is B.", "Answer: (b)", "I think it is (B)", "B is correct"]),
        ("C", ["A good guess: the answer is C", "The correct option is C because A fails"]),
        ("A", ["A", "A: Paris", "The answer is A because it fits", "(A) I agree"]),
        (None, ["A cat", "I don't know", "A or B", "A/C", "(A) or (B)", "BAD", "42", "e.g. no"]),
        (None, ["The answer is a cat", "N/A"]),
    ],
)
def test_choice_takes_one_option_letter(letter, spellings):
    assert [read_answer(s, "choice") for s in spellings] == [letter and (letter,) * 3] * len(
        spellings
    )


@pytest.mark.parametrize("kind", KINDS)
def test_blank_is_no_answer(kind):
    assert [read_answer(blank, kind) for blank in ("", " \t\n", "\u00a0")] == [None] * 3


@pytest.mark.parametrize("kind", ["plain", "exact", "text", "math"])
def test_labels_keep_their_order(kind):
    labels = [f"c{n:02}" for n in range(30)]
    assert [read_answer(label, kind).key for label in labels] == labels


def test_an_unknown_kind_lists_the_known():
    with pytest.raises(InputError, match="plain, exact, number, choice, text"):
        read_answer("1", "numeric")


def test_decimals_agree_with_exact_arithmetic():
    rng = random.Random(0)
    for _ in range(2000):
        value = Decimal(rng.randint(-(10**12), 10**12)).scaleb(rng.randint(-15, 15))
        (key,) = keys([f"{value:e}", f"{value:,f}", f"{value:.20f}"], "plain")
        assert Fraction(key) == Fraction(value)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind_named(kind).unchanged])
def test_plain_spellings_read_as_themselves_in_both_engines(kind):
    rng = random.Random(1)
    pieces = [*"0011789-_. aeixAB\n", "the", "ans_", "inf", "pi", "sqrt", "log", "e5", "one"]
    pieces.append("{}")
    spellings = sorted({"".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(20_000)})
    pattern = f"^(?:{kind_named(kind).unchanged})$"
    plain = pa.array(spellings).filter(pc.match_substring_regex(spellings, pattern)).to_pylist()
    assert plain
    assert plain == [spelling for spelling in spellings if re.fullmatch(pattern, spelling)]
    assert [read_answer(s, kind) for s in plain] == [Reading(s, s, s) for s in plain]


@pytest.mark.parametrize("kind", KINDS)
def test_any_spelling_is_read_and_what_is_shipped_reads_the_same(kind):
    rng = random.Random(2)
    pieces = [*"00112359-+.,/ $%^_{}()[]|=<!*xeAB²½√π°\\\n\u200b", " cm", " or ", "the ", r"\pm"]
    pieces += [r"\frac", r"\boxed{", r"\text{", r"\sin", r"\log", r"\overline{3}", r"\cup"]
    pieces += ['{"a": ', '"x"}'] * 4 * (kind == "json")
    key_of, loose_of = {}, {}
    for _ in range(600 if kind == "math" else 4_000):
        spelling = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        if reading := read_answer(spelling, kind):
            assert key_of.setdefault(reading.shown, reading.key) == reading.key, spelling
            assert loose_of.setdefault(reading.key, reading.loose) == reading.loose, spelling
            assert read_answer(reading.shown, kind).key == reading.key, spelling
    assert key_of


@pytest.mark.parametrize("kind", KINDS)
def test_the_longest_answers_are_read(kind):
    for piece in ("9", "11,", "1/", "(", "{", r"\boxed{", "a ", "_", "$", "1e", "2^", "(A) ", "²"):
        for size in (999, MAX_ANSWER_CHARS):
            reading = read_answer((piece * size)[:size], kind)
            assert reading.key if reading else kind in ("number", "choice", "json")


def test_ordinary_use_imports_no_heavy_library():
    program = (
        "import sys; from tactgate.answers import *\n"
        "for s in (r'\\dfrac{1}{2}', '(1, 2)', 'east', '5 cm'): read_answer(s, 'math')\n"
        "print({'sympy', 'mpmath', 'numpy', 'pandas', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
