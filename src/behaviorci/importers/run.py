"""One run of another tool, whatever its format."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from behaviorci.core.errors import BehaviorError, suggest
from behaviorci.core.samples import MAX_SCORE, Polarity

MAX_ROWS = 1_000_000
MAX_METRICS = 1_000
MAX_SCORES = 10_000_000


@dataclass(slots=True)
class Row:
    """One sample. A score is NaN where the metric errored, and absent where the metric does not apply."""

    id: str  # Shared by the repeats of one input.
    scores: dict[str, float]  # Empty if the sample errored before any metric ran.
    text: str = ""  # The input, for people to recognize.
    error: str = ""


@dataclass(frozen=True)
class Run:
    source: str
    rows: list[Row]
    unfinished: str = ""  # Why the run does not count as complete.
    polarities: dict[str, Polarity] = field(default_factory=dict)  # As far as the file itself shows.
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_size(self.source, len(self.rows), len(self.metrics))

    @cached_property
    def metrics(self) -> list[str]:
        return list({name: None for row in self.rows for name in row.scores})

    def scores(self, metric: str | None) -> list[float]:
        """The metric's score for each sample that it applies to. A run's only metric needs no name."""
        if not self.metrics:
            if not any(row.error for row in self.rows):
                raise BehaviorError(f"{self.source} holds no scores.")
            return [math.nan] * len(self.rows)
        if metric is None and len(self.metrics) > 1:
            raise BehaviorError(f"{self.source} has several metrics. Name one of: {', '.join(self.metrics)}.")
        name = self.metrics[0] if metric is None else find_metric(metric, self.metrics, self.source)
        return [row.scores.get(name, math.nan) for row in self.rows if name in row.scores or not row.scores]


def check_size(source: str, rows: int, metrics: int = 1) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "samples"),
        (metrics, MAX_METRICS, "metrics"),
        (rows * metrics, MAX_SCORES, "scores"),
    ):
        if count > limit:
            raise BehaviorError(f"{source} is past the limit of {limit:,} {what}. Split it.")


def as_score(value: object) -> float:
    """A usable number, else NaN."""
    return float(value) if isinstance(value, int | float) and abs(value) <= MAX_SCORE else math.nan


def plain_name(name: str) -> str:
    """A name without the letter case and spacing that people and spreadsheets change."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def find_metric(wanted: str, known: Collection[str], source: str) -> str:
    found = wanted if wanted in known else {plain_name(name): name for name in known}.get(plain_name(wanted))
    if found is None:
        raise BehaviorError(f"There is no metric {wanted!r} in {source}. {suggest(wanted, known)}")
    return found
