"""Keep every response that was paid for in one SQLite file that no rule writes or removes.

A sample has a slot, which is fixed before it is requested. So the order of an item's samples does
not depend on which came back first, and what is left to buy is the slots that are empty.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tactgate.base.errors import InputError, few
from tactgate.importers.log_entry import Confidence, Sample
from tactgate.sampling.questions import Question
from tactgate.sampling.recipe import Recipe, differences, digest

STORE = "samples.sqlite"
# With an exclusive lock the log needs no shared memory, and a second run cannot buy the same slots.
_SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS models (
    name TEXT PRIMARY KEY, settings TEXT, samples INTEGER, stopped_early INTEGER);
CREATE TABLE IF NOT EXISTS prompts (
    item TEXT, model TEXT, question TEXT, prompt TEXT, PRIMARY KEY (item, model)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS responses (id INTEGER PRIMARY KEY, zlib_body BLOB);
CREATE TABLE IF NOT EXISTS samples (
    model TEXT, item TEXT, slot INTEGER, response INTEGER,
    text TEXT, status TEXT, confidence REAL, lowest REAL, unusable INTEGER, tokens INTEGER,
    PRIMARY KEY (model, item, slot));
CREATE TABLE IF NOT EXISTS failures (
    model TEXT, item TEXT, slot INTEGER, runs INTEGER, cause TEXT,
    PRIMARY KEY (model, item, slot)) WITHOUT ROWID;
COMMIT;
"""
_LATEST_SAMPLES = 512
FAILED = Sample(None, "error")


@dataclass(frozen=True)
class Series:
    """A series is one model's part of the study: the first `samples` slots of each item."""

    name: str
    settings: dict[str, Any]
    samples: int
    stopped_early: bool


class StoredResponse(NamedTuple):
    item: str
    number: int  # in order of arrival
    body: bytes


