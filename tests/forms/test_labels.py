"""Test which label of a closed set a reply gives, and sets of labels."""

import json
import re
from functools import cache

import pandas as pd
import pytest

from studies import Study
from tactgate.base import layout
from tasks import decided, fitted, shipped, task

TOPICS = ["billing", "returns", "shipping", "account_access"]
SCORES = [1, 2, 3, 4, 5]


@cache
def bare(*labels):
    return fitted(*task(list(labels))).policy


@pytest.mark.parametrize(
    ("labels", "reply", "label"),
    [
        (("yes", "no"), "Yes, there is no rule against pets.", "yes"),
        (("yes", "no"), "**No**. The lease says yes only to cats.", "no"),
        (("yes", "no"), "No, wait, yes.", None),
        (("yes", "no"), "No reply came from the landlord", None),
        (("True", "False"), "Yes", "True"),
        (("True", "False"), "yes.", "True"),
        (("True", "False"), "false", "False"),
        (TOPICS, "Label: returns", "returns"),
        (TOPICS, "Label: returns\nIt mentions billing, but only in passing.", "returns"),
        (TOPICS, "Not billing, I think.\n\n**Category:** Account access", "account_access"),
        (TOPICS, '{"reason": "not billing", "topic": "shipping"}', "shipping"),
        (TOPICS, "<topic>shipping</topic>", "shipping"),
        (TOPICS, "分类：shipping", "shipping"),
        (TOPICS, "billing[[ ## completed ## ]]", "billing"),
        (
            TOPICS,
            "[[ ## reasoning ## ]]\nNo returns.\n\n"
            "[[ ## answer ## ]]\nbilling\n\n[[ ## completed ## ]]",
            "billing",
        ),
        (TOPICS, "Label: returns\nSecond choice: billing", None),
        (TOPICS, "billing, returns", None),
        (TOPICS, "billing or returns", None),
        (TOPICS, "Label: warranty\nIt is not about billing.", None),
        ("AB", r"Assistant B ends with \boxed{A}, which is right. Final verdict: [[B]]", "B"),
        ("AB", r"One ends with \boxed{A}, which is right. Verdict: B", "B"),
        (SCORES, "Score: 4/5", "4"),
        (SCORES, "4 out of 5", "4"),
        (SCORES, "The student says the answer is 2. Score: 5", "5"),
        (SCORES, "Score: 5\nThe student says the answer is 2.", "5"),
        (SCORES, "Feedback: fine, with 2 slips. [RESULT] 4", "4"),
        (SCORES, "Rating: [[3]]", "3"),
        (SCORES, "Score: 4/10", None),
        (SCORES, "Score: 4.5", None),
    ],
)
def test_the_label_of_a_reply_where_dev_was_bare(labels, reply, label):
    policy = bare(*labels)
    assert policy.parts.answers.kind == "label"
    assert shipped(policy, reply) == label
    assert shipped(policy, reply, "answer") == label


@pytest.mark.parametrize("column", ["answer", "text"])
@pytest.mark.parametrize(
    ("truth", "styles"),
    [
        (
            ["yes", "no"],
            ["{}, there is no rule against it.", "{}, and yes is what they asked for."],
        ),
        (TOPICS, ["{}", "Label: {}", "Label: {}\nOne might say {other}, but it is not."]),
        (TOPICS, ["This message is about {} and nothing else.", "The customer has a {} problem."]),
        ("AB", [r"Assistant A ends with \boxed{{{other}}}. So [[{}]] is better, all in all."]),
        (SCORES, ["Clarity: {other}/5\nThe answer is {other}.\nGesamtnote: {}/5\nStyle: {other}"]),
        (SCORES, [lambda n: "A long look at the work. " * 600 + f"\nMy rating: {n} out of 5"]),
        (["safe", "unsafe"], ["{}", "{}\nS1"]),
        (["A", "B", "tie"], ["Assistant {other} is wordy.\n**Winner: Assistant {}**"]),
        (lambda rng: rng.randrange(101), ["Steps: {other}\nScore: {}/100"]),
        (lambda rng: f"town{rng.randrange(999)}", ["{}", "City: {}", "I looked it up.\nCity: {}"]),
    ],
)
def test_dev_shows_which_frame_holds_the_answer(truth, styles, column):
    """Whatever the style, the policy is as accurate as on the bare answers that it wraps."""
    traces, gold = task(truth, styles, column=column, items=80)
    if column == "answer" and traces.answer.str.len().max() > 10_000:
        traces["answer"] = traces.answer.str[-500:]
    marked = task(truth, [_bare_like(style) for style in styles], items=80)[0]
    policy, wanted = fitted(traces, gold).policy, marked.answer.str.partition("|")[0]
    reader = policy.parts.answers
    spellings = reader.read_texts(list(traces.text))[0] if column == "text" else traces.answer
    assert [reader.read(spelling).shown for spelling in spellings] == list(wanted)


def _bare_like(style):
    """Return a bare style that draws the same random numbers as `style` does."""
    return (lambda answer: str(answer)) if callable(style) else "{}|{other}"


