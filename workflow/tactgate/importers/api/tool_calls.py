"""Read a forced tool call, which is a common way to get a JSON record from a model."""

import json
from collections.abc import Sequence


def forced_record(text: str | None, arguments: Sequence[object]) -> str | None:
    """Return the record in a reply that is one tool call and nothing else, as JSON text.

    `text` is the reply's content, and `arguments` has those of each of its calls, as JSON text or
    as an object. A reply with words of its own, or with several calls, is waiting for the tools'
    results, and gives None. So do arguments that are not a whole object.
    """
    if (text and text.strip()) or len(arguments) != 1:
        return None
    (given,) = arguments
    try:
        written = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        record = json.loads(written, strict=False)
    except (ValueError, RecursionError):
        return None
    return written if isinstance(record, dict) and record else None
