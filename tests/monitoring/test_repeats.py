"""An item counts once, however many batches have it."""

import numpy as np
import pandas as pd
import pytest

from reviewing import SHEETS, apply, monitor, sheet, ticked, traffic


def days(frozen, *exports):
    for at, traces in enumerate(exports):
        assert apply(frozen, traces, f"day{at}") == 0
    return [f"day{at}" for at in range(len(exports))]


def counted(frozen, *exports):
    return [batch["items"] for batch in monitor(days(frozen, *exports))["batches"]]


def test_a_cumulative_export_is_no_more_evidence_than_its_items(frozen):
    traces, gold = traffic(305, 1, spoiled=0.1)
    folders = days(frozen, *(traces[: 6 * items] for items in range(300, 306)))
    for path, name in ((folder, name) for folder in folders for name in SHEETS):
        rows = sheet(path, name)
        ticked(rows.assign(gold=rows.item_id.map(gold))).to_csv(f"{path}/{name}", index=False)
    once, daily = monitor(folders[:1]), monitor(folders)
    assert (daily["items"], daily["repeated_items"]) == (305, sum(range(300, 305)))
    assert daily["batches"][0] == once["batches"][0]
    assert daily["verdict"] == once["verdict"] == "cannot_tell"
    assert daily["selective_risk_interval"] == pytest.approx(
        once["selective_risk_interval"], abs=0.03
    )
    assert pd.read_parquet("watch/refit_gold.parquet").value_counts("item_id").max() == 6
    assert monitor(folders, gold.reset_index())["batches"] == daily["batches"]


def test_a_label_counts_in_the_first_batch_whichever_sheet_it_is_on(frozen):
    traces, gold = traffic(100, 1)
    folders = days(frozen, traces[:480], traces)
    queue = sheet("day1", SHEETS[0])
    result = monitor(folders, queue.assign(gold=queue.item_id.map(gold)))
    assert result["review_queue"] == {
        "requested": len(queue),
        "answered": len(queue),
        "unanswered": 0,
    }


def test_windows_and_interleaved_sources_repeat_items(frozen):
    east, west = traffic(300, 1)[0], traffic(300, 2)[0]
    exports = east[:600], west[:600], east[300:1200], west[:1200], east
    assert counted(frozen, *exports) == [100, 100, 100, 100, 100]


def test_new_items_count_beside_old_ones_under_reused_ids(frozen):
    first, second = traffic(200, 1)[0], traffic(200, 2)[0]
    assert counted(frozen, first, pd.concat([first[:600], second[600:]])) == [200, 100]


def test_items_that_were_sampled_again_are_the_same_items(frozen):
    traces = traffic(200, 1)[0]
    again = traces.groupby("item_id").sample(6, replace=True, random_state=0)
    assert counted(frozen, traces, again) == [200]


@pytest.mark.parametrize("share_of_yes", [0.5, 0.97])
def test_new_items_with_the_same_short_samples_count(frozen, share_of_yes):
    def votes(seed, prefix="q"):
        said = np.random.default_rng(seed).random(200) < share_of_yes
        return traffic(200, 0, prefix=prefix)[0].assign(answer=said.repeat(6).astype(int))

    exports = votes(1), votes(2), votes(2, "r"), votes(3), votes(3)
    assert counted(frozen, *exports) == [200] * 4


def test_questions_tell_items_apart_and_know_them_again(frozen):
    traces = traffic(100, 1)[0].assign(question=lambda t: "What is " + t.item_id)
    other = traces.assign(question="And " + traces.question)
    renamed = traces.assign(item_id="r" + traces.item_id)
    asked_again = traffic(100, 2, prefix="s")[0].assign(question=traces.question)
    assert counted(frozen, traces, other, renamed, asked_again) == [100] * 3


def test_precise_confidences_know_an_item_under_a_new_id(frozen):
    traces = traffic(100, 1)[0].assign(confidence=np.random.default_rng(0).random(600))
    renamed = traces.assign(item_id="r" + traces.item_id)
    assert counted(frozen, traces[:360], renamed) == [60, 40]
