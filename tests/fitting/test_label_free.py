import json
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from statistics import NormalDist, fmean, median, pstdev

import numpy as np
import pandas as pd
import pytest

from tactgate.base import structs
from tactgate.fitting.votes.label_free import METHODS, fit_label_free
from tactgate.policy.features import FeatureSpec
from tactgate.policy.votes import VOTES
from tactgate.stats.candidates import NO_ANSWER, NO_PRIMARY, Samples
from tactgate.sweep import simulator
from tactgate.sweep.simulator import plain, simulate

NORMAL = NormalDist()


def flat(items):
    """Samples and duplicate groups from lists of (answer, confidence, duplicate group)."""
    rows = np.array([row for item in items for row in item], dtype=float).reshape(-1, 3)
    sizes, keys = np.array([len(item) for item in items], int), [f"{n:02}" for n in range(20)]
    confidence, primary = {"confidence": rows[:, 1]}, np.full(len(items), NO_PRIMARY)
    samples = Samples(sizes, rows[:, 0].astype(int), keys, np.arange(20), confidence, primary)
    return samples, rows[:, 2].astype(int)


def estimate(*arguments):
    vote, found = fit_label_free(*arguments)
    return structs.as_json(vote), found


def fit(items, method="label_free", group=None, labelled=None):
    return estimate(method, *flat(items), group, labelled)


def draw(cell, items=200, seed=0):
    return simulate(cell, items, np.random.default_rng(seed))


def fit_drawn(drawn, method="label_free", group=None, labelled=None):
    return estimate(method, drawn.labelled.samples, drawn.duplicate_group, group, labelled)


def messy_items(seed, count=120):
    """Ragged, with duplicates, tied and missing confidences, and samples without an answer."""
    rng = np.random.default_rng(seed)
    slope, items = rng.choice([-2, 2]), []
    for _ in range(count):
        size = rng.integers(11)
        answer = rng.choice([NO_ANSWER, 0, 1, 2, 3], size, p=[0.05, 0.1, 0.65, 0.15, 0.05])
        confidence = rng.integers(4, size=size) + slope * (answer == 1.0)
        confidence = np.where(rng.random(size) < 0.1, np.nan, confidence)
        items.append(list(zip(answer, confidence, rng.integers(12, size=size), strict=True)))
    return items


