r"""Split a formula into its form and its operands, so that the parser sees no model text.

`2\sqrt{x}` becomes the form `v0 \cdot \sqrt{v1}` and the operands `2` and `x`. The form is built
from this module's own strings alone. With no number in it, the parser can compute nothing, and
with every product written out it cannot take `2(3)` for 5 or `x(x+1)` for a function call.
"""

import re
from fractions import Fraction

from tactgate.answers.latex.notation import FUNCTIONS, GREEK
from tactgate.answers.numbers.numerals import GROUPED

MAX_TOKENS = 120
MAX_NESTING = 6

Operand = Fraction | str

_TOKEN = re.compile(
    rf"[0-9]*\.[0-9]*\\overline\{{[0-9]+\}}|(?:(?:{GROUPED})(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
    r"|\.[0-9]+|\\[a-zA-Z]+|\S"
)
_MIXED = re.compile(
    r"(?<![\w.^}/])([0-9]+)(?: ?\\frac ?(?:\{([0-9]+)\} ?\{([0-9]+)\}|([0-9])([0-9]))"
    r"| ([0-9]+)/([0-9]+))(?![0-9.^])"
)
_SHORT_FRACTION = re.compile(r"\\frac ?([0-9])(?: ?([0-9]))?|(\\frac ?\{[^{}]*\}) ?([0-9])")
# A word, a named function such as f(x) and E notation are not products of letters.
_NO_PRODUCT = re.compile(r"(?<![a-zA-Z\\])(?:[a-zA-Z]{4}|[fghFGHP]\()|[0-9][eE][-+]?[0-9]")
_FUNCTIONS = {f"\\{name}" for name in FUNCTIONS.split("|")}
_LETTERS = {f"\\{name}" for name in GREEK.values()}
_BRACKETS = {
    "(": (")", "(", ")"),
    "[": ("]", "(", ")"),
    "{": ("}", "(", ")"),
    "|": ("|", "|", "|"),
    r"\lfloor": (r"\rfloor", r"\lfloor ", r"\rfloor "),
    r"\lceil": (r"\rceil", r"\lceil ", r"\rceil "),
}
_OPERATORS = {"+": "+", "-": "-", "*": r"\cdot ", "/": "/"}


class Unreadable(Exception):
    """The formula is malformed, ambiguous or past a limit, and will be compared as text."""


def split_formula(text: str) -> tuple[str, list[Operand]]:
    """Return the form of plain LaTeX, and the number or name behind each placeholder."""
    if _NO_PRODUCT.search(text):
        raise Unreadable
    text = _SHORT_FRACTION.sub(_braced, _MIXED.sub(_mixed_number, text))
    writer = _Writer(_TOKEN.findall(text))
    return writer.sequence("", 0), writer.operands


def _mixed_number(found: re.Match[str]) -> str:
    whole, top, bottom = filter(None, found.groups())
    return rf"({whole}+\frac{{{top}}}{{{bottom}}})" if int(top) < int(bottom) else found[0]


def _braced(found: re.Match[str]) -> str:
    digits = "".join(f"{{{digit}}}" for digit in found.group(1, 2, 4) if digit)
    return (found[3] or r"\frac") + digits


def _number(token: str) -> Fraction:
    fixed, _, repeating = token.replace(",", "").rstrip("}").partition(r"\overline{")
    value = Fraction("0" + fixed)
    if repeating:
        places = len(fixed.partition(".")[2])
        value += Fraction(int(repeating), (10 ** len(repeating) - 1) * 10**places)
    return value


def _is_number(token: str) -> bool:
    return bool(re.match(r"\.?[0-9]|\.\\", token))


def _is_name(token: str) -> bool:
    return (len(token) == 1 and token.isalpha()) or token in _LETTERS


class _Writer:
    """A writer rewrites tokens from left to right, and leaves precedence to the parser."""

    def __init__(self, tokens: list[str]) -> None:
        if len(tokens) > MAX_TOKENS:
            raise Unreadable
        self.angles = not _FUNCTIONS.isdisjoint(tokens)
        self.tokens = tokens[::-1]
        self.operands: list[Operand] = []

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self) -> str:
        if not self.tokens:
            raise Unreadable
        return self.tokens.pop()

    def skip(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def operand(self, value: Operand) -> str:
        self.operands.append(value)
        return rf"\variable{{v{len(self.operands) - 1}}}"

    def sequence(self, closer: str, depth: int) -> str:
        form, last_operator, after_factor = "", "", False
        while not (after_factor and self.peek() == closer):
            if self.peek() in _OPERATORS:
                operator = self.take()
                if after_factor:
                    last_operator = operator
                form, after_factor = form + _OPERATORS[operator], False
                continue
            if after_factor:
                # `1/2x` is read both ways, and `2 3` or `x2` is no product.
                if last_operator == "/" or _is_number(self.peek()):
                    raise Unreadable
                form += _OPERATORS["*"]
            form, after_factor = form + self.factor(depth), True
        if closer:
            self.take()
        return form

    def factor(self, depth: int) -> str:
        form = self.atom(depth)
        if self.skip("!"):
            form += "!"
        if self.skip("^"):
            sign = "-" if self.skip("-") else ""
            form = f"({form})" if form.endswith("!") else form
            form += f"^{{{sign}{self.argument(depth)}}}"
        if self.skip("°") and self.angles:
            form = rf"({form}\cdot {self.operand('°')})"
        return form

    def argument(self, depth: int) -> str:
        return self.sequence("}", depth + 1) if self.skip("{") else self.atom(depth + 1)

    def atom(self, depth: int) -> str:
        if depth > MAX_NESTING:
            raise Unreadable
        token = self.take()
        if _is_number(token):
            return self.operand(_number(token))
        if _is_name(token):
            if self.skip("_"):
                token += "_" + self.take()
            return self.operand(token)
        if token in _BRACKETS:
            closer, left, right = _BRACKETS[token]
            return left + self.sequence(closer, depth + 1) + right
        if token in (r"\frac", r"\binom"):
            return f"{token}{{{self.argument(depth)}}}{{{self.argument(depth)}}}"
        if token == r"\sqrt":
            index = f"[{self.sequence(']', depth + 1)}]" if self.skip("[") else ""
            return rf"\sqrt{index}{{{self.argument(depth)}}}"
        if token in _FUNCTIONS:
            return self.function(token, depth + 1)
        raise Unreadable

    def function(self, name: str, depth: int) -> str:
        base = ""
        if name == r"\log":
            # With no base it may be ln or log10, so its base is a variable of its own.
            base = self.argument(depth) if self.skip("_") else self.operand("base")
        power = f"^{{{self.argument(depth)}}}" if self.skip("^") else ""
        if power.startswith("^{-"):
            raise Unreadable
        if self.peek() in ("(", "{"):
            inside = self.atom(depth)
        else:
            inside = self.factor(depth)
            while _is_name(self.peek()):
                inside += _OPERATORS["*"] + self.factor(depth)
            if self.peek() == "/":
                raise Unreadable
            inside = f"({inside})"
        call = rf"\frac{{\ln{inside}}}{{\ln({base})}}" if base else name + inside
        return f"({call}){power}"
