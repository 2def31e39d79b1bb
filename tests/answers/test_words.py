import pytest

from tactgate.answers.text.assertions import asserted
from tactgate.answers.text.words import is_sentence, phrase, terms


@pytest.mark.parametrize(
    ("sentence", "accepted", "right"),
    [
        ("The capital is **Paris**.", "paris", True),
        ("He is a Parisian.", "Paris", False),
        ("It was Bobby Fischer's title.", "Bobby Fischer", True),
        ("Bobby lost to Fischer.", "Bobby Fischer", False),
        ("I don't know.", "Don", False),
        ("A Beatles song.", "The Beatles", True),
        ("It is a fruit.", "A", False),
        ("Vitamin A is missing.", "vitamin A", True),
        ("Take vitamin C. A lack of it hurts.", "vitamin C", True),
        ("By J. K. Rowling, in the U.S.", "JK Rowling", True),
        ("In the U.S. it is.", "US", True),
        ("Written in C++.", "C", False),
        ("She earns $1,200.00 a week.", "1200", True),
        ("It is 118, or 18.5, or -18, or the 18th.", "18", False),
        ("He lived 1919-1972.", "1972", True),
        ("It costs £5.", "€5", False),
        ("C'est l'Italie.", "Italie", True),
        ("中国的首都是北京。", "北京", True),
        ("他从北方来到南京。", "北京", False),
        ("答案是１８个", "18", True),
        ("温度是-5度", "5", False),
        ("他用Python写的", "python", True),
        ("수도는 서울입니다", "서울", True),
        ("राजधानी दिल्ली है।", "दिल्ली", True),
        ("राजधानी दिल्ली है।", "दिल", False),
        ("Anything at all.", "?", False),
    ],
)
def test_an_accepted_answer_must_stand_as_whole_words(sentence, accepted, right):
    assert bool(asserted(sentence, [*filter(None, [phrase(accepted)])])) is right


def test_chinese_shares_characters_and_their_pairs():
    assert terms("首都是北京。") & terms("北京") == {"北", "京", "北京"}


def test_names_and_lists_of_numbers_are_no_sentences():
    assert all(map(is_sentence, ["The capital is Paris.", "中国的首都是北京。"]))
    assert not any(map(is_sentence, ["Billie Jean King", "中华人民共和国", "1, 2, 3, 4, 5"]))
