"""Read the `number` kind, whose answer is the final number of a phrase."""

import re
import unicodedata
from fractions import Fraction

from tactgate.answers.dates import date_spans
from tactgate.answers.numbers.cjk_numerals import in_figures
from tactgate.answers.numbers.compounds import is_compound
from tactgate.answers.numbers.numerals import (
    CURRENCY,
    GROUPED,
    MAX_EXPONENT,
    decimal,
    numeral,
    plain_commas,
    rational,
)
from tactgate.answers.reading import Reading, canonical
from tactgate.answers.text.normalisation import fold, unwrap

_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALES |= {"lakh": 5, "crore": 7}
# These words change the value of a number beside them.
NUMBER_WORDS = "|".join(["minus|negative|than|under|over|below|above", *_SCALES])
_SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion"}
# Without a currency, 300K is a temperature and 3M a concentration.
_SHORT_SCALE = re.compile(rf"([{CURRENCY}][0-9.,]{{1,20}}(?=[KMmB]|bn)|[0-9](?=k))(.)n?(?![\w^])")
_TYPESETTING = re.compile(
    r"\\(?:text(?:bf|rm)?|mathrm|mbox) ?\{([^{}]*)\}|\\[,; )]|\*\*(?![0-9]*+$)"
    r"|(?<=[0-9])\$|(?<=[負负])[*$]+"
)
# These groupings mean the same in every convention: 4'500, 4 500,25 and 1.250,75 and 1.250.000.
_OTHER_GROUPS = re.compile(
    r"(?<![0-9.,'/])(?<![0-9] )(?P<whole>[1-9][0-9]{0,2}(?:(?:[ '٬][0-9]{3})++|(?:\.[0-9]{3}){2,}+"
    r"|(?:\.[0-9]{3})(?=,[0-9]))|[0-9]++(?=٫))(?:[.,٫](?P<places>[0-9]++))?(?![0-9/]|[.,' ][0-9])"
)
_BOUND = re.compile(
    rf"(?:[<>≤≥]=?|\\[lg]eq?|(?:less|more|fewer|greater) than|under|over|below|above) ?"
    rf"[{CURRENCY}]?-?[0-9.,]++[^0-9]*+|[0-9.,]++\+"
)
_ASIDE = re.compile(r"(?<=[0-9])([^0-9(]{0,30})\((?!or|或)[^()]*+\)[.。]?$")
_QUALIFIED = re.compile(
    rf"(-?[{CURRENCY}]?[0-9][0-9.,]*+%?(?: [a-z]++){{1,3}}) (?:for|in|after|over|per|every)"
    r"(?: the| all)? \$?[0-9][0-9.,]*+(?: [a-z]++){0,3}\.?"
)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}

_CJK = "ぁ-ヺ一-鿿가-힣"  # These letters take no space before a number.
_PART = r"[0-9]{1,100}+(?:\.[0-9]{1,100}+)?"
_NUMBER = re.compile(
    # The first branch consumes digits that are no number: those of `co2`, `m^2` or `x_1`.
    r"(?:(?<![0-9])[a-z]|(?<=[a-z])[a-z]|(?<![0-9])[\^_]\{?-?)(?:[0-9]++)"
    # A hyphen after a word or a number is a range or a subtraction.
    rf"|(?P<minus>(?:(?<![\w)%-])|(?<=[{_CJK}]))[-–](?:\\?[{CURRENCY}] ?)?|^[-–] |^minus "
    r"|\bnegative )?(?:"
    rf"(?:(?P<units>[0-9]{{1,100}}+) ?)?(?:\\[dt]?frac ?\{{(?P<top>-?{_PART})\}}"
    rf"\{{(?P<bottom>{_PART})\}}|(?<![0-9]/)(?P<over>{_PART})/(?P<under>{_PART})(?![0-9]|[/,][0-9]))"
    r"|(?!10\^)(?P<base>[0-9]{1,9})\^\{?(?P<power>-?[0-9]{1,2})(?![0-9])"
    r"|10\^\{?(?P<tens>-?[0-9]++)"
    rf"|(?=[0-9]|(?:(?<![\w.])|(?<=[{_CJK}]))\.[0-9])(?P<whole>(?:{GROUPED})(?![0-9])|[0-9]*+)"
    r"(?:\.(?P<places>[0-9]++))?"
    r"(?:(?:e| ?(?:[x×*·]|\\times|\\cdot) ?10\^\{?)(?P<exponent>[-+]?[0-9]++))?"
    rf"(?: (?P<scale>{'|'.join(_SCALES)})\b)?)"
)
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_RAISED = re.compile("[⁻⁰¹²³⁴-⁹]+")
_MEMBER = r"-?[0-9]{1,100}(?:\.[0-9]{1,100})?"
_SEVERAL = re.compile(rf"{_MEMBER}(?:(?:,? and |, |; | ?[、和与與及] ?){_MEMBER})+")
_EITHER = re.compile(
    rf"(?<![0-9/.])({_MEMBER}) ?(?:or|或者?) ?({_MEMBER})(?![0-9/%]|\.[0-9])[^0-9]*$"
)
_DATE_CHARS = 40
_DIGIT = re.compile("[0-9]")
_FIGURES = re.compile(r"[0-9]++(?:[.,][0-9]++)*+")


