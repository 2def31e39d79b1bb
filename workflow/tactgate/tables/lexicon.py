"""Read many spellings at once, each distinct one of a shard a single time."""

import threading
from string import ascii_letters

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers import MAX_ANSWER_CHARS, Reading
from tactgate.answers.extraction.failures import MAY_FAIL
from tactgate.answers.kinds import kind_named
from tactgate.answers.numbers.cjk_numerals import NUMERAL
from tactgate.answers.numbers.final_number import NUMBER_WORDS
from tactgate.answers.reader import Reader
from tactgate.base.progress import Progress
from tactgate.stats import ragged
from tactgate.stats.candidates import Samples
from tactgate.stats.ragged import Array
from tactgate.tables.grade_lookup import pack, unpack
from tactgate.tables.items import Items, codes, flags, nullable

_READING = pa.struct([(name, pa.string()) for name in Reading._fields])
_NO_READING = (None,) * len(Reading._fields)
_AT_ONCE = 100
# Sentences and records seldom come again, so only about this much is kept for later shards.
_KNOWN_BYTES, _ENTRY_BYTES = 300_000_000, 230


class Lexicon:
    """A lexicon turns spellings into readings of one answer kind. Threads may share it."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.kind = reader, reader.kind
        # The tuples are plain, as the garbage collector would keep rescanning a million named ones.
        self._known: dict[str, tuple[str | None, ...]] = {}
        self._lock, self._room = threading.Lock(), _KNOWN_BYTES

    def read(self, spellings: pa.Array) -> pa.StructArray:
        """Return each distinct spelling's key, shown and loose text, or nulls for no answer."""
        special, keys, spellings = self._read_simple(spellings)
        wanted, progress = spellings.filter(special), Progress()
        parts = [pa.array([], _READING)]
        for done in range(0, len(wanted), _AT_ONCE):
            progress.say(f"read {done:,} of {len(wanted):,} spellings")
            parts.append(self._read_each(wanted[done : done + _AT_ONCE].to_pylist()))
        fields = pa.concat_arrays(parts).flatten()
        del parts
        merged = [
            pc.replace_with_mask(known, special, field)
            for known, field in zip((keys, spellings, keys), fields, strict=True)
        ]
        return pa.StructArray.from_arrays(merged, Reading._fields)

    def _read_simple(self, spellings: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
        """Read what Arrow can, which is far faster. Return a mask of the rest, keys and texts."""
        kind = kind_named(self.kind)
        if not (kind.unchanged and self.reader.is_literal):
            return pa.repeat(True, len(spellings)), spellings, spellings
        may_fail = pc.match_substring_regex(spellings, MAY_FAIL)
        if kind.figures:
            spellings = pc.if_else(may_fail, spellings, _as_numbers(spellings, kind.figures))
        simple, keys = pc.match_substring_regex(spellings, f"^(?:{kind.unchanged})$"), spellings
        if kind.case_only:
            cased = pc.match_substring_regex(spellings, f"^(?:{kind.case_only})$")
            cased = pc.and_not(cased, pc.match_substring_regex(spellings, NUMERAL))
            simple, keys = pc.or_(simple, cased), pc.if_else(cased, pc.utf8_lower(keys), keys)
        return pc.or_(pc.invert(simple), may_fail), keys, spellings

    def _read_each(self, spellings: list[str]) -> pa.StructArray:
        readings = []
        with self._lock:
            for spelling in spellings:
                if (reading := self._known.get(spelling)) is None:
                    reading = tuple(self.reader.read(spelling) or _NO_READING)
                    if self._room > 0:
                        self._known[spelling] = reading
                        self._room -= _ENTRY_BYTES + 3 * len(spelling)
                readings.append(reading)
        return pa.array(readings, _READING)

    def match(self, items: Items) -> tuple[Items, pa.Table]:
        """Join the equal answers of items as spelled. Return the items and a table of spellings."""
        # The spellings are copied, or they would keep their shard's whole file mapped.
        raw, samples = pa.concat_arrays([items.vocabulary.field("shown")]), items.samples
        readings = self.read(raw)
        given = np.concatenate([samples.spelling, samples.primary])
        spelled, apart = self._units_apart(raw, readings, samples)
        spellings = {
            "raw": raw,
            "shown": readings.field("shown"),
            "key": readings.field("key"),
            "count": np.bincount(given + 2, minlength=len(raw) + 2)[2:],
        }
        return items.respelled(pa.concat_arrays([readings, apart]), spelled), pa.table(spellings)

    def _units_apart(
        self, raw: pa.Array, readings: pa.StructArray, samples: Samples
    ) -> tuple[Array, pa.StructArray]:
        """Read again, as whole items, the items that give one number in two units.

        Return each sample's spelling, and the further readings that are numbered after `raw`.
        """
        spelling, more = samples.spelling, dict[Reading | None, int]()
        if self.kind != "number":
            return spelling, pa.array([], _READING)
        worded = flags(pc.match_substring_regex(raw, r"[^-0-9.,$ ]"))
        worded &= flags(readings.field("key").is_valid())
        if worded.any():
            worded |= flags(pc.match_substring(raw, "$"))
            units = pa.array(map(self.reader.unit, raw.filter(worded).to_pylist()), pa.string())
            unit = np.zeros(len(raw) + 2, dtype=np.int64)
            unit[:-2][worded] = codes(units.dictionary_encode().indices) + 1
            unit[:-2][worded] *= flags(pc.not_equal(units, ""))
            rows = np.flatnonzero(unit[spelling])
            key = codes(readings.field("key").dictionary_encode().indices)[spelling[rows]]
            answer = np.unique(pack(ragged.owners(samples.sizes)[rows], key), return_inverse=True)
            kinds = np.bincount(unpack(np.unique(pack(answer[1], unit[spelling[rows]])))[0])
            spelling, starts = spelling.copy(), ragged.offsets_of(samples.sizes)
            for item in np.unique(unpack(answer[0][kinds > 1])[0]):
                own = spelling[starts[item] : starts[item + 1]]
                again = self.reader.read_item(raw.take(nullable(own)).to_pylist())
                own[:] = [more.setdefault(reading, len(raw) + len(more)) for reading in again]
        return spelling, pa.array([tuple(each or _NO_READING) for each in more], _READING)


def _as_numbers(spellings: pa.Array, figures: str) -> pa.Array:
    """Respell `$1,200.50` and the like as `1200.5`."""
    found = pc.and_(
        pc.match_substring_regex(spellings, f"^(?:{figures})$"),
        pc.less_equal(pc.binary_length(spellings), MAX_ANSWER_CHARS),
    )
    found = pc.and_not(found, pc.match_substring_regex(spellings, NUMBER_WORDS, ignore_case=True))
    bare = pc.replace_substring(
        pc.ascii_trim(spellings.filter(found), f"{ascii_letters} $."), ",", ""
    )
    short = pc.ascii_rtrim(pc.ascii_rtrim(bare, "0"), ".")
    return pc.replace_with_mask(
        spellings, found, pc.if_else(pc.match_substring(bare, "."), short, bare)
    )
