"""Find what a sentence asserts, denies or hedges, and whether it contradicts another."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tactgate.answers import markers
from tactgate.answers.numbers.final_number import SMALL_NUMBERS
from tactgate.answers.reading import Reading
from tactgate.answers.text.phrases import read_text
from tactgate.answers.text.words import clauses, words

# These patterns are matched against words with a space on each side, and `|` between clauses.
_NEGATION = re.compile(rf" (?:{markers.NEGATION}|{markers.NEGATION_AFTER})(?= )")
_DENIED_BEFORE = re.compile(
    rf" (?:{markers.NEGATION}|{markers.INSTEAD_OF})"
    rf"(?: (?:{markers.BELIEF})(?: that)?(?: [^ |]+){{0,3}}?"
    rf" (?:{markers.IS}))?(?: (?!(?:{markers.ENDS_NEGATION}) )[^ |]+){{0,4}} $"
)
_DENIED_AFTER = re.compile(
    rf" (?:{markers.DENIAL_AFTER}|(?:[^ |] ){{0,4}}(?:{markers.NEGATION_AFTER})) "
)
_OR_BEFORE = re.compile(
    rf"(?P<other>.*) (?:{markers.OR})(?: (?:{markers.HEDGE}|{markers.LINKS}))* $"
)
_OR_AFTER = re.compile(rf"(?: \|(?: [^ |]+){{1,2}})*?(?: \|)? (?:{markers.OR}|o)(?P<other> .*)")
_HEDGE = re.compile(rf" (?:{markers.HEDGE})(?= )")
_ALSO = re.compile(rf" (?:{markers.HEDGE}) (?:also|equally|as well) (?:be|have been) ")
_DENIED_WORD = re.compile(rf"(?: (?:{markers.LINKS}|{markers.IS}))* ([^ |]*)")
CITATION = re.compile(r"[(\[]\^?([0-9]{1,2})\^?[)\]]")  # a number that claims nothing, such as [2]
_NEAR, _MAX_MENTIONS = 120, 50


class Stance(NamedTuple):
    """A stance holds the parts in which a sentence can contradict another that shares its words."""

    denied: frozenset[str]  # the word after each negation
    numbers: frozenset[str]

    def agrees(self, other: "Stance") -> bool:
        """Tell whether both deny the same words, and the numbers of one include the other's."""
        nested = self.numbers <= other.numbers or other.numbers <= self.numbers
        return nested and self.denied == other.denied


def with_citations(reading: Reading) -> Reading:
    """Move a sentence's citation marks to the end of its key, where `stance` can pass them over."""
    marks = "".join(f" [{number}]" for number in CITATION.findall(reading.shown))
    rest = read_text(CITATION.sub(" ", reading.shown)) if marks else None
    return Reading(rest.key + marks, reading.shown, rest.loose + marks) if rest else reading


def stance(sentence: str) -> Stance:
    """Return what a sentence denies and the numbers that it gives.

    >>> stance("It ended in 1945.").agrees(stance("It ended in 1946."))
    False
    """
    found = words(CITATION.sub("", sentence))
    spaced = f" {' '.join(found)} "
    after = (_DENIED_WORD.match(spaced, each.end()) for each in _NEGATION.finditer(spaced))
    numbers = (str(SMALL_NUMBERS.get(word, word)) for word in found)
    return Stance(
        frozenset(word[1] for word in after if word),
        frozenset(word for word in numbers if word.lstrip("-.")[:1].isdecimal()),
    )


def asserted(sentence: str, phrases: Collection[str], synonyms: bool = True) -> list[str]:
    """Return the phrases that a sentence gives as its answer, in the order of their mentions.

    A phrase, as `words.phrase` makes it, must stand in the sentence as whole words. It does not
    count if it is denied anywhere, or where it is one of several guesses. If the phrases are
    `synonyms`, "or" between two of them makes no guess.

    >>> asserted("It is not Lyon, it is Nice.", [" lyon ", " nice "])
    [' nice ']
    """
    spaced = f" {' | '.join(map(' '.join, clauses(sentence)))} "
    unbroken = spaced.replace(" | ", " ")
    mentions = [
        (found.start(), -found.end(), wanted)
        for wanted in phrases
        if wanted in unbroken
        for found, _ in zip(_mentions(wanted, spaced), range(_MAX_MENTIONS), strict=False)
    ]
    guesses = sum(bool(_HEDGE.search(f" {clause} ")) for clause in spaced.split(" | "))
    if not mentions or guesses > 1 or _ALSO.search(spaced):
        return []
    given, denied, reached = [], set(), 0
    for start, negated_end, wanted in sorted(mentions):
        if (end := -negated_end) <= reached:  # The mention is part of a longer phrase.
            continue
        before, after = spaced[max(start - _NEAR, 0) : start + 1], spaced[end:][:_NEAR]
        reached = end
        if _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after):
            denied.add(wanted)
        elif wanted == " no " and not after.startswith(" |") and after.strip():
            continue  # This is the "no" of "there is no rule".
        elif not _is_guess(before, after, phrases if synonyms else ()):
            given.append(wanted)
    return [wanted for wanted in given if wanted not in denied]


def _mentions(wanted: str, spaced: str) -> Iterator[re.Match[str]]:
    return re.finditer(" " + r"(?: \|)? ".join(map(re.escape, wanted.split())) + "(?= )", spaced)


def _is_guess(before: str, after: str, phrases: Collection[str]) -> bool:
    """Tell whether "or" joins the mention to something that is not among the phrases."""
    if found := _OR_BEFORE.fullmatch(before):
        return not f"{found['other'].removesuffix(' |')} ".endswith(tuple(phrases))
    if found := _OR_AFTER.fullmatch(after):
        return not re.sub("^ (?:the|an?) ", " ", found["other"]).startswith(tuple(phrases))
    return False