def spell_out_marks(text: str) -> str:
    r"""Write `½` as `\frac{1}{2}` and `²` as `^{2}`."""
    if text.isascii():
        return text

    def flat(mark: re.Match[str]) -> str:
        return unicodedata.normalize("NFKC", mark[0]).replace("−", "-")

    text = _VULGAR.sub(lambda mark: r"\frac{" + flat(mark).replace("⁄", "}{") + "}", text)
    return _RAISED.sub(lambda mark: "^{" + flat(mark) + "}", text).replace("⁄", "/")


def read_number(spelling: str) -> Reading | None:
    """Read the last number, by exact value. Units, signs of currency and `%` are dropped."""
    text = plain_commas(unwrap(spelling).replace("\u202f", " ").replace("\u2009", " "))
    value = numeral(text) or _in_phrase(text)
    return None if value is None else canonical(value)


def _in_phrase(text: str) -> str | None:
    if "k" in text or "$" in text or not text.isascii():
        text = _SHORT_SCALE.sub(lambda found: f"{found[1]} {_SHORT_SCALES[found[2].lower()]}", text)
    if "\\" in text or "$" in text or "*" in text:
        text = _TYPESETTING.sub(lambda found: f" {found[1] or ''} ", text)
    text = spell_out_marks(fold(text))
    if ")" in text[-2:]:  # `36 (30 + 6)` is 36.
        text = _ASIDE.sub(_without_aside, text)
    if qualified := _QUALIFIED.fullmatch(text):  # `18 dollars for 3 days` is 18.
        text = qualified[1]
    text = _OTHER_GROUPS.sub(_ungrouped, text)
    if _BOUND.fullmatch(text) or date_spans(text[-_DATE_CHARS:], closing=True):
        return text
    if value := numeral(text) or _several(text):
        return value
    figures = text if text.isascii() else in_figures(text)
    return text if figures and is_compound(figures) else _last_number(figures)


def _ungrouped(found: re.Match[str]) -> str:
    return re.sub("[^0-9]", "", found["whole"]) + (f".{found['places']}" if found["places"] else "")


def _without_aside(found: re.Match[str]) -> str:
    """Drop a closing aside. Brackets after an operator or touching a digit may be arithmetic."""
    is_aside = re.fullmatch(r"[^-+*/×÷=^\\]+", found[1]) or (
        not found[1] and re.search("[-+*/×÷=一-鿿]", found[0][2:])
    )
    return found[1].rstrip() if is_aside else found[0]


def _several(text: str) -> str | None:
    """Read an answer in parts, such as `9, 2`, as the sorted set of its numbers."""
    if not _SEVERAL.fullmatch(text):
        return None
    return ", ".join(map(rational, sorted(set(map(Fraction, re.findall(_MEMBER, text))))))


def _last_number(text: str | None) -> str | None:
    if text is None or not _DIGIT.search(text):
        return _in_words(text or "")
    either = _EITHER.search(text) if " or " in text or "或" in text else None
    if either and Fraction(either[1]) != Fraction(either[2]):
        return None
    numbers = [found for found in _NUMBER.finditer(text) if found.lastgroup]
    return (_comma_run(text, numbers) or _value(numbers[-1])) if numbers else None


def _comma_run(text: str, numbers: list[re.Match[str]]) -> str | None:
    """Return a closing `3,5` as written, since it may be a decimal or a list and is not 5."""
    start, end = numbers[-1].span()
    if not text.endswith(",", 0, start):
        return None
    for run in _FIGURES.finditer(text):
        if run.start() < start < run.end():
            negative = any(found.end("minus") == run.start() for found in numbers)
            return "-" * negative + text[run.start() : end]
    return None


def _value(found: re.Match[str]) -> str | None:
    sign = -1 if found["minus"] else 1
    if top := found["top"] or found["over"]:
        bottom = Fraction(found["bottom"] or found["under"])
        if not bottom:
            return None
        part = Fraction(top) / bottom
        return rational(sign * (part + int(found["units"] or 0) if 0 < part < 1 else part))
    if found["base"]:
        base = Fraction(found["base"])
        return rational(sign * base ** int(found["power"])) if base else "0"
    whole = "1" if found["tens"] else found["whole"].replace(",", "")
    places, exponent = found["places"] or "", found["tens"] or found["exponent"] or "0"
    scale = _SCALES.get(found["scale"], 0)
    if len(exponent) > 5 or abs(int(exponent)) > MAX_EXPONENT:
        return f"{decimal(sign < 0, whole, places, scale)}e{exponent.lstrip('+')}"
    return decimal(sign < 0, whole, places, int(exponent) + scale)


def _in_words(text: str) -> str | None:
    """Read a whole number in English words, where it opens the phrase: `twenty-one apples`."""
    total, group, seen = 0, 0, False
    words = re.findall(r"[^\W\d]+", text)[:40]
    sign = -1 if words[:1] in (["minus"], ["negative"]) else 1
    for word in words[sign < 0 :]:
        if word in SMALL_NUMBERS:
            room = group % 100
            if room and not (room >= 20 and room % 10 == 0 and SMALL_NUMBERS[word] < 10):
                return None
            group += SMALL_NUMBERS[word]
        elif seen and word == "hundred":
            group *= 100
        elif seen and word in _SCALES:
            total, group = total + group * 10 ** _SCALES[word], 0
        elif word in ("point", "of", "half", "third", "thirds", "quarter", "fourth", "fifth"):
            return None
        elif not (seen and word in ("and", "a")):
            break
        seen = True
    return str(sign * (total + group)) if seen else None
