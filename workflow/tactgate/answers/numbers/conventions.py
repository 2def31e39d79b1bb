"""Apply the conventions in which a model, or gold, writes numbers and dates."""

import re

from tactgate.answers.dates import find_date
from tactgate.answers.kinds import read_answer
from tactgate.answers.reading import Reading
from tactgate.base.structs import Struct

# A decimal comma and a decimal point read these numbers differently: 2,5 and 12.000 and 1.250,75.
DECIMAL_COMMA = re.compile(
    r"(?<![0-9.,])(?:[1-9][0-9]{0,2}(?:\.[0-9]{3})++(?:,[0-9]++)?|[0-9]++,[0-9]++)(?![.,]?[0-9])"
)
_TO_DECIMAL_POINT = str.maketrans({".": None, ",": "."})
RATING = re.compile(
    r"(?P<score>[0-9]+(?:[.,][0-9]+)?)\W{0,2}"
    r"(?: ?/ ?| (?:[^\W\d]+ ){1,3})(?P<top>[0-9]+)\b(?![/.,][0-9])"
)


class Conventions(Struct, frozen=True, omit_defaults=True):
    """Conventions say how numbers and dates are written. They are fitted on dev and frozen."""

    decimal_comma: bool = False  # whether 1.250,5 is 1250.5
    day_first: bool | None = None  # whether 03/04/2031 is in April; None where dev cannot tell
    out_of: int | None = None  # the top of a rating scale: with 5, `4/5` and `4 out of 5` are 4

    def rewrite(self, text: str) -> str:
        """Write the numbers of a text as the default conventions have them."""
        if self.out_of and (rating := RATING.match(text)) and int(rating["top"]) == self.out_of:
            text = rating["score"]
        if self.decimal_comma:
            text = text.replace("{,}", ",")
            text = DECIMAL_COMMA.sub(lambda found: found[0].translate(_TO_DECIMAL_POINT), text)
        return text

    def read(self, spelling: str, kind: str) -> Reading | None:
        """Read a spelling under these conventions, for a kind that needs nothing else from dev."""
        if kind == "date":
            return find_date(spelling, self.day_first) or read_answer(spelling, "plain")
        if kind != "number":
            return read_answer(spelling, kind)
        reading = read_answer(self.rewrite(spelling), kind)
        if reading and self.decimal_comma and DECIMAL_COMMA.search(reading.shown):
            # Shipped as 1.1250, the value 1.125 cannot be read again as 1125.
            return reading._replace(shown=re.sub(r"\.[0-9]{3}\b", r"\g<0>0", reading.shown))
        return reading
