"""Less evidence never makes a policy bolder."""

import json

import numpy as np
import pandas as pd
import pytest

import tactgate
from studies import STORED, Study, make_traces
from tactgate import Policy
from tactgate.base import layout

GATES = [{}, {"max_review": 0.4}, {"max_risk": 0.2}, {"costs": {"error": 1, "review": 0.3}}]


def even_traces(items=600, seed=0):
    """Make ten samples an item, where the few that fail do so on easy items."""
    rng, traces = np.random.default_rng(seed), {"item_id": [], "answer": [], "confidence": []}
    for item in range(items):
        ease = rng.beta(1.2, 0.8)
        right = rng.random(10) < ease
        answers = np.where(right, item, item + rng.integers(1, 4, 10)).astype(str).tolist()
        traces["item_id"] += [item] * 10
        traces["answer"] += [None if ease > 0.9 and item % 9 == 0 else answers[0], *answers[1:]]
        traces["confidence"] += list(rng.normal(0.2 + 0.02 * right + 0.03 * ease, 0.03))
    return pd.DataFrame(traces), pd.DataFrame({"item_id": range(items), "gold": range(items)})


@pytest.fixture(scope="module", params=GATES, ids=str)
def policy(request):
    policy = tactgate.fit(*even_traces(), gate=request.param).policy
    assert policy.decide(["1"] * 10, [0.25] * 10).accepted
    return policy


def test_taking_a_sample_from_the_shipped_answer_never_raises_the_score(policy):
    rng, compared = np.random.default_rng(0), 0
    for _ in range(150):
        answers = rng.choice(["1", "2", "3", None], 10, p=rng.dirichlet([4, 1, 1, 0.5])).tolist()
        confidences = rng.normal(0.23, 0.03, 10).tolist()
        before = policy.decide(answers, confidences)
        for other in ("1", "2", "3", "4", None) if before.answer else ():
            moved = [*answers]
            moved[answers.index(before.answer)] = other
            after = policy.decide(moved, confidences)
            if after.answer == before.answer:
                compared += 1
                assert after.p_correct <= before.p_correct
    assert compared > 400


def test_a_failed_or_absent_sample_is_worth_no_more_than_a_dissenting_one(policy):
    for backing in range(1, 10):
        agree, rest = ["1"] * backing, 10 - backing
        failed = policy.decide(agree + [None] * rest, [0.23] * 10)
        absent = policy.decide(agree, [0.23] * backing)
        dissent = policy.decide(agree + [str(n + 2) for n in range(rest)], [0.23] * 10)
        assert absent.p_correct == failed.p_correct <= dissent.p_correct
        assert absent.accepted <= failed.accepted <= dissent.accepted
    assert policy.decide(["1"] * 3, [0.25] * 3).reason_code == "too_few_answers"


@pytest.fixture(scope="module")
def learned():
    policy = tactgate.fit(*even_traces(), gate={"max_risk": 0.2}).policy
    assert policy.channels == ["confidence"]
    return policy


@pytest.mark.parametrize(
    ("confidences", "code"),
    [
        ([20] * 10, "confidence_out_of_range"),
        ([0.25] * 9 + [20], "confidence_out_of_range"),
        ([-0.1] * 10, "confidence_out_of_range"),
        ([None] * 10, "confidence_missing"),
        ([0.25] * 9 + [None], "passed"),
    ],
)
def test_a_channel_unlike_devs_is_not_accepted_and_the_reason_says_so(learned, confidences, code):
    assert learned.decide(["1"] * 10, confidences).reason_code == code


def test_a_published_gate_counts_missing_samples_as_failed():
    document = tactgate.fit(*even_traces(60)).policy.document
    document["gate"]["review_if"] = [{"signal": "agreement", "below": 0.8}]
    policy = Policy(json.dumps(document).encode())
    assert policy.decide(["1"] * 10, [0.23] * 10).accepted
    short = policy.decide(["1"] * 5, [0.23] * 5)
    assert (short.signals["agreement"], short.reason_code) == (1, "too_few_answers")


def test_guards_protect_a_format_1_policy_whose_score_rewards_failures():
    policy = Policy.load(STORED / "format1/learned-plain-capture/results/frozen")

    def decide(answers, confidence=0.6):
        size = len(answers)
        return policy.decide(
            answers, {"confidence": [confidence] * size, "confidence_other": [0.2] * size}
        )

    assert decide(["1"] * 8).accepted
    lone = decide(["1"] + [None] * 7)
    assert lone.p_correct > 0.9 and lone.reason_code == "too_few_answers"
    assert not decide([*"111234567"], 0.5).accepted
    failed = decide([*"111"] + [None] * 6, 0.5)
    assert failed.p_correct > 0.7 and failed.reason_code == "too_few_answers"
    assert decide(["1"] * 2).reason_code == "too_few_answers"
    assert decide(["1"] * 8, 60).reason_code == "confidence_out_of_range"


def test_one_sample_with_a_confidence_is_gated_on_it(tmp_path):
    traces, gold = make_traces(900, kappa=0.25)
    single = traces[traces.sample_index == 0]
    metrics = Study(tmp_path / "with", single, gold).steps("write_report").json(layout.METRICS)
    assert metrics["gate"]["coverage"] > 0.4
    assert metrics["gate"]["selective_risk"] < (1 - metrics["accuracy"]) / 2
    without = Study(tmp_path / "without", single[["item_id", "answer"]], gold).steps()
    assert without.json(layout.METRICS)["gate"]["coverage"] == 0
