"""Test that items are recognised again, on sets whose true overlap is known."""

import numpy as np
import pyarrow as pa
import pytest

from tactgate.provenance.item_overlap import ItemSet, same_items

IDS = np.arange(1, 401, dtype=np.uint64)


def seen(size=400, first=0, **columns):
    none = np.zeros(size, np.uint64)
    return ItemSet(IDS[:size] + np.uint64(first), none, none, none, none)._replace(
        **{name: np.asarray(column, np.uint64) for name, column in columns.items()}
    )


def answered(rng, truth, labels, accuracy):
    return np.where(
        rng.random(len(truth)) < accuracy, truth, rng.integers(1, labels + 1, len(truth))
    )


@pytest.mark.parametrize(("labels", "size"), [(2, 400), (4, 200), (1000, 40)])
def test_the_same_ids_are_the_same_items_unless_their_answers_are_unrelated(labels, size):
    rng, again, fresh = np.random.default_rng(0), 0, 0
    for _ in range(300):
        truth, other = rng.integers(1, labels + 1, (2, size))
        old, redrawn, new = (
            seen(size, answers=answered(rng, right, labels, 0.7)) for right in (truth, truth, other)
        )
        again += same_items(redrawn, old).all()
        fresh += not same_items(new, old).any()
    assert again >= 299
    assert fresh >= 290


def test_in_doubt_the_same_ids_are_the_same_items():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(1, 1000, (3, 400))
    assert same_items(seen(answers=a), seen()).all()  # format 1, or answers that never recur
    assert same_items(seen(5, answers=a[:5]), seen(5, answers=b[:5])).all()
    assert same_items(seen(answers=np.ones(400)), seen(answers=np.ones(400))).all()
    assert same_items(seen(answers=a, gold=c), seen(answers=b, gold=c)).all()  # a hopeless model
    assert same_items(seen(answers=[*a[:40], *b[40:]]), seen(answers=a)).all()


def test_questions_tell_unless_only_the_prompt_has_changed():
    a, b, q, r = np.random.default_rng(0).integers(1, 2**30, (4, 400))
    assert not same_items(seen(questions=q), seen(questions=r)).any()
    assert not same_items(
        seen(5, questions=q[:5], answers=a[:5]), seen(questions=r, answers=b)
    ).any()
    assert same_items(seen(questions=q, answers=a), seen(questions=r, answers=a)).all()
    mixed = seen(first=1000, questions=[*r[:7], *q[7:]])
    assert same_items(mixed, seen(questions=r)).tolist() == [True] * 7 + [False] * 393


@pytest.mark.parametrize("patterns", [20, 300, 5_000, 10**9])
def test_plain_samples_tell_only_when_too_many_recur(patterns):
    rng = np.random.default_rng(patterns)

    def draw(size):
        return 2 * (1 + (patterns * rng.random(size) ** 3).astype(np.int64))

    for sizes in [(400, 400), (400, 30), (30, 400)] * 100:
        ours, theirs = (seen(n, at, samples=draw(n)) for n, at in zip(sizes, (0, 500), strict=True))
        assert not same_items(ours, theirs).any()
    assert same_items(seen(first=1000, samples=theirs.samples[::-1]), theirs).all()
    most = same_items(seen(350, 1000, samples=theirs.samples[:350]), theirs)
    assert most.any() == (patterns >= 5_000)


def test_gold_is_known_whatever_the_order_and_repeats_of_its_rows():
    def prints(*rows):
        table = pa.table({"fingerprint": IDS[[at for at, _ in rows]], "gold": [g for _, g in rows]})
        return seen(3).with_gold(table).gold

    first = prints((0, "a"), (0, "b"), (1, "a"))
    assert first.tolist() == prints((1, " a"), (0, "b"), (0, "a"), (0, "b")).tolist()
    assert (first != prints((0, "a"), (1, "a"), (2, "a"))).tolist() == [True, False, True]
    assert first[2] == 0
