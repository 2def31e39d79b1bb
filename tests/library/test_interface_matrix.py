"""Every interface decides alike, for each answer kind, pool, stopping rule and objective."""

import asyncio
import json
import random
from datetime import date, timedelta
from itertools import combinations, product

import pandas as pd
import pytest

import tactgate
from studies import Study
from tactgate.answers.kinds import KINDS
from tactgate.base import layout
from tactgate.monitoring.apply import apply_policy

COMPARED = ["answer", "decision", "reason_code", "p_correct", "samples_used"]
DEV_ITEMS, HOLDOUT_ITEMS, SAMPLES = 200, 30, 6
MODELS = ("large", "small")
FIELDS = ("net", "tax", "fee", "tip", "paid", "due")
TOPICS = ("billing", "delivery", "refund", "account", "warranty")
TOPIC_PAIRS = list(combinations(TOPICS, 2))


def word(n):
    return "".join("bdfgklmnpr"[int(digit)] + "o" for digit in f"{n:03}")


def day(n):
    return date(2020, 1, 1) + timedelta(n)


def record(n):
    return {field: n + at for at, field in enumerate(FIELDS)}


# Each kind has its ways to spell answer number n. Gold is spelled in the first way.
SPELLINGS = {
    "auto": [str, "{} apples".format, "${}.00".format],
    "plain": [word, lambda n: word(n).upper()],
    "exact": [lambda n: (str.upper if n % 2 else str.lower)(word(n // 2))],
    "number": [str, "{} apples".format, "${}.00".format],
    "choice": [lambda n: "ABCDE"[n % 5], lambda n: f"({'abcde'[n % 5]})"],
    "text": [word, lambda n: f"The {word(n).title()}."],
    "sentence": [
        word,
        lambda n: f"I think that it is {word(n)}.",
        lambda n: f"It must surely be {word(n)}!",
    ],
    "math": [r"\frac{{{}}}{{7}}".format, "{}/7".format, lambda n: rf"\dfrac{{{2 * n}}}{{14}}"],
    "json": [lambda n: json.dumps(record(n)), lambda n: json.dumps(record(n), sort_keys=True)],
    "date": [lambda n: str(day(n)), lambda n: f"{day(n):%B %d, %Y}"],
    "label": [lambda n: TOPICS[n % 5], lambda n: f"**{TOPICS[n % 5].title()}**"],
    "labels": [
        lambda n: ", ".join(TOPIC_PAIRS[n % 10]),
        lambda n: ", ".join(TOPIC_PAIRS[n % 10][::-1]),
    ],
}
OBJECTIVES = {
    "min_error_capture": 0.8,
    "max_review": 0.4,
    "max_risk": 0.25,
    "costs": {"error": 1, "review": 0.25},
}


def make_tables(kind, pooled):
    """Return traces and gold. A wrong answer is a number near the right one.

    In a pool each model has blind spots of its own, so that both are worth keeping.
    """
    rng, rows, gold, spellings = random.Random(0), [], [], SPELLINGS[kind]
    for item in range(DEV_ITEMS + HOLDOUT_ITEMS):
        name, split = f"q{item}", "dev" if item < DEV_ITEMS else "holdout"
        truth, ease = rng.randrange(100, 900), rng.choice([1, 1, 1, 0.9, 0.6, 0.3, 0.1, 0])
        blind = rng.choice(MODELS) if pooled and rng.random() < 0.25 else None
        gold.append((name, spellings[0](truth)))
        for index in range(SAMPLES):
            model = MODELS[index % 2]
            flipped = 0 if rng.random() < ease else rng.choice([1, 2, 4, 6])
            answer = rng.choice(spellings)(truth ^ (6 if model == blind else flipped))
            if kind == "json" and item % 3 == 0:  # Only an assembled record can be right.
                answer = json.dumps(json.loads(answer) | {FIELDS[index % len(FIELDS)]: index})
            confidence = round(rng.gauss(0.5 if flipped else 0.55, 0.1), 2)
            rows.append((name, split, index, model, answer, confidence))
    columns = ["item_id", "split", "sample_index", "model", "answer", "confidence"]
    traces = pd.DataFrame(rows, columns=columns).drop(columns=[] if pooled else "model")
    traces.loc[::47, "answer"] = None
    return traces, pd.DataFrame(gold, columns=["item_id", "gold"])


def cases():
    """Yield the whole product. By default the objectives take turns, so that each pair occurs."""
    votes = [(kind, "auto") for kind in ("auto", *KINDS) if kind != "json"]
    for row, (kind, vote) in enumerate([*votes, ("json", "learned"), ("json", "fields")]):
        for column, (pooled, stops) in enumerate(product([False, True], repeat=2)):
            for turn, objective in enumerate(OBJECTIVES):
                words = [kind, vote != "auto" and vote, pooled and "pool", stops and "stopping"]
                yield pytest.param(
                    *(kind, vote, pooled, stops, objective),
                    id="-".join(filter(None, [*words, objective])),
                    marks=() if turn == (row + column) % len(OBJECTIVES) else pytest.mark.long,
                )


class LoggedItem:
    """A logged item hands out its samples in order, as a user's `draw` would make them."""

    def __init__(self, rows):
        self.rows, self.drawn = rows, []

    def draw(self, n, model=None):
        rows = [row for row in self.rows if row.get("model") == model and row not in self.drawn]
        assert len(rows) >= n, f"the log lacks {n} more samples of the model {model}"
        self.drawn += rows[:n]
        return [(row["answer"], row["confidence"]) for row in rows[:n]]

    async def draw_async(self, n, model=None):
        await asyncio.sleep(0)
        return self.draw(n, model)

    def checked(self, decision):
        """Return the decision, which must rest on all that was drawn, and on every model."""
        assert len(self.drawn) == decision.samples_used
        assert {row.get("model") for row in self.drawn} == {row.get("model") for row in self.rows}
        return decision


def decide(policy, rows):
    answers, confidences = ([row[name] for row in rows] for name in ("answer", "confidence"))
    models = [row["model"] for row in rows] if "model" in rows[0] else None
    return policy.decide(answers, confidences, models=models)


def settle(policy, rows):
    item = LoggedItem(rows)
    return item.checked(tactgate.settle(policy, item.draw))


def settle_async(policy, rows):
    item = LoggedItem(rows)
    return item.checked(asyncio.run(tactgate.settle_async(policy, item.draw_async)))


@pytest.mark.parametrize(("kind", "vote", "pooled", "stops", "objective"), list(cases()))
def test_every_interface_decides_alike(tmp_path, kind, vote, pooled, stops, objective):
    traces, gold = make_tables(kind, pooled)
    settings = {
        "answers": {"kind": kind},
        "vote": {"method": vote},
        "gate": {objective: OBJECTIVES[objective]},
        **({"stopping": {"keep": 0.9}} if stops else {}),
    }
    study = Study(tmp_path, traces, gold, **settings).steps("seal_decisions")
    workflow = study.table(layout.DECISIONS).set_index("item_id")
    policy = tactgate.Policy.load(study.results / "frozen")
    assert tactgate.fit(traces, gold, **settings).policy.sha256 == policy.sha256

    holdout = traces[traces.split == "holdout"]
    items = {name: rows.to_dict("records") for name, rows in holdout.groupby("item_id")}
    holdout.to_parquet(tmp_path / "new.parquet")
    apply_policy(policy, str(tmp_path / "new.parquet"), {}, tmp_path / "applied")
    tables = {
        "apply": pd.read_parquet(tmp_path / "applied" / "decisions.parquet"),
        "decide_table": policy.decide_table(holdout),
    }
    for interface in (decide, settle, settle_async):
        tables[interface.__name__] = pd.DataFrame(
            {"item_id": name, **vars(interface(policy, rows))} for name, rows in items.items()
        )
    for name, table in tables.items():
        pd.testing.assert_frame_equal(
            table.set_index("item_id")[COMPARED].sort_index(),
            workflow[COMPARED].sort_index(),
            check_dtype=False,
            rtol=1e-9,
            obj=name,
        )

    # The case exercises what it names.
    stopped = workflow.samples_used < SAMPLES
    assert len(workflow) == HOLDOUT_ITEMS
    assert study.json(layout.KIND)["kind"] == ("number" if kind == "auto" else kind)
    assert set(workflow.decision) == {"ACCEPT", "REVIEW"}
    assert set(workflow.decision[stopped]) == ({"ACCEPT", "REVIEW"} if stops else set())
    assert (workflow.samples_used.nunique() > 1) == stops
    assert workflow.p_correct.nunique() > 2  # The scores say more than the two decisions do.
    assert policy.document["objective"]["name"] == objective
    if kind == "json":
        assert workflow.assembled[stopped == stops].any() == (vote == "fields")