class OracleItem:
    """One item by the definitions, in exact fractions where ties matter."""

    def __init__(self, rows, top_of_tie=min):
        rows = [row for row in rows if row[0] != NO_ANSWER]
        self.copies = Counter(group for *_, group in rows)
        self.rows = [(answer, c, Fraction(1, self.copies[group])) for answer, c, group in rows]
        self.ranked = [row for row in self.rows if not np.isnan(row[1])]
        self.mass = self.masses(self.rows)
        self.top = self.winner(self.rows, top_of_tie)
        first, second, *_ = [*sorted(self.mass.values(), reverse=True), 0]
        self.margin = (first - second) / sum(self.mass.values())

    @staticmethod
    def masses(rows):
        return {answer: sum(d for a, _, d in rows if a == answer) for answer, *_ in rows}

    def winner(self, rows, top_of_tie=min):
        mass = self.masses(rows)
        return top_of_tie(answer for answer in mass if mass[answer] == max(mass.values()))

    def discrimination(self):
        right = [row for row in self.ranked if row[0] == self.top]
        pairs = [(a, b) for a in right for b in self.ranked if b[0] != self.top]
        if not pairs:
            return None
        m, ties = len(self.ranked), Counter(c for _, c, _ in self.ranked).values()
        variance = (m + 1) / (3 * len(pairs)) * (1 - sum(t**3 - t for t in ties) / (m**3 - m))
        weight = float(sum(a[2] * b[2] for a, b in pairs))
        return weight, fmean(np.sign(a[1] - b[1]) for a, b in pairs), variance

    def rivals(self):
        rest = [mass for answer, mass in self.mass.items() if answer != self.top]
        return 1 / sum((mass / sum(rest)) ** 2 for mass in rest)

    def favoured(self, sign):
        values = [c for _, c, _ in self.ranked]
        ranks = [sum((other < c) + (other == c) / 2 for other in values) + 0.5 for c in values]
        v = [NORMAL.inv_cdf(rank / (len(values) + 1)) for rank in ranks]
        total = dict.fromkeys(self.mass, 0.0)
        for (answer, *_), score in zip(self.ranked, v, strict=True):
            total[answer] += (score - fmean(v)) / (pstdev(v) or 1)
        count = Counter(answer for answer, *_ in self.rows)
        means = {answer: round(sign * total[answer] / count[answer], 9) for answer in total}
        best = [answer for answer in means if means[answer] == max(means.values())]
        return (self.top in best) / len(best)

    def half_agreement(self):
        everyone = range(len(self.rows))
        return fmean(
            self.winner([self.rows[at] for at in half])
            == self.winner([self.rows[at] for at in everyone if at not in half])
            for half in combinations(everyone, len(self.rows) // 2)
        )


def quantile(values, level):
    values = sorted(values)
    low, part = divmod(level * (len(values) - 1), 1)
    return values[low] + part * (values[min(low + 1, len(values) - 1)] - values[low])


def oracle(items, as_published=False):
    """The statistics that need no random numbers, and the gated items."""
    answered = [rows for rows in items if any(row[0] != NO_ANSWER for row in rows)]
    items = [OracleItem(rows, max if as_published else min) for rows in answered]
    contested = [item for item in items if len(item.mass) > 1]
    margins = [item.margin for item in (items if as_published else contested)]
    cut, low, high = (quantile(margins, Fraction(level)) for level in ("2/5", "1/3", "2/3"))
    gated = [item for item in contested if item.margin >= cut]
    if not gated:
        return {"gated_items": 0}, gated
    n, d, variance = np.array([own for item in gated if (own := item.discrimination())]).T
    pooled = np.average(d, weights=n)
    left_out = [np.average(np.delete(d, q), weights=np.delete(n, q)) for q in range(len(n))]
    jackknife = np.sqrt(len(n) - 1) * pstdev(left_out)
    se = max(np.sqrt(n**2 @ variance) / n.sum(), jackknife, 0.5 / np.sqrt(n.sum()))
    sign = -1 if pooled < 0 else 1
    narrow = [item.favoured(sign) for item in contested if item.margin <= low]
    wide = [item.favoured(sign) for item in contested if item.margin >= high]
    shares = [len(item.rows) / sum(size**2 for size in item.copies.values()) for item in items]
    return {
        "gated_items": len(gated),
        "informative_items": len(n),
        "margin_cut": float(cut),
        "d": pooled,
        "se": se,
        "z": pooled / se,
        "rivals": fmean(item.rivals() for item in gated),
        "decoupling": fmean(narrow) - fmean(wide or [0]),
        "effective_share": median(shares),
    }, gated


@pytest.mark.parametrize("seed", range(8))
def test_statistics_match_the_oracle(seed):
    items = messy_items(seed)
    expected, found = oracle(items)[0], fit(items)[1]
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-8)


def test_half_agreement_and_eta_match_an_enumeration_of_the_splits():
    items = messy_items(0, 200)
    found = fit(items)[1]
    exact = np.array([item.half_agreement() for item in oracle(items)[1] if len(item.rows) >= 4])
    noise = exact * (1 - exact) / 20
    assert abs(found["half_agreement"] - exact.mean()) < 3 * np.sqrt(noise.mean() / len(exact))
    p, k = found["consensus_accuracy"], found["rivals"]
    assert p**2 + (1 - p) ** 2 / k == pytest.approx(found["half_agreement"])
    upper = found["half_agreement"] + 1.645 * np.sqrt((exact.var() + noise.mean()) / len(exact))
    eta = 2 * (1 + np.sqrt(1 - (k + 1) * (1 - k * upper))) / (k + 1) - 1
    assert found["eta"] == pytest.approx(eta, abs=0.015)


