"""Let dev show which frames of its replies hold the answer."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from tactgate.answers.dates import find_date
from tactgate.answers.extraction.frames import MARKED, find_frames
from tactgate.answers.extraction.statements import first_clause
from tactgate.answers.labels import label_key, members
from tactgate.answers.numbers.conventions import RATING
from tactgate.answers.numbers.final_number import read_number
from tactgate.answers.reader import Reader
from tactgate.answers.shapes import is_number
from tactgate.fitting.answers.kind_signs import Dev

MAX_FRAMES = 8
_LEAST_SHARE, _LEAST_SAMPLES = 0.01, 3  # of the samples, those that a frame must read rightly
_MOST_CONFLICT = 0.1  # of the replies that have two frames, those in which they may differ


class Framed(NamedTuple):
    """Samples of one item that are spelled alike."""

    samples: int
    answers: Mapping[str, str]  # by frame, the key of the answer that is in it
    right: Collection[str]  # the keys of the item's right answers


def rank_frames(replies: list[Framed], usable: Iterable[str]) -> tuple[list[str], bool]:
    """Return the frames to read, the most often right first, and whether any was rejected.

    A frame is rejected if it contradicts a better one, as a score for style may the final score.
    """
    found, right, names = Counter[str](), Counter[str](), set(usable)
    for reply in replies:
        for frame in names & reply.answers.keys():
            found[frame] += reply.samples
            right[frame] += reply.samples * (reply.answers[frame] in reply.right)
    least = max(_LEAST_SAMPLES, _LEAST_SHARE * sum(reply.samples for reply in replies))
    # The penalty keeps a rare frame that was lucky from going before a common one.
    merit = {f: right[f] / found[f] - found[f] ** -0.5 for f in found if right[f] >= least}
    chosen, rejected = list[str](), False
    for frame in sorted(merit, key=lambda frame: (-merit[frame], frame)):
        both = Counter[bool]()
        for reply in replies:
            earlier = next((reply.answers[f] for f in chosen if f in reply.answers), None)
            if earlier is not None and frame in reply.answers:
                both[earlier == reply.answers[frame]] += reply.samples
        if both[False] > _MOST_CONFLICT * both.total():
            rejected = True
        elif len(chosen) < MAX_FRAMES:
            chosen.append(frame)
    return chosen, rejected


def with_frames(dev: Dev) -> Reader:
    """Return the reader as asked, with frames if they find more right answers than it does.

    This is for answers that are not labels, before their kind is known.
    """
    reader, drawn = dev.asked, dev.drawn
    if not dev.gold or not any(mark in text for _, text, _ in drawn for mark in ":：>]"):
        return reader
    numbers = dev.share(is_number, dev.gold) > 0.5

    @cache
    def key(text: str) -> str:
        rating = RATING.match(text)
        if numbers and (number := read_number(rating["score"] if rating else text)):
            return number.key
        date = find_date(text, day_first=True)
        return date.key if date else ", ".join(sorted(map(label_key, members(text))))

    replies = []
    for item, spelling, samples in drawn:
        marked, reply = reader.split(spelling)
        values = {f: first_clause(v) for f, v in find_frames(reply or marked).items()}
        answers = {f: key(v) for f, v in (values | {MARKED: marked}).items() if v}
        replies.append(Framed(samples, answers, {*map(key, dev.gold_by_item[item])}))
    frames, rejected = rank_frames(replies, {f for reply in replies for f in reply.answers})

    def hits(order: list[str]) -> int:
        first = ((r, next((f for f in order if f in r.answers), None)) for r in replies)
        return sum(r.samples for r, frame in first if frame and r.answers[frame] in r.right)

    gain = hits([*frames, MARKED]) - hits([MARKED])
    if gain < max(_LEAST_SAMPLES, 2 * _LEAST_SHARE * sum(reply.samples for reply in replies)):
        return reader
    framed = sum(r.samples for r in replies if not r.answers.keys().isdisjoint(frames))
    habitual = framed > 0.9 * sum(r.samples for r in replies if r.answers)
    return replace(reader, frames=tuple(frames), other_frames=not (rejected and habitual))
