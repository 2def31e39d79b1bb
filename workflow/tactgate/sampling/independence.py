"""Stop when the texts of an item's samples are copies, whose agreement would pass for certainty.

These checks need no response ids, so they also see greedy decoding and a fixed seed.
"""

from collections import defaultdict
from collections.abc import Iterable

from tactgate.base.errors import InputError

ITEMS, REPEATS = 5, 24
# A model that is this sure of every token repeats itself, however it is sampled.
_SURE = -0.005
# Prose of this length is seldom written twice. A JSON record or a piece of code often is.
_LONG_CHARS, _STRUCTURED = 200, ("{", "[", "```")
_ADVICE = (
    "so they may not be independent. Look for a cache, a fixed seed or greedy decoding on the "
    "server, or set --temperature, and start again in another folder. If the replies are so sure "
    "that this is expected, add --allow-identical."
)


def vary(repeats: Iterable[tuple[int, int, float | None]]) -> bool:
    """True once any item has two texts, False while it is too early to say."""
    items = copies = 0
    for texts, distinct, lowest in repeats:
        if distinct > 1:
            return True
        if lowest is None or lowest < _SURE:
            items, copies = items + 1, copies + texts - 1
    if items >= ITEMS and copies >= REPEATS:
        raise InputError(f"the samples of each of the first {items} items are identical, {_ADVICE}")
    return False


def check_long_copies(texts: Iterable[tuple[str, str, float | None]]) -> None:
    """Raise if most of these samples' long replies repeat another of their item word for word.

    Each is given as its item, its text and its lowest logprob. Unlike `vary`, this still holds
    when some replies differ, as those do that miss a cache.
    """
    by_item: dict[str, list[str]] = defaultdict(list)
    for item, text, lowest in texts:
        is_prose = len(text) >= _LONG_CHARS and not text.lstrip().startswith(_STRUCTURED)
        if is_prose and (lowest is None or lowest < _SURE):
            by_item[item].append(text)
    copies = [len(own) - len(set(own)) for own in by_item.values()]
    later = sum(len(own) - 1 for own in by_item.values())
    if sum(map(bool, copies)) >= ITEMS and sum(copies) >= max(REPEATS, later / 2):
        raise InputError(
            f"{sum(copies)} of the latest long replies are identical to an earlier one, {_ADVICE}"
        )
