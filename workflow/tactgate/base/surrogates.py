"""Make text valid for UTF-8. This is kept out of `values`, which would load NumPy."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Replace each half of a surrogate pair, which JSON can spell but UTF-8 cannot hold."""
    try:
        if not text.isascii():
            text.encode()  # many times faster than the search
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text
