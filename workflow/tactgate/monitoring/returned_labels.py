"""Read the labels that came back, and grade the items that were sent out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tactgate.answers.reader import Reader
from tactgate.answers.records.record_reader import top_level_names
from tactgate.intake.labels.gold_marks import SheetRow, find_marks
from tactgate.intake.labels.label_files import LABEL_ROWS, read_label_rows
from tactgate.intake.labels.ticks import fold_word
from tactgate.intake.wide import mostly_lists
from tactgate.monitoring.matching import disambiguate_ids, judged_answers, match_keys
from tactgate.monitoring.traffic import Traffic
from tactgate.stats.ragged import Array
from tactgate.tables.items import changes
from tactgate.tables.label_grading import (
    RIGHT,
    UNKNOWN,
    LabelTexts,
    judge_by_gold,
    judge_by_verdicts,
)
from tactgate.tables.lexicon import Lexicon


@dataclass(frozen=True)
class Grading:
    """A grading says how the policy's study told right answers from wrong ones."""

    reader: Reader
    by_verdicts: bool = False

    @property
    def free_wording(self) -> bool:
        """Return whether a comparison with gold is too rough to overrule a reviewer's tick."""
        return self.by_verdicts or self.reader.kind == "sentence"


@dataclass(frozen=True)
class ReturnedLabels:
    """The returned labels grade items. `items` has a row for each, by its number in the traffic.

    Besides the columns of `Traffic.describe`, it has `label`, `wrong`, `gold` (a list, which is
    empty unless gold gave that grade) and `tick` (whether the label is a yes or no on the item).
    """

    items: pd.DataFrame
    rows: pd.DataFrame  # the gold and the verdicts, sorted by `label`
    set_aside: Counter[str]  # how many labels were not used, by cause
    marks: dict[Path, list[str]]  # by file, the words in `gold` that were no answers


def _texts(frame: pd.DataFrame, column: str) -> LabelTexts:
    text = pa.array(frame[column].to_numpy(object), pa.string(), from_pandas=True)
    return LabelTexts(frame["label"].to_numpy(int), text)


def judge(asked: pd.DataFrame, rows: pd.DataFrame, reader: Reader) -> tuple[Array, Array]:
    """Grade each `answer` of `asked` twice: by gold alone, and with verdicts overruling gold."""
    answers, lexicon = _texts(asked, "answer"), Lexicon(reader)
    gold, verdicts = rows[rows["gold"].notna()], rows[rows["correct"].notna()]
    correct = verdicts["correct"].to_numpy(int)
    by_gold = judge_by_gold(answers, _texts(gold, "gold"), lexicon)
    by_verdict = judge_by_verdicts(answers, _texts(verdicts, "answer"), correct, lexicon)
    return by_gold, np.where(by_verdict == UNKNOWN, by_gold, by_verdict)


def _read(
    paths: Sequence[Path], columns: Mapping[str, str], reader: Reader, traffic: Traffic
) -> pd.DataFrame:
    """Read the label files. Consecutive rows with one key are one `label` with several answers."""
    shipped = traffic.batches[-1].decisions("answer")["answer"].combine_chunks()
    form = top_level_names(reader.fields), mostly_lists(shipped)
    parts = [LABEL_ROWS.empty_table().to_pandas().assign(file=0, label=0)]
    for file, path in enumerate(paths):
        rows = read_label_rows(path, columns, *form)
        label = (file << 32) + changes(rows["key"].combine_chunks()).cumsum()
        parts.append(rows.to_pandas().assign(file=file, label=label))
    return pd.concat(parts, ignore_index=True)


def _marked(rows: pd.DataFrame, reader: Reader) -> Array:
    """Return a mask of the rows whose gold is a mark, such as `ok`, and not an answer."""
    marked = pd.Series(False, rows.index)
    keys = (*reader.witness.values(), *map(reader.key, rows["shown"].dropna().unique()))
    known = {key for key in keys if key is not None}
    for _, sheet in rows[rows["sample_index"].isna()].groupby("file"):
        # Beside a tick that says wrong, gold is meant as a correction.
        corrected = sheet["label"].isin(sheet["label"][sheet["correct"] == 0])
        each = sheet.assign(gold=sheet["gold"].mask(corrected)).drop_duplicates("label")
        cells = each[["shown", "gold", "accepted"]].astype(object)
        marks = find_marks(
            map(SheetRow._make, cells.where(cells.notna(), None).values), reader, known
        )
        gold = sheet["gold"].dropna()
        marked[gold.index] = np.array([fold_word(text) in marks for text in gold], dtype=bool)
    return marked.to_numpy()


