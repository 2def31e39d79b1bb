import random
import re
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from tactgate.answers import matches, read_answer
from tactgate.answers.latex import evaluation


def read(spelling):
    return read_answer(spelling, "math")


@pytest.mark.parametrize(
    ("value", "spellings"),
    [
        ("0.5", [r"\frac{1}{2}", "1/2", r"\tfrac12", "½", "2^{-1}", r"\sin 30^\circ", "cos(pi/3)"]),
        ("2.5", [r"2\frac{1}{2}", "2 1/2", "2½", r"\sqrt{6.25}", "x = 5/2", r"\$2.50"]),
        ("-2.5", [r"-2\frac{1}{2}", r"\frac{-5}{2}", r"\frac{5}{-2}"]),
        ("1/3", [r"0.\overline{3}", "2/6", r"\log_8 2", r"\frac{1}{\sqrt9}"]),
        ("6", ["2(3)", "3!", r"\binom{4}{2}", "|-6|", r"\lfloor 2\pi \rfloor", "2 + 4 = 6", "006"]),
        ("-1", ["i^2", r"e^{i\pi}", r"(1+\sqrt2)(1-\sqrt2)", r"\sqrt[3]{-1}", "-1^2"]),
        ("0", [r"\sin\pi", "x - x", r"\sqrt{8} - 2\sqrt{2}", r"\ln 1"]),
        ("90", [r"90^\circ", "90°", r"90 \text{ degrees}"]),
    ],
)
def test_a_rational_value_is_its_plain_number(value, spellings):
    assert [read(spelling) for spelling in spellings] == [(value,) * 3] * len(spellings)


@pytest.mark.parametrize(
    "spellings",
    [
        [r"2\sqrt{3}", "√12", "2*sqrt(3)", r"\frac{6}{\sqrt3}", "12^(1/2)", r"√12 \approx 3.46"],
        [r"\pi", "pi", "π", r"4\arctan 1", r"4\tan^{-1}(1)"],
        ["x(x+1)", "x^2 + x", "x² + x", "x**2+x"],
        [r"\sin 2x", r"2\sin x\cos x"],
        ["1,-2", "-2, 1", r"\{1, -2\}", "x = 1 or x = -2", r"1 \text{ and } -2"],
        ["1,000, 2,000", "2000,1000"],
        [r"1 \pm \sqrt{2}", "1-√2, 1+√2"],
        ["(1/2, 3)", r"\left(0.5,3\right)", r"\begin{pmatrix} .5 \\ 3 \end{pmatrix}"],
        [r"(-\infty,2)\cup(3,\infty)", "(3, +∞) ∪ (-inf, 2)"],
        [
            r"\begin{pmatrix}1&2\\3&4\\\end{pmatrix}",
            r"\left[\begin{array}{cc} 1 & 2 \\ 3 & 2^2 \end{array}\right]",
        ],
        ["y = 2x + 1", "1 + 2x = y"],
        ["3x+y-6=0", "y=-3x+6", "6x + 2y = 12", r"\frac{x}{2}+\frac{y}{6}=1", "y - 3 = -3(x - 1)"],
        ["x^2 + y^2 = 4", "y^2 = 4 - x^2", r"\frac{x^2}{4} + \frac{y^2}{4} - 1 = 0"],
        ["x + y < 1", "1 - y > x", "-2x - 2y > -2"],
        ["x = 5", "5 = x", "x - 5 = 0", "2x = 10"],
        ["x = 0", "3x = 0"],
        [r"x \geq 2", "2 ≤ x", "x >= 2"],
        [r"5 \text{ cm}", "5cm", r"5.0\,\mathrm{cm}"],
        [r"\text{East}", "east"],
        [r"\text{(B)}", "B"],
        ["104_5", "104_{5}"],
    ],
)
def test_one_answer(spellings):
    assert [read(s).key for s in spellings] == [read(spellings[0]).key] * len(spellings)


