"""Compute prints: hashes of an item's content, which recognise the item under another id.

Ledgers store prints, so the method never changes. It takes items with answers as spelled.
"""

import hashlib
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reading import REPLY
from tactgate.stats import ragged
from tactgate.stats.candidates import NO_PRIMARY
from tactgate.stats.ragged import Array
from tactgate.tables.fingerprints import fingerprint, mix
from tactgate.tables.items import Items, flags

EVIDENT_BITS = 32
_BITS_A_VALUE = 10
_LOW = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)


def content_prints(items: Items) -> Array:
    """Return each item's prints of its question and its samples, or 0 where one is inconclusive."""
    prints, bits = sample_prints(items)
    return np.column_stack([question_prints(items.question), prints * (bits >= EVIDENT_BITS)])


def question_prints(questions: pa.Array) -> Array:
    """Hash each question, ignoring letter case and spacing."""
    prints = np.zeros(len(questions), dtype=np.uint64)
    if questions.null_count < len(questions):
        digests = b"".join(map(_digest, questions.drop_null().to_pylist()))
        prints[flags(questions.is_valid())] = np.frombuffer(digests, "<u8")
    return prints


def _digest(question: str) -> bytes:
    words = " ".join(unicodedata.normalize("NFC", question).casefold().split())
    return hashlib.sha256(words.encode()).digest()[:8] if words else bytes(8)


def marked_answers(items: Items) -> pa.Array:
    """Return each spelling without the reply that it keeps after a marked answer."""
    spellings = items.vocabulary.field("shown")
    if not pc.any(pc.match_substring(spellings, REPLY)).as_py():
        return spellings
    return pc.replace_substring_regex(spellings, f"(?s)^([^{REPLY}]+){REPLY}.*", r"\1")


def spelling_prints(items: Items) -> Array:
    """Hash each spelling. The last two entries serve the codes NO_PRIMARY and NO_ANSWER."""
    return np.append(fingerprint(marked_answers(items)), np.array([1, 2], np.uint64))


def sample_prints(items: Items) -> tuple[Array, Array]:
    """Hash each item's samples in any order, and give a low, capped estimate of their bits.

    Only what varies within the item counts: its distinct spellings, and the distinct confidences
    of its richest channel. However long or precise a repeated value is, it may be a constant.
    """
    samples, spelled = items.samples, spelling_prints(items)
    worth = _spelling_bits(marked_answers(items))
    prints = np.where(samples.primary == NO_PRIMARY, 0, mix(~spelled[samples.primary]))
    bits = np.zeros(len(items))
    for block, rows in ragged.blocks(samples.sizes):
        sizes, spelling = samples.sizes[block], samples.spelling[rows]
        owner = ragged.owners(sizes).astype(np.uint64) << _HALF
        answer = spelled[spelling]
        each, richest = answer.copy(), np.zeros(len(sizes))
        for values in samples.confidence.values():
            rounded = values[rows].astype(np.float32) + np.float32(0)  # This turns -0 into 0.
            each += mix(answer ^ rounded.view(np.uint32)) * (rounded == rounded)
            if richest.min(initial=EVIDENT_BITS) < EVIDENT_BITS:
                richest = np.maximum(richest, _confidence_bits(owner, rounded, len(sizes)))
        total = np.append(np.uint64(0), each.cumsum())[ragged.offsets_of(sizes)]
        prints[block] += np.diff(total)
        if (unsure := richest < EVIDENT_BITS).any():
            packed = owner | (spelling + 2).astype(np.uint64)
            item, code = _distinct(packed[unsure.repeat(sizes)])
            richest += np.bincount(item, worth[code.astype(np.int64) - 2], len(sizes))
        bits[block] = np.minimum(richest, EVIDENT_BITS)
    return prints, bits


def _distinct(packed: Array) -> tuple[Array, Array]:
    packed = ragged.distinct(packed)
    return (packed >> _HALF).view(np.int64), (packed & _LOW).astype(np.uint32)


def _spelling_bits(spellings: pa.Array) -> Array:
    """Estimate each spelling's bits. Short words are often labels from a small set, so get few."""
    length = pc.binary_length(spellings).to_numpy()
    figure = flags(pc.match_substring_regex(spellings, "[0-9]"))
    return np.append(
        np.where(figure, np.minimum(length - 1, 4), np.minimum(length // 4, 6)), [0, 0]
    )


def _confidence_bits(owner: Array, values: Array, items: int) -> Array:
    """Sum the bits of the gaps between an item's distinct values, in the steps they come in."""
    item, raw = _distinct(owner | np.abs(values).view(np.uint32))
    values = raw.view(np.float32)
    steps = np.full(len(values), 1e6, dtype=np.float32)
    # Values may be decimals, shares of a few judges (divisors of 5040), or round stated figures.
    for parts, usable in ((1e4, 1e4), (5040, 20), (100, 100), (20, 20), (1, 1)):
        scaled = values * np.float32(parts)
        steps[np.abs(scaled - np.rint(scaled)) <= scaled * np.float32(2e-7)] = usable
    gaps = np.diff(values) * steps[1:] + np.float32(0.5)
    gaps[(item[1:] != item[:-1]) | ~(gaps >= 1)] = 0.5
    return np.bincount(item[1:], np.minimum(np.frexp(gaps)[1], _BITS_A_VALUE), items)
