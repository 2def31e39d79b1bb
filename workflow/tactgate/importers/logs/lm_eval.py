"""Read the `samples_<task>_<time>.jsonl` files of lm-evaluation-harness's `--log_samples`.

A document has one line for each filter, all with the same responses. Those lines give equal log
entries, and `item_assignment` keeps only the first.
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

from tactgate.base.errors import InputError, error_prefix, few
from tactgate.importers.log_entry import (
    LogEntry,
    LogFile,
    completion,
    get,
    gold_answers,
    identifier,
    require,
)
from tactgate.importers.logs.json_files import read_rows

_NOT_TASK = re.compile(r"^samples_|_\d{4}-\d\d-\d\dT[\d.-]+$")
_PASSAGE = ("passage", "context", "story")
_QUESTION = ("question", "Question", "problem", "Problem", "query", "prompt", "input")
_LONGEST_LIST_TARGET = 100_000


def read(source: LogFile) -> Iterator[LogEntry]:
    task = _NOT_TASK.sub("", source.path.stem)
    for where, row in read_rows(source):
        with error_prefix(where):
            require(row, ["doc_id", "resps"], "an lm-eval samples file (see its --log_samples)")
            entry = LogEntry(
                where,
                identifier(row["doc_id"], "doc_id"),
                [completion(text) for text in _generations(row)],
                gold=_gold(row),
                question=row.get("doc"),
                task=task,
                group=task,
                question_text=_question_text(row.get("doc")),
            )
        yield entry


def _question_text(doc: object) -> str | None:
    """Return a document's question. The prompt would add few-shot examples, which vary by run."""
    if not isinstance(doc, dict):
        return None
    passage, question = (
        next((doc[name] for name in names if isinstance(doc.get(name), str)), None)
        for names in (_PASSAGE, _QUESTION)
    )
    return f"{passage}\n{question}" if passage and question else question


def _generations(row: dict[str, Any]) -> list[object]:
    """Return the completions in `resps`, which holds a list of responses for each request."""
    requests = get(row, "resps", list) or [[]]
    generated = [responses for responses in requests if not _are_scores(responses)]
    if not generated or _is_perplexity(row):
        raise InputError(
            "`resps` holds log-likelihoods, not sampled answers: this is a multiple_choice or "
            "loglikelihood task. Run a generate_until task with `repeats` and `do_sample: true`."
        )
    if len(generated) > 1:
        raise InputError(
            f"`resps` holds {len(generated)} requests for one document; expected one list, with "
            "the samples of one prompt"
        )
    if not isinstance(generated[0], list):
        raise InputError(f"`resps[0]` should be a list of texts, not {few(generated)}")
    return generated[0]


def _are_scores(responses: object) -> bool:
    return (
        isinstance(responses, list)
        and bool(responses)
        and all(isinstance(response, list | float) for response in responses)
    )


def _is_perplexity(row: dict[str, Any]) -> bool:
    """Detect a rolling log-likelihood. It is saved as text too, but has no second argument."""
    arguments = row.get("arguments")
    first = arguments.get("gen_args_0") if isinstance(arguments, dict) else None
    return isinstance(first, dict) and first.keys() == {"arg_0"}


def _gold(row: dict[str, Any]) -> list[str]:
    """Return the accepted answers. The harness saves `str(target)`, as in "['a', 'b']"."""
    target, doc = row.get("target"), row.get("doc")
    if isinstance(doc, dict) and any(
        isinstance(value, dict) and len(value) > 1 and target == ",".join(value)
        for value in doc.values()
    ):
        # DROP's template joins a field's keys. It grades by `answers`, each a list of spans.
        spans = [a if isinstance(a, list) else [a] for a in get(doc, "answers", list) or []]
        return gold_answers([", ".join(map(str, answer)) for answer in spans], "answers")
    if (
        isinstance(target, str)
        and target.startswith(("['", '["'))
        and len(target) <= _LONGEST_LIST_TARGET
        # Where the dataset holds this very text, the one answer is itself a list.
        and not (isinstance(doc, dict) and target in doc.values())
    ):
        try:
            answers = ast.literal_eval(target)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            answers = None
        if isinstance(answers, list) and str(answers) == target:
            target = answers
    return gold_answers(target, "target")
