"""An answer of another form than dev's is never accepted, however well the samples agree."""

import json
from functools import cache

import pytest

from invoices import make_invoices
from streams import streams
from studies import STORED
from tactgate import Policy
from tasks import decided, fitted, task

OUTAGES = [
    "Request timed out.",
    "Connection error.",
    "Internal Server Error",
    "503 Service Unavailable",
    "HTTP 429",
    "Request timed out after 30 seconds",
    "Rate limit reached for gpt-4 on tokens per min. Limit: 3",
    "You exceeded your current quota, please check your plan and billing details.",
    "The server had an error while processing your request. Sorry about that!",
    "This model's maximum context length is 8192 tokens.",
    "upstream connect error or disconnect/reset before headers",
    "ValueError: could not parse 7",
    "Something went wrong. Please try again in 20s.",
    '{"error": {"message": "overloaded", "code": 529}}',
    '{"error": "rate limit exceeded"}',
    "<html><body>502 Bad Gateway</body></html>",
    "请求超时",
    "I cannot help with that request.",
    "Unfortunately, I can't share that.",
    "I'm sorry, but I can't assist with that.",
    "Lo siento, no puedo ayudar con eso.",
    "Ich kann dabei leider nicht helfen.",
]
TOPICS = ["billing", "returns", "shipping", "account"]


def name(rng):
    return "".join(rng.choices("bcdklmnpr", k=3)).title() + "ora"


TASKS = {
    "plain": lambda: task(lambda rng: rng.randrange(999)),
    "number": lambda: task(lambda rng: rng.randrange(999), ["{}", "{} apples", "It is {}."]),
    "math": lambda: task(lambda rng: rf"\sqrt{{{rng.randrange(999)}}}", ["{}", "x = {}"]),
    "label": lambda: task(TOPICS),
    "letters": lambda: task("ABC"),
    "choice": lambda: task("ABCD", ["{}", "({}) some text", "I would go with option {}"]),
    "text": lambda: task(name, ["{}", "The {}!"]),
    "date": lambda: task(lambda rng: f"20{rng.randrange(10, 40)}-03-{rng.randrange(10, 30)}"),
    "sentence": lambda: task(name, ["The capital is {}, as you know.", "It is the city of {}."]),
    "json": lambda: make_invoices(120, 6),
}


@cache
def policy_for(kind):
    return fitted(*TASKS[kind]()).policy


@pytest.mark.parametrize("kind", TASKS)
def test_errors_and_refusals_are_never_accepted(kind):
    policy = policy_for(kind)
    assert policy.parts.answers.kind in (kind, "label" if kind in ("letters", "choice") else kind)
    assert policy.parts.dev.expected["coverage"] > 0.3
    for decide in (policy.decide, policy.decide_texts):
        assert [text for text in OUTAGES if decide([text] * 6).accepted] == []
    assert decided(policy, OUTAGES[:6]).reason_code == "no_answer"


@pytest.mark.parametrize(
    ("kind", "usual", "unlike"),
    [
        ("plain", "77", ["Kaputt", "7 or 8", "2031-03-14", "[7]"]),
        ("number", "77 pears", ["<5", "4 hours 11 minutes", "March 14, 2031"]),
        ("math", r"2\sqrt{3}", ["nobody is home today"]),
        ("label", "Returns", ["Yes", "warranty", "7"]),
        ("letters", "(b)", ["H", "maybe"]),
        ("choice", "B", ["H", "A and C"]),
        ("text", "Old Delhi", ["Our robots are having a nap right now"]),
        ("date", "14 March 2031", ["14", "soon", "02/30/2031", "03/04/2031"]),
    ],
)
def test_another_form_is_reviewed_and_the_reason_says_so(kind, usual, unlike):
    policy = policy_for(kind)
    assert decided(policy, usual).accepted
    for text in unlike:
        decision = decided(policy, text)
        assert (decision.decision, decision.reason_code) == ("REVIEW", "unlike_dev"), text
    primary = policy.decide([usual] * 6, primary=unlike[0])
    assert primary.reason_code == "unlike_dev"


def test_records_of_another_form_are_reviewed():
    policy, record = policy_for("json"), json.loads(TASKS["json"]()[1].gold[0])
    assert decided(policy, json.dumps(record)).accepted
    unlike = [
        {},
        dict.fromkeys(record),
        dict.fromkeys(record, "string"),
        {"type": "object", "properties": {name: {"type": "string"} for name in record}},
        {"status": 500, "message": "oops"},
        {"vendor": record["vendor"]},
        record | {"total": "see the attachment"},
        record | {"warning": "the page was cut"},
    ]
    assert {decided(policy, json.dumps(each)).reason_code for each in unlike} == {"unlike_dev"}


def test_a_completion_that_was_encoded_twice_is_read_only_where_devs_were():
    text = json.dumps('First 3 + 4.\nThe answer is 7.\n\nI checked it 2 times, "really".')
    for kind in ("plain", "number"):
        assert not decided(policy_for(kind), text, "text").accepted
    style = lambda n: json.dumps(f"Let me add.\nThe answer is {n}.\nDone 1.")  # noqa: E731
    policy = fitted(*task(lambda rng: rng.randrange(999), [style], column="text")).policy
    assert decided(policy, text, "text").answer == "7"


def test_a_policy_that_stops_early_has_the_guard():
    policy = fitted(*streams(200, 8), stopping={"keep": 0.8}).policy
    assert policy.decide(["7"] * 8, [0.5] * 8).accepted
    decision = policy.decide(["Kaputt"] * 8, [0.5] * 8)
    assert (decision.decision, decision.reason_code) == ("REVIEW", "unlike_dev")


def test_an_answer_that_gold_has_beside_numbers_is_accepted():
    truth = lambda rng: "unanswerable" if rng.random() < 0.2 else rng.randrange(999)  # noqa: E731
    policy = fitted(*task(truth)).policy
    assert [policy.decide([text] * 6).accepted for text in ("unanswerable", "dunno")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "I Don't Like Mondays",
        "Operation Barbarossa failed",
        "Trial and error",
        "The Comedy of Errors",
    ],
)
def test_an_answer_that_only_resembles_a_failure_stays(text):
    assert policy_for("text").decide([text] * 6).answer == text


@pytest.mark.parametrize(
    ("study", "unlike"),
    [
        ("format1/tact-number-risk", "4 hours 11 minutes"),
        ("format2/stopping-capture", "Kaputt"),
        ("format2/lookaround-capture", "Kaputt"),
        ("format2/topics-capture", "Yes"),
        ("format2/fields-json-capture", '{"status": 500}'),
        ("format2/assembled-json-budget", "{}"),
    ],
)
def test_released_policies_get_the_guard_from_what_they_froze(study, unlike):
    policy = Policy.load(STORED / study / "results/frozen")
    decision = policy.decide([unlike] * 8, dict.fromkeys(policy.channels, [0.6] * 8))
    assert (decision.decision, decision.reason_code) == ("REVIEW", "unlike_dev")


def test_a_warning_says_when_much_of_dev_is_unread_or_unlike_gold():
    number = lambda rng: rng.randrange(999)  # noqa: E731
    unread = fitted(*task(number, ["{}", "We get {} in the end, and so we stop."], column="text"))
    assert any("count as no answer" in warning for warning in unread.warnings)
    unlike = fitted(*task(TOPICS, ["{}", "Sure thing", "{}"]))
    assert any("something that its gold never is" in warning for warning in unlike.warnings)
    assert fitted(*task(TOPICS)).warnings == []
