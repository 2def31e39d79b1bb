"""Recognise gold that is a worked solution or a list. The regexes suit both RE2 and `re`."""

import re

WORKED_SOLUTION = r"####|\\boxed|\\fbox"
_MEMBER = r"""(?:"[^"]*"|'[^']*'|[^\s,"'\[\]][^,\[\]]*)"""
LIST = rf"^\s*\[\s*{_MEMBER}(?:\s*,\s*{_MEMBER}|\s+'[^']*')*\s*\]\s*$"  # NumPy writes no commas


def members(gold: str) -> list[str]:
    """Return the members of gold that matches `LIST`, without their quotes."""
    found = re.findall(_MEMBER, gold.strip()[1:-1])
    return [text[1:-1] if text[0] in "\"'" else text.strip() for text in found]
