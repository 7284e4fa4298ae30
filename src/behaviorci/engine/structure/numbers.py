"""One signal for all the numeric fields that vary, each free to fail in either direction."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from behaviorci.core.samples import HIGHER_BETTER, LOWER_BETTER
from behaviorci.core.verdicts import Change
from behaviorci.engine.evidence import SUSPICION
from behaviorci.engine.exact import Floats
from behaviorci.engine.scores import DETECT_DEVIATIONS, ScoreSignal, number
from behaviorci.engine.signal import RELATIVE_FLOOR
from behaviorci.engine.structure.columns import STABLE, Column, sample_set
from behaviorci.engine.structure.comparison import STRICT_BAR, Comparison

# In standard deviations: the most that one sample says about the mean, and the distance beyond the
# baseline's range from which it is a sign of a change in only some of the samples.
_LOUDEST, _STRAY = 3.0, 2.0
# Only the likeliest fields get the exact test; the p-value is still corrected for all of them.
_TESTED = 3


class NumberSignal:
    """Each column has one value a sample. Rows are fields, with NaN where a sample lacks one."""

    def __init__(self, comparison: Comparison, columns: Sequence[Column], bar: float) -> None:
        self._comparison, self._columns, self._bar = comparison, columns, bar
        table = np.full((len(columns), len(comparison.samples)), np.nan)
        for row, column in zip(table, columns, strict=True):
            row[column.owners] = column.values
        self._old, self._new = table[:, : len(comparison.old)], table[:, len(comparison.old) :]
        self._counts = np.isfinite(self._new).sum(axis=1)
        settings = comparison.sizing.settings
        self._mean = np.nanmean(self._old, axis=1)
        given = settings.min_effect
        self._floor = RELATIVE_FLOOR * abs(self._mean) if given is None else np.full(len(columns), given)
        wanted, spread = settings.detect.get("score", DETECT_DEVIATIONS), np.nanstd(self._old, axis=1, ddof=1)
        self._drop = np.maximum(np.maximum(wanted * spread, self._floor), 1e-150)
        self._deviation = np.maximum(spread, self._drop / max(wanted, DETECT_DEVIATIONS))

    def settled(self) -> bool:
        shift = self._drop / self._deviation
        odds = shift * (abs(self._total_z) - self._counts * shift / 2)
        # Waiting for the values of a field that is often absent would cost many calls for each.
        is_usual = np.isfinite(self._old).mean(axis=1) >= STABLE
        bars = np.where(is_usual, self._bar, max(self._bar, -STRICT_BAR))
        return bool((odds <= bars).all()) and not self._strays_suspect()

    def pvalue(self) -> float:
        return min(1.0, 2 * len(self._columns) * self._strongest[2])

    def change(self) -> Change:
        if self.pvalue() > SUSPICION and self.settled():
            return self._comparison.no_change()
        row, signal, _ = self._strongest
        column, moved = self._columns[row], signal.change()
        halfway = self._mean[row] + moved.effect / 2
        showing = sample_set(owner for owner, value in column if (value - halfway) * moved.effect > 0)
        summary = (
            f"{moved.summary} (95% interval of the change: {number(moved.ci_low)} to {number(moved.ci_high)})"
        )
        return self._comparison.change(
            column.path,
            summary,
            showing,
            before=moved.before,
            after=moved.after,
            severity=moved.severity,
            caught=f"{moved.caught} in {moved.signal}",
        )

    @cached_property
    def _total_z(self) -> Floats:
        z = (self._new - self._mean[:, None]) / self._deviation[:, None]
        return np.asarray(np.nansum(z.clip(-_LOUDEST, _LOUDEST), axis=1))

    def _strays_suspect(self) -> bool:
        """Whether some field is far outside the baseline's range too often to be a rare outlier."""
        reach = (_STRAY + math.log10(len(self._columns))) * self._deviation  # More fields, more outliers.
        low, high = np.nanmin(self._old, axis=1) - reach, np.nanmax(self._old, axis=1) + reach
        strays = int(((self._new < low[:, None]) | (self._new > high[:, None])).sum(axis=1).max())
        comparison = self._comparison
        return comparison.odds_of_drop(len(comparison.old), len(comparison.new) - strays) > STRICT_BAR

    @cached_property
    def _strongest(self) -> tuple[int, ScoreSignal, float]:
        """The row with the smallest one-sided p-value, preferring those that moved past their floor."""
        moved = np.nanmean(self._new, axis=1) - self._mean
        spread = np.nanstd(np.hstack((self._old, self._new)), axis=1)
        strength = abs(moved) * np.sqrt(self._counts) / np.maximum(spread, 1e-300)
        rows = np.lexsort((-strength, abs(moved) < self._floor))[:_TESTED]
        signals = [(int(row), self._signal(row, bool(moved[row] > 0))) for row in rows]
        tested = [(row, signal, signal.pvalue() or 1.0) for row, signal in signals]
        return min(tested, key=lambda entry: (abs(moved[entry[0]]) < self._floor[entry[0]], entry[2]))

    def _signal(self, row: int, rose: bool) -> ScoreSignal:
        old, new = (side[row][np.isfinite(side[row])].tolist() for side in (self._old, self._new))
        name = self._comparison.label(self._columns[row].path)
        return ScoreSignal(name, old, new, self._comparison.sizing, LOWER_BETTER if rose else HIGHER_BETTER)
