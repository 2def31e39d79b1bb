"""Tell the user what an import read, what it dropped, and what to run next."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from tactgate.answers import MAX_ANSWER_CHARS
from tactgate.base.errors import few
from tactgate.importers.item_assignment import Items
from tactgate.importers.log_entry import STATUSES
from tactgate.importers.sample_table import Tally
from tactgate.importers.starter_config import GOLD_TO_ADD


@dataclass
class Outcome:
    folder: Path
    files: int
    items: Items
    tally: Tally
    written: list[str]
    items_with_gold: int
    stray_gold: int
    notes: list[str] = field(default_factory=list)


def describe(outcome: Outcome) -> str:
    tally, items = outcome.tally, outcome.items
    sizes = [item.samples for item in items.by_id.values()]
    each = f"{min(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
    known = facts(tally) | {"gold": _gold(outcome), "dropped": _dropped(outcome)}
    notes = [*outcome.notes, *advice(tally)]
    if max(sizes) == 1:
        notes.append(
            "every item has one sample, so there is nothing to vote on. Sample each question "
            "several times; --merge joins runs, and --id-pattern joins requests."
        )
    lines = [
        f"Read {count(len(sizes), 'item')} and {count(sum(sizes), 'sample')} ({each} an item) "
        f"from {count(outcome.files, 'file')}.",
        *(f"  {name:<12}{fact}" for name, fact in known.items()),
        f"Wrote {', '.join(outcome.written)} in {outcome.folder}.",
        *(f"Note: {note}" for note in notes),
    ]
    command = next_step(outcome.folder)
    if outcome.items_with_gold:
        return "\n".join([*lines, f"Next: {command}"])
    return "\n".join(
        [
            *lines,
            f"Next: add {outcome.folder / GOLD_TO_ADD} with the columns item_id and gold "
            f"(one id is {few([next(iter(items.by_id))])}),",
            f"or import again with --gold FILE --force. Then: {command}",
        ]
    )


def facts(tally: Tally) -> dict[str, str]:
    statuses = [f"{tally.statuses[name]:,} {name}" for name in STATUSES if tally.statuses[name]]
    objects = (
        {"objects": f"{tally.objects:,} replies, each read as a whole"} if tally.objects else {}
    )
    return {
        "status": ", ".join(statuses),
        **objects,
        "no answer": _no_answer(tally),
        "confidence": _confidence(tally),
    }


def _no_answer(tally: Tally) -> str:
    causes = {
        "truncated, refused or failed": tally.statuses.total() - tally.statuses["ok"],
        "finished with no answer found": tally.unanswered,
        f"with an answer of over {MAX_ANSWER_CHARS:,} characters": tally.overlong,
    }
    return ", ".join(f"{n:,} {cause}" for cause, n in causes.items() if n) or "none"


def _confidence(tally: Tally) -> str:
    if not tally.confident and not tally.unusable:
        return "none"
    text = f"{tally.confident:,} present, {tally.statuses.total() - tally.confident:,} missing"
    if tally.unusable:
        text += f" ({tally.unusable:,} because a score is no finite number)"
    return text


def _gold(outcome: Outcome) -> str:
    if not outcome.items_with_gold:
        return "none in the log"
    return f"{outcome.items_with_gold:,} of {count(len(outcome.items.by_id), 'item')}"


def _dropped(outcome: Outcome) -> str:
    items = outcome.items
    causes = [
        (items.duplicates, "duplicate line", ""),
        (items.retried, "failed request", " sent again"),
        (outcome.stray_gold, "gold id", " not in the log"),
    ]
    return ", ".join(count(n, noun) + rest for n, noun, rest in causes if n) or "nothing"


def advice(tally: Tally) -> list[str]:
    advice = []
    if tally.faults:
        advice.append(
            f"{count(tally.faults, 'sample')} could not be read, and failed. {tally.first_fault}"
        )
    if tally.unanswered > tally.statuses["ok"] / 4:
        advice.append(
            f"no answer was found in {tally.unanswered / tally.statuses['ok']:.0%} of the finished "
            f"samples; one ends {tally.unanswered_example!r}. --pattern says where the answer is, "
            "unless the whole reply is the answer."
        )
    if tally.repeats and tally.copies >= 0.95 * tally.repeats:
        advice.append(
            f"{tally.copies / tally.repeats:.0%} of the repeats are identical to their item's "
            "first sample, so agreement may say nothing. Usual causes: temperature 0, a cache, or "
            "one seed for every request, as lm-eval's API back ends send."
        )
    return advice


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def next_step(folder: Path) -> str:
    path = shlex.quote(f"./{folder}" if str(folder).startswith("-") else str(folder))
    return f"cd {path} && tactgate run dev"
