"""Choose from dev which frames of a reply hold the answer."""

from collections import Counter
from collections.abc import Collection, Mapping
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
_MIN_SHARE, _MIN_SAMPLES = 0.01, 3  # the samples that a frame must read correctly
_MAX_CONFLICT = 0.1  # the share of the replies with two frames in which the two may differ


class FramedReply(NamedTuple):
    """A framed reply stands for the samples of one item that are spelled alike."""

    samples: int
    answers: Mapping[str, str]  # by frame, the key of the answer that is in it
    right: Collection[str]  # the keys of the item's right answers


def rank_frames(
    replies: list[FramedReply], exclude: Collection[str] = ()
) -> tuple[list[str], bool]:
    """Return the frames to read, the most often right first, and whether any was rejected.

    A frame is rejected if it contradicts a better one, as a score for style may the final score.
    """
    found, right = Counter[str](), Counter[str]()
    for reply in replies:
        for frame in reply.answers.keys() - exclude:
            found[frame] += reply.samples
            right[frame] += reply.samples * (reply.answers[frame] in reply.right)
    least = max(_MIN_SAMPLES, _MIN_SHARE * sum(reply.samples for reply in replies))
    # The penalty keeps a rare frame that was lucky from going before a common one.
    score = {f: right[f] / found[f] - found[f] ** -0.5 for f in found if right[f] >= least}
    chosen, rejected = list[str](), False
    for frame in sorted(score, key=lambda frame: (-score[frame], frame)):
        both = Counter[bool]()
        for reply in replies:
            earlier = next((reply.answers[f] for f in chosen if f in reply.answers), None)
            if earlier is not None and frame in reply.answers:
                both[earlier == reply.answers[frame]] += reply.samples
        if both[False] > _MAX_CONFLICT * both.total():
            rejected = True
        elif len(chosen) < MAX_FRAMES:
            chosen.append(frame)
    return chosen, rejected


def with_frames(dev: Dev) -> Reader:
    """Add frames to the requested reader if they find more right answers that are not labels."""
    reader, drawn = dev.requested, dev.drawn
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
        replies.append(FramedReply(samples, answers, {*map(key, dev.gold_by_item[item])}))
    frames, rejected = rank_frames(replies)

    def hits(order: list[str]) -> int:
        first = ((r, next((f for f in order if f in r.answers), None)) for r in replies)
        return sum(r.samples for r, frame in first if frame and r.answers[frame] in r.right)

    gain = hits([*frames, MARKED]) - hits([MARKED])
    if gain < max(_MIN_SAMPLES, 2 * _MIN_SHARE * sum(reply.samples for reply in replies)):
        return reader
    framed = sum(r.samples for r in replies if not r.answers.keys().isdisjoint(frames))
    habitual = framed > 0.9 * sum(r.samples for r in replies if r.answers)
    return replace(reader, frames=tuple(frames), other_frames=not (rejected and habitual))
