"""What a sampling run tells the user."""

from tactgate.importers.import_summary import advice, count, facts, next_step
from tactgate.importers.starter_config import GOLD_TO_ADD
from tactgate.sampling.run_config import RunConfig
from tactgate.sampling.session import Receipt
from tactgate.sampling.store import STORE


def describe_plan(order: RunConfig, receipt: Receipt) -> str:
    samples = count(receipt.ordered - receipt.stored, "sample")
    return (
        f"{'At most ' if order.early else ''}{count(receipt.requests_needed, 'request')} to send, "
        f"for {samples} of {count(receipt.items, 'item')}. {receipt.stored:,} are stored already. "
        "Nothing was sent."
    )


def describe_run(order: RunConfig, receipt: Receipt) -> list[str]:
    run, tally, folder = receipt.run, receipt.tally, order.output
    lines = [
        f"Sent {count(run.requests, 'request')} for {count(run.samples, 'new sample')} and "
        f"{count(run.tokens, 'token')}."
    ]
    if receipt.stored:
        lines[0] += f" {folder / STORE} already held {receipt.stored:,}."
    notes = list(run.notes)
    if receipt.written:
        lines += [f"  {name:<12}{fact}" for name, fact in facts(tally).items()]
        lines.append(f"Wrote {', '.join(receipt.written)} in {folder}.")
        notes += advice(tally)
    if tally.statuses["truncated"] > tally.statuses.total() / 10:
        notes.append("over a tenth of the samples were cut off. Is --max-tokens too low?")
    if receipt.unused:
        notes.append(
            f"the study leaves out {count(receipt.unused, 'stored sample')}, of other questions "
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
            f"Stopped{cause} with {run.items_done:,} of {count(receipt.items, 'item')} done. "
            "The same command goes on from here."
        )
    elif order.early:
        used, full = tally.statuses.total(), receipt.items * order.usual
        lines.append(
            f"Stopping early took {count(used, 'sample')}, where dev's {order.usual} an item would "
            f"be {full:,}."
        )
    return lines


def what_next(order: RunConfig, receipt: Receipt) -> str:
    gold = f"add {order.output / GOLD_TO_ADD} with the columns item_id and gold. Then: "
    return f"Next: {'' if receipt.has_gold else gold}{next_step(order.output)}"