@pytest.mark.parametrize("kappa", [-0.1, 0.1])
def test_gamma_follows_from_the_statistics(kappa):
    vote, found = fit_drawn(draw(plain(kappa)))
    shrunk = found["d"] / found["eta"] * (1 - (2.326 / found["z"]) ** 2)
    gamma = pytest.approx(2**0.5 * NORMAL.inv_cdf((1 + shrunk) / 2), abs=1e-6)
    assert vote == {"method": "label_free", "gamma": gamma, "sign_verified": False}
    assert vote["gamma"] * kappa > 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_sample_order_group_numbers_and_confidence_scale_change_nothing(method, seed):
    items, rng = messy_items(seed, 300), np.random.default_rng(seed)
    group, labelled = np.array(["a", "b", None] * 100), draw(plain(0.3), 50).labelled
    changed = [[(a, np.exp(c), 99 - g) for a, c, g in rng.permutation(item)] for item in items]
    assert fit(changed, method, group, labelled) == fit(items, method, group, labelled)


def test_unanimous_items_change_no_estimate():
    items = messy_items(1, 300)
    unanimous = [[(0, 0.5, at) for at in range(6)]] * 2000
    assert fit(items + unanimous)[0] == fit(items)[0]
    assert fit(items)[0]["gamma"] != 0


def test_ragged_items_are_not_mistaken_for_duplicates():
    items = [[(at % 2, at, at) for at in range(size)] for size in [4] * 9 + [64]]
    assert fit(items)[1]["effective_share"] == 1


def test_echoes_raise_the_duplicate_alarm():
    vote, found = fit_drawn(draw(simulator.CONFIDENT_ECHO))
    assert (vote["gamma"], found["alarms"]["E1_duplicates"]) == (0, True)
    assert "copies" in found["reason"]


def test_the_margin_alarm_stops_label_free_but_not_semi():
    def item(top, rest, high):
        return [(int(at >= top), float((at < top) == high), at) for at in range(top + rest)]

    items = [item(7, 3, True)] * 200 + [item(9, 1, True)] * 70 + [item(9, 1, False)] * 50
    vote, found = fit(items)
    assert [name for name, fired in found["alarms"].items() if fired] == ["E2_margin"]
    assert vote["gamma"] == 0 < fit(items, "semi", None, draw(plain(0.3), 50).labelled)[0]["gamma"]


def test_items_too_small_to_split_raise_the_root_alarm():
    vote, found = fit([[(0, 0.9, 0), (0, 0.8, 1), (1, 0.1, 2)]] * 100)
    assert [name for name, fired in found["alarms"].items() if fired] == ["E3_root"]
    assert vote["gamma"] == 0


def test_the_size_alarm_counts_only_items_with_confidences():
    item = [(int(at == 0), at, at) for at in range(8)]
    blank = [(answer, np.nan, group) for answer, _, group in item]
    assert fit([item] * 50)[0]["gamma"] == 2
    vote, found = fit([item] * 49 + [blank] * 50)
    assert (vote["gamma"], found["alarms"]["E4_size"]) == (0, True)


def test_a_wrong_consensus_gives_the_wrong_sign_with_no_alarm_and_labels_reverse_it():
    drawn = draw(simulator.PARAPHRASED, 400)
    vote, found = fit_drawn(drawn)
    gamma = vote["gamma"]
    assert gamma < -1 and not vote["sign_verified"] and not any(found["alarms"].values())
    vote, found = fit_drawn(drawn, "semi", labelled=drawn.labelled.take(np.arange(50)))
    assert vote == {"method": "semi", "gamma": -gamma, "sign_verified": True}
    assert "reverse" in found["reason"]


@pytest.mark.parametrize(
    ("labelled", "reason"),
    [
        (None, "only 0"),
        (draw(plain(0.6), 9).labelled, "only 9"),
        (draw(plain(0.6), 9).labelled.take(np.arange(0)), "only 0"),
        (draw(plain(0.0), 50).labelled, "no sign"),
    ],
)
def test_semi_needs_labels_that_show_a_sign(labelled, reason):
    vote, found = fit_drawn(draw(plain(0.6)), "semi", labelled=labelled)
    assert vote == {"method": "semi", "gamma": 0, "sign_verified": False}
    assert reason in found["reason"]


