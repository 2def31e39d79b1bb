"""Key a formula by its value, which is exact where rational and else taken at fixed points.

math-verify's parser gives the tree. Its comparison is not used: that is neither symmetric nor
transitive, and depends on a timer. Here sizes bound the work, so a key is the same on any machine.
"""

import hashlib
import math
import threading
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from tactgate.answers.latex.formula import Operand, Unreadable, split_formula
from tactgate.answers.numbers.numerals import rational

MAX_EXACT_BITS = 10_000
MAX_FACTORIAL = 1_000
# Inexact values stay within 2^±200 (about 10^±60), so that the smallest term of a sum still
# shows in the digits compared, and those stay well clear of rounding error.
_MAX_MAGNITUDE = 200
_WORKING_DIGITS, _NOISE_DIGITS, _COMPARED_DIGITS = 300, 230, 150
_NOISE_BITS = int(_NOISE_DIGITS * math.log2(10))
_MAX_DENOMINATOR = 10**30
# Variables take complex values, in three quadrants, so that x, |x| and √(x²) all differ.
_QUADRANTS = ((1, 1), (-1, 1), (-1, -1))
_SMOOTH = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp")
_RECIPROCALS = {"sec": "cos", "csc": "sin"}

# Neither the parser's tables nor an mpmath context can be shared between threads.
_LOCK = threading.Lock()


@cache
def _libraries() -> tuple[Any, Any]:
    import mpmath
    from math_verify.parser import parse_latex_cached

    context = mpmath.MPContext()
    context.dps = _WORKING_DIGITS
    return parse_latex_cached, context


@lru_cache(maxsize=4096)
def _tree(form: str) -> Any:
    parse, _ = _libraries()
    try:
        return parse(form)
    except Exception:  # The parser reports bad syntax as a bare Exception.
        return None


def _at_points(text: str, key: Callable[[list["_Evaluator"], list[Any]], str]) -> str:
    """Apply `key` to a formula's values at each point, or raise `Unreadable`."""
    form, operands = split_formula(text)
    with _LOCK:
        tree = _tree(form)
        if tree is None:
            raise Unreadable
        count = len(_QUADRANTS) if _variables(operands) else 1
        points = [_Evaluator(operands, n) for n in range(count)]
        try:
            return key(points, [point.value(tree) for point in points])
        except (ArithmeticError, ValueError):
            raise Unreadable from None


def _as_strings(values: list[Any]) -> list[str]:
    mp = _libraries()[1]
    return [
        rational(value)
        if isinstance(value, Fraction)
        else "~" + ",".join(mp.nstr(part, _COMPARED_DIGITS) for part in (value.real, value.imag))
        for value in values
    ]


def _digest(values: list[str]) -> str:
    return hashlib.sha256(" ".join(values).encode()).hexdigest()[:32]


def _value_key(values: list[str]) -> str:
    if len(set(values)) > 1:
        return "value:" + _digest(values)
    return "value:" + _digest(values[:1]) if values[0].startswith("~") else values[0]


def formula_key(text: str) -> str:
    """Return a formula's canonical number or a digest of its values, or raise `Unreadable`."""
    return _at_points(text, lambda _, values: _value_key(_as_strings(values)))


def relation_key(left: str, sign: str, right: str) -> str:
    """Return the key of `left - right` up to a constant factor, positive for an inequality.

    `x - 5 = 0` has the key of `x = 5`. Raise `Unreadable` for bad syntax or a constant difference.
    """

    def key(points: list[_Evaluator], values: list[Any]) -> str:
        if len(set(_as_strings(values))) == 1:
            raise Unreadable
        point, names = points[0], _variables(points[0].operands)
        first, *others = values = [point.inexact(value) for value in values]
        if sign == "=" and len(names) == 1:
            x, *places = (_named(min(names), each.index) for each in points)
            steps = [first * (at - x) / (y - first) for at, y in zip(places, others, strict=True)]
            roots = _as_strings([point.normalised(point.or_zero(x - s, 1)) for s in steps])
            if len(set(roots)) == 1:  # Each secant meets zero there, so the equation is linear.
                return _value_key(roots)
        scale = first if sign in ("=", r"\ne") else abs(first)
        ratios = [point.normalised(value / scale) for value in values]
        return f"relation:{_digest(_as_strings(ratios))} {sign}"

    return _at_points(f"{left}-({right})", key)


def _variables(operands: list[Operand]) -> set[str]:
    return {name for name in operands if isinstance(name, str)} - {r"\pi", "e", "i", "°"}


@lru_cache(maxsize=1024)
def _named(name: str, index: int) -> Any:
    mp = _libraries()[1]
    constants = {r"\pi": mp.pi, "e": mp.e, "i": mp.j, "°": mp.degree}
    if name in constants:
        return +constants[name]
    seed = hashlib.sha256(f"{index} {name}".encode()).digest()
    real, imaginary = (mp.mpf(int.from_bytes(seed[n : n + 8])) / 2**64 for n in (0, 8))
    across, up = _QUADRANTS[index]
    return mp.mpc(across * (1 + real), up * (1 + imaginary) / 2)


