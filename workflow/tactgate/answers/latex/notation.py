"""Bring LaTeX, Unicode and keyboard mathematics to one plain LaTeX."""

import re

from tactgate.answers.numbers.final_number import spell_out_marks
from tactgate.answers.numbers.numerals import CURRENCY, TYPESET_COMMA
from tactgate.answers.text.normalisation import tidy

_TRIGONOMETRY = "sinh|cosh|tanh|sin|cos|tan|cot|sec|csc"
FUNCTIONS = f"arcsin|arccos|arctan|{_TRIGONOMETRY}|log|ln|exp"
GREEK = {
    "α": "alpha",
    "β": "beta",
    "γ": "gamma",
    "δ": "delta",
    "θ": "theta",
    "λ": "lambda",
    "μ": "mu",
    "ρ": "rho",
    "σ": "sigma",
    "τ": "tau",
    "φ": "phi",
    "ω": "omega",
    "π": "pi",
}
_COMMANDS = GREEK | {
    "√": "sqrt",
    "∛": "sqrt[3]",
    "∜": "sqrt[4]",
    "∞": "infty",
    "±": "pm",
    "∪": "cup",
    "∈": "in",
    "∅": "emptyset",
    "≤": "le",
    "≥": "ge",
    "≠": "ne",
    "≈": "approx",
    "ℝ": "mathbb{R}",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
}
_SYMBOLS = str.maketrans(
    {symbol: f"\\{name} " for symbol, name in _COMMANDS.items()}
    | dict.fromkeys("×·⋅", "*")
    | {"÷": "/", "–": "-"}
    | {chr(0x2080 + digit): f"_{digit}" for digit in range(10)}
)
_END = "(?![a-zA-Z])"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\\\", " \n "),  # A row break is set aside, so that it cannot open a command.
        (rf"\\(?:left|right|[bB]igg?[lr]?|displaystyle){_END}|\\!|\\[()\[\]]", ""),
        (rf"\\?[{CURRENCY}]", ""),
        (rf"\\[,;: ]|\\q?quad{_END}|~", " "),
        (r"\\[dtc](frac|binom)", r"\\\1"),
        (rf"\\(?:cdot|times){_END}", "*"),
        (rf"\\div{_END}", "/"),
        (r"\*\*", "^"),
        (rf"\\([lgn])eq(?:slant)?{_END}", r"\\\1e"),
        (r"<=", r"\\le "),
        (r">=", r"\\ge "),
        (rf"\\lt{_END}", "<"),
        (rf"\\gt{_END}", ">"),
        (rf"\\[lr]?vert{_END}", "|"),
        (r"\\varnothing|\\\{ ?\\\}", r"\\emptyset"),
        (r"\\%", "%"),
        (rf"\^ ?\\circ{_END}|\^ ?\{{ ?\\circ ?\}}|\\degree{_END}", "°"),
        (r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox|operatorname) ?\{", r"\\text{"),
        (rf"\\text\{{ ?(e|i|and|or|,|{FUNCTIONS}) ?\}}", r" \1 "),
        (r"(\\text\{[^{}]*)\} *\\text\{", r"\1 "),
        (rf"(?<![a-zA-Z\\])(pi|sqrt|{FUNCTIONS}){_END}", r"\\\1"),
        (r"(?<![a-zA-Z\\])(?:[iI]nfinity|inf)(?!\w)", r"\\infty"),
        (r"\\(sin|cos|tan) ?\^ ?\{ ?-1 ?\}", r"\\arc\1"),
        (r"_\{(\w+)\}", r"_\1"),
        (r" +", " "),
    )
]


def plain_latex(spelling: str) -> str:
    """Drop layout and give each symbol one name. A matrix's rows end in a line break."""
    text = spell_out_marks(tidy(TYPESET_COMMA.sub("", spelling))).translate(_SYMBOLS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip().removesuffix(".").strip()
