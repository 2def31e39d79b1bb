"""Recognise units of measurement. The `number` kind ignores a unit, but two units never agree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from tactgate.answers.numbers.numerals import plain_commas
from tactgate.answers.reading import Reading
from tactgate.answers.text.normalisation import fold, unwrap

_PREFIXES = """G/giga M/mega k/kilo/千 d/deci/dezi c/centi/zenti/厘 m/milli/mili/毫
mc/μ/u/micro/mikro/微 n/nano"""
_METRIC = """g/gram/gramm/gramme/gramo/克 m/meter/metre/mètre/metro/米 l/liter/litre/litro/升 w/watt
s/sec/second/sekunde/seconde/segundo/秒 wh v/volt hz/hertz b/byte j/joule pa/pascal mol
cal/calorie"""
_OTHERS = """cm/公分 m/公尺 km/公里 kg/kilo/公斤 inch/inche ft/foot/feet yd/yard mi/mile lb/pound
oz/ounce ton/tonne gallon/gal quart pint cup tsp/teaspoon tbsp/tablespoon mph kph iu meq tb ma
amp/ampere min/minute/minuten/minuto/分钟/分鐘 h/hr/hour/stunde/stunden/heure/hora/小时/小時
day/tag/tage/jour/día/天 week/wk/woche/wochen month/monat/monate year/yr/jahr/jahre/año/年
%/percent/prozent °c/celsius °f/fahrenheit am pm cent/¢ $/dollar/usd/美元 €/euro/eur £/gbp
¥/yen/jpy/円 ₹/rupee/inr chf/franken cad aud cny/yuan/rmb/元 krw/원"""
_NUMBER = re.compile(r"(?P<before>[^\W\d]+ ?|[$€£¥₹] ?)?-?[0-9][0-9.,' ]*+(?=[^0-9]*$)")
_AFTER = re.compile(
    r"(?:\\text\{ ?|\\)?(?P<name>[%$€£¥₹¢]|° ?[cf]|[^\W\d_]+)(?P<per> ?/ ?\w+|[²³])?"
)
_CURRENCIES = ("$", "€", "£", "¥", "₹", "chf", "cad", "aud", "cny", "krw", "cent")


@cache
def _names() -> dict[str, str]:
    """Map each name of a unit to its symbol. Case is lost, so MB and mb are one unit."""
    prefixes = [names.lower().split("/") for names in _PREFIXES.split()]
    known: dict[str, str] = {}
    for unit, *words in (names.split("/") for names in _METRIC.split()):
        known |= dict.fromkeys((unit, *words), unit)
        for prefix, *others in prefixes:
            known |= {short + unit: prefix + unit for short in (prefix, *others)}
            known |= {long + word: prefix + unit for long in others for word in words}
    return known | {n: names.split("/")[0] for names in _OTHERS.split() for n in names.split("/")}


def _symbol(name: str) -> str:
    name = name.replace(" ", "")
    return _names().get(name) or _names().get(name.removesuffix("s"), "")


@lru_cache(maxsize=1 << 15)
def unit_of(spelling: str) -> str:
    """Return the symbol of the well-known unit beside the last number, if there is one.

    >>> unit_of("5 Milligrams"), unit_of("CHF 4'500"), unit_of("5 apples")
    ('mg', 'chf', '')
    """
    if spelling.replace(".", "").isdecimal():
        return ""
    text = fold(plain_commas(unwrap(spelling[-100:])))
    if not (number := _NUMBER.search(text)):
        return ""
    after = _AFTER.match(text, number.end())
    if after and (symbol := _symbol(after["name"])):
        return symbol + (after["per"] or "").replace(" ", "")
    return symbol if (symbol := _symbol(number["before"] or "")) in _CURRENCIES else ""


def with_unit(reading: Reading, unit: str) -> Reading:
    """Return a number's reading with the unit in its key. Gold may still leave the unit out."""
    return Reading(f"{reading.key} [{unit}]", f"{reading.shown} {unit}", reading.key)


def outvoted_units(given: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    """Return the (key, unit) pairs among an item's samples that must be separate answers.

    Samples of one number agree if they name no unit, or the unit that most of them name.
    """
    units = defaultdict[str, Counter[str]](Counter)
    for key, unit in sorted(given):
        units[key].update([unit] if unit else [])
    for each in units.values():
        if each.keys().isdisjoint(_CURRENCIES[1:]):  # A dollar sign may just fence LaTeX.
            del each["$"]
    return {(key, unit) for key, each in units.items() for unit, _ in each.most_common()[1:]}
