"""Convert a column to the type that its role needs, or name the cells that prevent it.

Each function gives what `base/values.py` gives for the same cells one at a time.
"""

from collections.abc import Mapping
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.base import values
from tactgate.base.errors import InputError, error_prefix, few
from tactgate.base.limits import MAX_ID_CHARS

FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), 1)
FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), 0)


def any_true(mask: pa.Array) -> bool:
    return bool(pc.any(mask).as_py())


def is_list(column: pa.Array) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def refuse(name: str, column: pa.Array, bad: pa.Array, cause: str) -> None:
    if any_true(bad):
        found = pc.unique(column.filter(bad))[:6].to_pylist()
        raise InputError(f"column {name!r} {cause}: {few(found)}")


def column_of(cells: list[Any]) -> pa.Array:
    """Make a column of Python values. It keeps a simple type that all share, or else holds text."""
    kinds = set(map(type, cells)) - {type(None)}
    with suppress(UnicodeError, OverflowError):
        if kinds <= {str}:
            return pa.array(cells, pa.string())
        if kinds in ({float}, {int}, {bool}):
            return pa.array(cells)
        if kinds <= {list, np.ndarray}:
            lists = [cell.tolist() if type(cell) is np.ndarray else cell or [] for cell in cells]
            members = list(chain.from_iterable(lists))
            if set(map(type, members)) - {type(None)} in ({str}, {float}, {int}):
                offsets = list(accumulate(map(len, lists), initial=0))
                absent = pa.array([cell is None for cell in cells])
                return pa.LargeListArray.from_arrays(offsets, pa.array(members), mask=absent)
    return pa.array(map(values.text, cells), pa.string())


def as_text(name: str, column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_nested(kind) or pa.types.is_temporal(kind):
        cells = column.to_pylist()
        with error_prefix(f"column {name!r}"):
            if pa.types.is_map(kind):
                cells = [cell if cell is None else dict(cell) for cell in cells]
            return pa.array(map(values.text, cells), pa.string())
    if pa.types.is_floating(kind):
        return _float_texts(column)
    if isinstance(kind, pa.BaseExtensionType):
        return pa.array(map(values.text, column.to_pylist()), pa.string())
    try:
        text = column.cast(pa.string())
        text.validate(full=True)
    except pa.ArrowInvalid:  # a character was cut in two
        cells = column.cast(pa.binary()).to_pylist()
        text = pa.array([c if c is None else c.decode(errors="replace") for c in cells])
    return text


def _float_texts(column: pa.Array) -> pa.Array:
    text = pc.if_else(pc.is_nan(column), None, column.cast(pa.string()))
    size = pc.abs(column.cast(pa.float64()))
    # Only here do Arrow and Python differ on when to write an exponent.
    odd = pc.or_(pc.greater(size, 1e9), pc.and_(pc.less(size, 1e-3), pc.greater(size, 0)))
    if not any_true(odd := odd.fill_null(False)):
        return text
    written = [values.text(float(cell)) for cell in text.filter(odd).to_pylist()]
    return pc.replace_with_mask(text, odd, pa.array(written))


def as_label(name: str, column: pa.Array) -> pa.Array:
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if pa.types.is_floating(column.type):
        exact = 2.0 ** (53 if column.type == pa.float64() else 24)
        refuse(name, column, pc.greater_equal(pc.abs(column), exact), values.INEXACT)
    text = pc.utf8_trim_whitespace(as_text(name, column))
    lengths = pc.min_max(pc.binary_length(text))
    if (lengths["max"].as_py() or 0) > MAX_ID_CHARS:
        too_long = pc.greater(pc.utf8_length(text), MAX_ID_CHARS)
        refuse(name, text, too_long, f"has values over {MAX_ID_CHARS:,} characters")
    if any_true(pc.or_(pc.ends_with(text, ".0"), pc.ends_with(text, ".00"))):
        text = pc.replace_substring_regex(text, values.WHOLE, r"\1")
    return without_blanks(text) if lengths["min"].as_py() == 0 else text


def without_blanks(text: pa.Array) -> pa.Array:
    blank = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(blank, None, text) if any_true(blank) else text


def as_number(name: str, column: pa.Array, strict: bool = False) -> pa.Array:
    """Return floats, null or NaN where missing. Unless `strict`, a stray non-number is missing."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return column.cast(pa.float64(), safe=False)
    if is_list(column):
        raise InputError(f"column {name!r} has type {kind}; it must hold numbers")
    typed = without_blanks(as_text(name, column))
    with suppress(pa.ArrowInvalid):
        return typed.cast(pa.float64())
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(typed, "NFKC")))
    text = pc.if_else(pc.match_substring_regex(text, values.NOT_A_NUMBER), None, text)
    percent = pc.ends_with(text, "%")
    text = pc.utf8_rtrim(text, "% ")
    text = pc.replace_substring(pc.replace_substring(text, ",", "."), "\u2212", "-")
    good = pc.match_substring_regex(text, values.NUMBER)
    if strict or not values.are_strays(good.false_count, good.true_count):
        refuse(name, typed, pc.invert(good), "must hold numbers")
    numbers = pc.if_else(good, text, None).cast(pa.float64())
    if not any_true(pc.and_(percent, good)):
        return numbers
    large = pc.and_(pc.greater(numbers, 1), pc.less(numbers, values.NEAR_INFINITY))
    refuse(name, typed, pc.and_not(large, percent), values.UNCLEAR_SCALE)
    return pc.if_else(percent, pc.divide(numbers, 100.0), numbers)


def as_index(name: str, column: pa.Array) -> pa.Array:
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if (pc.min(index := column.cast(pa.int32())).as_py() or 0) >= 0:
            return index
    numbers = as_number(name, column, strict=True)
    numbers = pc.if_else(pc.is_nan(numbers), None, numbers)
    bad = pc.or_(pc.less(numbers, 0), pc.greater(numbers, 2**31 - 1))
    bad = pc.or_(bad, pc.not_equal(pc.floor(numbers), numbers))
    refuse(name, column, bad, "must hold whole numbers from 0 to 2,147,483,647")
    return numbers.cast(pa.int32())


def as_choice(name: str, column: pa.Array, codes: Mapping[str, int], expected: str) -> pa.Array:
    """Return the code of each cell's word, whatever its letter case, or null for a blank."""
    encoded = as_text(name, column).dictionary_encode()
    words = [word.strip().casefold() for word in encoded.dictionary.to_pylist()]
    if unknown := [word for word in words if word and word not in codes]:
        raise InputError(f"column {name!r} must hold {expected}: {few(unknown)}")
    return pa.array([codes.get(word) for word in words], pa.int8()).take(encoded.indices)
