"""Find the items of a study that are evidently one item under several ids."""

import numpy as np
import pyarrow as pa

from tactgate.stats import ragged
from tactgate.stats.ragged import Array
from tactgate.tables import content_prints
from tactgate.tables.items import Items

# Samples below `content_prints.EVIDENT_BITS` also reveal copies, once enough items share them.
MIN_SHARED_BITS = 16
TEMPLATE_ITEMS = 5  # fewer items with one question are copies, whatever they answer


def content_columns(items: Items) -> dict[str, Array]:
    """Return each item's two content hashes, and the other columns that `find_copies` needs."""
    prints, bits = content_prints.sample_prints(items)
    question = content_prints.question_prints(items.question)
    usual, share = np.zeros(len(items), np.uint64), np.zeros(len(items), np.float32)
    if question.any():
        samples = items.samples
        answered = samples.spelling >= 0
        item = ragged.owners(samples.sizes)[answered]
        code, count = _commonest(item, samples.spelling[answered], len(items))
        usual = content_prints.spelling_prints(items)[code]
        share[:] = ragged.divide(count, np.bincount(item, minlength=len(items)))
    return {
        "question_print": question,
        "samples_print": prints * (bits >= content_prints.EVIDENT_BITS),
        "weak_print": prints,
        "bits": bits.astype(np.float32),
        "usual_answer": usual,
        "usual_share": share,
    }


def _commonest(owner: Array, code: Array, owners: int) -> tuple[Array, Array]:
    """Return each owner's commonest code (the highest on a tie) and its count, or -1 and 0."""
    pairs = np.sort((owner << 32) + code)
    starts, counts = ragged.runs(ragged.run_heads(pairs))
    sizes = np.bincount(pairs[starts] >> 32, minlength=owners)
    best = ragged.segment_max((counts << 32) + (pairs[starts] & 0xFFFFFFFF), sizes, 0)
    return np.where(sizes > 0, best & 0xFFFFFFFF, -1), best >> 32


def _shared(prints: Array) -> tuple[Array, Array, Array]:
    """Return the rows that share a nonzero hash, each row's cluster, and each cluster's size."""
    ordered = np.sort(prints[prints != 0])
    rows = np.flatnonzero(np.isin(prints, ordered[~ragged.run_heads(ordered)]))
    _, cluster, sizes = np.unique(prints[rows], return_inverse=True, return_counts=True)
    return rows, cluster, sizes


def _by_question(roster: pa.Table) -> tuple[Array, Array, Array]:
    """Return the rows that are copies by question, their clusters, and the templates' rows.

    Copies agree with each other about as well as each does with itself. Templates do not.
    """
    rows, cluster, sizes = _shared(roster["question_print"].to_numpy())
    usual = np.unique(roster["usual_answer"].to_numpy()[rows], return_inverse=True)[1]
    agreeing = _commonest(cluster, usual, len(sizes))[1]
    expected = np.bincount(cluster, roster["usual_share"].to_numpy()[rows], len(sizes))
    unrelated = (agreeing < 0.8 * expected - np.sqrt(sizes) / 2) | (agreeing * 20 < sizes)
    template = ((sizes >= TEMPLATE_ITEMS) & (unrelated | (2 * sizes > len(roster))))[cluster]
    return rows[~template], cluster[~template], rows[template]


def _by_samples(roster: pa.Table) -> tuple[Array, Array]:
    """Return the rows that share their samples beyond chance, and their clusters.

    Among n items, m share samples of b bits by chance with probability below n^m / 2^(m-1)b.
    """
    bits = roster["bits"].to_numpy()
    rows, cluster, sizes = _shared(roster["weak_print"].to_numpy() * (bits >= MIN_SHARED_BITS))
    bits, sizes = bits[rows], sizes[cluster]
    unlikely = (sizes - 1) * bits - sizes * np.log2(len(roster)) >= content_prints.EVIDENT_BITS
    same = unlikely | (bits >= content_prints.EVIDENT_BITS)
    return (same.any() and _by_repetition(roster)) or (rows[same], cluster[same])


def _by_repetition(roster: pa.Table) -> tuple[Array, Array] | None:
    """Cluster even low-information samples if nearly all occur equally often, or return None.

    The whole set was then copied. Samples that occur a multiple of that often stay several items.
    """
    rows, cluster, sizes = _shared(roster["weak_print"].to_numpy())
    times = np.bincount(sizes).argmax()
    if (sizes == times).sum() < max(5, 0.6 * (len(sizes) + len(roster) - len(rows))):
        return None
    order = np.lexsort((roster["fingerprint"].to_numpy()[rows], cluster))
    rank = ragged.spans(np.zeros_like(sizes), sizes)
    whole = (roster["bits"].to_numpy()[rows[order]] >= MIN_SHARED_BITS) & (rank > 0)
    return rows[order], ((rank % times == 0) & ~whole).cumsum()


def find_copies(roster: pa.Table) -> tuple[Array, Array, Array]:
    """Return the rows that have a copy, each such row's family, and a mask of the templates."""
    asked, question, templates = _by_question(roster)
    sampled, samples = _by_samples(roster)
    family, before = np.arange(len(roster)), np.zeros(0, dtype=int)
    while not np.array_equal(family, before):  # a copy of a copy joins the same family
        before = family.copy()
        for rows, cluster in ((asked, question), (sampled, samples)):
            lowest = np.full(cluster.max(initial=-1) + 1, len(roster))
            np.minimum.at(lowest, cluster, family[rows])
            family[rows] = lowest[cluster]
        family = family[family]
    copies, template = np.union1d(asked, sampled), np.zeros(len(roster), dtype=bool)
    template[templates] = True
    return copies, family[copies], template
