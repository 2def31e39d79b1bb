"""Add and remove the apostrophe that keeps a spreadsheet from running or respelling a text."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base.output import FORMULA_STARTS

_FORMULA = rf"^(\s*[{re.escape(''.join(FORMULA_STARTS))}]|')"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FILLER = rf"([\pP\pZ\p{{Sc}}+etz年月日時时分秒]|[ap]m?|{_MONTH})"
# A spreadsheet would read these as a number, date, time or truth value, and save them respelled.
_VALUE = rf"(?i)^({_FILLER}*\p{{Nd}}(\p{{Nd}}|{_FILLER})*|true|false)$"
_KEPT_NUMBER = r"^(0|-?[1-9]\d{0,10}|-?(0|[1-9]\d{0,5})\.\d{0,3}[1-9])$"


def _at_risk(text: pa.Array) -> pa.Array:
    altered = pc.or_(*(pc.match_substring_regex(text, each) for each in (_FORMULA, _VALUE)))
    return pc.and_not(altered, pc.match_substring_regex(text, _KEPT_NUMBER))


def escape_cells(text: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would run or respell."""
    return pc.if_else(_at_risk(text), pc.binary_join_element_wise("'", text, ""), text)


def unescape_cells(text: pa.Array) -> pa.Array:
    """Take off the apostrophes that `guarded` would have put on."""
    rest = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(pc.and_(pc.starts_with(text, "'"), _at_risk(rest)), rest, text)
