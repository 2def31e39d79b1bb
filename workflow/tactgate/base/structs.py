"""Define the base class of every typed, frozen value that is stored as JSON."""

from types import UnionType
from typing import Any, TypeVar, overload

import msgspec

from tactgate.base.errors import InputError

T = TypeVar("T")


class Struct(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """A struct is immutable and loads strictly: an unknown key or a wrong type is an error."""


def as_json(value: Any) -> Any:
    """Convert structs and NumPy numbers to the built-in types that JSON can hold."""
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
