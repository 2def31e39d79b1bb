"""Read tables with a row for each question: search-and-learn completions and lighteval details."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tactgate.base.errors import InputError, error_prefix, few
from tactgate.base.values import label, text
from tactgate.importers.log_entry import (
    Confidence,
    LogEntry,
    LogFile,
    completion,
    format_hint,
    get,
    gold_answers,
    identifier,
    number,
)
from tactgate.importers.logs.json_files import read_rows, starts_with

# search-and-learn keeps the columns of whatever dataset it was given.
ID_COLUMNS = ("unique_id", "item_id", "id", "problem_id", "question_id")
GOLD_COLUMNS = ("answer", "gold", "target", "solution")
GROUP_COLUMNS = ("subject",)
QUESTION_COLUMNS = ("problem", "question", "prompt")
_RESULT_COLUMNS = ("metric", "metrics", "correct", "is_correct")

_ROWS_PER_BATCH = 16

Row = dict[str, Any]


def read(source: LogFile) -> Iterator[LogEntry]:
    id_column, restarted = None, None
    for position, (where, row) in enumerate(_rows(source)):
        is_lighteval = "model_response" in row and "doc" in row
        if is_lighteval and restarted is None:
            restarted = set() if source.id_column else _restarted_ids(source)
        with error_prefix(where):
            if is_lighteval:
                entry = _lighteval(row, where, source, restarted or set())
            elif "completions" in row:
                if position == 0:
                    id_column = source.id_column or _first(row, ID_COLUMNS)
                    if id_column is None:
                        source.note(
                            f"{source.path} has no known id column, so its ids are row numbers "
                            "from 0. --id-column names one."
                        )
                item = _id(row, id_column, source) if id_column else str(position)
                entry = _search_and_learn(row, where, item, source)
            else:
                raise _unknown_layout(row)
        yield entry


def _rows(source: LogFile, columns: list[str] | None = None) -> Iterator[tuple[str, Row]]:
    is_parquet = starts_with(source.path, b"PAR1")
    return _read_parquet(source, columns) if is_parquet else read_rows(source)


def _restarted_ids(source: LogFile) -> set[str]:
    """Find ids that name several questions. lighteval numbers each split from 0, unlabelled."""
    hashes: dict[tuple[str, str], set[str]] = defaultdict(set)
    for _, row in _rows(replace(source, progress=lambda share: None), ["doc"]):
        if isinstance(doc := row.get("doc"), dict):
            hashes[str(doc.get("task_name")), str(doc.get("id"))].add(_query_hash(doc))
    restarted = {name for (_, name), questions in hashes.items() if len(questions) > 1}
    if restarted:
        source.note(
            f"{source.path} uses ids such as {few([min(restarted)])} for several questions, as a "
            "task with several splits does. Each of those ids now ends in a digest of its question."
        )
    return restarted


def _query_hash(doc: Row) -> str:
    return hashlib.sha256(ascii(doc.get("query")).encode()).hexdigest()[:8]


def _read_parquet(source: LogFile, columns: list[str] | None) -> Iterator[tuple[str, Row]]:
    try:
        with pq.ParquetFile(source.path, buffer_size=2**20, pre_buffer=False) as file:
            done = 0
            for batch in file.iter_batches(_ROWS_PER_BATCH, columns=columns):
                for row in batch.to_pylist():
                    done += 1
                    yield f"{source.path}, row {done}", row
                source.progress(done / file.metadata.num_rows)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{source.path}: this Parquet file is damaged or cut short ({error})"
        ) from None


def _unknown_layout(row: Row) -> InputError:
    older = " It seems to be from an older lighteval, whose details are not read."
    return InputError(
        "expected a `completions` column (search-and-learn), or `doc` and `model_response` "
        f"(lighteval). The columns are {few(row, 12) or 'none'}."
        + (older if "predictions" in row else format_hint(row))
    )


def _first(row: Row, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in row), None)


def _cell(row: Row, name: str) -> Any:
    """Return a column's value. Dots reach into a struct, as in `doc.specific.id`."""
    if name in row:
        return row[name]
    value: Any = row
    for key in name.split("."):
        if not isinstance(value, dict) or key not in value:
            raise InputError(f"there is no column {name!r}. The columns are {few(row, 12)}.")
        value = value[key]
    return value


def _non_gold_cell(row: Row, name: str, source: LogFile) -> Any:
    """Return a cell that will go into the trajectories, refusing a column that reveals the gold."""
    gold = (*GOLD_COLUMNS, source.gold_column, "doc.gold_index", "doc.choices")
    if name in gold or name.split(".")[0] in _RESULT_COLUMNS:
        raise InputError(f"{name!r} holds gold or correctness, so it cannot be the id or the group")
    return _cell(row, name)


