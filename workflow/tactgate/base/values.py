"""Read a Python value as a table's cell. `intake/cells.py` does the same for whole columns."""

import datetime
import decimal
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tactgate.base.errors import InputError, few
from tactgate.base.limits import MAX_ANSWER_CHARS, MAX_ID_CHARS, MAX_SAMPLES_PER_ITEM
from tactgate.base.surrogates import encodable

WHOLE = r"^(-?[0-9]+)\.00?$"
NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?$"
NOT_A_NUMBER = r"^(|-|#?n/?a|<na>|[+-]?nan|null|none|[+-]?inf(inity)?)$"
UNCLEAR_SCALE = "mixes percentages with numbers above 1, so its scale is unclear"
NEAR_INFINITY = 1e30  # programs write such numbers in place of an infinity
INEXACT = "holds floats too large to be exact; store them as text"

_PLAIN_NUMBERS = {float, int, np.float64, type(None)}


def text(value: Any) -> str | None:
    """Return a cell as text: `18` for 18.0, JSON for a list or an object, and None if missing."""
    if isinstance(value, str):
        return encodable(value)
    try:
        plain = _plain(value)
        if isinstance(plain, float):
            return repr(plain).removesuffix(".0")
        if plain is None or isinstance(plain, str):
            return plain
        return str(plain) if type(plain) is int else text(json.dumps(plain, ensure_ascii=False))
    except RecursionError:
        raise InputError("a value is nested too deeply") from None


def _plain(value: Any) -> Any:
    """Convert a value to JSON's own types."""
    match value:
        case int() if value.bit_length() > 10_000:  # `str` refuses these
            return str(decimal.Decimal(value))
        case None | str() | int():
            return value
        case float() | np.floating():
            return None if value != value else float(str(value))
        case Mapping():
            return {str(key): _plain(member) for key, member in value.items()}
        case list() | tuple():
            return [_plain(member) for member in value]
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case _ if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
            return None
        case datetime.date() | datetime.time() | datetime.timedelta():
            return str(value).removesuffix(" 00:00:00")
        case decimal.Decimal():
            return None if value.is_nan() else str(value)
        case _ if hasattr(value, "as_py"):  # an Arrow scalar
            return _plain(value.as_py())
        case _ if type(value).__name__ in ("Fraction", "UUID"):
            return str(value)
    raise InputError(f"{few([value])} is not text, a number, a list or an object")


def listed(name: str, values: Any) -> list[Any]:
    """Return a list, an array or a column of per-sample values as a list, and refuse all else."""
    if type(values) is not list:
        single = isinstance(values, str | bytes | bytearray | memoryview | Mapping | Set)
        if single or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
            kind = type(values).__name__
            raise InputError(f"{name} must be a list with one value a sample, not {kind}")
        values = [value for value, _ in zip(values, range(MAX_SAMPLES_PER_ITEM + 1), strict=False)]
    if len(values) > MAX_SAMPLES_PER_ITEM:
        raise InputError(f"{name} must be a list of at most {MAX_SAMPLES_PER_ITEM:,} samples")
    return values


def texts(name: str, values: Any) -> list[str | None]:
    """Return each sample's text without a length limit, as whole completions need."""
    return [v if type(v) is str and v.isascii() else text(v) for v in listed(name, values)]


def answer_texts(answers: Any) -> list[str | None]:
    """Return each sample's answer as spelled, or None where it is missing, empty or too long."""
    return [a if a and len(a) <= MAX_ANSWER_CHARS else None for a in texts("answers", answers)]


def label(value: Any, name: str = "a label") -> str | None:
    """Return an id, group or model as trimmed text, or None if blank. 7, "7" and 7.0 give "7"."""
    if (
        isinstance(value, float | np.floating)
        and abs(float(value)) >= 2 / np.finfo(type(value)).eps
    ):
        raise InputError(f"{name} {INEXACT}: {value}")
    cell = (text(value) or "").strip()
    if len(cell) > MAX_ID_CHARS:
        raise InputError(f"{name} has over {MAX_ID_CHARS:,} characters: {few([cell])}")
    return (re.sub(WHOLE, r"\1", cell) if cell.endswith((".0", ".00")) else cell) or None


def are_strays(bad: int, good: int) -> bool:
    """Return whether non-numeric cells are so rare that they are at fault, and not the column."""
    return bad <= math.ceil(good / 20)


def _folded(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower()


def numbers(name: str, values: Any) -> NDArray[np.float64]:
    """Return the values as floats, with NaN where missing. Text may be `85%` (0.85) or `0,85`."""
    values = listed(name, values)
    if _PLAIN_NUMBERS.issuperset(map(type, values)):
        return np.array(values, dtype=float)
    result, percent, bad = np.full(len(values), np.nan), np.zeros(len(values), dtype=bool), []
    for at, value in enumerate(values):
        if isinstance(value, int | float | np.number | np.bool_):
            result[at] = value
        elif not re.match(NOT_A_NUMBER, cell := _folded(text(value) or "")):
            figure = cell.rstrip("% ").replace(",", ".").replace("\u2212", "-")
            if re.match(NUMBER, figure):
                result[at], percent[at] = float(figure), cell.endswith("%")
            else:
                bad.append(value)
    if not are_strays(len(bad), int((result == result).sum())):
        raise InputError(f"{name!r} must hold numbers: {few(bad)}")
    if percent.any() and ((result > 1) & (result < NEAR_INFINITY) & ~percent).any():
        raise InputError(f"{name!r} {UNCLEAR_SCALE}")
    return np.where(percent, result / 100, result)
