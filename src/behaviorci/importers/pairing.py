"""Lines two runs up input by input."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from behaviorci.core.errors import BehaviorError
from behaviorci.importers.run import Row, Run, plain_name

# The last word of a name says what is measured: "total_cost" is a cost, and "cost_efficiency" is not.
_LOWER_BETTER = re.compile(
    r"(?:^|[_.])(?:latency|duration|time|seconds|cost|tokens|loss|perplexity|errors?|failures?|wer|mae|mse|rmse"
    r"|toxicity|bias|hallucinations?|harmfulness|maliciousness|noise_sensitivity(?:_\w*relevant)?)"
    r"(?:_(?:rate|score|count|total|s|ms|secs?|seconds|usd))?$"
)
_NEGATED = re.compile(r"(?:^|[_.])(?:no|non|not|anti|without|on)_")


@dataclass(frozen=True)
class Side:
    """One run's account of one metric, with an entry for each input."""

    scores: list[float]  # The mean of the input's valid repeats; NaN if it has none.
    failures: list[float]  # The share of its repeats that errored; 1 if it is missing.
    samples: int
    errored: int  # Samples.
    missing: int  # Inputs.
    binary: bool  # Every valid sample scored 0 or 1.
    first_error: str


@dataclass(frozen=True)
class Pairing:
    metric: str
    inputs: list[Row]  # The first row of each input in the base run.
    old: Side
    new: Side


class Inputs:
    """The base run's inputs, with their rows in both runs."""

    def __init__(self, base: Run, candidate: Run) -> None:
        self._old, self._new = _by_input(base), _by_input(candidate)
        # Inputs that only the candidate has: there is nothing to compare them with.
        self.added = len(self._new.keys() - self._old.keys())
        if self._old and self._new and self.added == len(self._new):
            old_id, new_id = (next(iter(rows))[:60] for rows in (self._old, self._new))
            raise BehaviorError(
                f"{base.source} and {candidate.source} have no input in common: their ids start with"
                f" {old_id!r} and {new_id!r}. Compare runs of one data set, or name the id column with --id."
            )

    def pair(self, metric: str) -> Pairing:
        pairs = [(rows, self._new.get(input_id, ())) for input_id, rows in self._old.items()]
        pairs = [(old, new) for old, new in pairs if _applies(metric, old, new)]
        old_side, new_side = (_side(metric, [pair[side] for pair in pairs]) for side in (0, 1))
        return Pairing(metric, [old[0] for old, _ in pairs], old_side, new_side)


def sounds_lower_better(metric: str) -> bool:
    name = plain_name(re.split(r"[(\[]", metric)[0])
    return bool(_LOWER_BETTER.search(name)) and not _NEGATED.search(name)


def _by_input(run: Run) -> dict[str, list[Row]]:
    inputs: dict[str, list[Row]] = {}
    for row in run.rows:
        inputs.setdefault(row.id, []).append(row)
    return inputs


def _applies(metric: str, old: Sequence[Row], new: Sequence[Row]) -> bool:
    """Whether the base run scored the input by this metric, or may have but for an error."""
    if metric in old[0].scores or any(metric in row.scores for row in old):
        return True
    if any(metric in row.scores for row in new):
        return any(row.error or not row.scores for row in old)
    return not any(row.scores for row in (*old, *new))


def _side(metric: str, inputs: Sequence[Sequence[Row]]) -> Side:
    scores, failures = [], []
    samples = errored = missing = 0
    binary, first_error = True, ""
    for rows in inputs:
        values = [row.scores.get(metric, math.nan) for row in rows if metric in row.scores or not row.scores]
        valid = [value for value in values if not math.isnan(value)]
        scores.append(math.fsum(valid) / len(valid) if valid else math.nan)
        failures.append(1 - len(valid) / len(values) if values else 1.0)
        samples += len(values)
        errored += len(values) - len(valid)
        missing += not values
        binary = binary and {0.0, 1.0}.issuperset(valid)
        if failures[-1] and not first_error:
            first_error = next((row.error for row in rows if row.error), "")
    return Side(scores, failures, samples, errored, missing, binary, first_error)