class _Evaluator:
    """An evaluator computes a tree at one point. A value is a Fraction or an mpmath number."""

    def __init__(self, operands: list[Operand], index: int) -> None:
        self.mp, self.operands, self.index = _libraries()[1], operands, index
        self.noise = self.mp.ldexp(1, -_NOISE_BITS)

    def value(self, node: Any) -> Any:
        if node.is_Rational:
            return Fraction(int(node.p), int(node.q))
        if node.is_Symbol:
            operand = self.operands[int(node.name.removeprefix("v"))]
            return operand if isinstance(operand, Fraction) else _named(operand, self.index)
        name = type(node).__name__
        if name == "Exp1":
            return _named("e", self.index)
        return self.normalised(self.apply(name, [self.value(child) for child in node.args]))

    def inexact(self, value: Any) -> Any:
        if not isinstance(value, Fraction):
            return value
        return self.bounded(self.mp.mpf(value.numerator) / value.denominator)

    def bounded(self, value: Any) -> Any:
        if not self.mp.isfinite(value) or (value and abs(self.mp.mag(value)) > _MAX_MAGNITUDE):
            raise Unreadable
        return value

    def normalised(self, value: Any) -> Any:
        """Check a result's size, clear its rounding error, and make it exact if it is rational."""
        if isinstance(value, Fraction):
            if _bits(value) > MAX_EXACT_BITS:
                raise Unreadable
            return value
        real, imaginary = self.bounded(value).real, value.imag
        error = _size(value) * self.noise
        if abs(imaginary) > error:
            return value if abs(real) > error else self.mp.mpc(0, imaginary)
        mantissa, exponent = abs(real).man_exp
        size = int(mantissa) * Fraction(2) ** int(exponent)
        near = size.limit_denominator(_MAX_DENOMINATOR)
        if abs(near - size) * 10**_NOISE_DIGITS <= size:
            return -near if real < 0 else near
        return real

    def or_zero(self, value: Any, scale: Any) -> Any:
        return Fraction(0) if _size(value) <= scale * self.noise else value

    def apply(self, name: str, values: list[Any]) -> Any:
        exact = all(isinstance(value, Fraction) for value in values)
        if name == "Pow":
            return self.power(*values)
        if exact and name in ("Add", "Mul"):
            return sum(values) if name == "Add" else math.prod(values)
        if name == "Abs":
            return abs(values[0])
        if name in ("factorial", "binomial"):
            if not exact or any(n.denominator > 1 or not 0 <= n <= MAX_FACTORIAL for n in values):
                raise Unreadable
            count: Any = math.factorial if name == "factorial" else math.comb
            return Fraction(count(*map(int, values)))
        if name in ("floor", "ceiling") and not values[0].imag:
            sign = 1 if name == "floor" else -1
            floor = math.floor if exact else self.mp.floor
            return Fraction(sign * int(floor(sign * values[0])))
        values = [self.inexact(value) for value in values]
        if name == "Add":
            return self.or_zero(self.mp.fsum(values), max(map(_size, values)))
        if name == "Mul":
            return self.mp.fprod(values)
        if name == "log":
            return self.mp.log(*values)
        return self.smooth(name, values)

    def smooth(self, name: str, values: list[Any]) -> Any:
        if name in _RECIPROCALS:
            return 1 / self.smooth(_RECIPROCALS[name], values)
        if name in ("tan", "cot"):
            sine, cosine = (self.inexact(self.smooth(part, values)) for part in ("sin", "cos"))
            return sine / cosine if name == "tan" else cosine / sine
        if name not in _SMOOTH or abs(values[0]) > 10_000:
            raise Unreadable
        value = getattr(self.mp, name)(values[0])
        return self.or_zero(value, 1) if name in ("sin", "cos") else value

    def power(self, base: Any, exponent: Any) -> Any:
        if abs(exponent) > MAX_EXACT_BITS or (not base and not exponent):
            raise Unreadable
        if isinstance(exponent, Fraction) and exponent.denominator == 1:
            if isinstance(base, Fraction) and (_bits(base) - 1) * abs(exponent) > MAX_EXACT_BITS:
                raise Unreadable
            return base ** int(exponent)
        odd_root = isinstance(exponent, Fraction) and exponent.denominator % 2
        if odd_root and not base.imag and base < 0:  # The cube root of -8 is -2.
            size = self.mp.power(self.inexact(-base), self.inexact(exponent))
            return -size if exponent.numerator % 2 else size
        return self.mp.power(self.inexact(base), self.inexact(exponent))


def _size(value: Any) -> Any:
    """Approximate `abs` without taking a square root."""
    return max(abs(value.real), abs(value.imag))


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
