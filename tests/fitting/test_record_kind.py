"""Dev chooses how each field is read."""

import json
import random

import pytest

import tactgate
from studies import gold_of, traces_of
from tactgate.base import layout

WORDS = ("wash", "peel", "cut", "fry", "salt", "stir", "serve")


def fitted(make, **settings):
    """`make` gives an item's gold and one sample's record."""
    pairs = {
        f"q{n}": [make(random.Random(n), random.Random(100 * n + k)) for k in range(4)]
        for n in range(60)
    }
    traces = traces_of({q: [json.dumps(s) for _, s in each] for q, each in pairs.items()})
    gold = gold_of({q: json.dumps(each[0][0]) for q, each in pairs.items()})
    return tactgate.fit(traces, gold, split={"dev_fraction": 1}, **settings)


def everything(item, sample):
    amount, code, words = item.randrange(1, 999), item.randrange(40), item.sample(WORDS, 3)
    version, patch = item.choice(["1.1", "1.10", "2.1", "2.10"]), item.choice([{}, {"end": None}])
    gold = {
        "weight": amount,
        "code": f"{code:03}",
        "version": version,
        "price": item.choice(["5", "5.00", "7", "7.00"]),
        "tags": words,
        "steps": words,
        "rank": item.sample(WORDS[:3], 3),
        "lines": [{"name": f"The {word} pan"} for word in words],
        **patch,
        **item.choice([{}, {"note": None}]),
    }
    record = {name: value for name, value in gold.items() if name != "note"} | {
        "weight": sample.choice([amount, f"{amount} kg"]),
        "code": sample.choice([gold["code"], code]),
        "version": sample.choice([version] * 4 + [version[:3]]),
        "price": sample.choice([gold["price"][0], gold["price"][0] + ".00"]),
        "tags": sample.sample(words, 3),
        "steps": sample.choice([words, words, words[::-1]]),
        "rank": sample.sample(WORDS[:3], 3),
        "lines": [{"name": sample.choice(["The {} pan", "{} pan."]).format(w)} for w in words],
        "reasoning": {"text": str(sample.random())},
        **sample.choice([{}, {"note": None}]),
        **sample.choice([{}] * 9 + [{"extra": 1}]),
    }
    return gold, record


def test_each_field_gets_its_own_kind():
    fit = fitted(everything)
    reader = fit.policy.parts.answers
    assert reader.kind == "json"
    assert {path: kind for path, kind in reader.fields.items() if kind != "plain"} == {
        "weight": "number",
        "version": "exact",
        "tags": "unordered",
        "steps": "ordered",
        "rank": "ordered",
        "lines": "ordered",
        "lines[].name": "text",
        "reasoning": "ignored",
    }
    assert reader.null_fields == ("end",)
    assert reader.key('{"code": "007"}') != reader.key('{"code": 7}')
    assert any("reasoning" in warning for warning in fit.warnings)
    assert reader.witness and not reader.misread()


def test_a_named_kind_overrules_dev():
    fit = fitted(everything, answers={"fields": {"steps": "unordered", "stpes": "exact"}})
    assert fit.policy.parts.answers.fields["steps"] == "unordered"
    assert any("stpes" in warning for warning in fit.artifacts[layout.KIND]["warnings"])
    with pytest.raises(tactgate.InputError, match="fields"):
        fitted(everything, answers={"fields": {"steps": "set"}})


def test_objects_are_no_records_where_gold_is_none():
    fit = fitted(lambda item, sample: (item.randrange(9), {"a": sample.randrange(9)}))
    assert fit.policy.parts.answers.kind != "json"


def test_a_field_that_gold_writes_in_another_form_is_named():
    def make(item, sample):
        day = item.randrange(1, 29)
        return {"n": day, "date": f"2024-03-{day:02}"}, {"n": day, "date": f"day {day} of spring"}

    *_, warning = fitted(make).artifacts[layout.KIND]["warnings"]
    assert "'date'" in warning and "'n'" not in warning
