"""Test finding an object in a reply, and reading it by field."""

import json
import random

import pytest

from invoices import invoice, spelled
from tactgate.answers.extraction.final_answer import extract_gold
from tactgate.answers.reader import Reader
from tactgate.answers.records.json_search import MAX_DEPTH, find_object
from tactgate.answers.records.record_reader import fields_of, top_level_names

JSON = Reader("json")
RECORD = '{"a": 1, "b": {"c": "x}"}}'


def shipped(text, reader=JSON):
    (spelling,), _ = reader.read_texts([text])
    return (reading := spelling and reader.read(spelling)) and reading.shown


@pytest.mark.parametrize(
    "text",
    [
        RECORD,
        '{"b":{"c":"x}"},\n"a":1,}',
        "{'a': 1, 'b': {'c': 'x}'}}",
        f"```json\n{RECORD}\n```",
        f"Sure! Here's the answer:\n```json\n{RECORD}\n```\nLet me know if that's all.",
        f"The answer is as follows:\n\n```\n{RECORD}\n```",
        f"Final answer: {RECORD}",
        f"答案是：{RECORD}",
        f"<answer>{RECORD}</answer>",
        f'<think>Maybe {{"a": 2}}, so the answer is 2.</think>{RECORD}<|im_end|>',
        f'A draft:\n{{"a": 2}}\nCorrected:\n{RECORD}',
        f'{RECORD}\nI left out {{"d": null}} as it is empty.',
        f'The form is {{"a": ...\n```json\n{RECORD}\n```',
        "I read on. " * 2000 + f"\n{RECORD}",
    ],
    ids=lambda text: text[:30],
)
def test_the_object_is_found_in_a_reply(text):
    assert shipped(text) == shipped(text, Reader("json", whole_objects=True)) == RECORD


@pytest.mark.parametrize(
    "text",
    [
        RECORD[:-1],
        f'{{"a": 2}}\nNo, rather:\n{RECORD[:-1]}',
        '[{"a": 1}, {"a": 2}]',
        '{"a": len("abc")}',
        '{"a": 1 + 1}',
        '{"a":' * (MAX_DEPTH + 1) + "1" + "}" * (MAX_DEPTH + 1),
        '{"a":' + "[" * 4000 + "]" * 4000 + "}",
        json.dumps({"a": "x" * 10_000}),
        r"10^{} and {1, 2}",
        "null",
    ],
    ids=lambda text: text[:30],
)
def test_what_is_no_whole_object_is_no_answer(text):
    assert not shipped(text)
    assert not JSON.read(text)


def test_an_answer_field_is_the_answer_unless_objects_stay_whole():
    text = '{"answer": "5", "unit": "m"}'
    assert shipped(text, Reader("plain")) == "5"
    assert shipped(text, Reader("json", whole_objects=True)) == text
    assert shipped('Given\n{"a": 1}\nthe answer is 7.', Reader("plain")) == "7"


@pytest.mark.parametrize(
    ("one", "other", "same", "settings"),
    [
        ('{"a": 1.50}', '{"a": "$1.5"}', True, {}),
        ('{"a": true}', '{"a": "True"}', True, {}),
        ('{"a": "007"}', '{"a": 7}', False, {}),
        ('{"a": 12345678901234567891}', '{"a": 12345678901234567892}', False, {}),
        ('{"a": 0}', "{}", False, {}),
        ('{"a": false}', '{"a": null}', False, {}),
        ('{"a": null, "b": "", "c": [], "d": {"e": NaN}}', "{}", True, {}),
        ('{"a": null}', "{}", False, {"null_fields": ("a",)}),
        ('{"a": {"b": 1}}', '{"a.b": 1}', False, {}),
        ('{"a": [1, 2]}', '{"a": [2, 1]}', False, {}),
        ('{"a": [1, 2]}', '{"a": [2, 1]}', True, {"fields": {"a": "unordered"}}),
        ('{"a": [1, 1]}', '{"a": [1]}', False, {"fields": {"a": "unordered"}}),
        ('{"a": [{"b": "5 boxes"}]}', '{"a": [{"b": 5}]}', True, {"fields": {"a[].b": "number"}}),
        ('{"a": "unknown"}', '{"a": null}', False, {"fields": {"a": "number"}}),
        ('{"a": "1.10"}', '{"a": "1.1"}', False, {"fields": {"a": "exact"}}),
        ('{"a": 1, "why": "x"}', '{"a": 1}', True, {"fields": {"why": "ignored"}}),
    ],
)
def test_which_records_are_one(one, other, same, settings):
    keys = [Reader("json", **settings).read(text).key for text in (one, other)]
    assert (keys[0] == keys[1]) == (fields_of(keys[0]) == fields_of(keys[1])) == same


def test_no_spelling_changes_a_record():
    rng, reader = random.Random(0), Reader("json", fields={"tags": "unordered"})
    for record in (invoice(rng) for _ in range(100)):
        assert len({reader.key(spelled(record, rng)) for _ in range(4)}) == 1


def test_whatever_is_read_ships_as_valid_json_that_reads_the_same():
    rng, read = random.Random(1), 0
    pieces = [*"{}[]'\"\\:, \n1", '"a": ', "'b': ", '"\\ud800"', "1e999", "NaN", "None", '"é\t"']
    for _ in range(20_000):
        text = '{"k": ' + "".join(rng.choices(pieces, k=rng.randint(1, 4))) + "}"
        if reading := JSON.read(text):
            read += 1
            json.loads(reading.shown.encode(), parse_constant=pytest.fail)
            assert JSON.read(reading.shown) == reading
    assert read > 500


def test_gold_that_is_an_object_is_never_cut():
    gold = json.dumps({"note": "see #### 4", "formula": r"\boxed{2}"})
    assert extract_gold(gold) == gold


def test_paths_lead_back_to_their_outermost_names():
    record = find_object('{"No. 1": 1, "a": {"b": 2}, "c": [3]}').record
    assert top_level_names([*fields_of(JSON.key(json.dumps(record))), "c[].d"]) == sorted(record)
