"""The checks for stopped logs, sorted samples, repeats and marks cost real data nothing."""

import json
from pathlib import Path

import pandas as pd
import pytest

import tactgate
from tactgate.answers.reader import Reader
from tactgate.cli.main import main
from tactgate.intake.shards import map_shards
from tactgate.intake.stopped_logs import refuse_stopped
from tactgate.intake.trajectories import TrajectoryReader
from tactgate.library.table_io import map_items
from tactgate.stats.candidates import Candidates
from tactgate.tables.draw_order import as_drawn
from tactgate.tables.lexicon import Lexicon

# Uneven counts; and short, often identical replies.
QUICK = ["real/cotuq_gsm8k_llama8b", "real/lmu_boolq_llama3b"]
LONG = [
    *("real/cotuq_svamp_llama8b", "real/lmu_gsm8k_llama3b", "real/mav_math_gemini15flash"),
    *("real/mot_date_gpt35", "real/sal_math500_llama8b_beam_prm", "real/trecdl19_pointwise"),
    *("many/rasc_gsm8k_gpt35", "many/rasc_mathqa_gpt35", "many/esc_letters_gpt35"),
    *("many/ac_date_pool2", "many/boinf_mixed_pool5", "many/bse_triviaqa_pool4"),
    *("many/se_triviaqa_qwen3b_sentences", "many/evouna_triviaqa_pool5"),
    *("labels/intents_multilabel", "labels/judgebench_haiku", "labels/judges_pool3"),
    *("paper/gsm8k_csqa", "paper/math_l5", "paper/math_l5_budget"),
    *("cascades/mot_date_thoughts3", "cascades/zel_mmlu_cascade9"),
]


def test_no_real_set_with_uneven_counts_is_taken_for_stopped(shared):
    reader, uneven = Reader("plain"), 0
    for path in shared.glob("*/*/trajectories.parquet"):
        if pd.read_parquet(path, columns=["item_id"]).value_counts().nunique() > 1:
            (shard,) = map_shards(lambda _, s: s, [path], TrajectoryReader({}, reader), 1)
            refuse_stopped(Lexicon(reader).match(shard.items)[0])
            uneven += 1
    assert uneven >= 5


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(n, marks=pytest.mark.long) for n in LONG)])
def test_a_real_set_keeps_every_decision_and_every_item(shared, name, tmp_path):
    traces = pd.read_parquet(shared / name / "trajectories.parquet")
    policy = tactgate.fit(traces, shared / name / "gold.parquet", stopping={}).policy
    if (parts := policy.parts).stopping:
        for samples in map_items(lambda items: as_drawn(parts, items), parts, traces, {}):
            guarded = parts.decide(Candidates(samples))
            for column, values in parts.replay(samples).items():
                assert pd.Series(guarded[column]).equals(pd.Series(values)), column

    # Two batches of other items under the same ids, and then the first again.
    number = pd.factorize(traces.item_id)[0]
    half, folders = (number.max() + 1) // 2, [str(tmp_path / f"day{at}") for at in range(3)]
    for folder, part in zip(folders, (0, 1, 0), strict=True):
        rows = traces.assign(item_id=number % half)[number // half == part]
        rows.to_parquet(f"{folder}.parquet")
        main(["apply", str(policy.save(tmp_path / "frozen")), f"{folder}.parquet", "-o", folder])
    main(["monitor", *folders, "-o", str(tmp_path / "watch")])
    result = json.loads((tmp_path / "watch/monitor.json").read_bytes())
    assert [batch["items"] for batch in result["batches"]] == [half, half]

    # Real gold is never taken for marks, on the spot checks or in the queue.
    gold = pd.read_parquet(shared / name / "gold.parquet")
    gold["item_id"] = pd.Index(traces.item_id.unique()).get_indexer(gold.item_id)
    files = [str(tmp_path / f"{sheet}.parquet") for sheet in ("spot_checks", "review_queue")]
    for file in map(Path, files):
        asked = pd.read_csv(Path(folders[0], file.name).with_suffix(".csv")).item_id
        gold[gold.item_id.isin(asked)].to_parquet(file)
    main(["monitor", folders[0], "--labels", *files, "-o", str(tmp_path / "watch")])
    result = json.loads((tmp_path / "watch/monitor.json").read_bytes())
    assert result["labels_set_aside"]["marks"] == 0 < result["review_queue"]["answered"]
