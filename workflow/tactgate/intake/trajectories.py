"""Read trajectories as tables with a row for each sample, keeping only the known columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from tactgate.answers.extraction.finish_reason import is_finished
from tactgate.answers.reader import Reader
from tactgate.base.errors import InputError, error_prefix, few
from tactgate.base.limits import MAX_ANSWER_CHARS, MAX_CHANNELS
from tactgate.intake import cells, wide
from tactgate.intake.columns import find_columns, missing_column, read_with_ids
from tactgate.intake.files.batch import fold_name
from tactgate.intake.files.text import guess_warning
from tactgate.intake.sources import Source
from tactgate.intake.wide import Columns
from tactgate.stats.candidates import MAIN_CHANNEL, is_channel
from tactgate.tables.items import changes

DEV, HOLDOUT = 1, 2
SPLITS = {"dev": DEV, "holdout": HOLDOUT, "test": HOLDOUT}
ITEM_COLUMNS = ("item_id", "group", "question", "split", "stopped_early")
COLUMNS = (
    *ITEM_COLUMNS,
    "answer",
    "text",
    "text_only",
    "sample_index",
    "is_primary",
    "finish_reason",
    "model",
    "tokens",
)
_MESSAGES = r'^\[?\{"(role|content)": .*"(role|content)": '


class TrajectoryReader:
    """A reader checks and types the columns of traces. `renames` is the config's `columns`."""

    def __init__(
        self,
        renames: Mapping[str, str],
        answers: Reader,
        keep_text: bool = False,
        keep_split: bool = True,
        allow_stopped: bool = False,
    ) -> None:
        unread = set() if keep_split else {"split"}
        unread |= {"stopped_early"} if allow_stopped else set()
        # Beside completions, a column called `answer` is often the gold.
        unread |= {"answer"} if "text" in renames and "answer" not in renames else set()
        self.columns = [name for name in COLUMNS if name not in unread]
        self.renames = {o: t for o, t in renames.items() if o in self.columns or is_channel(o)}
        self.answers = answers
        self.keep_text = keep_text
        self._unknown_reasons, self._too_long = Counter[str](), 0
        self._code_pages: dict[str, str] = {}
        self._empty: list[str] = []

    @property
    def warnings(self) -> list[str]:
        """Return the warnings about everything that has been read so far."""
        found = [guess_warning(*guess) for guess in list(self._code_pages.items())[:3]]
        if self._empty:
            found.append(f"{len(self._empty):,} file(s) have no rows: {few(self._empty, 3)}.")
        if unknown := self._unknown_reasons:
            found.append(
                f"{unknown.total():,} sample(s) have a finish_reason that is not known, and count "
                f"as no answer: {few(sorted(unknown))}. If they did finish, change it to 'stop'."
            )
        if self._too_long:
            found.append(
                f"{self._too_long:,} sample(s) have an answer over {MAX_ANSWER_CHARS:,} "
                "characters, and count as no answer."
            )
        return found

    def read(self, source: Source, extract: bool = True) -> Iterator[pa.Table]:
        """Yield a source's samples. Without `extract`, no answer is taken from the completions."""

        def owners() -> Iterator[Columns]:
            choose = partial(find_columns, wanted=("item_id", "model"), renames=self.renames)
            return (columns for _, columns in read_with_ids(source, choose, self.renames))

        with error_prefix(source):
            is_wide, rows, too_long = None, 0, []
            for batch, columns in read_with_ids(source, self._choose, self.renames):
                if "answer" not in columns and "text" not in columns:
                    wanted = "answer" if "answer" in self.columns else "text"
                    raise missing_column(wanted, batch.names, self.renames)
                lead = "answer" if "answer" in columns else "text"
                if is_wide is None and wide.mostly_lists(columns[lead], lead == "text"):
                    is_wide = wide.holds_samples(columns, lead, owners)
                table = self._normalise(_spread(columns) if is_wide else columns, extract)
                rows += len(table["item_id"])
                too_long += _drop_long_answers(table)
                if batch.encoding:
                    self._code_pages[str(source)] = batch.encoding
                yield pa.table(table)
            found = find_columns(batch.names, self.renames, self.renames)
            if absent := sorted(self.renames.keys() - found.keys()):
                raise missing_column(absent[0], batch.names, self.renames)
            if 2 * len(too_long) > rows:
                raise InputError(
                    f"most answers are over {MAX_ANSWER_CHARS:,} characters, as in item(s) "
                    f"{few(dict.fromkeys(too_long))}. Whole completions belong in the `text` column"
                )
            self._too_long += len(too_long)
            self._empty += [] if rows else [str(source)]

    def _choose(self, names: Sequence[str]) -> dict[str, str]:
        channels = set(filter(is_channel, [*map(fold_name, names), *self.renames]))
        if len(channels) > MAX_CHANNELS:
            raise InputError(f"{len(channels)} confidence columns; the limit is {MAX_CHANNELS}")
        found = find_columns(names, [*self.columns, *sorted(channels)], self.renames)
        if not (self.keep_text or "text_only" in found or self._parses_text("answer" in found)):
            found.pop("text", None)
        return found

    def _parses_text(self, has_answer: bool) -> bool:
        return not has_answer or bool(self.answers.pattern or self.answers.stated_confidence)

    def _normalise(self, columns: Columns, extract: bool) -> Columns:
        table: Columns = {"item_id": columns.pop("item_id")}
        if "tokens" in columns and "tokens" not in self.renames:
            with suppress(InputError):  # the name is also used for the tokens themselves
                table["tokens"] = _typed("tokens", columns.pop("tokens"))
        table |= {name: _typed(name, column) for name, column in columns.items()}
        if "stopped_early" in table and pc.max(table.pop("stopped_early")).as_py():
            raise InputError(
                "a policy stopped these samples early (column 'stopped_early'), so they cannot "
                "fit or validate one. Draw every sample for a study, or use `tactgate apply`"
            )
        if not extract:
            table.setdefault("answer", pa.nulls(len(table["item_id"]), pa.string()))
        elif "text" in table and (self._parses_text("answer" in table) or "text_only" in table):
            self._extract(table)
        table.pop("text_only", None)
        if not self.keep_text:
            table.pop("text", None)
        if "finish_reason" in table:
            unfinished = self._unfinished(table.pop("finish_reason"))
            table["answer"] = pc.if_else(unfinished, None, table["answer"])
        if "question" in table:  # only the first row of a run needs to keep it
            same = (table[name] for name in ("item_id", "model", "question") if name in table)
            first = sum(changes(column.fill_null("")) for column in same) > 0
            table["question"] = pc.if_else(first, table["question"], None)
        return table

    def _extract(self, table: Columns) -> None:
        texts, use = table["text"], False
        if "text_only" in table:
            use = pc.equal(table["text_only"], 1).fill_null(False)
        if not self._parses_text("answer" in table):
            texts = pc.if_else(use, texts, None)
        texts = texts.dictionary_encode()
        first = texts.dictionary[:20]
        if 2 * pc.match_substring_regex(first, _MESSAGES).true_count > len(first):
            raise InputError("column 'text' holds chat messages; it must hold the reply alone")
        found, stated = self.answers.read_texts(texts.dictionary.to_pylist())
        extracted = pa.array(found, pa.string()).take(texts.indices)
        if "answer" in table:
            use = texts.is_valid() if self.answers.pattern else use
            extracted = pc.if_else(use, extracted, table["answer"])
        table["answer"] = extracted
        if stated is not None:
            channel = self.answers.channel_for_stated(MAIN_CHANNEL in table)
            table[channel] = pa.array(stated, pa.float64()).take(texts.indices)

    def _unfinished(self, reasons: pa.Array) -> pa.Array:
        counts = pc.value_counts(reasons.drop_null()).to_pylist()
        verdicts = {row["values"]: is_finished(row["values"]) for row in counts}
        self._unknown_reasons.update(
            {row["values"]: row["counts"] for row in counts if verdicts[row["values"]] is None}
        )
        return pc.is_in(reasons, pa.array([r for r in verdicts if not verdicts[r]], pa.string()))


