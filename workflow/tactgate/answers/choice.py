"""Read the `choice` kind, whose answer is an option letter or a set of them."""

import re

from tactgate.answers.extraction.decoration import undecorated
from tactgate.answers.extraction.statements import statements
from tactgate.answers.reading import Reading, canonical
from tactgate.answers.text.normalisation import tidy, unwrap

_MARKUP = re.compile(r"\\[a-zA-Z]+|[*_`${}\"\\]")
_BRACKETS = str.maketrans("【「『〔】」』〕、", "(((()))),")
_NOUN = r"(?:(?i:options?|choices?|letters?) ?|[选選][项項] ?|選択肢 ?)"
_AND_WORDS = "(?i:and(?: also)?|as well as)"
_AND = rf"(?:,? {_AND_WORDS} |,? ?(?:[,;&和与與及跟と와과]|\+(?= ?[A-J])|以及|[还還]有) ?)"
_LETTER = r"[(\[']{0,2} ?[A-Za-z] ?[)\]']{0,2}"
_CAPITAL = r"[(\[]?[A-J](?![A-Za-z0-9'])[)\]]?"
_ALONE = re.compile(rf"{_NOUN}?({_LETTER}(?:{_AND}{_LETTER})*|[A-J](?: ?[A-J])+)[.:]?")
# Several capitals may open a phrase, as long as it goes on to deny none of them.
_SEVERAL = re.compile(
    rf"(?:(?i:both) )?{_NOUN}?({_CAPITAL}(?:{_AND}{_CAPITAL})+)"
    r"(?= are (?:all |both )?(?:correct|true|right)|[.:](?: |$)|(?: only)?$"
    r"|[都均]?正[确確]| [(–—-])"
)
_OPENING = re.compile(
    rf"{_NOUN}?(?:[(\[]?([A-Za-z])(?=[)\]:]|\.(?![A-Za-z](?:\.|$))| [-–—] )"
    r"|([B-HJ]|A(?! [a-z])|A(?= (?:is|because)\b))"
    r"(?=[ ,。]|\([^\W\d]{2}|[选選][项項]|[项項번]|[是为為]?正[确確]|です|입니다))"
)
_NAMED = re.compile(r"\b(?i:option|choice|letter) is:? ")
_MENTIONED = re.compile(
    r"(?<![A-Za-z0-9])\(([A-Za-z])\)"
    r"|(?:\b(?i:option|choice) |[选選][项項] ?)([A-Z]|[a-z]$)(?![A-Za-z0-9'])"
)
_ANOTHER = re.compile(
    r"[)\]]? ?(?:,|/|&|or|and|, (?:or|and)|或者?|和|[还還]是|[与與跟と와과]|か|または|또는) ?"
    r"(?:[(\[]?[A-Z](?![A-Za-z0-9'])(?! (?!and\b|or\b|are\b)[a-z])|[(\[]?[a-j](?:[).]|$))"
)
_LATER_OPTION = re.compile(r"(?:[,;]| and| or) \(?([A-J])(?:\)|\.) (?!is\b|are\b)")
_DENIED = re.compile(
    r"[)\]]? (?:is|are) (?:not|wrong|incorrect)\b|[)\]]? isn't"
    r"|[)\]]?(?:[选選][项項])?是?(?:不|[错錯])"
)


def read_choice(spelling: str) -> Reading | None:
    """Read `b`, `(B)`, `B. Paris`, `The answer is B` or `A and C`. `A or B` is no answer."""
    text = undecorated(tidy(_MARKUP.sub("", unwrap(spelling)))).translate(_BRACKETS)
    if len(text) > 2 and (stated := statements(text)):
        text = stated[0].answer
    elif named := list(_NAMED.finditer(text)):
        text = text[named[-1].end() :]
    letters = _letters(text)
    return canonical(", ".join(sorted(letters))) if letters else None


def _letters(text: str) -> set[str]:
    if found := _ALONE.fullmatch(text) or _SEVERAL.match(text):
        letters = re.sub(f"{_AND_WORDS}|[^A-Za-z]", "", found[1]).upper()
        # Run together, letters out of order are a word: BAD.
        word = found[1].isalpha() and found[1].isascii() and list(letters) != sorted(set(letters))
        return set() if word else set(letters)
    if not (found := _OPENING.match(text)):
        mentions = list(_MENTIONED.finditer(text))
        if len({_letter(mention) for mention in mentions}) != 1:
            return set()
        found = mentions[-1]
        if re.search(r"\bnot (?:option |choice )?$|不是$", text[: found.start()][-16:]):
            return set()
    if _ANOTHER.match(text, found.end()) or _DENIED.match(text, found.end()):
        return set()
    # `A. Paris, C. Rome` may be two options or one option's text.
    others = set(_LATER_OPTION.findall(text, found.end(), found.end() + 120))
    return set() if others - {_letter(found)} else {_letter(found)}


def _letter(found: re.Match[str]) -> str:
    return (found[1] or found[2]).upper()