@contextmanager
def open_store(path: Path | None) -> Iterator["Store"]:
    """Open the store at `path`, or an empty one in memory if there is no path."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=0)) as db:
            db.executescript(_SETUP)
            yield Store(db)
    except (sqlite3.Error, zlib.error) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"{path} is in use, by another `tactgate sample` perhaps") from None
        raise InputError(f"{path}: {error}") from None


class Store:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def series(self) -> list[Series]:
        """Return the models that have samples, in the order that they were added."""
        rows = self._db.execute(
            "SELECT * FROM models WHERE EXISTS (SELECT 1 FROM samples WHERE model = name) "
            "ORDER BY rowid"
        )
        return [Series(name, json.loads(text), k, bool(early)) for name, text, k, early in rows]

    def check(self, name: str, recipe: Recipe, questions: Sequence[Question]) -> None:
        """Raise if the settings or the questions differ from those of the stored samples."""
        for series in self.series():
            if series.name == name and (changes := differences(series.settings, recipe.settings())):
                raise InputError(
                    f"the stored samples of {name!r} have other settings: {changes}. Restore them, "
                    "compare the two under another --name, or choose another folder with -o."
                )
        changed = [question.id for question in questions if self._changed(name, recipe, question)]
        if changed:
            raise InputError(
                f"the stored samples of {few(changed)} answer another question than the file now "
                "has. Restore it, give it a new id, or choose another folder with -o."
            )

    def _changed(self, name: str, recipe: Recipe, question: Question) -> bool:
        rows = self._db.execute("SELECT * FROM prompts WHERE item = ?", [question.id])
        return any(
            asked != digest(question.text)
            or (model == name and prompt != digest(recipe.prompt(question.fields)))
            for _, model, asked, prompt in rows
        )

    def declare(self, series: Series) -> None:
        with self._db:
            self._db.execute(
                "INSERT INTO models VALUES (:name, :settings, :samples, :stopped_early) "
                "ON CONFLICT (name) DO UPDATE SET settings = :settings, samples = :samples, "
                "stopped_early = :stopped_early",
                vars(series) | {"settings": json.dumps(series.settings)},
            )

    def add(
        self,
        name: str,
        question: Question,
        prompt: object,
        samples: dict[int, Sample],
        body: bytes,
    ) -> None:
        """Store one response and its samples, keyed by slot, in one transaction."""
        run = self._db.execute
        with self._db:
            asked = [question.id, name]
            known = run("SELECT 1 FROM prompts WHERE item = ? AND model = ?", asked).fetchone()
            if samples and not known:
                asked += [digest(question.text), digest(prompt)]
                run("INSERT INTO prompts VALUES (?, ?, ?, ?)", asked)
            row = run("INSERT INTO responses VALUES (NULL, ?)", [zlib.compress(body, 1)]).lastrowid
            for slot, s in samples.items():
                key, scores = [name, question.id, slot], s.confidence
                run(
                    "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [*key, row, s.text, s.status, *vars(scores).values(), s.tokens],
                )
                run("DELETE FROM failures WHERE model = ? AND item = ? AND slot = ?", key)

    def add_failure(self, name: str, item: str, slots: Sequence[int], cause: str) -> None:
        with self._db:
            self._db.executemany(
                "INSERT INTO failures VALUES (?, ?, ?, 1, ?) ON CONFLICT (model, item, slot) "
                "DO UPDATE SET runs = runs + 1, cause = excluded.cause",
                [(name, item, slot, cause) for slot in slots],
            )

    def samples(
        self, name: str, item: str, slots: range, failures: bool = False
    ) -> dict[int, Sample]:
        """Return an item's samples by slot, in order. `failures` includes its failed slots."""
        where = "WHERE model = ? AND item = ? AND slot >= ? AND slot < ?"
        key = [name, item, slots.start, slots.stop]
        found = {
            slot: Sample(text, status, Confidence(value, lowest, bool(unusable)), tokens)
            for _, _, slot, _, text, status, value, lowest, unusable, tokens in self._db.execute(
                f"SELECT * FROM samples {where}", key
            )
        }
        if failures:
            failed = self._db.execute(f"SELECT slot FROM failures {where}", key)
            found |= {slot: FAILED for (slot,) in failed}
        return dict(sorted(found.items()))

    def responses(self, name: str, item: str | None = None) -> Iterator[StoredResponse]:
        """Yield the responses behind a model's samples of one item, or of each item in turn."""
        where, key = ("", [name]) if item is None else ("AND item = ?", [name, item])
        query = f"SELECT DISTINCT item, response FROM samples WHERE model = ? {where} ORDER BY 1, 2"
        return map(self._response, self._db.execute(query, key))

    def latest_responses(self, name: str, count: int) -> list[StoredResponse]:
        """Return the last responses that gave samples of a model, oldest first."""
        query = (
            "SELECT DISTINCT item, response FROM samples WHERE model = ? ORDER BY 2 DESC LIMIT ?"
        )
        return [*map(self._response, self._db.execute(query, [name, count]))][::-1]

    def _response(self, row: tuple[str, int]) -> StoredResponse:
        item, number = row
        query = "SELECT zlib_body FROM responses WHERE id = ?"
        (packed,) = self._db.execute(query, [number]).fetchone()
        return StoredResponse(item, number, zlib.decompress(packed))

    def remove_samples(self, name: str, responses: Sequence[tuple[str, int]]) -> None:
        """Remove the samples of responses given as (item, number). The response bodies stay."""
        with self._db:
            self._db.executemany(
                "DELETE FROM samples WHERE model = ? AND item = ? AND response = ?",
                [(name, item, number) for item, number in responses],
            )

    def latest_texts(self, name: str) -> Iterator[tuple[str, str, float | None]]:
        """Yield the item, text and lowest logprob of a model's recent, finished samples."""
        return self._db.execute(
            "SELECT item, text, lowest FROM (SELECT * FROM samples ORDER BY rowid DESC LIMIT ?) "
            "WHERE model = ? AND status = 'ok'",
            [_LATEST_SAMPLES, name],
        )

    def failed_runs(self, name: str) -> dict[str, int]:
        """Map each item that has a failed slot to the number of runs in which that slot failed."""
        query = "SELECT item, max(runs) FROM failures WHERE model = ? GROUP BY item"
        return dict(self._db.execute(query, [name]))

    def count(self) -> int:
        return self._db.execute("SELECT count(*) FROM samples").fetchone()[0]

    def repeats(self, name: str) -> Iterator[tuple[int, int, float | None]]:
        """Yield (texts, distinct texts, lowest logprob) for each item that has several texts."""
        return self._db.execute(
            "SELECT count(*), count(DISTINCT text), min(lowest) FROM samples "
            "WHERE model = ? AND text != '' GROUP BY item HAVING count(*) > 1",
            [name],
        )
