"""Put the results of `apply` and `monitor` in sentences for the terminal and the page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tactgate.base.errors import few
from tactgate.evaluation.promise import BROKEN, CANNOT_TELL, HELD
from tactgate.monitoring.batches import DECISIONS, QUEUE, SPOT_CHECKS, BatchSummary
from tactgate.report import findings
from tactgate.report.formatting import measured, span

Json = Mapping[str, Any]

VERDICTS = {HELD: "held", CANNOT_TELL: "cannot tell yet", BROKEN: "broken"}
_AIMS = {
    "selective_risk": "At most {:.1%} of accepted answers are wrong",
    "error_capture": "At least {:.1%} of wrong answers go to a person",
    "review_share": "At most {:.1%} of items go to a person",
}
_SET_ASIDE = {
    "unknown": "name no item of these batches",
    "ambiguous": "have an item_id that several batches use, and no check_id to say which is meant",
    "not_requested": "are for accepted items that were not drawn, and would bias the risk",
    "unreadable": "hold no answer that the policy can read",
    "counted_before": "are for items that an earlier batch had, and did not draw for a check",
    "contradictory": "have `correct` and `gold` at odds. Fill in `gold` only to correct an answer",
    "other_answer": "judge other answers than the one that was shipped",
    "not_a_verdict": (
        "give gold alone, but this policy's study was graded by verdicts, so another wording may "
        "be right too. Put yes or no in the `correct` column"
    ),
}


def batch_rows(batch: BatchSummary, vote: Json, folder: Path) -> list[tuple[str, str]]:
    drawn = f"{batch.spot_checks.count:,} of {batch.items - batch.reviewed:,} accepted"
    return [
        ("Policy", batch.policy_sha256),
        ("Decided", f"{batch.items:,} items: {folder / DECISIONS}"),
        ("Review", f"{batch.reviewed:,}, riskiest first: {folder / QUEUE}"),
        ("Spot checks", f"{drawn}, at random: {folder / SPOT_CHECKS}"),
        *(("Warning", text) for text in findings.warnings([{"warnings": batch.warnings}], vote)),
        ("Next", "Have reviewers put yes or no under `correct`, then run `tactgate monitor`."),
    ]


def promises(result: Json) -> list[tuple[str, str]]:
    """Return a verdict and a sentence for each figure that is watched."""
    rows = []
    for name, figure in result["promises"].items():
        seen = f"somewhere in {span(figure['interval'])}" if figure["interval"] else "no figure yet"
        if figure["estimate"] is not None:
            seen = f"{measured(figure['estimate'], figure['interval'])} over all batches"
        if figure["limit"] is None:
            rows.append((figure["verdict"], f"None is known. Wrong among the accepted: {seen}."))
            continue
        why = f" ({figure['limit_source']})" if figure["limit_source"] else ""
        rows.append((figure["verdict"], f"{_AIMS[name].format(figure['limit'])}{why}: {seen}."))
    return rows


def _describe_break(name: str, figure: Json, batches: list[Json]) -> str:
    first, last = figure["broken_in"]
    part = batches[first : last + 1]
    where = part[0]["folder"] + (f" to {part[-1]['folder']}" if last > first else "")
    total = {
        count: sum(batch[count] for batch in part)
        for count in ("items", "queued", "answered", "wrong")
    }
    if name == "review_share":
        return f"In {where}, {total['queued'] / total['items']:.1%} of items went to a person."
    if name == "error_capture":
        return f"In {where}, too few of the wrong answers went to a person."
    return f"In {where}, {total['wrong']:,} of {total['answered']:,} checked answers were wrong."


def summary(result: Json) -> str:
    """Explain the verdict, and say what to do next."""
    figures, batches = result["promises"], result["batches"]
    if result["verdict"] == BROKEN:
        broken = {name: figure for name, figure in figures.items() if figure["verdict"] == BROKEN}
        breaks = (_describe_break(name, figure, batches) for name, figure in broken.items())
        return f"{' '.join(breaks)} That is beyond chance. Find what changed, and refit."
    if result["verdict"] == HELD:
        return (
            "The promise holds over all batches, and the latest are within it too. Keep checking."
        )
    if not result["coverage"]:
        return "No answer was accepted, so there is no risk to measure."
    if unchecked := [b["folder"] for b in batches if b["accepted"] and not b["checks"]]:
        return (
            f"No spot checks were drawn in {few(unchecked)} among its new items, so the risk there "
            "is unknown. Run `tactgate apply` on those items alone, and use that folder instead."
        )
    if figures["selective_risk"]["limit"] is None:
        return "Dev accepted no item with gold, so the policy promised no risk. Refit with gold."
    waiting = [f"{n:,} spot check(s)" for n in [result["spot_checks"]["unanswered"]] if n]
    if "error_capture" in figures and (queued := result["review_queue"]["unanswered"]):
        waiting.append(f"{queued:,} queued item(s)")
    if waiting:
        return (
            f"{' and '.join(waiting)} are unanswered, and could go either way. Put yes or no in "
            "their `correct` column."
        )
    return (
        "The labels so far prove neither that the promise holds, in the latest batches too, nor "
        "that it is broken. Keep checking: the nearer the truth is to a limit, the longer it takes."
    )


def warnings(
    result: Json, marks: Mapping[Path, Sequence[str]], without_samples: Sequence[str]
) -> list[str]:
    """Return the warnings. `marks` are by label file, and `without_samples` names folders."""
    texts = [
        f"{path}: `gold` has {few(words)} beside unlike answers. That looks like a mark and not "
        "an answer, so it was not graded. Put yes or no under `correct`, and only a corrected "
        "answer under `gold`."
        for path, words in marks.items()
    ]
    texts += [
        f"{count:,} label(s) were left out: they {cause}."
        for name, cause in _SET_ASIDE.items()
        if (count := result["labels_set_aside"][name])
    ]
    if repeated := result["repeated_items"]:
        texts.append(
            f"{repeated:,} item(s) repeat those of an earlier batch, and count only there. Give "
            "`tactgate apply` only new items, so that nobody checks one twice."
        )
    if without_samples:
        texts.append(
            f"The gold to refit on leaves out {few(without_samples)}: it needs a verdict on each "
            "sample, and those folders do not hold their samples."
        )
    if drifted := [batch["folder"] for batch in result["batches"] if batch["warnings"]]:
        texts.append(f"`apply` warned of {len(drifted):,} batch(es), lately {few(drifted[::-1])}.")
    return texts


def checks(result: Json) -> str:
    spot, queue = result["spot_checks"], result["review_queue"]
    corrected = result["labels_set_aside"]["corrected"]
    return (
        f"{spot['unanswered']:,} of {spot['requested']:,} spot checks and {queue['unanswered']:,} "
        f"of {queue['requested']:,} queued items are unanswered."
    ) + f" {corrected:,} label(s) were overturned by a later one." * bool(corrected)
