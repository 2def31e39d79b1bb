"""Find dev's closed set of labels, and how its replies give them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from tactgate.answers import markers
from tactgate.answers.extraction.failures import failure
from tactgate.answers.extraction.frames import BRACKETS, find_frames
from tactgate.answers.extraction.statements import first_clause
from tactgate.answers.labels import LOOSE, MAX_LABEL_CHARS, frames_of, is_loose, label_key, members
from tactgate.answers.numbers.conventions import RATING
from tactgate.answers.numbers.numerals import numeral
from tactgate.answers.reader import Reader, as_extracted
from tactgate.answers.text.words import is_sentence
from tactgate.fitting.answers.form import MAX_LABELS, MAX_SCALE, is_closed, known_labels
from tactgate.fitting.answers.frame_selection import FramedReply, rank_frames
from tactgate.fitting.answers.kind_signs import Dev

_SAMPLE_SIZE = 2_000
_COMMON = 0.03  # the share of the samples in which a running-text frame must find a label
_SEVERAL = 0.1  # the share of gold with several members that makes it sets; answers need half
_ABOVE_CHANCE = 0.1  # the accuracy that a running-text frame needs, from chance (0) to always (1)


class _LabelTally:
    """A tally holds each dev item's right and sampled label keys, and how labels are spelled."""

    def __init__(self, dev: Dev, several: bool) -> None:
        self.given = [Counter[str]() for _ in range(len(dev.items))]
        self.spelled = defaultdict[str, Counter[str]](Counter)
        guesses = {
            text: text if several else _guess_label(dev.requested, text)
            for text in {text for _, text, _ in dev.drawn}
        }
        split = members if several else lambda text: [text] * bool(text)
        for item, spelling, samples in dev.drawn:
            for label in split(guesses[spelling]):
                self.given[item][self._key(label, weight=0)] += samples
        self.expected = [
            {self._key(label, weight=1) for text in texts for label in split(text)}
            for texts in dev.expected_answers(lambda text: guesses.get(text, ""))
        ]

    def _key(self, label: str, weight: int) -> str:
        self.spelled[key := label_key(label)][label.strip()] += weight
        return key

    def spellings(self, keys: list[str]) -> dict[str, str]:
        """Map each key to the way that gold spells it most often."""
        ranked = {key: sorted(self.spelled[key].items()) for key in keys if key}
        return {key: max(each, key=lambda pair: pair[1])[0] for key, each in ranked.items()}


def _guess_label(reader: Reader, spelling: str) -> str:
    """Guess a reply's label before the labels are known: its last short frame, or its opening."""
    marked, reply = reader.split(as_extracted(spelling))
    if failure(reply or marked):
        return ""
    values = [*reversed(find_frames(reply or marked).values()), marked]
    if label_key(opening := reply.partition(",")[0].partition(".")[0]) in markers.YES + markers.NO:
        values.append(opening)
    short = (first_clause(value) for value in values)
    return next((text for text in short if text and not is_sentence(text)), "")


def are_label_sets(dev: Dev) -> bool:
    """Tell whether answers are sets of recurring labels, and not rankings or sequences."""
    texts = [text for each in dev.as_sets.expected_answers(str) for text in each]
    lists = [[*map(label_key, members(text))] for text in texts[:_SAMPLE_SIZE]]
    known, sizes = {key for each in lists for key in each}, [len(each) for each in lists]
    recur = len(known) <= 0.75 * sum(sizes) and all(map(_may_be_label, known))
    # Lists that all have one length are rankings, and those with repeats are sequences.
    repeats = sum(len({*each}) < len(each) for each in lists)
    unordered = len({*sizes}) > 1 and repeats <= _SEVERAL * len(lists)
    named = any(len(key) > 1 and key[0].isalpha() for key in known)  # not numbers or options
    if not (recur and unordered and named and sum(n > 1 for n in sizes) >= _SEVERAL * len(sizes)):
        return False
    several = dev.share(lambda text: len(known & {*map(label_key, members(text))}) > 1, dev.replies)
    return several >= _SEVERAL / 2


def _may_be_label(key: str) -> bool:
    return len(key) <= MAX_LABEL_CHARS and "{" not in key


def label_sets_reader(dev: Dev) -> Reader:
    """Return the reader of sets. `dev` has its answers taken out of their frames already."""
    items = _LabelTally(dev.as_sets, several=True)
    labels = items.spellings(known_labels(items.expected, items.given))
    return replace(dev.reader("labels"), labels=labels, gold_lists=False)


