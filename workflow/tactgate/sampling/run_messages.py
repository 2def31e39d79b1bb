"""Describe a sampling run to the user."""

from tactgate.importers.import_summary import advice, count, facts, next_step
from tactgate.importers.starter_config import GOLD_TO_ADD
from tactgate.sampling.run_config import RunConfig
from tactgate.sampling.session import RunResult
from tactgate.sampling.store import STORE


def describe_plan(config: RunConfig, result: RunResult) -> str:
    samples = count(result.requested - result.stored, "sample")
    return (
        f"{'At most ' if config.early else ''}{count(result.requests_needed, 'request')} to send, "
        f"for {samples} of {count(result.items, 'item')}. {result.stored:,} are stored already. "
        "Nothing was sent."
    )


def describe_run(config: RunConfig, result: RunResult) -> list[str]:
    run, tally, folder = result.run, result.tally, config.output
    lines = [
        f"Sent {count(run.requests, 'request')} for {count(run.samples, 'new sample')} and "
        f"{count(run.tokens, 'token')}."
    ]
    if result.stored:
        lines[0] += f" {folder / STORE} already held {result.stored:,}."
    notes = list(run.notes)
    if result.written:
        lines += [f"  {name:<12}{fact}" for name, fact in facts(tally).items()]
        lines.append(f"Wrote {', '.join(result.written)} in {folder}.")
        notes += advice(tally)
    if tally.statuses["truncated"] > tally.statuses.total() / 10:
        notes.append("over a tenth of the samples were cut off. Is --max-tokens too low?")
    if result.unused:
        notes.append(
            f"the study leaves out {count(result.unused, 'stored sample')}, of other questions "
            "or beyond --samples."
        )
    if run.failed and not run.error:
        notes.append(
            f"{count(run.failed, 'sample')} failed, which the same command tries again. "
            f"The last was of {run.last_failure}"
        )
    lines += [f"Note: {note}" for note in notes]
    if run.stopping:
        cause = f" at {run.capped}" if run.capped else ""
        lines.append(
            f"Stopped{cause} with {run.items_done:,} of {count(result.items, 'item')} done. "
            "The same command goes on from here."
        )
    elif config.early:
        used, full = tally.statuses.total(), result.items * config.usual
        lines.append(
            f"Stopping early took {count(used, 'sample')}, where dev's {config.usual} an item "
            f"would be {full:,}."
        )
    return lines


def what_next(config: RunConfig, result: RunResult) -> str:
    gold = f"add {config.output / GOLD_TO_ADD} with the columns item_id and gold. Then: "
    return f"Next: {'' if result.has_gold else gold}{next_step(config.output)}"
