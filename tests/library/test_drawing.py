import asyncio
from functools import cache

import numpy as np
import pandas as pd
import pytest

import tactgate
from streams import K, streams
from tactgate import InputError, settle, settle_async


@cache
def policy_for(**stopping):
    return tactgate.fit(*streams(300), stopping=stopping or None).policy


def source(item, calls):
    """A `draw` that hands out an item's samples in order, and notes what it was asked for."""
    left = {m: list(zip(p.answer, p.confidence, strict=True)) for m, p in item.groupby("model")}

    def draw(n, model="only"):
        calls.append((n, model))
        return [left[model].pop(0) for _ in range(n)]

    return draw


def test_both_loops_draw_just_what_the_replay_uses_in_whole_rounds():
    policy, traces = policy_for(round=3), streams(25, seed=1)[0]
    rows = policy.decide_table(traces).set_index("item_id")
    assert rows.samples_used.nunique() > 1
    for name, item in traces.assign(model="only").groupby("item_id"):
        decision = settle(policy, source(item, calls := []))
        assert (decision.decision, decision.p_correct) == tuple(
            rows.loc[name, ["decision", "p_correct"]]
        )
        assert calls == [(3, "only")] * (rows.samples_used[name] // 3)

        async def draw(n, plain=source(item, [])):  # noqa: B008
            return plain(n)

        assert asyncio.run(settle_async(policy, draw)) == decision


def test_a_policy_that_does_not_stop_draws_as_many_as_dev_had():
    asked = []
    decision = settle(
        policy_for(), lambda n: asked.append(n) or [("The answer is 7", 0.5)] * n, texts=True
    )
    assert (asked, decision.answer, decision.accepted) == ([K], "7", True)


@pytest.mark.filterwarnings("ignore:this policy uses")
def test_samples_that_never_come_count_as_failed():
    decision = settle(policy_for(round=3), lambda n: [])
    assert (decision.decision, decision.reason_code, decision.needs_samples) == (
        "REVIEW",
        "no_answer",
        0,
    )


@pytest.mark.parametrize(
    "draw", [lambda n: "7", lambda n: ["7"] * (n + 1), lambda n: [("7", 1, 2)]]
)
def test_a_wrong_reply_is_refused(draw):
    with pytest.raises(InputError, match="`draw`"):
        settle(policy_for(round=3), draw)


def test_a_pool_is_drawn_in_its_frozen_order_whatever_the_order_of_its_logs():
    (first, gold), (second, _) = streams(400, 6), streams(400, 6, seed=1)
    blocks = first.assign(model="a"), second.assign(model="b", sample_index=second.sample_index + 6)
    traces = pd.concat(blocks, ignore_index=True)
    policy = tactgate.fit(traces, gold, stopping={}).policy
    turns = policy.parts.features.models.draws()
    assert policy.decide([], models=[]).needs_models == turns[:2] and len(set(turns[:2])) == 2
    traces = traces[traces.item_id.isin(gold.item_id[:20])]
    rows = policy.decide_table(traces).set_index("item_id")
    for name, item in traces.groupby("item_id"):
        decision = settle(policy, source(item, calls := []))
        assert decision.p_correct == rows.p_correct[name]
        assert (
            tuple(model for n, model in calls for _ in range(n)) == turns[: rows.samples_used[name]]
        )
    with pytest.raises(InputError, match="leave out `model`"):
        settle(policy, pytest.fail, model="a")
    lone = policy.decide(["7"] * K, np.zeros(K), models=[turns[0]] * K)
    assert (lone.decision, lone.needs_samples) == ("REVIEW", 0)


@pytest.mark.parametrize("stopping", [None, {}])
@pytest.mark.parametrize("router", ["abc", "aab"])
def test_where_a_router_picked_devs_models_the_caller_names_one(router, stopping):
    traces, gold = streams(300)
    traces["model"] = [router[int(item[1:]) % 3] for item in traces.item_id]
    policy = tactgate.fit(traces, gold, stopping=stopping).policy
    with pytest.raises(InputError, match="model=NAME"):
        settle(policy, pytest.fail)
    assert policy.decide([], models=[]).needs_models == ()
    traces = traces[traces.item_id.isin(gold.item_id[:12])]
    rows = policy.decide_table(traces).set_index("item_id")
    for name, item in traces.groupby("item_id"):
        draw = source(item.assign(model="only"), [])
        decision = settle(policy, draw, model=item.model.iloc[0])
        assert decision.p_correct == rows.p_correct[name]
        assert decision.reason_code == rows.reason_code[name]
    stranger = settle(policy, lambda n: [("7", 0.5)] * n, model="d")
    assert stranger.reason_code == "model_unknown"
