"""Read answers as a policy has frozen them, in the workflow, `apply` and the library alike."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from msgspec.structs import replace

from tactgate.answers.extraction.failures import failure
from tactgate.answers.extraction.final_answer import decoded, extract_spelling
from tactgate.answers.extraction.frames import MARKED, find_frames
from tactgate.answers.extraction.stated_confidence import extract_confidence
from tactgate.answers.extraction.statements import first_clause
from tactgate.answers.kinds import LABEL_KINDS, kind_named
from tactgate.answers.labels import LabelSet, frames_of, is_implicit
from tactgate.answers.numbers.conventions import Conventions
from tactgate.answers.numbers.units import outvoted_units, unit_of, with_unit
from tactgate.answers.reading import MAX_ANSWER_CHARS, REPLY, Reading
from tactgate.answers.records.record_reader import STRUCTURAL, RecordReader
from tactgate.answers.text.assertions import with_citations
from tactgate.base.structs import Struct

# Raise this whenever any spelling or completion comes to be read differently.
VERSION = 4
MAX_SENTENCE_CHARS = 2_000
_MAX_CACHED_CHARS = 200


class Reader(Struct, frozen=True):
    """A reader holds the settings for reading answers; `choose_reader` resolves `kind` auto."""

    kind: str
    pattern: str | None = None
    stated_confidence: bool | str = False
    stated_channel: str | None = None  # the channel that holds a stated confidence
    version: int = VERSION
    witness: dict[str, str | None] = {}  # some of dev's spellings, and the key of each
    real_answers: tuple[str, ...] = ()  # failure markers that dev's gold has as answers
    gold_lists: bool = False  # whether gold such as [18, 20] lists accepted answers
    fields: dict[str, str] = {}  # for `json`: the kind of each field, by its path
    null_fields: tuple[str, ...] = ()  # the fields in which null differs from missing
    units: dict[str, str] = {}  # the implied unit of each number field, by its path
    whole_objects: bool = False  # whether an object in a text stays whole, even with an `answer`
    labels: dict[str, str] = {}  # for `label` and `labels`: gold's spelling of each known key
    frames: tuple[str, ...] = ()  # where dev's replies put the answer, the most reliable first
    other_frames: bool = True  # whether a reply with none of those frames may still be read
    encoded: bool = False  # whether dev's completions were JSON strings, encoded twice
    citations: bool = False  # whether a sentence's key tells a mark such as [2] from a number
    conventions: Conventions = Conventions()
    gold_conventions: Conventions = Conventions()

    @cached_property
    def record(self) -> RecordReader:
        for kind in set(self.fields.values()) - {*STRUCTURAL}:
            kind_named(kind)
        return RecordReader(self.fields, self.null_fields, self.units, self.conventions.read)

    @cached_property
    def label_set(self) -> LabelSet:
        return LabelSet(self.labels, self.conventions)

    @cached_property
    def for_gold(self) -> "Reader":
        """Return the reader for gold, which has its own conventions and no frames."""
        return replace(self, conventions=self.gold_conventions, frames=(), other_frames=True)

    @property
    def is_literal(self) -> bool:
        """Tell whether the kind alone decides a reading, with no frames or conventions."""
        return not self.frames and self.conventions == Conventions()

    def read(self, spelling: str) -> Reading | None:
        return (self._cached if len(spelling) <= _MAX_CACHED_CHARS else self._read)(spelling)

    def read_item(self, spellings: Sequence[str | None]) -> list[Reading | None]:
        """Read the samples of one item, keeping apart numbers that are given in two units."""
        readings = [None if text is None else self.read(text) for text in spellings]
        if self.kind != "number":
            return readings
        units = [self.unit(text or "") for text in spellings]
        if len({*units} - {""}) < 2:
            return readings
        given = list(zip(readings, units, strict=True))
        apart = outvoted_units((reading.key, unit) for reading, unit in given if reading)
        return [with_unit(r, unit) if r and (r.key, unit) in apart else r for r, unit in given]

    def key(self, spelling: str) -> str | None:
        return reading.key if (reading := self.read(spelling)) else None

    def unit(self, spelling: str) -> str:
        return unit_of(self.locate(spelling))

    def locate(self, spelling: str) -> str:
        """Return the answer in a spelling, or `REPLY` and the whole reply if it marks none."""
        marked, reply = self.split(spelling)
        found = find_frames(reply or marked) | {MARKED: marked} if self.frames else {}
        for frame in self.frames:
            if value := found.get(frame):
                return value if frame == MARKED or self.kind == "labels" else first_clause(value)
        if not self.other_frames and (reply or len(found) > 1):
            return ""
        return marked or (REPLY + reply if reply else "")

    def split(self, spelling: str) -> tuple[str, str]:
        """Return the answer that a spelling marks, and its whole reply if that was kept."""
        marked, _, reply = spelling.partition(REPLY)
        if not marked and (inner := decoded(reply)) is not None:
            marked, _, reply = ((self.encoded and extract_spelling(inner)) or "").partition(REPLY)
        return marked, reply

    @cached_property
    def _cached(self) -> Callable[[str], Reading | None]:
        return lru_cache(maxsize=32_768)(self._read)

    def _read(self, spelling: str) -> Reading | None:
        if len(spelling) > MAX_ANSWER_CHARS:
            return None
        if self.kind in LABEL_KINDS:
            return self._read_labels(spelling)
        if self.kind == "json":
            return self.record.read(spelling.partition(REPLY)[0] or spelling[1:])
        text = self.locate(spelling)
        if text.startswith(REPLY):
            long = self.kind == "sentence" and len(text) > MAX_SENTENCE_CHARS
            if long or not kind_named(self.kind).reads_replies:
                return None
            text = text.removeprefix(REPLY)
        if (marker := failure(text)) is None:
            reading = self.conventions.read(text, self.kind)
            return with_citations(reading) if reading and self.citations else reading
        if marker not in self.real_answers:
            return None
        kind = "plain" if self.kind in ("number", "choice") else self.kind
        return self.conventions.read(text, kind)

    def _read_labels(self, spelling: str) -> Reading | None:
        labels, several = self.label_set, self.kind == "labels"
        if not several and (label := labels.exactly(spelling)):
            return label
        marked, reply = self.split(as_extracted(spelling))
        if several:
            text = self.locate(marked + REPLY + reply if reply else marked).removeprefix(REPLY)
            return labels.several(text) if labels.exactly(text) or not self._fails(text) else None
        frames, failed = frames_of(marked, reply or marked), self._fails(reply or marked)
        for frame in self.frames:
            if frame in frames and not (failed and is_implicit(frame)):
                if label := labels.in_frame(frame, frames[frame]):
                    return label
                if not is_implicit(frame):
                    return labels.or_unknown(first_clause(frames[frame]))
        if not reply and (label := labels.exactly(marked)):
            return label
        if failed or not self.other_frames:
            return None
        return labels.by_default(frames) or labels.or_unknown(marked or reply)

    def _fails(self, text: str) -> bool:
        return (marker := failure(text)) is not None and marker not in self.real_answers

    def read_texts(
        self, texts: Sequence[str | None]
    ) -> tuple[list[str | None], list[float | None] | None]:
        """Return each text's spelling, for `read`, and its stated confidence if enabled."""
        stated = self.stated_confidence if isinstance(self.stated_confidence, str) else None
        answers = [
            extract_spelling(text, self.pattern, stated, self.whole_objects) if text else None
            for text in texts
        ]
        keeps_replies = self.kind == "auto" or self.frames or self.encoded
        if not (keeps_replies or kind_named(self.kind).reads_replies):
            answers = [(text and text.partition(REPLY)[0]) or None for text in answers]
        if not self.stated_confidence:
            return answers, None
        return answers, [extract_confidence(text, stated) if text else None for text in texts]

    def channel_for_stated(self, has_main_channel: bool) -> str:
        return self.stated_channel or ("confidence_stated" if has_main_channel else "confidence")

    def misread(self) -> list[str]:
        """Return the witnessed spellings that this installation reads differently."""
        return [spelling for spelling, key in self.witness.items() if self.key(spelling) != key]


def as_extracted(spelling: str) -> str:
    """Treat a reply in the `answer` column as one in `text`, so that both give the same label."""
    return spelling if REPLY in spelling else extract_spelling(spelling) or ""
