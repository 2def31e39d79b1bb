"""Grade records that no sample gave, and score records field by field."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.reader import Reader
from tactgate.answers.records.record_reader import fields_of, is_accepted, without_units
from tactgate.stats.metrics import ratio
from tactgate.stats.ragged import Array
from tactgate.tables.items import flags

MAX_SCORED_FIELDS = 100


def _keys(answers: pa.ChunkedArray, reader: Reader) -> list[str | None]:
    texts = answers.to_pylist()
    readings = {text: reader.record.read(text) for text in set(texts) if text}
    return [reading.key if (reading := readings.get(text)) else None for text in texts]


def is_gold(answers: pa.ChunkedArray, gold_keys: pa.ChunkedArray, reader: Reader) -> Array:
    pairs = zip(_keys(answers, reader), gold_keys.to_pylist(), strict=True)
    return np.array([bool(key and is_accepted(key, accepted)) for key, accepted in pairs], bool)


def is_unjudged(decisions: pa.Table, column: str, gold_keys: pa.ChunkedArray) -> Array:
    """Mark the assembled records of a column that only verdicts on samples could grade."""
    same = pc.equal(decisions[column], decisions["answer"])
    return (
        flags(decisions["assembled"])
        & flags(same)
        & ~flags(pc.list_value_length(gold_keys).cast(pa.bool_()))
    )


def _differing(given: Mapping[str, str], gold: Mapping[str, str]) -> set[str]:
    return {path for path, _ in given.items() ^ gold.items()}


def _wrong_items(keys: list[str | None], gold: list[list[str]]) -> dict[str, list[int]]:
    """List the wrong items by field. Of several accepted records, the nearest counts."""
    wrong = defaultdict(list)
    for item, (key, accepted) in enumerate(zip(keys, gold, strict=True)):
        if key and accepted and not is_accepted(key, accepted):
            has_units = any(each != without_units(each) for each in accepted)
            given = fields_of(key if has_units else without_units(key))
            for path in min((_differing(given, fields_of(each)) for each in accepted), key=len):
                wrong[path].append(item)
    return wrong


def field_scores(
    scored: pa.Table, reader: Reader, accept: Array, measured: Callable[[str, Array], Any]
) -> dict[str, Any]:
    """Return each field's figures, or nothing where gold is verdicts.

    An item with no answer has every field wrong. A field that both answer and gold lack is right.
    """
    gold = scored["gold_keys"].to_pylist()
    known = np.array(list(map(bool, gold)), bool)
    shipped, majority = (_keys(scored[name], reader) for name in ("answer", "answer_majority"))
    answered = [np.array(list(map(bool, keys)), bool) for keys in (shipped, majority)]
    wrong = [_wrong_items(keys, gold) for keys in (shipped, majority)]
    in_gold = Counter(path for accepted in gold for key in accepted[:1] for path in fields_of(key))
    paths = sorted({*in_gold, *wrong[0]}, key=lambda p: (-in_gold[p] - len(wrong[0].get(p, ())), p))
    scores = {}
    for path in sorted(paths[:MAX_SCORED_FIELDS]):
        right, by_majority = (given & known for given in answered)
        right[wrong[0].get(path, [])] = by_majority[wrong[1].get(path, [])] = False
        escaped = int((accept & known & ~right).sum())
        scores[path] = {
            **measured("accuracy", right),
            "majority_accuracy": measured("accuracy", by_majority)["accuracy"],
            "errors": int((known & ~right).sum()),
            "accepted_errors": escaped,
            "selective_risk": ratio(escaped, int((accept & known).sum())),
        }
    return scores
