"""Test backward induction against every possible rule, and fitted rules on new items."""

from dataclasses import replace
from functools import cache
from itertools import combinations_with_replacement, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tactgate
from streams import K, streams
from tactgate.fitting.stopping.backward_induction import Rules, Solver
from tactgate.fitting.stopping.paths import Paths

OBJECTIVES = {
    "capture": {"min_error_capture": 0.8},
    "budget": {"max_review": 0.3},
    "costs": {"costs": {"error": 1, "review": 0.25}},
}


@pytest.mark.parametrize(
    ("threshold", "price"), [(0.5, 0.01), (0.6, 0.001), (0.35, 0.03), (0.7, 0.2)]
)
def test_no_thresholds_do_better_than_the_solved_ones(threshold, price):
    """Each sequence of four coin tosses occurs as often as a uniform prior on the coin gives."""
    tosses = np.array(list(product((0, 1), repeat=4)))
    tosses = tosses.repeat(np.array([12, 3, 2, 3, 12])[tosses.sum(axis=1)], axis=0)
    stages = np.array([[1], [2], [4]])
    score = (tosses.cumsum(axis=1).T[stages[:, 0] - 1] + 1) / (stages + 2)
    chance, samples = score[[-1] * 3], stages.repeat(len(tosses), axis=1)
    solver = Solver(Paths([1, 2, 4], [], score, chance, None, samples, None, None, None))

    def values(rules):
        early, used = solver.expected_rates(rules)
        return early.coverage * (1 - threshold) - early.escaped - price * used

    pairs = [list(combinations_with_replacement(range(2, len(e)), 2)) for e in solver.edges]
    pairs[-1] = [(low, high) for low, high in pairs[-1] if low == high]
    every = np.array(list(product(*pairs)), dtype=np.uint8)
    best = values(Rules(every[..., 0], every[..., 1])).max()
    assert values(solver.solve(np.array([threshold]), np.array([price])))[0] == pytest.approx(best)


def noise(rng, paths):
    """Return paths of three stages whose scores say nothing about their chances."""
    score, chance = rng.random((2, 3, paths))
    samples, dev = np.array([[1], [2], [3]]).repeat(paths, axis=1), SimpleNamespace()
    dev.fold = np.arange(paths) % 5
    return Paths([1, 2, 3], [], score, chance, None, samples, None, dev, None)


def test_optimism_takes_back_what_rules_gain_from_noise():
    """With the threshold at the mean chance and free samples, no rule is truly worth anything."""
    rng, pair, worth = np.random.default_rng(0), (np.array([0.5]), np.array([0.0])), []
    for _ in range(100):
        solver = Solver(noise(rng, 200))
        rules = solver.solve(*pair), solver.cross_fit(*pair)
        worth.append([y.coverage / 2 - y.escaped for y, _ in map(solver.expected_rates, rules)])
    seen, corrected = np.mean(worth, axis=(0, 2))
    assert seen > 0.02 and abs(corrected) < 0.004


def test_there_is_no_optimism_where_every_fold_is_alike():
    paths = noise(np.random.default_rng(0), 200)
    alike = {name: getattr(paths, name)[:, :40].repeat(5, axis=1) for name in ("score", "chance")}
    rule = Solver(replace(paths, **alike)).cross_fit(np.array([0.5]), np.array([0.01]))
    assert rule.optimism == 0


@cache
def fitted(objective, keep=0.95):
    settings = {"gate": OBJECTIVES[objective], "split": {"dev_fraction": 1}}
    return tactgate.fit(*streams(500), stopping={"keep": keep}, **settings)


@cache
def fresh():
    return streams(16_000, seed=1)


def outcomes(policy, traces):
    """Return the outcomes with early stopping, those on all samples, and the decisions."""
    table = policy.decide_table(traces).merge(fresh()[1])
    stopped = pd.DataFrame({"accept": table.decision == "ACCEPT", "answer": table.answer})
    full = table[["accept:all_samples", "answer:all_samples"]].set_axis(stopped.columns, axis=1)
    sides = (each.assign(wrong=each.answer != table.gold) for each in (stopped, full))
    return *(each.assign(escaped=each.accept & each.wrong) for each in sides), table


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_new_items_keep_the_promise_and_most_of_the_gain(objective):
    *sides, table = outcomes(fitted(objective).policy, fresh()[0])
    stopped, full = (each[["accept", "wrong", "escaped"]].mean() for each in sides)
    assert table.samples_used.mean() < 0.7 * K
    if objective == "capture":
        assert stopped.escaped / stopped.wrong < full.escaped / full.wrong + 0.02
        assert stopped.accept > 0.9 * full.accept
    elif objective == "budget":
        assert stopped.accept > full.accept - 0.02
        assert full.wrong - stopped.escaped > 0.9 * (full.wrong - full.escaped)
    else:
        assert 0.25 * stopped.accept - stopped.escaped > 0.9 * (0.25 * full.accept - full.escaped)


