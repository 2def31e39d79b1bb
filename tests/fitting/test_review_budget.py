"""`max_review` where dev has no gold, so that no gate can be learned."""

import numpy as np
import pytest

from studies import Study, traces_of
from tactgate import Policy
from tactgate.base import layout


def fitted(folder, traces):
    settings = {"gate": {"max_review": 0.3}, "split": {"dev_fraction": 1}}
    study = Study(folder, traces, gold=None, vote={"method": "label_free"}, **settings)
    policy = Policy.load(study.steps("freeze_policy").results / "frozen")
    return study.json(layout.GATE), policy.decide_table(traces)


@pytest.mark.parametrize("samples", [10, 40])
def test_the_least_agreed_items_are_reviewed(tmp_path, samples):
    rng = np.random.default_rng(0)
    answers = {
        f"q{n}": np.where(rng.random(samples) < rng.random(), 0, rng.integers(1, 9, samples))
        for n in range(300)
    }
    gate, items = fitted(tmp_path, traces_of(answers).astype(str))
    accepted = items.decision == "ACCEPT"
    assert 0.24 < (~accepted).mean() <= 0.3
    edge = items.agreement.quantile(0.3)
    assert not accepted[items.agreement < edge].any()
    assert (items.agreement[~accepted] <= edge).mean() > 0.9
    assert f"the least agreed items: {(~accepted).mean():.1%}" in gate["why"]


def test_a_tie_that_exceeds_the_budget_is_named(tmp_path):
    answers = {f"q{n}": ["1", str(1 + n % 2)] for n in range(60)}
    gate, _ = fitted(tmp_path, traces_of(answers))
    assert gate["expected"]["reviewed"] == 0
    assert "reviews nothing, as the items that tie" in gate["why"]
