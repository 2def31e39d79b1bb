"""Give each numeral one canonical spelling, by exact value and never through a float."""

import re
from fractions import Fraction

from tactgate.answers.numbers.cjk_numerals import whole_numeral

# A dollar sign also fences LaTeX, and so is no unit. The other signs are.
_CURRENCY_UNITS = "€£¥₹"
CURRENCY = "$" + _CURRENCY_UNITS
MAX_EXPONENT = 400
_MAX_PLACES = 400

# Commas count as separators only in groups of three, or in the Indian 1,00,000.
GROUPED = r"[1-9][0-9]{0,2}(?:,[0-9]{3})++|[1-9][0-9]?(?:,[0-9]{2}){1,8},[0-9]{3}"
_NUMERAL = re.compile(
    rf"(?P<before>[-+]?)(?:\\?[{CURRENCY}] ?(?P<after>[-+]?))?"
    rf"(?=\.?[0-9])(?P<whole>{GROUPED}|0|[1-9][0-9]*+)?(?:\.(?P<places>[0-9]*+))?"
    rf"(?:[eE](?P<exponent>[-+]?[0-9]{{1,4}}))?(?: ?\\?[{CURRENCY}])?\.?"
)
TYPESET_COMMA = re.compile(r"\{,\}|,\\! ?|(?<=[0-9])(?:\\,|[\u2009\u202f])(?=[0-9]{3}(?![0-9]))")


def plain_commas(text: str) -> str:
    r"""Write typeset thousands separators (`4{,}200`, `4,\!200`, a thin space) as commas."""
    if text.isascii() and "\\" not in text and "{" not in text:
        return text
    return TYPESET_COMMA.sub(",", text)


def currency(text: str) -> str:
    """Return the currency signs in a tidied text that count as its unit."""
    return "".join(sign for sign in _CURRENCY_UNITS if sign in text)


def decimal(negative: bool, whole: str, places: str = "", exponent: int = 0) -> str:
    """Spell digits with no separator, exponent, or needless zero."""
    if exponent:
        digits, point = whole + places, len(whole) + exponent
        digits = "0" * -point + digits.ljust(point, "0")
        whole, places = digits[: max(point, 0)], digits[max(point, 0) :]
    whole, places = whole.lstrip("0") or "0", places.rstrip("0")
    size = f"{whole}.{places}" if places else whole
    return "-" + size if negative and size != "0" else size


def rational(value: Fraction) -> str:
    """Spell a value as a decimal where that ends, else as a fraction in lowest terms."""
    rest, places = value.denominator, 0
    for prime in (2, 5):
        count = 0
        while rest % prime == 0:
            rest, count = rest // prime, count + 1
        places = max(places, count)
    if rest != 1 or places > _MAX_PLACES:
        return str(value)
    digits = abs(value.numerator) * 10**places // value.denominator
    return decimal(value < 0, str(digits), exponent=-places)


def numeral(text: str) -> str | None:
    """Return the canonical spelling of a tidied text that is certainly one number, or None.

    A leading zero (`007`) marks a code, and `3,1` or `1/2` may be a list or a date.
    """
    found = _NUMERAL.fullmatch(text)
    if not found:
        value = None if text.isascii() else whole_numeral(text)
        return None if value is None else rational(value)
    before, after, whole, places, exponent = found.groups("")
    if (before and after) or abs(power := int(exponent or 0)) > MAX_EXPONENT:
        return None
    return decimal("-" in (before, after), whole.replace(",", ""), places, power)