def test_each_large_group_gets_its_own_gamma():
    drawn = draw(simulator.GROUPED, 600)
    group = np.array(["up", "flat", "down"], dtype=object)[drawn.kind]
    group[:59], group[59:70] = "small", None
    vote, found = fit_drawn(drawn, "label_free_group", group)
    assert {name: np.sign(g) for name, g in vote["groups"].items()} == {
        "down": -1,
        "flat": 0,
        "up": 1,
    }
    assert found["groups"]["up"]["min_gated"] == int(0.4 * (group == "up").sum())
    assert vote["gamma"] == fit_drawn(drawn)[0]["gamma"]
    candidates, right = drawn.labelled.candidates, drawn.labelled.right
    assert (
        right[
            candidates.best(
                structs.from_json(vote, VOTES["label_free_group"]).weigh(
                    candidates, FeatureSpec(), group
                ),
            )
        ].mean()
        > 0.85
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ([], "no sample has an answer"),
        ([[], [(NO_ANSWER, 0.5, 0)]], "no sample has an answer"),
        ([[(0, np.nan, 0), (1, np.inf, 1)]] * 70, "an answer and a confidence"),
        ([[(0, 0.1, 0), (0, 0.2, 1)]] * 70, "two different answers"),
        ([[(0, 0.5, 0), (1, 0.5, 1)]] * 70, "tied"),
        ([[(0, 0.5, 0), (1, np.nan, 1)]] * 70, "too few items"),
        ([[(0, 0.9, 0), (1, 0.5, 1)]], "too few items"),
    ],
)
def test_nothing_to_learn_from_gives_zero_and_a_reason(method, items, reason):
    group = np.array(["a"] * len(items), dtype=object)
    vote, found = fit(items, method, group, draw(plain(0.6), 50).labelled)
    assert (vote["gamma"], vote["sign_verified"]) == (0, False)
    assert reason in found["reason"]
    assert json.loads(json.dumps([vote, found], allow_nan=False)) == [vote, found]


def test_no_confidence_column_and_an_unknown_method():
    samples = replace(draw(plain(0.6)).labelled.samples, confidence={})
    vote, _ = estimate("label_free_group", samples, np.arange(len(samples.spelling)), None, None)
    assert (vote["gamma"], vote["groups"]) == (0, {})
    with pytest.raises(ValueError, match="not 'tact'"):
        fit_label_free("tact", samples, None, None, None)


def paper_items(folder, split):
    bucketed = folder / "trajectories_bucketed.parquet"
    table = pd.read_parquet(bucketed if bucketed.exists() else folder / "trajectories.parquet")
    if split != "all":
        table = table.merge(pd.read_parquet(folder / "splits.parquet").query("split == @split"))
    return [
        list(zip(pd.factorize(rows.answer, sort=True)[0], rows.confidence, rows.index, strict=True))
        for _, rows in table.groupby("item_id")
    ]


@pytest.mark.parametrize("split", ["all", "eval"])
@pytest.mark.parametrize("name", ["math_l5", "math_l5_budget"])
def test_the_papers_math_sets(shared, name, split):
    """The oracle with the paper's margin cut gives the paper's figures, and with ours, ours."""
    folder = shared / "paper" / name
    published = json.loads((folder / "expected.json").read_text())[split]["label_free"]
    items = paper_items(folder, split)
    faulty, gated = oracle(items, as_published=True)
    names = {"gated_items": "n_gated", "d": "d_raw", "se": "se_raw", "z": "z_raw"}
    for ours, theirs in (names | {"rivals": "k_eff_wrong"}).items():
        assert faulty[ours] == pytest.approx(published[theirs])
    assert faulty["decoupling"] == pytest.approx(published["psi_margin_decoupling"], abs=0.03)
    expected, (vote, found) = oracle(items)[0], fit(items)
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-8)
    assert found["gated_items"] > len(gated)
    assert vote["gamma"] == published["gamma"]
    assert found["alarms"]["E4_size"] == published["alarms"]["E4_too_few_items"]
    assert found["alarms"]["E1_duplicates"] == published["alarms"]["E1_duplicate_collapse"]


def test_the_papers_mostly_unanimous_set(shared):
    folder = shared / "paper/gsm8k_csqa"
    published = json.loads((folder / "expected.json").read_text())["all"]["label_free"]
    items = paper_items(folder, "all")
    vote, found = fit(items)
    assert oracle(items, as_published=True)[0]["gated_items"] == 0 < found["gated_items"]
    assert vote["gamma"] == published["gamma"]
    assert found["alarms"]["E4_size"] == published["alarms"]["E4_too_few_items"]
