"""Run a benchmark's studies, spread their fits over two processes, and check their floors."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from reference_sets import DATA

T = TypeVar("T")
# What is required, the measured value, and whether that meets the requirement.
Floor = tuple[str, float, bool]
Study = Callable[[argparse.Namespace], Iterator[Floor]]


@cache
def _workers() -> ProcessPoolExecutor:
    # BLAS and Arrow read these as they load, so the workers are spawned and not forked.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    return ProcessPoolExecutor(2, get_context("spawn"))


def in_parallel(work: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> list[T]:
    """Call `work` with each tuple of arguments, and return the results in order."""
    return list(_workers().map(work, *zip(*jobs, strict=True)))


def over_splits(
    work: Callable[..., list[dict[str, Any]]], sets: dict[str, Any], seeds: range
) -> pd.DataFrame:
    """Collect the rows of `work(data, seed)` for every set and seed, with the set's name."""
    jobs = [(name, seed) for name in sets for seed in seeds]
    results = in_parallel(work, [(sets[name], seed) for name, seed in jobs])
    named = zip(jobs, results, strict=True)
    return pd.DataFrame({"set": name, **row} for (name, _), rows in named for row in rows)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)


def run_studies(description: str, *studies: Study) -> None:
    """Run the studies that the command line names, or all. Exit with 1 if a floor is missed."""
    by_name = {study.__name__: study for study in studies}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("studies", nargs="*", metavar="|".join(by_name))
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of trace sets")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=10, help="half splits of each trace set")
    parser.add_argument("--runs", type=int, default=1000, help="dev sets that test a certificate")
    args = parser.parse_args()
    args.seeds = range(args.first_seed, args.first_seed + args.splits)
    floors = [floor for name in args.studies or by_name for floor in by_name[name](args)]
    print()
    for text, value, met in floors:
        print(f"{'met   ' if met else 'MISSED'} {value:8.4f}  {text}")
    sys.exit(0 if all(met for _, _, met in floors) else 1)
