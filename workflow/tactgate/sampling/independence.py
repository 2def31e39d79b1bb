"""Stop when the texts of an item's samples are copies, whose agreement would pass for certainty.

These checks need no response ids, so they also see greedy decoding and a fixed seed.
"""

from collections import defaultdict
from collections.abc import Iterable

from tactgate.base.errors import InputError

MIN_ITEMS, MIN_COPIES = 5, 24
# A model that is this sure of every token repeats itself, however it is sampled.
_CERTAIN_LOGPROB = -0.005
# Prose of this length is seldom written twice. A JSON record or a piece of code often is.
_LONG_CHARS, _STRUCTURED = 200, ("{", "[", "```")
_ADVICE = (
    "so they may not be independent. Look for a cache, a fixed seed or greedy decoding on the "
    "server, or set --temperature, and start again in another folder. If the replies are so sure "
    "that this is expected, add --allow-identical."
)


def texts_vary(repeats: Iterable[tuple[int, int, float | None]]) -> bool:
    """Return whether any item has two different texts, or raise if enough items have only copies.

    Each item is given as its number of texts, its number of distinct texts and its lowest logprob.
    """
    items = copies = 0
    for texts, distinct, lowest in repeats:
        if distinct > 1:
            return True
        if lowest is None or lowest < _CERTAIN_LOGPROB:
            items, copies = items + 1, copies + texts - 1
    if items >= MIN_ITEMS and copies >= MIN_COPIES:
        raise InputError(f"the samples of each of the first {items} items are identical, {_ADVICE}")
    return False


def check_long_copies(texts: Iterable[tuple[str, str, float | None]]) -> None:
    """Raise if most long replies repeat another reply to the same item word for word.

    Each sample is given as its item, its text and its lowest logprob. Unlike `texts_vary`, this
    check still works when some replies differ, as cache misses do.
    """
    by_item: dict[str, list[str]] = defaultdict(list)
    for item, text, lowest in texts:
        is_prose = len(text) >= _LONG_CHARS and not text.lstrip().startswith(_STRUCTURED)
        if is_prose and (lowest is None or lowest < _CERTAIN_LOGPROB):
            by_item[item].append(text)
    copies = [len(own) - len(set(own)) for own in by_item.values()]
    later = sum(len(own) - 1 for own in by_item.values())
    if sum(map(bool, copies)) >= MIN_ITEMS and sum(copies) >= max(MIN_COPIES, later / 2):
        raise InputError(
            f"{sum(copies)} of the latest long replies are identical to an earlier one, {_ADVICE}"
        )
