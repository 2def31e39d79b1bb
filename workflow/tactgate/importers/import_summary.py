"""Tell the user what an import read, what it dropped, and what to run next."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from tactgate.answers import MAX_ANSWER_CHARS
from tactgate.base.errors import few
from tactgate.importers.item_assignment import ItemAssigner
from tactgate.importers.log_entry import STATUSES
from tactgate.importers.sample_table import SampleCounts
from tactgate.importers.starter_config import GOLD_TO_ADD


@dataclass
class ImportResult:
    folder: Path
    files: int
    assigner: ItemAssigner
    counts: SampleCounts
    written: list[str]
    items_with_gold: int
    stray_gold: int
    notes: list[str]


def describe(result: ImportResult) -> str:
    counts, assigner = result.counts, result.assigner
    sizes = [item.samples for item in assigner.by_id.values()]
    each = f"{min(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
    known = facts(counts) | {"gold": _gold(result), "dropped": _dropped(result)}
    notes = [*result.notes, *advice(counts)]
    if max(sizes) == 1:
        notes.append(
            "every item has one sample, so there is nothing to vote on. Sample each question "
            "several times; --merge joins runs, and --id-pattern joins requests."
        )
    lines = [
        f"Read {count(len(sizes), 'item')} and {count(sum(sizes), 'sample')} ({each} an item) "
        f"from {count(result.files, 'file')}.",
        *(f"  {name:<12}{fact}" for name, fact in known.items()),
        f"Wrote {', '.join(result.written)} in {result.folder}.",
        *(f"Note: {note}" for note in notes),
    ]
    command = next_step(result.folder)
    if result.items_with_gold:
        lines.append(f"Next: {command}")
    else:
        lines += [
            f"Next: add {result.folder / GOLD_TO_ADD} with the columns item_id and gold "
            f"(one id is {few([next(iter(assigner.by_id))])}),",
            f"or import again with --gold FILE --force. Then: {command}",
        ]
    return "\n".join(lines)


def facts(counts: SampleCounts) -> dict[str, str]:
    statuses = [f"{counts.statuses[name]:,} {name}" for name in STATUSES if counts.statuses[name]]
    found = {"status": ", ".join(statuses)}
    if counts.objects:
        found["objects"] = f"{counts.objects:,} replies, each read as a whole"
    return found | {"no answer": _no_answer(counts), "confidence": _confidence(counts)}


def _no_answer(counts: SampleCounts) -> str:
    causes = {
        "truncated, refused or failed": counts.statuses.total() - counts.statuses["ok"],
        "finished with no answer found": counts.unanswered,
        f"with an answer of over {MAX_ANSWER_CHARS:,} characters": counts.overlong,
    }
    return ", ".join(f"{n:,} {cause}" for cause, n in causes.items() if n) or "none"


def _confidence(counts: SampleCounts) -> str:
    if not counts.confident and not counts.unusable:
        return "none"
    text = f"{counts.confident:,} present, {counts.statuses.total() - counts.confident:,} missing"
    if counts.unusable:
        text += f" ({counts.unusable:,} because a score is no finite number)"
    return text


def _gold(result: ImportResult) -> str:
    if not result.items_with_gold:
        return "none in the log"
    return f"{result.items_with_gold:,} of {count(len(result.assigner.by_id), 'item')}"


def _dropped(result: ImportResult) -> str:
    assigner = result.assigner
    causes = [
        (assigner.duplicates, "duplicate line", ""),
        (assigner.retried, "failed request", " sent again"),
        (result.stray_gold, "gold id", " not in the log"),
    ]
    return ", ".join(count(n, noun) + rest for n, noun, rest in causes if n) or "nothing"


def advice(counts: SampleCounts) -> list[str]:
    advice = []
    if counts.faults:
        advice.append(
            f"{count(counts.faults, 'sample')} could not be read, and failed. {counts.first_fault}"
        )
    if counts.unanswered > counts.statuses["ok"] / 4:
        advice.append(
            f"no answer was found in {counts.unanswered / counts.statuses['ok']:.0%} of the "
            f"finished samples; one ends {counts.unanswered_example!r}. --pattern says where the "
            "answer is, unless the whole reply is the answer."
        )
    if counts.repeats and counts.copies >= 0.95 * counts.repeats:
        advice.append(
            f"{counts.copies / counts.repeats:.0%} of the repeats are identical to their item's "
            "first sample, so agreement may say nothing. Usual causes: temperature 0, a cache, or "
            "one seed for every request, as lm-eval's API back ends send."
        )
    return advice


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def next_step(folder: Path) -> str:
    path = shlex.quote(f"./{folder}" if str(folder).startswith("-") else str(folder))
    return f"cd {path} && tactgate run dev"