def _id(row: Row, name: str, source: LogFile) -> str:
    return identifier(_non_gold_cell(row, name, source), name)


def _group(row: Row, name: str | None, source: LogFile) -> str | None:
    value = _non_gold_cell(row, name, source) if name else None
    if isinstance(value, dict | list):
        raise InputError(f"the group `{name}` should be one label, not {few([value])}")
    return label(value, f"the group `{name}`")


def _search_and_learn(row: Row, where: str, item: str, source: LogFile) -> LogEntry:
    completions = get(row, "completions", list) or []
    steps = _per_sample(row, "scores", len(completions))
    totals = _per_sample(row, "agg_scores", len(completions))
    counts = _token_counts(row.get("completion_tokens"), completions)
    samples = list(map(completion, completions, map(_reward, steps, totals), counts))
    gold = source.gold_column or _first(row, GOLD_COLUMNS)
    question = _first(row, QUESTION_COLUMNS)
    return LogEntry(
        where,
        item,
        samples,
        gold=gold_answers(_cell(row, gold), gold) if gold else [],
        question=row[question] if question else None,
        question_text=text(row[question]) if question else None,
        group=_group(row, source.group_column or _first(row, GROUP_COLUMNS), source),
    )


def _per_sample(row: Row, name: str, count: int) -> list[Any]:
    values = get(row, name, list) or [None] * count
    if len(values) != count:
        raise InputError(f"`{name}` has {len(values)} entries for {count} completions")
    return values


def _token_counts(values: object, completions: list[Any]) -> list[int | None]:
    """Read each sample's token count from a number or a list of tokens. Other forms give None."""
    if not isinstance(values, list) or len(values) != len(completions):
        return [None] * len(completions)
    counts = [len(value) if isinstance(value, list) else value for value in values]
    return [n if isinstance(n, int) and 0 < n < 2**31 else None for n in counts]


def _reward(steps: object, total: object) -> Confidence:
    """Return the aggregate score, or else the last step's, with the lowest step's score."""
    if not isinstance(steps, list):
        total, steps = steps if total is None else total, []
    scores = [number(step) for step in steps]
    if total is None and not scores:
        return Confidence()
    value = scores[-1] if total is None else number(total)
    known = [score for score in scores if score is not None]
    lowest = min(known) if known and len(known) == len(scores) else None
    return Confidence(value, lowest, unusable=value is None)


def _lighteval(row: Row, where: str, source: LogFile, restarted: set[str]) -> LogEntry:
    """Read a lighteval row. Its `logprobs` are not used, since they are never one per sample."""
    doc, response = get(row, "doc", dict) or {}, get(row, "model_response", dict) or {}
    name = "text_post_processed" if response.get("text_post_processed") else "text"
    completions = get(response, name, list) or []
    if not completions and response.get("logprobs"):
        raise InputError(
            "`model_response` holds log-likelihoods, not sampled answers. Run a generative task "
            "with a sampling metric such as maj@k."
        )
    gold = source.gold_column
    item = _id(row, source.id_column or "doc.id", source)
    # A flat `output_tokens` list holds the tokens of only one sample.
    tokens = [each for each in get(response, "output_tokens", list) or [] if isinstance(each, list)]
    counts = _token_counts(tokens, completions)
    return LogEntry(
        where,
        f"{item}-{_query_hash(doc)}" if str(doc.get("id")) in restarted else item,
        [completion(written, None, n) for written, n in zip(completions, counts, strict=True)],
        gold=gold_answers(_cell(row, gold), gold) if gold else _lighteval_gold(doc),
        question=doc.get("query"),
        question_text=text(doc.get("query")),
        task=get(doc, "task_name", str),
        group=_group(row, source.group_column, source) or get(doc, "task_name", str),
    )


def _lighteval_gold(doc: Row) -> list[str]:
    """Return `choices[gold_index]`, where the index and each choice may be lists."""
    choices, indices = doc.get("choices"), doc.get("gold_index")
    if not choices or indices is None or indices == -1:
        return []
    answers = []
    for index in indices if isinstance(indices, list) else [indices]:
        if not (isinstance(choices, list) and isinstance(index, int) and 0 <= index < len(choices)):
            raise InputError(f"`gold_index` {few([index])} is no position in {few([choices])}")
        answers += gold_answers(choices[index], "choices")
    return answers
