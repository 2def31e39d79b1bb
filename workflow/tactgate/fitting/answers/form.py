"""Find the form that dev's answers have: labels, numbers, dates, records or short phrases."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain

from msgspec.structs import replace

from tactgate.answers.kinds import LABEL_KINDS
from tactgate.answers.reader import Reader
from tactgate.fitting.answers.kind_signs import Dev
from tactgate.policy.forms import (
    AnyForm,
    Dates,
    Labels,
    LabelSets,
    Numbers,
    Phrases,
    Records,
    count_words,
    option_form,
    values_of,
)

MIN_ITEMS = 20  # the fewest that tell a closed set from answers that recur by chance
MAX_SCALE = 12  # numbers are a closed set only if there are as few as on a rating scale
MAX_LABELS = 1_000
# A form may be expected to reject this share of new right answers. The share of dev's right answers
# that occur only once estimates it (Good-Turing).
MAX_NOVELTY = 0.02
MAX_CLASSES, MAX_CLASS_NOVELTY = 200, 0.1
_NUMBERS = Numbers()


def novelty(expected: Sequence[Collection[str]], given: Sequence[Collection[str]]) -> float:
    """Return the share of the expected answers that no other item expects or was given."""
    seen = Counter(chain.from_iterable({*a, *b} for a, b in zip(expected, given, strict=True)))
    novel = [seen[key] == 1 for keys in expected for key in keys]
    return sum(novel) / max(len(novel), 1)


def is_closed(expected: Sequence[Collection[str]], given: Sequence[Collection[str]]) -> bool:
    """Tell whether dev's answers are a closed set of labels.

    For each item, `expected` has the keys of its right answers and `given` those of its samples.
    """
    labels, items = set(chain.from_iterable(expected)), sum(map(bool, expected))
    most = MAX_SCALE if all(map(_NUMBERS.fits, labels)) else MAX_LABELS
    # A small dev has not yet seen every class of a long tail, and those are still classes.
    allowed = MAX_CLASS_NOVELTY if most > MAX_CLASSES >= len(labels) else MAX_NOVELTY
    if items < MIN_ITEMS or not 2 <= len(labels) <= min(most, sum(map(len, expected)) * 0.6):
        return False
    return novelty(expected, given) <= max(allowed, 1 / items)


def known_labels(expected: Sequence[Collection[str]], given: Sequence[Counter[str]]) -> list[str]:
    """Return the expected labels, adding some from the samples if gold plainly lacks many."""
    counts = Counter(chain.from_iterable(expected))
    if sum(count == 1 for count in counts.values()) <= max(1, MAX_NOVELTY * counts.total()):
        return sorted(counts)
    leads = Counter(key for each in given for key, _ in each.most_common(1))
    samples = Counter(chain.from_iterable(each.elements() for each in given))
    # An answer that often leads and is never right is no label.
    return sorted({*counts, *(key for key in samples if samples[key] > 1 and leads[key] < 3)})


def _open_form(kind: str, keys: Counter[str]) -> Numbers | Dates | None:
    """Fit numbers or dates, beside which a few recurring answers such as `unknown` may stand."""
    forms: list[Numbers | Dates] = [Numbers(), Dates(kind == "date")]
    for form in forms:
        others = {key: count for key, count in keys.items() if not form.fits(key)}
        rare = sum(count == 1 for count in others.values()) <= MAX_NOVELTY * keys.total()
        if rare and len(others) <= MAX_LABELS and 2 * sum(others.values()) < keys.total():
            return replace(form, also=tuple(sorted(others)))
    return None


def fit_form(dev: Dev, reader: Reader) -> AnyForm | None:
    """Return the narrowest form that dev's right answers have, as the reader reads them."""
    if reader.kind == "sentence":
        return None
    expected = (dev.as_sets if reader.kind == "labels" else dev).expected_keys(reader)
    if not (keys := Counter(chain.from_iterable(expected))):
        return None
    if reader.kind == "json":
        return _record_form(reader, list(keys.elements()), dev.spellings)
    if reader.kind in LABEL_KINDS:
        labels = tuple(sorted({label.key for label in reader.label_set.readings}))
        if reader.kind == "label":
            return Labels(labels)
        return LabelSets(labels, also=("[]",) * ("[]" in keys))
    if is_closed(expected, [()] * len(expected)):
        return Labels(tuple(sorted(keys)))
    if reader.kind == "choice":
        return option_form(keys)
    if not (form := _open_form(reader.kind, keys)):
        return Phrases(2 * max(1, *map(count_words, keys)) + (reader.kind != "math"))
    if any(map(_is_letter, form.also)):  # Some items have options, and gold may lack a letter.
        given = filter(None, (reader.key(text) for _, text, _ in dev.drawn))
        return replace(form, also=tuple(sorted({*form.also, *filter(_is_letter, given)})))
    return form


def _is_letter(key: str) -> bool:
    return len(key) == 1 and key.isalpha()


def _record_form(reader: Reader, records: list[str], spellings: Collection[str]) -> Records:
    paths = [{path for path, _ in values_of(key)} for key in records]
    least = (min(map(len, paths)) + 1) // 2
    # Names vary where many records have one of their own.
    uses = Counter(chain.from_iterable(paths))
    if sum(any(uses[path] == 1 for path in each) for each in paths) > max(2, len(paths) / 10):
        return Records(None, least)
    values, units = defaultdict[str, Counter[str]](Counter), defaultdict[str, set[str]](set)
    for path, value in chain.from_iterable(map(values_of, records)):
        values[path][value] += 1
    for key in filter(None, map(reader.key, list(spellings)[:1000])):
        for path, value in values_of(key):
            units[path].update(value[:-1].split(" [")[1:])
    fields: dict[str, Numbers | Dates | None] = dict.fromkeys(reader.fields)
    for path, keys in values.items():
        form = _open_form(reader.fields.get(path, "plain"), keys)
        if isinstance(form, Numbers):
            form = replace(form, units=tuple(sorted(units[path])))
        fields[path] = form if keys.total() >= MIN_ITEMS else None
    return Records(dict(sorted(fields.items())), least)
