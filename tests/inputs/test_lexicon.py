import random

import pyarrow as pa
import pytest

from tactgate.answers import KINDS, Reading, read_answer
from tactgate.lexicon import Lexicon

PIECES = ["a", "B", "e", "E", "0", "1", "50", ".", "-", "_", " ", "$", ",", "\n", "The", "é", "inf"]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "math"])
def test_reading_in_bulk_is_reading_one_by_one(kind):
    rng = random.Random(0)
    spellings = sorted({"".join(rng.choices(PIECES, k=rng.randint(1, 5))) for _ in range(8000)})
    rows = Lexicon(kind).read(pa.array(spellings)).to_pylist()
    in_bulk = [None if row["key"] is None else Reading(**row) for row in rows]
    assert in_bulk == [read_answer(spelling, kind) for spelling in spellings]
