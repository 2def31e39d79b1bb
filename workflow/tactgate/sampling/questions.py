"""Read the questions. A column that may hold gold never becomes part of a prompt."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from tactgate.base.errors import InputError, error_prefix, few
from tactgate.intake import cells
from tactgate.intake.columns import find_columns, with_clean_ids
from tactgate.intake.files.batch import fold_name
from tactgate.intake.files.formats import read_batches
from tactgate.intake.labels.gold_rows import read_gold_rows
from tactgate.intake.trajectories import SPLITS
from tactgate.sampling.recipe import Recipe

COLUMNS = ("item_id", "question", "gold", "group", "split")
_GOLD_NAMES = re.compile(r"(gold|answers?|targets?|labels?|solution|correct|expected)([._].*)?")
_MESSAGES = re.compile(r"""\s*\[\s*\{\s*["'](role|content)["']""")


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    fields: dict[str, str]  # `question`, and the other columns that the prompt names
    group: str | None
    split: str | None

    @property
    def text(self) -> str:
        return self.fields["question"]


def read_questions(
    path: Path, renames: Mapping[str, str], recipe: Recipe, literals: Collection[str]
) -> tuple[list[Question], pa.Table | None]:
    """Return the questions, and their gold if any. A row may repeat for each accepted answer."""
    gold_name = fold_name(renames.get("gold", "gold"))
    placeholders = recipe.placeholders()
    # Gold may also be a column for each field of the reply.
    fields = [name for name in recipe.answer_fields() if fold_name(name) not in COLUMNS]

    def is_gold(name: str) -> bool:
        return fold_name(name.split(".")[0]) in (gold_name, *map(fold_name, fields))

    def choose(names: Sequence[str]) -> dict[str, str]:
        found = find_columns(names, ["item_id", "question", "group", "split"], renames)
        found |= find_columns(names, sorted(set(placeholders) - set(COLUMNS)), {})
        return found | find_columns(names, {"gold"} & set(placeholders), renames)

    questions: dict[str, Question] = {}
    with error_prefix(path):
        rows, filled = 0, set[str]()
        for batch in read_batches(path, choose):
            for standard in ("item_id", "question", *renames.keys() - {"gold"}):
                if standard not in batch.columns:
                    raise _missing(renames.get(standard, standard), standard, batch.names)
            sent = {n: actual for n, actual in choose(batch.names).items() if n in placeholders}
            for name, actual in sent.items():
                guessed = name != "question" and _GOLD_NAMES.fullmatch(fold_name(actual))
                if guessed or is_gold(actual) or fold_name(actual) == gold_name:
                    raise InputError(
                        f"the prompt's {{{name}}} would send the column {actual!r}, and gold is "
                        "never sent. If it is not gold, give the column another name."
                    )
            filled |= sent.keys()
            for question in _questions(with_clean_ids(batch, renames, rows), sent):
                if questions.setdefault(question.id, question) != question:
                    raise InputError(f"the id {few([question.id])} stands for two questions")
            rows += len(batch.columns["item_id"])
        if not questions:
            raise InputError("the file has no questions")
        _check_unfilled(recipe.braced_names() - filled - set(literals), batch.names)
        named = find_columns(batch.names, ["gold"], renames)
        if "gold" in renames and not named:
            raise _missing(renames["gold"], "gold", batch.names)
        has_gold = named or (fields and any(map(is_gold, batch.names)))
    gold = read_gold_rows([path], renames, fields=fields) if has_gold else None
    return list(questions.values()), gold or None


def _check_unfilled(names: Collection[str], columns: Sequence[str]) -> None:
    """Refuse a prompt with a name in braces that no column fills.

    Several words in braces, such as {your answer}, are prose unless they spell a column's name.
    """
    for name in sorted(names):
        if len(name.split()) == 1 or fold_name(name) in map(fold_name, columns):
            usable = [re.sub(r"[\s-]+", "_", column.strip()) for column in columns]
            raise InputError(
                f"no column fills the prompt's {{{name}}}; the file has {few(usable, 20)}. "
                f"To send it as typed, add --literal {shlex.quote(name)}"
            )


def _questions(columns: dict[str, pa.Array], sent: Collection[str]) -> list[Question]:
    if "split" in columns:
        cells.as_choice("split", columns["split"], SPLITS, "dev, holdout or test")
    if "group" in columns:
        columns["group"] = cells.as_label("group", columns["group"])
    rows = pa.table({name: cells.as_text(name, column) for name, column in columns.items()})
    questions = []
    for row in rows.to_pylist():
        if not (row["question"] or "").strip():
            raise InputError(f"the item {few([row['item_id']])} has no question")
        if _MESSAGES.match(row["question"]):
            raise InputError(
                f"the question of {few([row['item_id']])} is a list of chat messages. Put the text "
                "alone there, and the messages round it in the file for --messages"
            )
        fields = {name: row[name] or "" for name in sent}
        questions.append(Question(row["item_id"], fields, row.get("group"), row.get("split")))
    return questions


def _missing(actual: str, standard: str, names: Sequence[str]) -> InputError:
    return InputError(
        f"no column {actual!r}; the file has {few(names, 20) or 'no columns'}. "
        f"Name yours with --column {standard}=NAME"
    )
