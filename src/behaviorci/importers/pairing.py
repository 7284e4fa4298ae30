"""Lines two runs up input by input."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from behaviorci.importers.matching import match_inputs
from behaviorci.importers.run import EvalRun, ScoreColumn

_Floats = NDArray[np.float64]
_Integers = NDArray[np.intp]
_Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class PairedSide:
    """One run's account of one metric, with an entry for each input."""

    scores: _Floats  # The mean of the input's valid repeats; NaN if it has none.
    lost: _Floats  # The share of its repeats that errored; 1 if it is missing.
    samples: int
    errored: int  # Samples.
    missing: int  # Inputs.
    is_binary: bool  # Every valid sample scored 0 or 1.
    first_error: str


@dataclass(frozen=True)
class PairedMetric:
    places: _Integers  # Where each input's first sample is in the base run.
    old: PairedSide
    new: PairedSide
    dropped: int  # The base's inputs that the candidate's data set no longer has.
    is_uneven: bool  # The runs have different numbers of repeats.


class PairedInputs:
    """The base run's inputs, with their samples in both runs."""

    def __init__(self, base: EvalRun, candidate: EvalRun) -> None:
        matching = match_inputs(base, candidate)
        numbers = dict(zip(dict.fromkeys(matching.old), count()))
        self._count, self.note = len(numbers), matching.note
        before = _numbered(matching.old, numbers)
        after = before if matching.new == matching.old else _numbered(matching.new, numbers)
        # Inputs that only the candidate has: there is nothing to compare them with.
        self.added = len(
            {matching.new[place] for place in np.flatnonzero(after < 0).tolist()} - matching.spare
        )
        self.dropped = len(matching.dropped)
        self._old, self._new = _Samples(base, before, self._count), _Samples(candidate, after, self._count)
        self._is_dropped, self._is_spare = (
            np.isin(np.arange(self._count), [numbers[key] for key in keys if key in numbers])
            for keys in (matching.dropped, matching.spare)
        )
        self._first_places = np.unique(self._old.inputs, return_index=True)[1]

    def pair(self, metric: str) -> PairedMetric:
        old, new = self._old, self._new
        # The base scored the input by this metric, or may have but for an error.
        applies = (
            old.scored_by(metric) | (new.scored_by(metric) & old.has_error) | ~(old.is_scored | new.is_scored)
        )
        kept = applies & ~self._is_dropped & ~self._is_spare
        before, after = old.of(metric), new.of(metric)
        # A mean of ten repeats is nearly always a little below or above a single one, so uneven runs would
        # look changed. Each input therefore keeps as many repeats as both runs have.
        valid = np.minimum(before.valid, after.valid)
        tried = np.minimum(before.tried, after.tried)
        is_uneven = bool(((before.tried != after.tried) & (tried > 0) & kept).any())
        sides = before.side(kept, valid, tried), after.side(kept, valid, tried)
        return PairedMetric(
            self._first_places[kept], *sides, int((applies & self._is_dropped).sum()), is_uneven
        )


class _Samples:
    """One run's samples, each with the number of its input among the base's, or -1."""

    def __init__(self, run: EvalRun, inputs: _Integers, count: int) -> None:
        self._rows, self.inputs, self._count = run.rows, inputs, count
        self._unscored = np.array(run.rows.unscored, dtype=np.intp)
        errored = [place for place, error in enumerate(run.rows.errors) if error]
        self.has_error = self._touched([*errored, *run.rows.unscored])
        self.is_scored = self._touched(np.delete(np.arange(len(inputs)), self._unscored))

    def scored_by(self, metric: str) -> _Flags:
        return self._touched(_as_integers(self._column(metric).places))

    def of(self, metric: str) -> "_Repeats":
        column = self._column(metric)
        places = np.concatenate((_as_integers(column.places), self._unscored))
        values = np.concatenate(
            (np.array(column.values, dtype=np.float64), np.full(len(self._unscored), np.nan))
        )
        shared = self.inputs[places] >= 0
        errors = (self._rows.errors[place] for place in places[shared & np.isnan(values)].tolist())
        return _Repeats(
            self.inputs[places][shared], values[shared], self._count, next(filter(None, errors), "")
        )

    def _column(self, metric: str) -> ScoreColumn:
        return self._rows.columns.get(metric, ScoreColumn((), ()))

    def _touched(self, places: Sequence[int] | _Integers) -> _Flags:
        """For each input, whether one of these samples is of it."""
        inputs = self.inputs[np.asarray(places, dtype=np.intp)]
        return np.asarray(np.bincount(inputs[inputs >= 0], minlength=self._count) > 0)


class _Repeats:
    """One run's scores by one metric, each with the number of its input."""

    def __init__(self, inputs: _Integers, values: _Floats, count: int, first_error: str) -> None:
        self._inputs, self._values, self._first_error = inputs, values, first_error
        self._is_valid = ~np.isnan(values)
        self.tried = np.bincount(inputs, minlength=count)
        self.valid = np.bincount(inputs[self._is_valid], minlength=count)

    def side(self, kept: _Flags, most_valid: _Integers, most_tried: _Integers) -> PairedSide:
        valid = self._values[self._is_valid]
        scores = _means(self._inputs[self._is_valid], valid, most_valid)
        lost = _means(self._inputs, (~self._is_valid).astype(np.float64), most_tried)
        return PairedSide(
            scores[kept],
            np.nan_to_num(lost[kept], nan=1.0),
            int(self.tried[kept].sum()),
            int((self.tried - self.valid)[kept].sum()),
            int((self.tried[kept] == 0).sum()),
            bool(((valid == 0) | (valid == 1)).all()),
            self._first_error,
        )


def _means(inputs: _Integers, values: _Floats, most: _Integers) -> _Floats:
    """Each input's mean over at most so many of its values, or over all where `most` is 0. NaN without any."""
    counts = np.bincount(inputs, minlength=len(most))
    wanted = np.where(most > 0, most, counts)
    if (wanted < counts).any():
        # The values are chosen by a fixed shuffle, so the same files always give the same verdict.
        order = np.lexsort((np.random.default_rng(0).random(len(inputs)), inputs))
        inputs, values = inputs[order], values[order]
        chosen = np.arange(len(inputs)) - (np.cumsum(counts) - counts)[inputs] < wanted[inputs]
        inputs, values = inputs[chosen], values[chosen]
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(inputs, values, len(most)) / wanted)


def _numbered(keys: Sequence[Hashable], numbers: dict[Hashable, int]) -> _Integers:
    return np.fromiter(map(numbers.get, keys, repeat(-1)), np.intp, len(keys))


def _as_integers(places: Sequence[int]) -> _Integers:
    return np.arange(len(places)) if isinstance(places, range) else np.array(places, dtype=np.intp)
