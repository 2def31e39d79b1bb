import random
import re

import pytest

from tactgate.answers import extract_answer
from tactgate.answers.extraction import user_pattern
from tactgate.answers.extraction.user_pattern import captured, compiled
from tactgate.base.errors import InputError

LINEAR = [
    r"RESULT: (.+)", r"(?m)^.+$", r"(.+)-\d+", r"(\w+)\.$", r"(?i)a\s*(\d{1,3})", r"([^\W\d]+)\Z",
    r"(?s)a(.*?)\.", r"(?x) (a|答) \s? (\S+)", r"(?a)(\w+)", r"((?:\w+\s?)+)\.$", r"(?:a(1)|(\d))",
]  # fmt: skip
LOOKING = [
    r"(?<=a)(.*)(?=\.)", r"\b(\w+)\b", r"(?<!\d)\d+(?!\d)", r"\ba:\s*(\w+)\b", r"(['\"])(.+?)\1",
    r"\b(\d+(?:,\d+)*)\b", r"(?<=answer is )(\-?[0-9\.\,]+)", r"a(.{1,2000})",
]  # fmt: skip


@pytest.mark.parametrize("pattern", LINEAR + LOOKING)
def test_a_pattern_means_what_it_does_to_python(pattern):
    timed, standard, rng = compiled(pattern, "-"), re.compile(pattern), random.Random(0)
    pieces = [*"aA1٣é答 \n.,-:'\u3000", "RESULT: ", "answer is "]
    texts = ["".join(rng.choices(pieces, k=rng.randint(0, 8))) for _ in range(600)]
    found = [captured(timed, text) for text in texts]
    assert found == [captured(standard, text) for text in texts]


def test_a_pattern_sees_the_whole_reply_with_unicode_boundaries():
    assert extract_answer("La réponse est C. Déjà vu", r"(?s).*\b([A-D])\b.*") == "C"
    assert extract_answer("<answer>42 " + "x" * 12_000, r"<answer>(\d+)\b") == "42"


def test_a_pattern_that_runs_out_of_time_is_an_error(monkeypatch):
    monkeypatch.setattr(user_pattern, "MAX_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"answers\.pattern took over"):
        extract_answer("a" * 100_000 + "!", r"(a|aa)+\.")


def test_a_cut_emoji_does_not_stop_a_pattern():
    assert extract_answer("\ud83d RESULT: 5", "RESULT: (.+)") == "5"
