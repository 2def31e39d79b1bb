"""Grade sentences by whether they assert an accepted answer, as whole words."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from tactgate.answers.text.assertions import asserted
from tactgate.answers.text.words import phrase
from tactgate.stats.ragged import Array
from tactgate.tables.grade_lookup import among, pack
from tactgate.tables.items import Items


def asserts_gold(
    items: Items, item: Array, spelling: Array, gold_item: Array, gold: pa.Array
) -> Array:
    """Return which (item, spelling) pairs are right. An answer's spellings are graded alike."""
    sought = defaultdict(list)
    for owner, accepted in zip(gold_item.tolist(), gold.to_pylist(), strict=True):
        if wanted := phrase(accepted):
            sought[owner].append(wanted)
    given = zip(item.tolist(), items.shown(spelling).to_pylist(), strict=True)
    holds = np.array(
        [bool(at in sought and asserted(text, sought[at])) for at, text in given], bool
    )
    answer = pack(item, items.samples.key_of[spelling])
    return among(answer, np.sort(answer[holds]))
