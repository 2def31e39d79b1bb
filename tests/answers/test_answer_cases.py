import random
import re
from fractions import Fraction

import pytest
from cases import CHOICES, COMPLETIONS, FAILURES, NUMBERS

from tactgate.answers import KINDS, MAX_ANSWER_CHARS, extract_answer, extract_confidence
from tactgate.answers.extraction.finish_reason import is_finished
from tactgate.answers.gold import LIST, members
from tactgate.answers.reader import Reader


def wrong(cases, read):
    return [(text, right, read(text)) for text, right in cases if read(text) != right]


def test_the_answer_of_each_completion():
    assert wrong(COMPLETIONS, extract_answer) == []


def test_numbers_in_words_and_in_parts():
    assert wrong(NUMBERS, Reader("number").key) == []


def test_sets_of_options_and_their_markers():
    assert wrong(CHOICES, Reader("choice").key) == []


@pytest.mark.parametrize("kind", ["plain", "text", "math"])
def test_a_certain_numeral_is_a_number_under_any_kind(kind):
    key = Reader(kind).key
    assert [key(s) for s in ("25萬", "二十五万", "25만", "負5")] == ["250000"] * 3 + ["-5"]
    words = ["千萬", "萬一", "伍佰", "五四", "一點", "천사", "이천"]
    assert not any(key(word)[0].isdigit() for word in words)


def in_chinese(n, digits, wan, yi):
    """Spell a number by the rule for reading it aloud, sharing no code with the reader."""
    for size, name in ((10**8, yi), (10**4, wan), (1000, "千"), (100, "百"), (10, "十")):
        if n >= size:
            head, rest = divmod(n, size)
            tail = "零" * (rest < size // 10) + in_chinese(rest, digits, wan, yi) if rest else ""
            return in_chinese(head, digits, wan, yi) + name + tail
    return digits[n]


@pytest.mark.parametrize(
    "script", [("零一二三四五六七八九", "万", "亿"), ("零壹貳參肆伍陸柒捌玖", "萬", "億")]
)
def test_any_whole_number_in_chinese(script):
    rng = random.Random(0)
    for _ in range(1500):
        n = int("".join(rng.choices("0000123456789", k=rng.randint(1, 12))))
        assert Fraction(Reader("number").key(in_chinese(n, *script))) == n


@pytest.mark.parametrize("kind", KINDS)
def test_a_failure_is_no_answer_unless_gold_has_it(kind):
    assert [marker for marker in FAILURES if Reader(kind).read(marker)] == []
    assert Reader(kind).read("1" * (MAX_ANSWER_CHARS + 1)) is None


@pytest.mark.parametrize("kind", ["plain", "exact", "number", "choice", "text", "math"])
def test_a_marker_that_gold_has_is_read(kind):
    assert Reader(kind, real_answers=("none",)).read("None").shown == "None"


def test_a_list_of_gold_as_numpy_writes_it():
    gold = "['New York' 'NYC'\n 'the Big Apple']"
    assert re.match(LIST, gold)
    assert members(gold) == ["New York", "NYC", "the Big Apple"]


def test_words_that_only_resemble_a_failure():
    assert all(map(Reader("plain").read, ["Na", "none", "Nancy", "unknown", "TypeError", "[1]"]))


def test_a_reply_that_marks_no_answer_is_one_only_as_a_sentence():
    text = "We add 3 and 4 to get 7 and carry on from there."
    (spelling,), _ = Reader("auto").read_texts([text])
    assert Reader("sentence").read(spelling).shown == text
    for kind in ("plain", "exact", "number", "choice", "text", "math"):
        assert Reader(kind).read(spelling) is None
        assert Reader(kind).read_texts([text]) == ([None], None)


def test_a_confidence_in_a_made_up_turn_or_in_chinese():
    assert extract_confidence("Answer: 1\n\nQ: Next?\nAnswer: 2\nConfidence: 90%") is None
    assert extract_confidence("答案：B，置信度：85％") == 0.85


@pytest.mark.parametrize(
    ("finished", "reasons"),
    [
        (True, ["stop", " STOP", "end_turn", "eos_token", "FinishReason.STOP", "COMPLETE", ""]),
        (False, ["length", "max_output_tokens", "abort", "repetition", "SAFETY", "tool_calls"]),
        (False, ["FinishReason.MAX_TOKENS", "<FinishReason.RECITATION: 4>", "content-filter"]),
        (None, ["sunspots", "FINISH_REASON_UNSPECIFIED", "2", "not stop", "{}"]),
    ],
)
def test_finish_reasons(finished, reasons):
    assert [is_finished(reason) for reason in reasons] == [finished] * len(reasons)
