"""Detect phrases whose last number is only a part of their value, as in `2 hours 30 minutes`."""

import re

from tactgate.answers.numbers.numerals import CURRENCY

_FIGURES = rf"[{CURRENCY}]?\.?[0-9][0-9.,]*+(?:/[0-9]++)?"
_OPERATOR = r"(?:[-–+×÷]|\*\*?|\\(?:times|cdot|div))"
# A measure may be given in a larger unit and a smaller one.
_EITHER = "month|week|day|hour|hr?|minute|min|feet|foot|ft|m"
_LARGER = f"(?:{_EITHER}|year|yard|'|km|kg|pound|lb|dollar|euro)s?"
_SMALLER = f'(?:{_EITHER}|second|sec|s|inch|inche|in|"|cm|g|ounce|oz|cent|pence)s?(?![a-z])'
# These patterns may join an earlier digit to the last number.
_JOINTS = (
    ":(?=[0-9]{2})",  # a time
    "/[0-9]++/",  # a date
    rf"[a-df-z%]?\)*+(?:{_OPERATOR}| {_OPERATOR} | / )\(*+",  # a range, or a sum not worked out
    " ?(?:到|至|~|小?[时時]間?|分[钟鐘]?|[元块塊]) ?",
    rf" ?{_LARGER}(?:,? (?:and )?)?(?={_FIGURES} ?{_SMALLER})",
)
_RANGE = rf"between {_FIGURES} and |(?<!from )(?<![0-9.,/{CURRENCY}]){_FIGURES} to "
_BEFORE = rf"[0-9](?:{'|'.join(_JOINTS)})|{_RANGE}|\\sqrt ?\{{?|√|根[號号] ?"
_AFTER = r"\\pi|π|次方|的(?:相反[数數]|倒[数數]|平方|立方)"
_ENDS_IN_A_PART = re.compile(rf"(?:(?:{_BEFORE}){_FIGURES}|[0-9] ?(?:{_AFTER}))[^0-9]*+$")
# Numbers one word apart are a compound in any language: `3 bis 5`, `2h30`, `2 Stunden 30 Minuten`.
_ONE_WORD_APART = re.compile(
    rf"-?{_FIGURES}%?(?:(?: ?(?!or |或)[^\W\d]++ | out of |[hx']){_FIGURES})++[^0-9]*+"
)


def is_compound(text: str) -> bool:
    """Tell whether a text, case-folded and with its numerals in digits, is a compound value."""
    return bool(_ENDS_IN_A_PART.search(text) or _ONE_WORD_APART.fullmatch(text))
