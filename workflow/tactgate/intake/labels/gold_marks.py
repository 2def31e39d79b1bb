"""Tell real gold from marks such as `ok`, `✓` or 1 and 0 that were typed into a `gold` column.

Real gold mostly equals the answer beside it, and otherwise varies with the item. A mark is the
same word beside unlike answers. The classes of a labelling task repeat too, but the model gives
them as answers.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tactgate.answers.reader import Reader
from tactgate.intake.labels.ticks import TICKS, fold_word

MIN_REPEATS = 3
MANY_ANSWERS = 6  # a class of a short scale, such as 0 to 4, cannot lie beside this many others
SELDOM = 0.2
MOSTLY = 0.7
MIN_ROWS_TO_COMPARE = 8


class SheetRow(NamedTuple):
    answer: str | None  # the answer that the row showed
    gold: str | None  # None where the row only has a tick, or is ticked wrong and corrected
    accepted: bool  # whether the answer was expected to be right


@dataclass
class _Word:
    """A word gathers counts over the rows of one sheet that have it as their gold."""

    key: str | None = None
    rows: int = 0
    matches: int = 0
    others: set[str | None] = field(default_factory=set)  # the answers that it does not equal
    accepted: Counter[bool] = field(default_factory=Counter)  # by whether the answer equals it

    @property
    def seldom_matches(self) -> bool:
        return self.matches <= SELDOM * self.rows


def find_marks(rows: Iterable[SheetRow], reader: Reader, known: Collection[str]) -> set[str]:
    """Return the words in one sheet's gold that are marks, as `fold_word` spells them.

    `known` holds the keys of the answers that the model is known to give, here or on dev.
    """
    words, accepted, total = defaultdict[str, _Word](_Word), Counter[str | None](), 0
    for row in rows:
        total += 1
        answer = reader.key(row.answer) if row.answer else None
        if row.gold is None:
            continue
        word = words[fold_word(row.gold)]
        word.key = reader.key(row.gold)
        equal = answer is not None and answer == word.key
        word.rows += 1
        word.matches += equal
        if not equal:
            word.others.add(answer)
        if row.accepted:
            accepted[answer] += 1
            word.accepted[equal] += 1
    rarely_right = sum(word.matches for word in words.values()) < SELDOM * total
    ticks = sum(word.rows for text, word in words.items() if text in TICKS)

    def repeated(text: str, word: _Word) -> bool:
        if word.rows < MIN_REPEATS or not word.seldom_matches:
            return False
        rows = ticks if text in TICKS else word.rows
        common = rows >= total * (SELDOM if rarely_right else 0.5)
        if word.key in known:
            return common and text in TICKS and len(word.others) >= MANY_ANSWERS
        return common and (text in TICKS or len(word.others) > 1)

    used = {text for text, word in words.items() if repeated(text, word)}
    approving = {
        t for t, word in words.items() if TICKS.get(t) and _ignores_answers(word, accepted)
    }

    def is_mark(text: str, word: _Word) -> bool:
        foreign = word.key not in known
        if text not in TICKS:
            return bool(used) and foreign and len(word.others) > 1
        if approving or (used and word.seldom_matches):
            return True
        # A letter or a digit may well be the right answer to one item.
        approves = TICKS[text] and not (len(text) == 1 and text.isascii()) and text[0] != "1"
        return foreign and (approves or (not text[0].isdigit() and len(word.others) >= MIN_REPEATS))

    return used | {text for text, word in words.items() if is_mark(text, word)}


def _ignores_answers(word: _Word, accepted: Counter[str | None]) -> bool:
    """Return whether a word lies beside most accepted answers, as often when they differ from it.

    That is how ticks look in a task whose answers are themselves yes and no, or 1 and 0.
    """
    same = accepted[word.key] if word.key else 0
    if (other := accepted.total() - same) < max(MIN_ROWS_TO_COMPARE, SELDOM * same):
        return False
    beside_others = word.accepted[False] / other
    if same < MIN_ROWS_TO_COMPARE:
        return beside_others >= MOSTLY and len(word.others) > 1
    beside_itself = word.accepted[True] / same
    return min(beside_itself, beside_others) >= MOSTLY and beside_others >= beside_itself - SELDOM