def _with_judged_answers(
    rows: pd.DataFrame, paths: Sequence[Path], traffic: Traffic
) -> pd.DataFrame:
    """Give each verdict the `answer` that it is on, and number the labels from 0.

    All the verdicts on one item's samples make one label, whatever their rows and files.
    """
    on_sample = rows["sample_index"].notna()
    answer = rows["answer"].fillna(rows["shown"]).astype(object)
    judged = judged_answers(rows[on_sample], paths, traffic)
    answer[judged.index] = judged.astype(object)
    latest = rows.groupby([on_sample, "item"])["label"].transform("max")
    rows = rows.assign(answer=answer, label=latest.where(on_sample, rows["label"]))
    # A verdict that is given again corrects the earlier one.
    again = rows.duplicated(["label", "gold", "sample_index", "model", "answer"], keep="last")
    rows = rows[~again].sort_values("label", kind="stable")
    return rows.assign(label=pd.factorize(rows["label"])[0])


def _graded(rows: pd.DataFrame, grading: Grading, traffic: Traffic) -> pd.DataFrame:
    """Return a row for each label, with the `cause` for which it cannot be used, if it has one."""
    each = rows.drop_duplicates("label")
    items = each["item"].to_numpy()
    labels = traffic.describe(items).loc[items].assign(label=each["label"].to_numpy())
    by_gold, grade = judge(labels, rows, grading.reader)
    has_verdict = labels["label"].isin(rows["label"][rows["correct"].notna()]).to_numpy()
    in_ticked_file = each["file"].isin(rows["file"][rows["correct"].notna()]).to_numpy()
    causes = {
        "not_a_verdict": ~in_ticked_file & grading.by_verdicts,
        "other_answer": (grade == UNKNOWN) & has_verdict,
        "unreadable": grade == UNKNOWN,
        "contradictory": (by_gold != UNKNOWN) & (by_gold != grade) & (not grading.free_wording),
    }
    gold: list[list[str]] = [[] for _ in items]
    given = rows[rows["gold"].notna() & (by_gold == grade)[rows["label"]]]
    for label, text in zip(given["label"], given["gold"], strict=True):
        gold[label].append(text)
    return labels.assign(
        cause=np.select(list(causes.values()), list(causes), ""),
        wrong=grade != RIGHT,
        gold=np.fromiter(gold, object),
        tick=has_verdict & each["sample_index"].isna().to_numpy(),
    )


def read_labels(
    paths: Sequence[Path], traffic: Traffic, grading: Grading, columns: Mapping[str, str]
) -> ReturnedLabels:
    """Grade each requested item by its last label. `columns` has the user's column names."""
    lines = _read(paths, columns, grading.reader, traffic)
    found = match_keys(pa.array(lines["key"].to_numpy(object), pa.string()), traffic)
    found = found.join(lines, on="line")
    settled = disambiguate_ids(found, paths, traffic)
    # A batch only has the samples of the items on its own sheets.
    usable = settled["asked"] | settled["sample_index"].isna()
    wanted = usable & traffic.requested(settled["item"].to_numpy())
    on_a_sheet, sent = settled[wanted | settled["asked"]], settled[wanted]
    named = traffic.describe(sent["named"].to_numpy()).loc[sent["named"]]
    sent = sent.assign(shown=named["answer"].to_numpy(), accepted=~named["queued"].to_numpy())
    marked = _marked(sent, grading.reader)
    stages = (lines, found, settled, on_a_sheet, sent, sent[~marked])
    lost = -np.diff([stage["label"].nunique() for stage in stages])
    causes = ("unknown", "ambiguous", "not_requested", "counted_before", "marks")
    set_aside = Counter(dict(zip(causes, lost.tolist(), strict=True)))

    rows = _with_judged_answers(sent[~marked], paths, traffic)
    graded = _graded(rows, grading, traffic)
    superseded = graded.index.duplicated(keep="last")
    last, earlier = graded[~superseded], graded[superseded]
    for cause in ("not_a_verdict", "other_answer", "unreadable", "contradictory"):
        set_aside[cause] = int((last["cause"] == cause).sum())
    overturned = earlier["wrong"].to_numpy() != last["wrong"][earlier.index].to_numpy()
    set_aside["repeated"], set_aside["corrected"] = len(earlier), int(overturned.sum())
    marks = {
        paths[file]: words.value_counts().index.tolist()
        for file, words in sent[marked].groupby("file")["gold"]
    }
    return ReturnedLabels(last[last["cause"] == ""], rows, set_aside, marks)