def test_a_reply_without_devs_frame_is_not_read_by_a_frame_that_dev_showed_wrong():
    traces, gold = task(SCORES, ["Clarity: {other}\nScore: {}"], column="text")
    policy = fitted(traces, gold).policy
    assert [shipped(policy, text) for text in ("Clarity: 2\nScore: 4", "Clarity: 2", "4")] == [
        "4",
        None,
        "4",
    ]


def test_yes_with_a_no_in_it_is_graded_as_yes(tmp_path):
    traces, gold = task(["yes", "no"], ["{}, there is no rule against pets."], items=300)
    study = Study(tmp_path, traces, gold).steps("write_report")
    scored = study.table(layout.SCORED)
    assert (scored.correct == (scored.answer == scored.gold)).all() and not scored.correct.all()
    metrics, accepted = study.json(layout.METRICS), scored[scored.decision == "ACCEPT"]
    for label, figures in metrics["classes"].items():
        own = accepted[accepted.answer == label]
        assert figures["coverage"] == pytest.approx(len(own) / (scored.answer == label).sum())
        assert figures["selective_risk"] == pytest.approx(1 - own.correct.mean())
    wrong = scored[scored.answer != scored.gold].value_counts(["gold", "answer"])
    assert {(r["gold"], r["answer"]): r["items"] for r in metrics["confusions"]} == wrong.to_dict()
    assert "By class" in (study.results / layout.REPORT).read_text()


def test_labels_are_found_without_gold():
    traces, _ = task(TOPICS, ["I read it twice.\nLabel: {}"], column="text")
    policy = fitted(traces, None, vote={"method": "label_free"}, gate={"max_review": 0.5}).policy
    assert [shipped(policy, f"Label: {x}") for x in ("returns", "warranty")] == ["returns", None]


def some_topics(rng):
    return rng.sample([*TOPICS, "praise", "legal"], rng.randint(1, 3))


@pytest.mark.parametrize("gold", [json.dumps, ", ".join, list])
@pytest.mark.parametrize("style", [json.dumps, lambda each: ", ".join(reversed(each))])
def test_sets_of_labels_are_equal_in_any_order_and_spelling(style, gold):
    policy = fitted(*task(some_topics, [style], gold=gold)).policy
    assert policy.parts.answers.kind == "labels"
    assert 0.7 < policy.parts.dev.expected["accuracy"] < 0.95
    same = [
        '["returns", "billing"]',
        "billing, returns",
        "['Billing', 'returns']",
        "- returns\n- billing",
    ]
    decision = decided(policy, [*same, "billing and returns", "returns; billing"])
    assert decision.accepted and json.loads(decision.answer) == ["billing", "returns"]
    for unlike in ('["billing", "warranty"]', "[]"):
        assert decided(policy, unlike).reason_code == "unlike_dev"


@pytest.mark.parametrize("several", [False, True])
def test_confusions_name_labels_that_hold_a_bar(tmp_path, several):
    labels = [f"{area} | {topic}" for area in ("shop", "app") for topic in TOPICS[:3]]
    if several:
        data = task(
            lambda rng: rng.sample(labels, rng.randint(1, 3)), [json.dumps], 300, gold=json.dumps
        )
    else:
        data = task(labels, items=300)
    metrics = Study(tmp_path, *data).steps("write_report").json(layout.METRICS)
    assert set(metrics["classes"]) == set(labels)
    named = {name for row in metrics["confusions"] for name in row["gold"].split(", ")}
    assert named - {"(nothing)"} and named <= {*labels, "(nothing)"}


def test_rankings_stay_ordered():
    policy = fitted(*task(lambda rng: rng.sample(TOPICS, 4), [json.dumps], gold=json.dumps)).policy
    reader = policy.parts.answers
    assert reader.key(json.dumps(TOPICS)) != reader.key(json.dumps(TOPICS[::-1]))


def test_a_real_judges_verdicts_are_read(shared):
    folder = shared / "labels/judgebench_haiku"
    traces = pd.read_parquet(folder / "trajectories.parquet").astype({"item_id": str})
    policy = fitted(traces, folder / "gold.parquet", split={}).policy
    read = traces.merge(policy.decide_table(traces), on="item_id").dropna(subset="source_verdict")
    assert len(read) == 259 and (read.answer == read.source_verdict).mean() >= 0.98
    for reply, answer in zip(read.text, read.answer, strict=True):
        assert policy.decide_texts([reply]).answer == answer
        assert re.sub(">+", ">", re.findall(r"\[\[(.*?)\]\]", reply)[-1]) == answer


def test_real_sets_of_intents_are_graded_by_set_equality(shared, tmp_path):
    tables = (
        pd.read_parquet(shared / f"labels/intents_multilabel/{n}.parquet")
        for n in ("trajectories", "gold")
    )
    traces, gold = tables
    scored = Study(tmp_path, traces, gold).steps().table(layout.SCORED)
    truth = scored.item_id.map(gold.astype(str).set_index("item_id").gold)
    equal = [
        {*json.loads(a)} == {*json.loads(g)} for a, g in zip(scored.answer, truth, strict=True)
    ]
    assert list(scored.correct) == equal and 0 < sum(equal) < len(equal)
