"""Read the kinds `label` and `labels`, by finding which of dev's labels a reply gives."""

import json
import re
from collections.abc import Mapping

from tactgate.answers.choice import read_choice
from tactgate.answers.extraction.decoration import undecorated
from tactgate.answers.extraction.frames import BOX, BRACKETS, MARKED, OPENING, find_frames
from tactgate.answers.numbers.conventions import Conventions
from tactgate.answers.numbers.final_number import SMALL_NUMBERS
from tactgate.answers.numbers.numerals import numeral
from tactgate.answers.reading import Reading
from tactgate.answers.text.assertions import asserted
from tactgate.answers.text.normalisation import fold
from tactgate.answers.text.words import phrase

# These frames take a label from running text, so they count only where dev shows them right.
FIRST_WORDS, LAST_NAMED = "the first words", "the last label named"
LOOSE = (FIRST_WORDS, "the only label named", LAST_NAMED)
NAMED_IN = "a label named after "  # a key's prefix, for `Winner: Assistant B`
MAX_LABEL_CHARS = 100

_SEPARATOR = re.compile(r"(?<=[^\W_])[-_ ]+(?=[^\W_])")
_RELATION = re.compile(r" ?([<>=])\1* ?")
_CLAUSE_END = re.compile(r"[.,;:!](?=[\s*_]|$)|[，。；！、\n(（]| [-–] |—| because\b| since\b")
_MEMBER_END = re.compile(r"[,;|\n，、；]")
_BULLET = re.compile(r"^\s*(?:[-*•]|[0-9]{1,2}[.)]|and) ")
_POINTS = re.compile(r"(?<=[0-9]) ?(?:stars?|points?|分|点|점)$")


def label_key(text: str) -> str:
    """Return a label without its markup, case and separators, and a number by its value.

    >>> label_key("**Card_Lost**."), label_key("A >> B"), label_key("4.0")
    ('card lost', 'a>b', '4')
    """
    text = fold(undecorated(text.strip()))
    if len(text) > 2 and text[0] + text[-1] in ("[]", "()", "<>"):
        text = undecorated(text[1:-1].strip())
    text = _POINTS.sub("", text)
    return numeral(text) or _RELATION.sub(r"\1", _SEPARATOR.sub(" ", text))


def members(text: str) -> list[str]:
    """Split `["a", "b"]`, `a, b` or a bulleted list into its members."""
    text = text.strip().removeprefix("```json").strip("`\n .")
    if text[:1] + text[-1:] in ("[]", "{}", "()"):
        text = text[1:-1]
        if quoted := re.findall(r"""(["'])(.+?)\1(?=[\s,]|$)""", text):
            return [member for _, member in quoted]
    return [member for part in _MEMBER_END.split(text) if (member := _BULLET.sub("", part).strip())]


def set_reading(labels: list[Reading]) -> Reading:
    """Return the reading of a set. Its key and its spelling are sorted JSON lists."""
    shown = {label.key: label.shown for label in sorted(labels, reverse=True)}
    keys = sorted(shown)
    key, text = (json.dumps(each, ensure_ascii=False) for each in (keys, [shown[k] for k in keys]))
    return Reading(key, text, key)


class LabelSet:
    """A label set finds dev's labels in text. `spellings` maps a `label_key` to gold's spelling."""

    def __init__(self, spellings: Mapping[str, str], conventions: Conventions) -> None:
        self._labels = {
            key: Reading(label_key(shown), shown, label_key(shown))
            for key, shown in spellings.items()
        }
        self._conventions = conventions
        self._letters = any(len(key) == 1 and key.isalpha() for key in spellings)
        self._phrases = {wanted: key for key in spellings if (wanted := phrase(key, article=True))}

    @property
    def readings(self) -> set[Reading]:
        return set(self._labels.values())

    def exactly(self, text: str) -> Reading | None:
        if len(text) > MAX_LABEL_CHARS:
            return None
        key = label_key(text)
        if key not in self._labels:
            key = label_key(self._conventions.rewrite(str(SMALL_NUMBERS.get(key, key))))
        return self._labels.get(key)

    def opening(self, text: str) -> Reading | None:
        """Return the label in the first clause, unless a clause near it is another label."""
        if label := self.exactly(text):
            return label
        clauses = _CLAUSE_END.split(text.lstrip()[: 3 * MAX_LABEL_CHARS], 3)
        first, *others = (self.exactly(clause.strip("*_`\"' ")) for clause in clauses)
        if first is None and self._letters and (option := read_choice(text[:MAX_LABEL_CHARS])):
            return self._labels.get(option.key.lower())
        return first if {*others} <= {first, None} else None

    def named(self, text: str) -> list[Reading]:
        """Return the labels that a text names without denying or hedging them, in its order."""
        if self._letters:  # A letter in lower case is a word, such as the article.
            text = re.sub(r"\b[a-z]\b|(?:^|(?<=\. ))A(?= (?!is\b|was\b)[a-z])", "", text)
        return [self._labels[self._phrases[each]] for each in asserted(text, self._phrases, False)]

    def in_frame(self, frame: str, value: str) -> Reading | None:
        if frame == FIRST_WORDS:
            words = value[:MAX_LABEL_CHARS].split()[:4]
            heads = (" ".join(words[:count]) for count in range(len(words), 0, -1))
            return next(filter(None, map(self.exactly, heads)), None)
        if is_loose(frame):
            named = self.named(value)
            return named[-1] if named and (frame == LAST_NAMED or len({*named}) == 1) else None
        return self.opening(value)

    def by_default(self, frames: Mapping[str, str]) -> Reading | None:
        """Return the label of a reply that has none of dev's frames, or None if in doubt."""
        placed = {name: text for name, text in frames.items() if not is_implicit(name)}
        for read in (self.exactly, self.opening):
            found = {name: label for name, value in placed.items() if (label := read(value))}
            if (last := next(reversed(found), None)) in (BRACKETS, BOX):
                return found[last]
            if keyed := {label for name, label in found.items() if name != BOX}:
                return keyed.pop() if len(keyed) == 1 else None
        stated = {self.opening(frames.get(name, "")) for name in (MARKED, OPENING)} - {None}
        return stated.pop() if len(stated) == 1 else None

    def or_unknown(self, text: str) -> Reading | None:
        """Return the label that equals a text, taking other short text as a label new to dev."""
        if label := self.exactly(text):
            return label
        key = label_key(text) if len(text) <= MAX_LABEL_CHARS else ""
        return Reading(key, undecorated(text.strip()), key) if key else None

    def several(self, text: str) -> Reading | None:
        """Read a set of labels. Only brackets, as in `[]`, make an empty one."""
        parts: list[str] = []
        for member in members(text):
            joined = [] if self.exactly(member) else re.split(" and | & ", member)
            parts += joined if joined and all(map(self.exactly, joined)) else [member]
        labels = [label for part in parts if (label := self.or_unknown(part))]
        whole = len(labels) == len(parts) and (parts or "[" in text or "{" in text)
        return set_reading(labels) if whole else None


def frames_of(marked: str, reply: str) -> dict[str, str]:
    """Return the text in each frame of a reply, including the frames that need no marks."""
    found, whole = find_frames(reply), dict.fromkeys((OPENING, *LOOSE), reply)
    named = {NAMED_IN + key: text for key, text in found.items() if len(text) <= MAX_LABEL_CHARS}
    return found | ({MARKED: marked} if marked else {}) | named | whole


def is_loose(frame: str) -> bool:
    return frame in LOOSE or frame.startswith(NAMED_IN)


def is_implicit(frame: str) -> bool:
    return frame in (MARKED, OPENING) or is_loose(frame)
