"""Check the votes and features by field against plain counting."""

import json
import random
from collections import Counter

import numpy as np
import pytest

from tactgate.answers.reader import Reader
from tactgate.policy.field_votes import FieldSupport, closeness, vote_by_field
from tactgate.stats.candidates import NO_PRIMARY, Candidates, Samples

READER = Reader("json", fields={"tags": "unordered", "why": "ignored"})


def key(record):
    return READER.key(json.dumps(record))


def candidates_of(*items):
    keys = sorted({key(record) for item in items for record in item if record is not None})
    spelling = [-1 if r is None else keys.index(key(r)) for item in items for r in item]
    sizes, primary = np.array(list(map(len, items))), np.full(len(items), NO_PRIMARY)
    return Candidates(Samples(sizes, np.array(spelling), keys, np.arange(len(keys)), {}, primary))


def flat_record(rng):
    return {name: rng.randrange(3) for name in "abcd" if rng.random() < 0.7}


def voted(*records):
    candidates = candidates_of(records)
    (wanted,) = vote_by_field(candidates, closeness(candidates)).keys()
    text = READER.record.spell(wanted, list(map(json.dumps, records)))
    assert READER.key(text) == wanted
    return json.loads(text)


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (
            [
                {"a": "X", "b": {"c": 1, "d": 0}},
                {"a": "X", "b": {"d": 2}},
                {"b": {"c": 1, "d": 2}},
                {"a": "x", "b": {"c": 1, "d": 3}},
                {"a": "y", "b": {"c": 5, "d": 2}},
            ],
            {"a": "X", "b": {"c": 1, "d": 2}},
        ),
        (
            [{"l": [1, 2, 0]}, {"l": [1, 0, 3]}, {"l": [0, 2, 3]}, {"l": [2, 3]}],
            {"l": [1, 2, 3]},
        ),
        (
            [
                {"l": [{"p": 1, "q": 0}]},
                {"l": [{"p": 0, "q": 2}]},
                {"l": [{"p": 1, "q": 3}]},
                {"l": [{"p": 4, "q": 2}]},
            ],
            {"l": [{"p": 1, "q": 2}]},
        ),
        (
            [{"tags": [*"baa1"]}, {"tags": [*"c2aa"]}, {"tags": [*"cb34"]}],
            {"tags": [*"baac"]},
        ),
        (
            [{"a": 1, "n": None, "why": "p"}, {"b": 1, "n": None, "why": "p"}, {"c": 1}],
            {"n": None, "why": "p"},
        ),
        ([{"a": [1], "b": 1}, {"a": {"x": 1}, "b": 1}, {"a": [1], "b": 2}], {"a": [1], "b": 1}),
    ],
)
def test_the_vote_reaches_nested_fields_and_lists(records, expected):
    assert voted(*records) == expected


def test_each_field_gets_a_commonest_value_and_the_closest_sample_shares_most():
    rng = random.Random(0)
    items = [[flat_record(rng) for _ in range(rng.randint(1, 7))] for _ in range(200)]
    candidates = candidates_of(*items)
    closest = candidates.best(closeness(candidates))
    tied = vote_by_field(candidates, closeness(candidates)).tied
    disputed = FieldSupport(candidates, [key(voted(*item)) for item in items]).disputed()
    for at, item in enumerate(items):
        record = voted(*item)
        assert record == voted(*rng.sample(item, len(item)))
        counts = {name: Counter(each.get(name) for each in item) for name in "abcd"}
        assert all(c[record.get(name)] == max(c.values()) for name, c in counts.items())
        assert tied[at] == any([*c.values()].count(max(c.values())) > 1 for c in counts.values())
        shared = {key(each): sum(c[each.get(n)] for n, c in counts.items()) for each in item}
        assert shared[candidates.samples.keys[candidates.key[closest[at]]]] == max(shared.values())
        backed = sorted((max(c.values()), name) for name, c in counts.items() if len(c) > 1)
        assert disputed[at] == tuple(name for _, name in backed)


def test_no_feature_rises_when_a_sample_leaves_a_shipped_value_or_fails():
    rng, before, after, shipped = random.Random(1), [], [], []
    for _ in range(1500):
        record, item = flat_record(rng), [flat_record(rng) for _ in range(rng.randint(2, 6))]
        name = rng.choice("abcde")
        others = [value for value in (None, 0, 1, 2) if value != record.get(name)]
        leaves = item[0].get(name) == record.get(name) and rng.random() < 0.7
        before.append(item)
        after.append([item[0] | {name: rng.choice(others)} if leaves else None, *item[1:]])
        shipped.append(key(record))
    both = [candidates_of(*items) for items in (before, after)]
    was, now = (FieldSupport(each, shipped).features(each.samples.sizes) for each in both)
    for name in was:
        assert (now[name] <= was[name]).all(), name
        assert (now[name] < was[name]).any(), name
