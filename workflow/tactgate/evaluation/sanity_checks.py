"""Notice misaligned gold, or answers that are missing or copy it, before a holdout is used up."""

import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.stats.candidates import NO_ANSWER, at
from tactgate.stats.labelled import LabelledItems
from tactgate.tables.items import Items, codes

HOPELESS_ACCURACY = 0.05
MIN_ITEMS = 20
MIN_ITEMS_NEVER_RIGHT = 10
MIN_ITEMS_ALWAYS_RIGHT = 30

Json = Mapping[str, Any]


def _against_chance(answers: pa.Array, gold: pa.Array, accuracy: float) -> dict[str, Any]:
    """Return the accuracy beside `chance`, the accuracy with gold shuffled among the items."""
    given, wanted = (pc.value_counts(pc.utf8_lower(texts.drop_null())) for texts in (answers, gold))
    where = codes(pc.index_in(given.field("values"), wanted.field("values")))
    counts = wanted.field("counts").to_numpy()
    matches = int((given.field("counts").to_numpy() * counts[where] * (where >= 0)).sum())
    return {
        "items": len(gold),
        "accuracy": accuracy,
        "chance": matches / len(gold) ** 2,
        "commonest_gold": int(counts.max()) / len(gold),
    }


def dev_alignment(items: Items, dev: LabelledItems, gold: pa.Array) -> dict[str, Any] | None:
    if not dev.has_gold:
        return None
    winner = dev.candidates.best(dev.candidates.count)
    answers = items.shown(at(dev.candidates.spelling, winner, NO_ANSWER))
    right = {"samples_right": int(dev.candidates.count[dev.right].sum())}
    figures = _against_chance(answers, gold, float(at(dev.right, winner, False).mean()))
    return figures | right | {"samples_answered": int(dev.candidates.count.sum())}


def _margin(rate: float, items: int) -> float:
    return 2 * math.sqrt(rate * (1 - rate) / items)


def _like_chance(figures: Json, slack: int = 0) -> bool:
    items, accuracy, chance = (figures[name] for name in ("items", "accuracy", "chance"))
    # Where one gold answer dominates, shuffling changes little, and chance says nothing.
    informative = figures["commonest_gold"] < 0.8 or accuracy < HOPELESS_ACCURACY
    return informative and accuracy <= chance + _margin(chance, items) + slack / items


def _misaligned(figures: Json, split: str) -> str:
    return (
        f"Majority accuracy on {split} is {figures['accuracy']:.1%}, and shuffled gold would give "
        f"{figures['chance']:.1%}. The ids of the gold and the trajectories are probably "
        "misaligned, or answers.kind does not suit the answers."
    )


def _warnings(figures: Json, split: str) -> list[str]:
    if figures["items"] < MIN_ITEMS and figures["accuracy"]:
        return []
    doubtful = figures["accuracy"] < HOPELESS_ACCURACY or _like_chance(figures)
    return [_misaligned(figures, split)] if doubtful else []


def alignment_warning(answers: pa.Array, gold: pa.Array, accuracy: float, split: str) -> list[str]:
    """Warn if accuracy is next to nothing, or no better than with gold shuffled among the items."""
    return _warnings(_against_chance(answers, gold, accuracy), split) if len(gold) else []


def dev_warnings(figures: Json | None) -> list[str]:
    return gold_faults(figures) or (_warnings(figures, "dev") if figures else [])


def gold_faults(figures: Json | None) -> list[str]:
    """Return the reasons in `dev_alignment` to stop a run. A warning needs less evidence."""
    if not figures:
        return []
    items, accuracy, right = (figures[name] for name in ("items", "accuracy", "samples_right"))
    if items >= MIN_ITEMS_NEVER_RIGHT and not right:
        return [
            f"No sample of {items:,} dev items matches its gold. The ids of the gold and the "
            "trajectories are probably misaligned, or the gold is in another form than the "
            "answers: compare dev/gold_rows.parquet with prepared/spellings.parquet, and check "
            "`columns` and answers.kind."
        ]
    if items >= MIN_ITEMS_ALWAYS_RIGHT and right == figures["samples_answered"]:
        return [
            f"All {right:,} answers of {items:,} dev items equal their gold, so the answers are "
            "probably a copy of it. Name the model's own column with `columns: {answer: NAME}` or "
            "`columns: {text: NAME}`."
        ]
    # A few items may be too few to tell a useful model from chance.
    useless = accuracy + _margin(accuracy, items) < (1 + figures["chance"]) / 2
    stops = items >= MIN_ITEMS and useless and _like_chance(figures, slack=1)
    return [_misaligned(figures, "dev")] if stops else []


def sample_faults(summary: Json) -> list[str]:
    """Return the reasons to stop a run that the counts of the prepared samples give."""
    return [
        f"{side['samples_without_answer'] / side['samples']:.0%} of the {split} samples have no "
        "answer. See prepared/spellings.parquet, and check `columns`, answers.pattern and "
        "answers.kind."
        for split, side in ((split, summary[split]) for split in ("dev", "holdout"))
        if 2 * side["samples_without_answer"] > side["samples"]
    ]
