"""Split a sentence into words, clauses and terms, in any script."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

from tactgate.answers.numbers.numerals import numeral
from tactgate.answers.text.normalisation import fold

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul set no space between words, or join particles to
# them, so each of their characters counts as a word.
_UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0edf\u1000-\u1049\u1780-\u17d3\u3005\u3007\u3041-\u30fa"
    "\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_INITIAL = re.compile(r"\.(?<=\b[^\W\d]\.)(?: (?=[^\W\d]\.)|(?=[^\W\d]\b))")
_CLAUSE_END = re.compile(r"[.,;:!?](?= |$)|[()、。—]|(?<![0-9])[,;!?]")
ARTICLES = frozenset(("a", "an", "the"))
SENTENCE_WORDS = 4


@cache
def _word() -> re.Pattern[str]:
    # `\w` leaves out combining marks, which are the vowels of Hindi and many other languages.
    marks = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
    letter = rf"(?:[^\W_{_UNSPACED}]|[{marks}])"
    number = rf"(?:(?<![^\W{_UNSPACED}])(?<![-.%)])[-.])?[0-9]++(?:[.,:/][0-9]++)*+"
    return re.compile(
        rf"[{_UNSPACED}]|{number}{letter}*+|{letter}++(?:(?<=n)'t\b|\+\+|#)?|[%$£¥\u20a0-\u20c0]"
    )


def words(text: str) -> list[str]:
    """Return the words of a text, without case or punctuation and with each number in one form.

    >>> words("J. K. Rowling's 1,000.50 在北京")
    ['jk', 'rowling', 's', '1000.5', '在', '北', '京']
    """
    return _words(_INITIAL.sub("", fold(text)))


def clauses(text: str) -> list[list[str]]:
    parts = _CLAUSE_END.split(_INITIAL.sub("", fold(text.replace("\n", "; "))))
    return [found for part in parts if (found := _words(part))]


def _words(folded: str) -> list[str]:
    found = []
    for piece in folded.split(" "):
        if piece.isalpha() and piece.isascii():
            found.append(piece)
        else:
            found += [w if w[0] > "9" else numeral(w) or w for w in _word().findall(piece)]
    return found


def is_sentence(text: str) -> bool:
    """Tell whether a text is longer than a name or label. An unspaced character is half a word."""
    sizes = (0.5 if _IS_UNSPACED(word) else word[0].isalpha() for word in words(text))
    return sum(sizes) >= SENTENCE_WORDS


def terms(text: str) -> set[str]:
    """Return the words of a text, and its pairs of adjacent characters in an unspaced script."""
    found = words(text)
    if text.isascii():
        return set(found)
    pairs = pairwise(found)
    return {*found, *(a + b for a, b in pairs if _IS_UNSPACED(a) and _IS_UNSPACED(b))}


def phrase(accepted: str, article: bool = False) -> str | None:
    """Return an answer's words with a space on each side, to be sought in a sentence.

    A leading article is dropped unless `article` is set. Return None if no word is left.
    """
    found = words(accepted)
    if found and found[0] in ARTICLES and not article:
        found = found[1:]
    return f" {' '.join(found)} " if found else None
