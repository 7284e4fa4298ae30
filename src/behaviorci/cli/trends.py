"""`trends`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from behaviorci.cli.console import FILE, say, shown, table
from behaviorci.core.errors import BehaviorError
from behaviorci.report.plain import label, number

if TYPE_CHECKING:
    from behaviorci.core.database import Point

_BARS = "▁▂▃▄▅▆▇█"
# A line spans at least this share of its scores' size, so that jitter does not look like a collapse.
_LEAST_SPAN = 0.2


@click.command()
@click.argument("files", metavar="[RESULTS...]", nargs=-1, type=FILE)
@click.option("--db", "database", type=FILE, help="The database, if not .behaviorci/behaviorci.db.")
@click.option("-k", "--case", "part", default="", metavar="TEXT", help="Only cases whose id contains this.")
@click.option("--last", type=click.IntRange(1), default=30, show_default=True, help="Runs to draw per case.")
def trends(files: tuple[Path, ...], database: Path | None, part: str, last: int) -> None:
    """Draw each case's score over past runs.

    The runs come from the project's database, or from the RESULTS files given. The score is the mean of
    a case's first metric, a snapshot's cosine, or the share of outputs that were unchanged.
    """
    if files and database:
        raise BehaviorError("Give results files or --db, not both.")
    history: dict[str, list[Point]] = {}
    for point in _from_results(files) if files else _from_database(database):
        if part in str(point.case_id) and math.isfinite(point.score):
            history.setdefault(str(point.case_id), []).append(point)
    if not history:
        say(
            f"No history for a case with {part!r} in its id." if part else "No history yet: checks add to it."
        )
        return
    rows = [_row(case_id, history[case_id][-last:]) for case_id in sorted(history)]
    say(*table([("CASE", "TREND", "LATEST", "RANGE", "FAILED", "STATUS"), *rows]))


def sparkline(scores: Sequence[float]) -> str:
    size = max(map(abs, scores)) or 1
    low, high = min(scores) / size, max(scores) / size
    span, middle = max(high - low, _LEAST_SPAN), (low + high) / 2
    return "".join(
        _BARS[round((0.5 + (score / size - middle) / span) * (len(_BARS) - 1))] for score in scores
    )


def _row(case_id: str, points: Sequence["Point"]) -> Sequence[str]:
    scores = [point.score for point in points]
    return (
        label(case_id),
        sparkline(scores),
        number(scores[-1]),
        f"{number(min(scores))} to {number(max(scores))}",
        f"{sum(point.status == 'fail' for point in points)} of {len(points)}",
        label(str(points[-1].status)),
    )


def _from_results(files: Sequence[Path]) -> list["Point"]:
    from behaviorci.core.database import history_points
    from behaviorci.core.results import read_results

    points = [point for path in files for point in history_points(read_results(path))]
    return sorted(points, key=lambda point: point.at)


def _from_database(path: Path | None) -> list["Point"]:
    from behaviorci.core.database import DATABASE_PATH, Database
    from behaviorci.core.settings import find_root

    if path and not path.exists():
        raise BehaviorError(f"There is no database {shown(path)}.")
    database = Database(path or find_root(Path.cwd()) / DATABASE_PATH)
    points = database.history()
    if database.trouble:
        raise BehaviorError(database.trouble)
    return points