@pytest.mark.parametrize(("signal", "least"), [(0.8, 0.9), (2.5, 0.94)])
def test_a_verifier_that_overturns_early_leaders_is_not_cut_short(signal, least):
    settings = {"gate": {"max_review": 0.2}, "split": {"dev_fraction": 1}}
    settings["stopping"] = {"keep": 0.95}
    new, shares = streams(16_000, seed=9, signal=signal)[0], []
    for seed in range(5):
        policy = tactgate.fit(*streams(500, seed=seed, signal=signal), **settings).policy
        if policy.parts.stopping:
            *sides, table = outcomes(policy, new)
            stopped, full = (each[["wrong", "escaped"]].mean() for each in sides)
            assert table.samples_used.mean() < 0.7 * K
            shares.append((full.wrong - stopped.escaped) / (full.wrong - full.escaped))
    assert len(shares) >= 2 and np.mean(shares) > least


def test_keeping_less_takes_fewer_samples_and_a_fixed_count_takes_more():
    result = fitted("costs").artifacts["dev/stopping.json"]
    curve, fixed = pd.DataFrame(result["curve"]), pd.DataFrame(result["fixed"])
    chosen = result["chosen"]
    assert len(curve) > 4 and curve.kept.is_monotonic_increasing
    assert chosen["samples"] == curve.samples[curve.kept >= 0.95].min()
    assert chosen["samples"] < fixed.samples[fixed.kept >= 0.95].min() - 1
    assert list(fixed.samples) == list(range(2, K + 1)) == list(fixed.tokens / 10)
    # The curve comes from random orders, and `expected` from replaying the frozen rule.
    assert chosen["samples"] == pytest.approx(result["expected"]["samples"], abs=0.3)
    assert chosen["coverage"] == pytest.approx(result["expected"]["coverage"], abs=0.03)


def test_failed_samples_and_strange_confidences_never_make_it_bolder():
    policy, traces = fitted("capture").policy, fresh()[0].head(1500 * K)
    rng, before = np.random.default_rng(0), outcomes(policy, traces)[0]
    for share in (0.1, 0.3, 0.7):
        lost = traces.assign(answer=traces.answer.mask(rng.random(len(traces)) < share))
        after = outcomes(policy, lost)[0]
        assert after.accept.sum() < before.accept.sum()
        assert after.escaped.sum() <= before.escaped.sum()
    for strange in (
        traces.assign(confidence=traces.confidence + 100),
        traces.drop(columns="confidence"),
    ):
        assert not outcomes(policy, strange)[0].accept.any()


def test_taking_a_sample_from_the_leader_never_accepts_it():
    policy, traces = fitted("capture").policy, fresh()[0].head(1500 * K)
    before = policy.decide_table(traces).set_index("item_id")
    backing = traces[traces.answer == traces.item_id.map(before.answer)]
    taken = backing.groupby("item_id").head(2).groupby("item_id").sample(random_state=0).index
    for other in (None, "5"):
        after = policy.decide_table(
            traces.assign(answer=traces.answer.mask(traces.index.isin(taken), other))
        )
        after = after.set_index("item_id")
        same = (after.answer == before.answer) & (before.decision == "REVIEW")
        assert same.sum() > 100 and (after.decision[same] == "REVIEW").all()


@pytest.mark.parametrize(
    ("code", "data", "settings"),
    [
        ("few_samples", {"k": 2}, {"gate": {"max_review": 0.5}}),
        ("few_samples", {"items": 16}, {"gate": {"max_review": 0.5}}),
        ("no_gain", {}, {"gate": {"max_risk": 0.001}}),
    ],
)
def test_without_a_rule_the_policy_uses_every_sample_and_says_so(code, data, settings):
    fit = tactgate.fit(*streams(**{"items": 200} | data), stopping={}, **settings)
    assert fit.artifacts["dev/stopping.json"]["code"] == code
    assert fit.policy.parts.stopping is None
    assert any("uses every sample" in warning for warning in fit.warnings)


@pytest.mark.parametrize("gate", [OBJECTIVES["costs"], {"max_review": 1}])
@pytest.mark.parametrize("answers", ["none", "wrong", "right"])
def test_a_dev_with_nothing_to_learn_from_offers_no_saving(answers, gate):
    traces, gold = streams(60, 4)
    given = {"none": "?", "wrong": "B", "right": "A"}[answers]
    settings = {"answers": {"kind": "choice"}, "gate": gate, "stopping": {}}
    fit = tactgate.fit(traces.assign(answer=given), gold.assign(gold="A"), **settings)
    assert fit.policy.parts.stopping is None and not fit.artifacts["dev/stopping.json"]["curve"]
