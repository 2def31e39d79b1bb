"""Test sentences that differ in a negation or a number, or that deny or hedge their gold."""

from functools import cache

import pytest

from studies import STORED
from tactgate import Policy
from tactgate.answers.text.assertions import asserted
from tactgate.answers.text.words import phrase
from tasks import decided, fitted, task

STYLES = ["The capital of Australia is {}.", "It is {}, I think.", "The war ended in {}."]


@cache
def policy(**gate):
    return fitted(*task(lambda rng: f"town{rng.randrange(999)}", STYLES, 400, 10), gate=gate).policy


@pytest.mark.parametrize("gate", [{}, {"max_risk": 0.15}])
@pytest.mark.parametrize("minority", [2, 3])
@pytest.mark.parametrize("denial", ["is not", "isn't", "was never"])
def test_a_denial_does_not_support_what_it_denies(gate, minority, denial):
    said, denied = (f"The capital of Australia {verb} Canberra." for verb in ("is", denial))
    assert decided(policy(**gate), [said] * 10).accepted
    assert decided(policy(**gate), [said] * minority + [denied] * (10 - minority)).answer == denied


def test_other_numbers_are_as_much_in_doubt_in_a_sentence_as_alone():
    def chance(frame, *years):
        return decided(policy(), [frame.format(year) for year in years] * 5).p_correct

    assert chance("The war ended in {}.", 1945, 1946) == pytest.approx(chance("{}", 1945, 1946))
    assert chance("The war ended in {}.", "May 1945", "8 May 1945") > chance("{}", 1945, 1946)


def test_a_released_policy_reviews_what_is_contradicted():
    old = Policy.load(STORED / "format2/overlap-sentence-budget/results/frozen")
    said, denied = "I think that it is no17.", "I think that it is not no17."
    confidence = dict.fromkeys(old.channels, [0.3] * 10)
    assert old.decide([said] * 10, confidence).accepted
    decision = old.decide([said] * 3 + [denied] * 7, confidence)
    assert not (decision.accepted and decision.answer == said)
    years = [f"I think that it is {year}." for year in (1945, 1946)] * 5
    assert old.decide(years, confidence).reason_code == "contradicted"


@pytest.mark.parametrize(
    ("sentence", "gold", "right"),
    [
        ("It is certainly not Lyon, it is Nice.", "Lyon", False),
        ("It is certainly not Lyon, it is Nice.", "Nice", True),
        ("It isn't in Lyon.", "Lyon", False),
        ("I don't think it is Lyon.", "Lyon", False),
        ("He was not born in Lyon.", "Lyon", False),
        ("Lyon is not the answer.", "Lyon", False),
        ("Nice rather than Lyon", "Lyon", False),
        ("Neither Lyon nor Nice", "Nice", False),
        ("Lyon or Nice", "Lyon", False),
        ("Either Lyon or Nice", "Nice", False),
        ("Lyon, Paris or Nice", "Lyon", False),
        ("It is Lyon, or maybe Nice.", "Lyon", False),
        ("Maybe Lyon, maybe Nice.", "Lyon", False),
        ("It is Lyon, but it could also be Nice.", "Lyon", False),
        ("Es ist nicht Lyon, sondern Nizza.", "Lyon", False),
        ("Es ist nicht Lyon, sondern Nizza.", "Nizza", True),
        ("Ce n'est pas Lyon.", "Lyon", False),
        ("首都不是上海，而是北京。", "上海", False),
        ("首都不是上海，而是北京。", "北京", True),
        ("首都は大阪ではありません。", "大阪", False),
        ("The flag that is not a rectangle is Nepal's.", "Nepal", True),
        ("Nepal does not have a rectangular flag.", "Nepal", True),
        ("No, it is Lyon.", "Lyon", True),
        ("Yes, there is no rule against pets.", "no", False),
        ("No, there is no such rule.", "no", True),
        ("Fica no Brasil.", "Brasil", True),
        ("Of Lyon or Nice, the larger is Lyon.", "Lyon", True),
        ("It is Myanmar or Burma.", "Burma|Myanmar", True),
        ("It is Washington, D.C.", "Washington DC", True),
        ("The play is To Be or Not to Be.", "To Be or Not to Be", True),
    ],
)
def test_a_sentence_that_denies_or_hedges_its_gold_is_not_right(sentence, gold, right):
    assert bool(asserted(sentence, [*map(phrase, gold.split("|"))])) == right
