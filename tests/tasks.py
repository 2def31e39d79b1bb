"""Made-up tasks whose samples are written in a given style, and policies fitted on them."""

import random

import pandas as pd

import tactgate


def task(truth, styles=("{}",), items=160, samples=6, column="answer", gold=str, seed=0):
    """Return traces and gold. `truth` is a list of answers, or a function that draws one.

    A style is a format with `{}` for the answer and `{other}` for another one, or a function.
    """
    rng = random.Random(seed)
    draw = (lambda: truth(rng)) if callable(truth) else (lambda: rng.choice(truth))
    rows, golds = [], []
    for item in range(items):
        right, rival, ease = draw(), draw(), rng.choice([1, 1, 1, 0.9, 0.6, 0.3])
        golds.append((f"q{item}", gold(right)))
        for index in range(samples):
            answer, style = right if rng.random() < ease else rival, rng.choice(styles)
            text = style(answer) if callable(style) else style.format(answer, other=draw())
            rows.append((f"q{item}", index, text))
    traces = pd.DataFrame(rows, columns=["item_id", "sample_index", column])
    return traces, pd.DataFrame(golds, columns=["item_id", "gold"])


def fitted(traces, gold, **settings):
    return tactgate.fit(traces, gold, **{"split": {"dev_fraction": 1}} | settings)


def decided(policy, samples, column="answer"):
    """Return the decision on one item, once the library and a table are seen to agree on it."""
    samples = [samples] * 6 if isinstance(samples, str) else samples
    one = policy.decide(samples) if column == "answer" else policy.decide_texts(samples)
    table = pd.DataFrame({"item_id": "x", "sample_index": range(len(samples)), column: samples})
    row = policy.decide_table(table).iloc[0]
    answer = row.answer if isinstance(row.answer, str) else None
    assert (answer, row.reason_code) == (one.answer, one.reason_code)
    assert row.agreement == one.signals["agreement"]
    return one


def shipped(policy, text, column="text"):
    """Return the answer to six such completions unless a guard objects, and else None."""
    decision = decided(policy, text, column)
    return decision.answer if decision.reason_code in ("passed", "p_correct_below") else None