@pytest.mark.parametrize(
    "spellings",
    [
        ["listen", "silent", "no", "on", r"\text{dog}", r"\text{god}"],
        ["0.0000001", "0.0000002", "0", "1/3", "0.333333333333333333333333"],
        ["5 m", "5 cm", "5", r"5 \text{ km}", r"5\text{ cm}^2"],
        ["50", "50%", "0.5"],
        [r"\pi", "3.14159265358979323846264338327950288", r"\pi + 10^{-50}", r"\pi + 10^{-500}"],
        ["(1,2)", "(2,1)", "[1,2]", "(1,2]", "1,2", "1,2,2", "12", "(1,200)", "1200"],
        ["x", "X", "y", "|x|", r"\sqrt{x^2}", "x_1", "x_2", "|x-1000|", "1000-x"],
        ["x=1, y=2", "x=2, y=1", "1, 2"],
        ["x < 1", r"x \le 1", "x > 1", "x<1 or x>0", "x<1 and x>0"],
        ["y = 2x", "y = -2x", "x = 2y", "y < 2x", "y > 2x", r"y \ne 2x", "2x", "y^2 = 4x^2"],
        ["x^2 = 4", "x = 2", "x^2 = -4", "1 = 2", "3 = 4"],
        [r"\log 2", r"\ln 2", r"\log_{10} 2"],
        ["f(2)", "2f", "104_5", "104", "1/2x", "x/2", r"\frac{1}{2x}", "2 3", "23", "6"],
        ["2^{100}", "2^{100}+1"],
    ],
)
def test_different_answers(spellings):
    assert len({read(spelling).key for spelling in spellings}) == len(spellings)


@pytest.mark.parametrize(
    ("one", "other", "right"),
    [
        ("5.4", r"5.4 \text{ cents}", True),
        ("50", r"50\%", True),
        (r"8\pi", r"8\pi \text{ square units}", True),
        ("5", r"5\ \text {square}\ \text{feet}", True),
        ("5 inches", r"5 \text{ inch}", True),
        ("0.5", r"50\%", False),
        (r"5 \text{ m}", r"5 \text{ cm}", False),
        ("5", r"5 \text{ million}", False),
        ("5", r"5 \text{ or more}", False),
        ("2", "2 x", False),
        ("4", "4abcd", False),
    ],
)
def test_a_unit_may_be_left_out_against_gold(one, other, right):
    assert matches(read(one), read(other)) == matches(read(other), read(one)) == right


def test_what_is_no_short_number_is_shipped_as_written():
    for spelling in (r"2\sqrt{3}", "2^{100}", "5 cm"):
        assert read(rf"$\boxed{{ {spelling} }}$").shown == spelling


@pytest.mark.parametrize(
    "spelling",
    [
        "9^{9^{9^9}}",
        "(10^{100})!",
        r"\binom{10^9}{10^8}",
        "1e999999999",
        "e^{e^{e^{e^9}}}",
        r"\sin(10^{500})",
        r"\frac{1}{0}",
        r"\tan(\pi/2)",
        "0^0",
        "1+" * 200 + "1",
        r"\sqrt{" * 50 + "2" + "}" * 50,
    ],
)
def test_past_a_limit_the_key_is_the_text(spelling):
    assert read(spelling) == (spelling,) * 3


def test_arithmetic_agrees_with_fractions():
    rng = random.Random(0)

    def formula(depth):
        if not depth:
            number = rng.randint(1, 30)
            return str(number), Fraction(number)
        (a, x), (b, y) = formula(depth - 1), formula(rng.randrange(depth))
        return rng.choice(
            [
                (f"{a}+{b}", x + y),
                (f"{a}-({b})", x - y),
                (f"({a})({b})", x * y),
                (f"-({a})^2", -x * x),
                (rf"\sqrt{{({a})^2}}", abs(x)),
                (rf"\frac{{{a}}}{{{b}}}", x / y) if y else (a, x),
                (f"({a})/({b})*2", x / y * 2) if y else (a, x),
            ]
        )

    for _ in range(100):
        spelling, value = formula(2)
        assert Fraction(read(spelling).key) == value, spelling


def test_the_parser_sees_no_model_text(monkeypatch):
    forms = []
    monkeypatch.setattr(evaluation, "_tree", forms.append)
    for spelling in ("print('7')", "q.real + 71", r"\variable{q}", r"71q_{z}^2 + \sqrt{83}"):
        read(spelling)
    assert forms
    for form in forms:
        assert re.fullmatch(r"(?:\\variable\{v\d\}|\\cdot |\\sqrt|[{}^+])+", form)


def test_threads_read_as_the_main_thread_does():
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(read, [rf"\sqrt{{{4 * n}}} + w" for n in range(2, 30)]))
    assert [r.key for r in threaded] == [read(rf"w + 2\sqrt{{{n}}}").key for n in range(2, 30)]
