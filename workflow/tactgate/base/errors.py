"""Define `InputError`, the one error that users are meant to see, and word its messages."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

ERROR_PREFIX = "tactgate: error: "


class InputError(ValueError):
    """A file, a setting or an argument cannot be used. The message names it and the cause.

    Commands print the message without a traceback.

    Example:
        >>> import tactgate
        >>> try:
        ...     tactgate.Policy.load("nowhere")
        ... except tactgate.InputError as error:
        ...     print(error)
        nowhere: cannot read the policy (No such file or directory)
    """


def few(values: Iterable[object], most: int = 5) -> str:
    """Quote the first few values for a message, each cut to a readable length."""
    head = [repr(value) for value in islice(values, most + 1)]
    shown = [text if len(text) <= 60 else text[:57] + "..." for text in head[:most]]
    return ", ".join(shown) + (", ..." if len(head) > most else "")


@contextmanager
def error_prefix(source: object) -> Iterator[None]:
    """Put the name of a file in front of any InputError from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Exit with the message alone. Snakemake would print a traceback for anything but an exit."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
