"""The workflow, `apply`, `decide`, `decide_texts` and `decide_table` agree on messy inputs."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from studies import Study, make_traces
from tactgate import Policy
from tactgate.base import layout
from tactgate.monitoring.apply import apply_policy

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FAILED = [None, np.nan, pd.NA, "", " ", "[invalid]", "#N/A", "nan", "9" * 10_001, "\ud83d"]
ANSWERS = [
    *[str] * 4,
    int,
    float,
    np.int64,
    np.float32,
    "${}.00".format,
    " {} ".format,
    "{} apples".format,
    r"\boxed{{{}}}".format,
    lambda answer: answer.translate(str.maketrans("0123456789", "０１２３４５６７８９")),
    lambda answer: [int(answer), 1],
    lambda answer: {"total": float(answer)},
]
TEXTS = [
    "The answer is {}.",
    "So #### {}",
    "**Answer: {}**",
    "<think>The answer is 3.</think>It is \\boxed{{{}}} \ud83d",
    "答案是{}",
    'Two lines,\n"quoted": the answer is {}',
    "{}",
]
MISSING = [None, np.nan, pd.NA, "", "N/A", -9999, np.inf, "-inf"]
CONFIDENCES = [float, float, np.float64, str, "{:.0%}".format, lambda c: f"{c}".replace(".", ",")]
GROUPS = [int, float, str, "{}.0".format, " {} ".format]
SHOWN = ["answer", "decision", "reason", "tied", "p_correct", "agreement", "margin", "confidence"]


def messy(seed, lead, case):
    """Python values of every type that a caller may have, one row a sample."""
    rng, (traces, gold) = np.random.default_rng(seed), make_traces(150, seed, kappa=0.15)

    gold.loc[::4, "gold"] = "0"  # enough errors for a learned gate

    def one_of(choices):
        return choices[rng.integers(len(choices))]

    def said(answer, confidence):
        if answer != answer or rng.random() < 0.08:
            return one_of(FAILED)
        if case == "records":
            record = {"total": one_of([int, float, str])(answer), "paid": int(answer) % 2 == 0}
            return one_of([dict, json.dumps, lambda r: dict(reversed(r.items()))])(record)
        if lead == "answer":
            return one_of(ANSWERS)(answer)
        return one_of(TEXTS).format(answer) + f"\nConfidence: {confidence:.0%}" * (confidence > 0.4)

    rows = [
        {
            "item_id": row.item_id,
            "sample_index": row.sample_index,
            lead: said(row.answer, row.confidence),
            "confidence": one_of(CONFIDENCES)(min(row.confidence, 1))
            if row.confidence > 0.3
            else one_of(MISSING),
            "confidence_other": row.confidence_other if int(row.item_id[1:]) % 9 else None,
            "group": one_of(GROUPS)(row.group[1]),
            "model": one_of(GROUPS)(row.sample_index % 2) if case == "pool" else None,
            "is_primary": case == "primary" and row.sample_index == 0 and row.item_id[-1] != "0",
        }
        for row in traces.itertuples()
        if row.sample_index < 2 or row.item_id[-1] != "7"
    ]
    if case == "records":
        gold["gold"] = [json.dumps({"total": int(g), "paid": int(g) % 2 == 0}) for g in gold.gold]
    return pd.DataFrame(rows, dtype=object).sample(frac=1, random_state=seed), gold


def save(table, path):
    """With the standard library's conversions, not ours."""

    def plain(value):
        return None if value is pd.NA else value.item()

    rows = json.loads(json.dumps(table.to_dict("records"), default=plain))
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            csv.writer(file).writerows([table.columns, *(map(as_cell, r.values()) for r in rows)])
    return path


def as_cell(value):
    if isinstance(value, str):
        return value.replace("\ud83d", "\ufffd")
    return json.dumps(value) if isinstance(value, list | dict) else value


def one_at_a_time(policy, table, lead):
    for name, rows in table.sort_values("sample_index").groupby("item_id"):
        first = rows.is_primary.astype(bool)
        samples, item = rows[~first], {"group": rows.group.iloc[0]}
        if samples.model.notna().any():
            item["models"] = samples.model
        if first.any():
            item["primary"] = rows[lead][first].iloc[0]
        channels = {c: samples[c] for c in rows if c.startswith("confidence")}
        decide = policy.decide if lead == "answer" else policy.decide_texts
        decision = decide(samples[lead], channels, **item)
        fields = {f: getattr(decision, f) for f in SHOWN if hasattr(decision, f)}
        yield {"item_id": name, **decision.signals, **fields}


CASES = {
    "answers": {},
    "texts": {"answers": {"stated_confidence": True}, "vote": {"method": "learned"}},
    "primary": {"answers": {"kind": "plain"}, "vote": {"method": "tact_group"}},
    "pattern": {"answers": {"pattern": r"(\d+)\D*Confidence", "kind": "exact"}},
    "pool": {"vote": {"method": "learned"}},
    "stopping": {"stopping": {"keep": 0.8}},
    "sentences": {"answers": {"kind": "sentence"}},
    "records": {"answers": {"kind": "json"}, "vote": {"method": "fields"}},
}
QUICK = [("answers", 0), ("texts", 1), ("primary", 1), ("pool", 0)]
RUNS = [
    pytest.param(case, seed, marks=() if (case, seed) in QUICK else pytest.mark.long)
    for case in CASES
    for seed in range(2)  # The seed also picks which file the workflow reads, and which `apply`.
]


@pytest.mark.parametrize(("case", "seed"), RUNS)
def test_every_interface_reads_messy_values_alike(tmp_path, case, seed):
    lead, settings = "text" if case in ("texts", "pattern") else "answer", CASES[case]
    table, gold = messy(seed, lead, case)
    files = [save(table, tmp_path / name) for name in ("t.jsonl", "t.csv")]
    study = Study(
        tmp_path,
        None,
        gold,
        trajectories=files[seed % 2].name,
        shards=2,
        split={"dev_fraction": 0.7},
        **settings,
    )
    workflow = study.steps("seal_decisions").table(layout.DECISIONS).set_index("item_id")
    assert 0 < (workflow.decision == "ACCEPT").sum() < len(workflow)
    policy = Policy.load(study.results / "frozen")
    assert (workflow.samples_used < workflow.samples).any() == (case == "stopping")
    apply_policy(policy, str(files[1 - seed % 2]), {}, tmp_path / "applied")
    others = {
        "apply": pd.read_parquet(tmp_path / "applied" / "decisions.parquet"),
        "decide_table": policy.decide_table(table),
        "decide": pd.DataFrame(
            one_at_a_time(policy, table[table.item_id.isin(workflow.index)], lead)
        ),
    }
    for name, found in others.items():
        found = found.set_index("item_id").loc[workflow.index]
        pd.testing.assert_frame_equal(
            found[SHOWN], workflow[SHOWN], check_dtype=False, rtol=1e-9, obj=name
        )
