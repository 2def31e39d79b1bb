"""Split off the unit that follows a mathematical answer."""

import re

# Short units must be listed, because `2 xy` is a product. Any longer word, set apart, is one.
_SHORT = "mm|cm|km|mg|kg|ml|mL|ft|yd|mi|lbs?|oz|hrs?|min|mph|deg|rad|day|sq"
_WORD = rf"(?:{_SHORT}|(?<=[ /])[a-zA-Z]{{4,}}+)(?![a-zA-Z])"
_POWER = r"(?:\^[23]|\^\{[23]\})?"
_UNIT = re.compile(
    rf"(?:%|° ?[CF]|°? ?\\text\{{[^{{}}0-9]*+\}}{_POWER}"
    rf"|(?<=[0-9}}) ]){_WORD}{_POWER}(?:[ /](?:per|in|[hms]|{_WORD}){_POWER}){{0,3}}"
    rf"|(?<=\\pi ){_WORD}|(?<=[0-9] )(?:in|[mgsL]){_POWER}(?:/[hs]{_POWER})?)$"
)
# These words change or qualify the value, so the number alone is not the answer.
_NOT_A_UNIT = re.compile(
    r"\b(?:hundred|thousand|[mb]illion|trillion|dozen|half|halves|third|quarter|fourth|fifth|tenth"
    r"|squared$|cubed$|factorial|or|not|more|less|fewer|if|for|where|mod)s?\b|[萬万億亿]"
)
_PLURAL = re.compile("(?<=ch)es$|s$")
_SAME = {"percent": "%", "degree": "", "deg": "", "dollar": ""}


def split_unit(text: str) -> tuple[str, str]:
    """Split plain LaTeX into a quantity and its unit. Degrees and dollars count as no unit."""
    found = _UNIT.search(text)
    quantity = text[: found.start()].strip() if found else ""
    if not found or not re.search(r"[0-9]|\\pi", quantity):
        return text, ""
    unit = " ".join(re.sub(r"\\text|[{}.]", "", found[0]).split()).replace("° ", "°")
    if _NOT_A_UNIT.search(unit.lower()):
        return text, ""
    # Case tells mW from MW, but not Cents from cents.
    unit = re.sub("[a-zA-Z]{4,}", lambda word: _PLURAL.sub("", word[0].lower()), unit)
    return quantity, _SAME.get(unit, unit)
