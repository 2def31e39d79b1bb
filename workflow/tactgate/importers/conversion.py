"""Run an import: read every file, then leave a folder that the workflow can run in."""

import filecmp
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow.parquet as pq
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from tactgate.answers import extract_gold
from tactgate.answers.extraction.user_pattern import compiled
from tactgate.answers.reader import Reader
from tactgate.base.errors import InputError, few
from tactgate.base.staging import check_targets, staged
from tactgate.base.values import text
from tactgate.importers.gold_table import Gold, gold_table, join_gold, read_gold_file
from tactgate.importers.import_summary import ImportResult
from tactgate.importers.item_assignment import Item, ItemAssigner
from tactgate.importers.log_entry import LogEntry, LogFile
from tactgate.importers.logs import batch_api, hf_wide, inspect_log, lm_eval
from tactgate.importers.sample_table import write_trajectories
from tactgate.importers.starter_config import CONFIG, GOLD, TRAJECTORIES, config_text

READERS: dict[str, Callable[[LogFile], Iterator[LogEntry]]] = {
    "lm-eval": lm_eval.read,
    "inspect": inspect_log.read,
    "openai-batch": batch_api.read,
    "vllm-batch": batch_api.read,
    "hf-wide": hf_wide.read,
}


@dataclass(frozen=True)
class ImportArgs:
    """These fields are the command line's options, under the same names."""

    format: str
    files: list[Path]
    output: Path
    force: bool
    prefix: str
    id_pattern: str | None
    merge: bool
    pattern: str | None
    kind: str
    gold: Path | None
    gold_id_column: str | None
    gold_column: str | None
    id_column: str | None
    group_column: str | None


def import_study(args: ImportArgs) -> ImportResult:
    try:
        return _import(args)
    except OSError as error:
        raise InputError(f"{error.filename or args.output}: {error.strerror or error}") from None


def _import(args: ImportArgs) -> ImportResult:
    _check_options(args)
    if args.pattern is not None:
        compiled(args.pattern, "--pattern")
    id_pattern = None if args.id_pattern is None else compiled(args.id_pattern, "--id-pattern")
    if id_pattern and not id_pattern.groups:
        raise InputError(r"--id-pattern needs a group around the item's id, as in '(.+)-\d+'")
    assigner = ItemAssigner(args.prefix, id_pattern, args.merge)
    inputs = [*args.files, *([args.gold] if args.gold else [])]
    _check_inputs(inputs)
    check_targets(args.output, [TRAJECTORIES, GOLD, CONFIG], inputs, args.force)
    given = read_gold_file(args.gold, args.gold_id_column, args.gold_column) if args.gold else {}

    notes: list[str] = []
    with staged(args.output) as folder, _progress_bar() as bar:
        assigned = chain(_read_files(args, assigner, bar, notes), assigner.failures())
        tally = write_trajectories(assigned, folder / TRAJECTORIES, args.pattern)
        assigner.check_for_cache()
        if tally.faults > tally.statuses.total() / 2:
            raise InputError(f"{tally.first_fault}. Most samples cannot be read.")
        gold, stray = {item.id: item.gold for item in assigner.by_id.values() if item.gold}, 0
        if args.gold:
            gold, stray = join_gold(given, assigner.by_id.values(), args.gold)
        elif args.format == "lm-eval" and _is_boilerplate(gold, folder / TRAJECTORIES):
            notes.append(
                f"every item's target is {few(next(iter(gold.values())))}, which no sample gives, "
                "so it is not taken as gold."
            )
            gold = {}
        if gold:
            pq.write_table(gold_table(gold), folder / GOLD)
        elif (args.output / GOLD).exists():
            notes.append(
                f"{args.output / GOLD} is not from this import. The config does not use it."
            )
        config = config_text(f"import {args.format}", args.kind, args.pattern, bool(gold))
        (folder / CONFIG).write_text(config, "utf-8")
    written = [TRAJECTORIES, GOLD, CONFIG] if gold else [TRAJECTORIES, CONFIG]
    return ImportResult(
        args.output, len(args.files), assigner, tally, written, len(gold), stray, notes
    )


def _is_boilerplate(gold: Gold, trajectories: Path) -> bool:
    """Return whether all items have one target that no sample gives.

    A task that grades by its own function may leave a piece of its template as the target.
    """
    if len(gold) < 3 or len({tuple(answers) for answers in gold.values()}) > 1:
        return False
    given = pq.read_table(trajectories, columns=["answer"])["answer"].unique().drop_null()
    plain = Reader("plain")
    keys = {plain.key(extract_gold(answer)) for answer in next(iter(gold.values()))}
    return keys.isdisjoint(map(plain.key, given.to_pylist()))


def _read_files(
    args: ImportArgs, assigner: ItemAssigner, bar: Progress, notes: list[str]
) -> Iterator[tuple[Item, LogEntry]]:
    sizes = [path.stat().st_size for path in args.files]
    task = bar.add_task("", total=sum(sizes))

    def show(start: int, size: int, fraction: float) -> None:
        bar.update(task, completed=start + size * fraction)

    start, found = 0, False
    for number, (path, size) in enumerate(zip(args.files, sizes, strict=True), 1):
        bar.update(task, description=text(path.name), completed=start)
        source = LogFile(
            path,
            id_column=args.id_column,
            gold_column=None if args.gold else args.gold_column,
            group_column=args.group_column,
            progress=partial(show, start, size),
            note=notes.append,
        )
        entries = READERS[args.format](source) if size else iter(())
        if first := next(entries, None):
            found = True
            yield from assigner.assign(chain([first], entries), path, number)
        elif args.format.endswith("-batch") and (found or number < len(args.files)):
            # A batch in which nothing failed may come with an empty error file.
            notes.append(f"{path} is empty.")
        else:
            raise InputError(f"{path} is empty")
        start += size


def _progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


def _check_options(args: ImportArgs) -> None:
    table = args.format == "hf-wide"
    if not table and (args.id_column or args.group_column):
        raise InputError("--id-column and --group-column are for hf-wide tables")
    if args.gold_column and not (table or args.gold):
        raise InputError("--gold-column is for an hf-wide table or the file that --gold names")
    if args.gold_id_column and not args.gold:
        raise InputError("--gold-id-column is for the file that --gold names")


def _check_inputs(paths: list[Path]) -> None:
    by_size: dict[int, list[Path]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file")
        if not path.is_file():
            raise InputError(f"{path} is not a regular file. Name the files, not a folder or pipe.")
        if size := path.stat().st_size:
            for other in by_size.setdefault(size, []):
                if filecmp.cmp(other, path, shallow=False):
                    raise InputError(
                        f"{other} and {path} have the same content, so every sample would count "
                        "twice. Name one of them."
                    )
            by_size[size].append(path)