def _spread(columns: Columns) -> Columns:
    for name, column in columns.items():
        if name in ITEM_COLUMNS:
            columns[name] = cells.as_text(name, column) if cells.is_list(column) else column
        elif name != "text" or wide.mostly_lists(column, True):
            columns[name] = wide.parse_lists(name, column)
    with suppress(InputError):
        return wide.spread_lists(columns)
    return wide.spread_lists(
        {n: c for n, c in columns.items() if n != "tokens"}
    )  # not token counts


def _drop_long_answers(table: Columns) -> list[str]:
    """Set overlong answers to null, and return the item id of each such row."""
    if (pc.max(pc.binary_length(table["answer"])).as_py() or 0) <= MAX_ANSWER_CHARS:
        return []
    too_long = pc.greater(pc.utf8_length(table["answer"]), MAX_ANSWER_CHARS)
    table["answer"] = pc.if_else(too_long, None, table["answer"])
    return table["item_id"].filter(too_long).to_pylist()


def _typed(name: str, column: pa.Array) -> pa.Array:
    match name:
        case "sample_index":
            return cells.as_index(name, column)
        case "is_primary" | "text_only" | "stopped_early":
            return cells.as_choice(name, column, cells.FLAGS, "true or false")
        case "split":
            return cells.as_choice(name, column, SPLITS, "dev, holdout or test")
        case "group" | "model":
            return cells.as_label(name, column)
    is_number = is_channel(name) or name == "tokens"
    return cells.as_number(name, column) if is_number else cells.as_text(name, column)
