"""Load trace sets, fit them with `tactgate.fit`, and grade decisions as the workflow does."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

import tactgate
from tactgate import Fit
from tactgate.base.installation import ROOT
from tactgate.evaluation.scoring import score_decisions
from tactgate.fitting.subsample import as_labelled
from tactgate.intake.labels.gold_rows import read_gold_rows
from tactgate.library.table_io import map_items
from tactgate.stats.labelled import LabelledItems
from tactgate.stats.metrics import aurc
from tactgate.tables.fingerprints import by_id
from tactgate.tables.grade_lookup import mark_correct
from tactgate.tables.grades import grade
from tactgate.tables.items import Items
from tactgate.tables.lexicon import Lexicon

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
DEMO = ROOT / "data" / "demo"
# The answer kind of each set in DATA/real that has confidences.
KINDS = {
    "cotuq_gsm8k_llama8b": "number",
    "cotuq_svamp_llama8b": "number",
    "lmu_gsm8k_llama3b": "number",
    "lmu_boolq_llama3b": "plain",
    "mav_math_gemini15flash": "math",
    "sal_math500_llama8b_beam_prm": "math",
    "trecdl19_pointwise": "plain",
}


@dataclass(frozen=True)
class TraceSet:
    """A trace set holds samples, their gold answers or verdicts, and its `answers.kind`."""

    traces: pd.DataFrame
    gold: pd.DataFrame
    kind: str

    @classmethod
    def load(cls, folder: Path, kind: str, gold: str = "gold") -> Self:
        traces, labels = (pd.read_parquet(folder / f"{n}.parquet") for n in ("trajectories", gold))
        if "sample_index" in traces:
            traces = traces.sort_values("sample_index")
        return cls(traces, labels, kind)

    def with_traces(self, traces: pd.DataFrame) -> Self:
        return replace(self, traces=traces)

    def first_samples(self, count: int) -> Self:
        """Keep each item's first `count` samples of each model."""
        keys = [name for name in ("item_id", "model") if name in self.traces]
        return self.with_traces(self.traces.groupby(keys).head(count))

    def of_model(self, model: str) -> Self:
        return self.with_traces(self.traces[self.traces.model == model].drop(columns="model"))

    def shuffled(self, rng: np.random.Generator) -> Self:
        """Number each item's samples in a new random order."""
        traces = self.traces.sample(frac=1, random_state=rng)
        return self.with_traces(traces.assign(sample_index=traces.groupby("item_id").cumcount()))

    def fit(self, seed: int | None, **settings: Any) -> Fit:
        """Fit on the dev half that `split.seed` gives, or on every item if `seed` is None."""
        split = {"dev_fraction": 1} if seed is None else {"seed": seed}
        answers = {"kind": self.kind}
        return tactgate.fit(self.traces, self.gold, answers=answers, split=split, **settings)

    def split(self, fit: Fit) -> tuple[Self, Self]:
        """Return the dev items and the holdout items of a fit."""
        held = self.traces.item_id.astype(str).isin(fit.holdout_ids)
        return self.with_traces(self.traces[~held]), self.with_traces(self.traces[held])

    def _graded(self, fit: Fit) -> tuple[Items, pa.Table]:
        """Read the items as the fitted policy does, and grade their answers."""
        items = Items.join(map_items(lambda shard: shard, fit.policy.parts, self.traces, {}))
        rows = read_gold_rows(self.gold, {})
        item = pd.Index(items.ids.to_pandas()).get_indexer(rows["item_id"].to_pandas())
        kept = item.argsort(kind="stable")[(item < 0).sum() :]
        lexicon = Lexicon(fit.policy.parts.answers)
        return items, grade(items, item[kept], rows.take(kept), lexicon).table

    def score(self, fit: Fit) -> pd.DataFrame:
        """Decide the items, and return those with gold as in `scored.parquet`, plus `accept`."""
        decisions = pa.Table.from_pandas(fit.policy.decide_table(self.traces))
        scored = score_decisions(decisions, by_id(self._graded(fit)[1]), fit.policy.parts.answers)
        table = scored.filter(scored["correct"].is_valid()).to_pandas()
        return table.assign(accept=table.decision == "ACCEPT")

    def labelled(self, fit: Fit) -> LabelledItems:
        return as_labelled(*self._graded(fit), {"by": "item", "seed": 0})

    def verdicts(self, fit: Fit) -> pd.DataFrame:
        """Return whether each sample is right, as a table that can take the place of gold."""
        items, grades = self._graded(fit)
        ids = items.ids.to_numpy(zero_copy_only=False).repeat(items.samples.sizes)
        correct = mark_correct(items, grades)[0]
        return pd.DataFrame(
            {"item_id": ids, "sample_index": items.sample_index, "correct": correct}
        )


def aurc_of(scored: pd.DataFrame, trust: str = "trust", correct: str = "correct") -> float:
    """Return the area under the risk-coverage curve (AURC) of scored decisions."""
    return aurc(scored[trust].to_numpy(), scored[correct].to_numpy()) or 0.0
