"""How a policy reads answers: a frozen part, shared by the workflow, `apply` and the library."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

from tactgate.answers.confidence import extract_confidence
from tactgate.answers.extract import extract_answer, extract_spelling
from tactgate.answers.failures import failure
from tactgate.answers.kinds import kind_named, read_answer
from tactgate.answers.reading import MAX_ANSWER_CHARS, UNMARKED, Reading
from tactgate.answers.record import STRUCTURAL, RecordReader
from tactgate.base.parts import Part

# Raise this whenever any spelling or completion comes to be read differently.
VERSION = 3
_MAX_CACHED_CHARS = 200


class Reader(Part, frozen=True):
    """With `kind` auto it holds the settings as asked, and `choose_reader` makes it concrete."""

    kind: str
    pattern: str | None = None
    stated_confidence: bool | str = False
    stated_channel: str | None = None  # where a stated confidence goes
    version: int = VERSION
    witness: dict[str, str | None] = {}  # some of dev's spellings, and the key of each
    real_answers: tuple[str, ...] = ()  # failure markers that dev's gold has as answers
    gold_lists: bool = False  # whether gold such as [18, 20] lists accepted answers
    fields: dict[str, str] = {}  # for `json`: the kind of each field, by its path
    null_fields: tuple[str, ...] = ()  # those in which null differs from missing
    whole_objects: bool = False  # whether an object in a text stays whole, even with an `answer`

    @cached_property
    def record(self) -> RecordReader:
        for kind in set(self.fields.values()) - {*STRUCTURAL}:
            kind_named(kind)
        return RecordReader(self.fields, self.null_fields, read_answer)

    def read(self, spelling: str) -> Reading | None:
        if self.kind == "json":
            spelling = spelling.removeprefix(UNMARKED)
            return self.record.read(spelling) if len(spelling) <= MAX_ANSWER_CHARS else None
        read = _cached if len(spelling) <= _MAX_CACHED_CHARS else _read
        return read(spelling, self.kind, self.real_answers)

    def key(self, spelling: str) -> str | None:
        return reading.key if (reading := self.read(spelling)) else None

    def read_texts(
        self, texts: Sequence[str | None]
    ) -> tuple[list[str | None], list[float | None] | None]:
        """Each text's spelling, for `read`, and its stated confidence if the settings ask."""
        stated = self.stated_confidence if isinstance(self.stated_confidence, str) else None
        whole = self.kind == "auto" or kind_named(self.kind).reads_replies
        spelling = partial(extract_spelling, whole_objects=self.whole_objects)
        extract = spelling if whole else extract_answer
        answers = [extract(text, self.pattern, stated) if text else None for text in texts]
        if not self.stated_confidence:
            return answers, None
        return answers, [extract_confidence(text, stated) if text else None for text in texts]

    def channel_for_stated(self, has_main_channel: bool) -> str:
        return self.stated_channel or ("confidence_stated" if has_main_channel else "confidence")

    def misread(self) -> list[str]:
        """The witnessed spellings that this installation reads differently."""
        return [spelling for spelling, key in self.witness.items() if self.key(spelling) != key]


def _read(spelling: str, kind: str, real_answers: tuple[str, ...]) -> Reading | None:
    if spelling.startswith(UNMARKED):
        if not kind_named(kind).reads_replies:
            return None
        spelling = spelling.removeprefix(UNMARKED)
    if len(spelling) > MAX_ANSWER_CHARS:
        return None
    if (marker := failure(spelling)) is None:
        return read_answer(spelling, kind)
    if marker not in real_answers:
        return None
    return read_answer(spelling, "plain" if kind in ("number", "choice") else kind)


_cached = lru_cache(maxsize=32_768)(_read)
