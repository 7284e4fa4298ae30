"""The local SQLite file: score history and cached samples. Nothing in it is needed for a verdict."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from behaviorci.core.codec import decode, digest, dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import parse_json, to_bytes
from behaviorci.core.results import Results
from behaviorci.core.samples import Sample, mean
from behaviorci.core.verdicts import Verdict

DATABASE_PATH = Path(".behaviorci", "behaviorci.db")
VERSION = 1

_LOCK_WAIT_SECONDS = 2
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS history (
    case_id TEXT, at TEXT, revision TEXT, status TEXT, score REAL, baseline TEXT
);
CREATE INDEX IF NOT EXISTS history_by_case ON history (case_id);
CREATE TABLE IF NOT EXISTS samples (key TEXT PRIMARY KEY, samples BLOB);
PRAGMA user_version = {VERSION};
"""


class Point(NamedTuple):
    """One check of one case."""

    case_id: str
    at: str
    commit: str
    status: str
    score: float
    baseline: str = ""  # In snapshot mode, a hash of the centroid that the score refers to.


def history_points(results: Results) -> list[Point]:
    points = []
    for case in results.behaviors:
        # Carried and replayed cases only repeat what is known, and would flatten a trend.
        is_fresh = not (case.standing.carried or (case.traffic and case.traffic.replayed))
        if is_fresh and case.basis.baseline and (score := _score(case)) is not None:
            centroid = digest(case.basis.baseline.centroid) if case.basis.baseline.centroid else ""
            points.append(Point(case.id, results.created, results.commit, case.status, score, centroid))
    return points


def _score(case: Verdict) -> float | None:
    """The cosine of a snapshot, the mean of the first metric, or the share of unchanged outputs."""
    if case.grounds.snapshot:
        return case.grounds.snapshot.score
    if case.basis.baseline and (values := case.basis.baseline.signals[0].values(case.basis.draws)):
        return mean(values)
    return 1 - case.change.affected / case.samples if case.change and case.samples else None


class Database:
    """A damaged or locked file reads as empty and takes no writes; `trouble` then says why."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.trouble = ""

    def add_history(self, points: Iterable[Point]) -> None:
        with suppress(OSError):  # A first recording has no history, but its commit should hold this.
            self._keep_out_of_git()
        self._run("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", rows=list(points))

    def history(self) -> list[Point]:
        """Oldest first."""
        return [Point(*row) for row in self._run("SELECT * FROM history WHERE typeof(score) = 'real'")]

    def passing_scores(self, case_id: str, baseline: str) -> list[float]:
        query = "SELECT score FROM history WHERE case_id = ? AND baseline = ? AND status = 'pass'"
        rows = self._run(f"{query} AND score BETWEEN 0 AND 1.001 ORDER BY rowid", (case_id, baseline))
        return [score for (score,) in rows]

    def cached_samples(self, key: str) -> tuple[Sample, ...]:
        for (blob,) in self._run("SELECT CAST(samples AS TEXT) FROM samples WHERE key = ?", (key,)):
            try:
                return decode(tuple[Sample, ...], parse_json(str(blob), "its cache"), "its cache")
            except BehaviorError as error:
                self._give_up(error)
        return ()

    def cache_samples(self, key: str, samples: Sequence[Sample]) -> None:
        self._run("INSERT OR REPLACE INTO samples VALUES (?, ?)", rows=[(key, to_bytes(dumps(samples)))])

    def _run(
        self, sql: str, values: Sequence[Any] = (), *, rows: Sequence[Sequence[Any]] | None = None
    ) -> list[Any]:
        """Query with `values`, or write `rows`."""
        if self.trouble or not (rows or (rows is None and self.path.exists())):
            return []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS)) as connection, connection:
                (version,) = connection.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise sqlite3.DatabaseError("a newer release wrote it")
                if version < VERSION:
                    connection.executescript(_SCHEMA)
                if rows:
                    self._keep_out_of_git()
                return (
                    connection.executemany(sql, rows) if rows else connection.execute(sql, values)
                ).fetchall()
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._give_up(error)
            return []

    def _keep_out_of_git(self) -> None:
        ignore = self.path.parent / ".gitignore"
        if self.path.parent.name == DATABASE_PATH.parent.name and not ignore.exists():
            ignore.write_text(f"{self.path.name}*\n", encoding="utf-8")

    def _give_up(self, error: Exception) -> None:
        self.trouble = f"The database {self.path} was not used ({error}). If this lasts, delete it."
