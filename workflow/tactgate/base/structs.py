"""The base of every typed, frozen value that is stored as JSON."""

from types import UnionType
from typing import Any, TypeVar, overload

import msgspec

from tactgate.base.errors import InputError

T = TypeVar("T")


class Struct(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """Immutable, and strict as it loads: an unknown key or a wrong type is an error."""


def as_json(value: Any) -> Any:
    """Parts as dicts and lists, ready for JSON."""
    return msgspec.to_builtins(value, enc_hook=lambda number: number.item())


@overload
def from_json(value: Any, kind: type[T]) -> T: ...
@overload
def from_json(value: Any, kind: UnionType) -> Any: ...
def from_json(value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
