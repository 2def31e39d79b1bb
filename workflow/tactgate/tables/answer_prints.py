"""Hash each item's commonest answer, which tends to survive drawing its samples again.

Ledgers store the hashes, so the method never changes. It takes items with answers as spelled.
"""

import numpy as np
import pyarrow.compute as pc

from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables.content_prints import marked_answers
from tactgate.tables.fingerprints import fingerprint
from tactgate.tables.items import Items


def modal_answer_prints(items: Items) -> Array:
    """Hash letters and digits only. Give 0 where no answer recurs in a quarter of the samples."""
    samples, prints = items.samples, np.zeros(len(items), np.uint32)
    bare = pc.replace_substring_regex(marked_answers(items), r"[^\pL\pN]+", "")
    spelled = (fingerprint(pc.utf8_lower(bare)).astype(np.uint32) | 1).astype(np.int64)
    for block, rows in ragged.blocks(samples.sizes):
        sizes, spelling = samples.sizes[block], samples.spelling[rows]
        answered = spelling >= 0
        pairs = np.sort((ragged.owners(sizes)[answered] << 32) + spelled[spelling[answered]])
        starts, counts = ragged.runs(ragged.run_heads(pairs))
        distinct = np.bincount(pairs[starts] >> 32, minlength=len(sizes))
        best = ragged.segment_max((counts << 32) + (pairs[starts] & 0xFFFFFFFF), distinct, 0)
        prints[block] = (best & 0xFFFFFFFF) * (best >> 32 >= np.maximum(2, sizes / 4))
    return prints