def label_reader(dev: Dev, required: bool) -> Reader | None:
    """Return the reader of dev's labels, or None if they are an open set and not `required`."""
    if not required and _plainly_open(dev.gold):
        return None
    items = _LabelTally(dev, several=False)
    keys = known_labels(items.expected, items.given)
    yes_or_no = len(keys) > 1 and {*keys} <= {*markers.YES[:2], *markers.NO[:2]}
    if not (required or yes_or_no or is_closed(items.expected, items.given)):
        return None
    if not keys or not all(map(_may_be_label, keys)):
        return None
    labels = items.spellings(keys)
    labels |= dict(_synonyms(labels, {key for each in items.given for key in each}))
    conventions = replace(dev.requested.conventions, out_of=_top_of_scale(dev, keys))
    reader = replace(dev.reader("label"), labels=labels, conventions=conventions)
    return _with_frames(dev, reader, items.expected)


def _plainly_open(gold: Counter[str]) -> bool:
    """Tell from gold alone that a task is open, which spares reading most such tasks' samples."""
    if len(gold) > max(0.6 * gold.total(), 4) or len(gold) > 2 * MAX_LABELS:
        return True
    keys = {*map(label_key, gold)}
    return len(keys) > MAX_SCALE and all(map(numeral, keys))


def _synonyms(labels: dict[str, str], given: set[str]) -> Iterator[tuple[str, str]]:
    """Map `Yes` to `True`, and other such words and digits only if dev's samples use them."""
    others = labels.keys() - {*markers.YES, *markers.NO}
    if len(others) > 1 or any(len(key) == 1 for key in others):  # 0 and 1 are part of a scale.
        return
    for words in (markers.YES, markers.NO):
        if own := next((word for word in words if word in labels), None):
            usual = words[:2] if own in words[:2] else ()
            yield from ((word, labels[own]) for word in words if word in usual or word in given)


def _top_of_scale(dev: Dev, keys: list[str]) -> int | None:
    """Return the 5 of `4/5`: the one that dev's replies write, or else the highest label."""
    if len(keys) < 3 or not all(key.replace(".", "").isdecimal() for key in keys):
        return None
    highest = int(max(map(float, keys)))
    tops = Counter(int(found["top"]) for _, text, _ in dev.drawn for found in RATING.finditer(text))
    usual = [top for top, count in sorted(tops.items()) if 2 * count > tops.total() > 2]
    return usual[0] if usual and highest <= usual[0] <= 10 else highest


def _with_frames(dev: Dev, reader: Reader, expected: list[set[str]]) -> Reader:
    """Add the frames that replies mark, and then running text where it beats chance."""
    labels, replies, unread = reader.label_set, [], []

    def labels_in(frames: dict[str, str], loose: bool) -> dict[str, str]:
        found = {f: labels.in_frame(f, text) for f, text in frames.items() if is_loose(f) == loose}
        return {frame: label.key for frame, label in found.items() if label}

    for item, spelling, samples in dev.drawn:
        marked, reply = reader.split(as_extracted(spelling))
        if not expected[item] or labels.exactly(reply or marked) or failure(reply or marked):
            continue
        right = {label.key for key in expected[item] if (label := labels.exactly(key))}
        frames = frames_of(marked, reply or marked)
        replies.append(FramedReply(samples, labels_in(frames, loose=False), right))
        if not replies[-1].answers and BRACKETS not in frames:
            unread.append(FramedReply(samples, labels_in(frames, loose=True), right))
    chosen, rejected = rank_frames(replies)
    keyed = rank_frames(unread, exclude=LOOSE)[0]
    least = _COMMON * sum(samples for *_, samples in dev.drawn)
    for frame in (*keyed, *LOOSE):
        read = [reply for reply in unread if frame in reply.answers]
        if sum(reply.samples for reply in read) >= least and _beats_chance(read, frame):
            chosen.append(frame)
            unread = [reply for reply in unread if frame not in reply.answers]
    return replace(reader, frames=tuple(chosen), other_frames=not rejected)


def _beats_chance(replies: list[FramedReply], frame: str) -> bool:
    given, right, hits = Counter[str](), Counter[str](), 0
    for reply in replies:
        given[reply.answers[frame]] += reply.samples
        right.update(dict.fromkeys(reply.right, reply.samples))
        hits += reply.samples * (reply.answers[frame] in reply.right)
    chance = sum(count * right[key] for key, count in given.items()) / max(given.total(), 1)
    return hits - chance >= _ABOVE_CHANCE * (given.total() - chance)
