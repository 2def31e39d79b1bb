"""Give risk and coverage by class, and the classes that are confused, where answers are labels."""

import json
from collections import Counter, defaultdict
from itertools import accumulate, takewhile
from typing import Any

import pyarrow as pa

from tactgate.answers.labels import MAX_LABEL_CHARS
from tactgate.answers.reader import Reader
from tactgate.policy.forms import AnyForm, Labels, LabelSets
from tactgate.stats.metrics import Tally

MAX_CLASSES, MAX_CONFUSIONS = 200, 20
OTHER, NOTHING = "(another answer)", "(nothing)"


def class_scores(items: pa.Table, reader: Reader, form: AnyForm | None) -> dict[str, Any]:
    """Return `classes` and `confusions`, or nothing if the answers are not labels.

    `items` has `answer`, `gold`, `correct` and `accept`. A class holds the items whose answer is
    that label or, for sets, includes it, because that is known when an answer ships.
    """
    if not isinstance(form, Labels):
        return {}
    several, columns = isinstance(form, LabelSets), ["answer", "gold", "correct", "accept"]

    def labels_of(text: str | None) -> set[str]:
        if several and text and text.startswith("["):
            return {name if reader.label_set.exactly(name) else OTHER for name in json.loads(text)}
        reading = reader.read(text) if text and not several else None
        return {reading.shown if reading and form.admits(reading.key) else OTHER} if text else set()

    counts = defaultdict[str, Counter[tuple[bool, bool | None]]](Counter)
    errors, escaped = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for row in items.group_by(columns).aggregate([([], "count_all")]).to_pylist():
        given, count = labels_of(row["answer"]), row["count_all"]
        for label in given:
            counts[label][row["accept"], row["correct"]] += count
        if row["correct"] is False:
            wanted = labels_of(_first_accepted(row["gold"], reader, several))
            pair = _named(wanted - given), _named(given - wanted)
            errors[pair] += count
            escaped[pair] += count * row["accept"]
    largest = sorted(counts, key=lambda label: (-counts[label].total(), label))[:MAX_CLASSES]
    worst = sorted(errors, key=lambda pair: (-escaped[pair], -errors[pair], pair))[:MAX_CONFUSIONS]
    return {
        "classes": {label: _figures(counts[label]) for label in sorted(largest)},
        "confusions": [
            {"gold": pair[0], "answer": pair[1], "items": errors[pair], "accepted": escaped[pair]}
            for pair in worst
        ],
    }


def _first_accepted(gold: str, reader: Reader, several: bool) -> str:
    """Return the first of the answers that `gold` joins with ` | `, which a label may hold too."""
    if several and gold.startswith("["):
        return gold[: json.JSONDecoder().raw_decode(gold)[1]]
    parts = gold.split(" | ")
    starts = takewhile(
        lambda text: len(text) <= MAX_LABEL_CHARS, accumulate(parts, "{} | {}".format)
    )
    return max(filter(reader.label_set.exactly, starts), key=len, default=parts[0])


def _named(labels: set[str]) -> str:
    return ", ".join(sorted(labels)) or NOTHING


def _figures(counts: Counter[tuple[bool, bool | None]]) -> dict[str, Any]:
    """Summarise item counts, keyed by (accepted, correct), where correct is None without gold."""
    wrong = [counts[accept, False] for accept in (True, False)]
    known = [counts[accept, True] + counts[accept, False] for accept in (True, False)]
    sides = [known[0] + counts[True, None], known[1] + counts[False, None]]
    tally = Tally(*sides, *known, *wrong)
    return {"items": tally.items, **tally.figures(), "intervals": tally.intervals()}
