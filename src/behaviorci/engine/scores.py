"""Numeric scores."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist

import numpy as np

from behaviorci.core.samples import HIGHER_BETTER, SignalSpec
from behaviorci.core.verdicts import Change
from behaviorci.engine.evidence import POWER_Z
from behaviorci.engine.exact import Floats, midranks, permutation_drop
from behaviorci.engine.sensitivity import score_sensitivity, severity
from behaviorci.engine.signal import Sizing
from behaviorci.engine.stopping import scores_are_settled

# A value is an outlier when it is this many interquartile ranges past a quartile: Tukey's "far out".
_FENCE = 3.0
# More far values than this share are a part of the distribution, and are left as they are.
_MOST_CAPPED = 0.05
# If capping moves a drop by less than this share, the plain figure is reported: readers can check it.
_SAME_SIZE = 0.1
# A baseline of all zeros has no scale, and its drop is a stand-in far below this.
_NO_SIZE = 1e-100
# The logarithm of Student's 97.5% quantile, as a polynomial in 1 / degrees of freedom. It is a least-squares fit
# to scipy.special.stdtrit, good to seven digits. Every check needs it, and importing that takes 0.2 s, a sixth
# of the time that 200 cases do.
_LOG_T_QUANTILE = (
    0.67292608732, 1.2103675757, 0.70745260821, 0.15448373017, -0.25368432774, 0.020697774335,
    -0.08200004229, 0.30780782381, -0.31144473852, 0.1403071426, -0.024823197887,
)  # fmt: skip


class ScoreSignal:
    def __init__(self, spec: SignalSpec, old: Sequence[float], new: Sequence[float], sizing: Sizing) -> None:
        self._spec, self._sizing, self._sign = spec, sizing, spec.sign
        self._old, self._new = np.asarray(old, dtype=np.float64), np.asarray(new, dtype=np.float64)
        self._mean, deviation = _mean_and_deviation(cap_outliers(self._old))
        self._sensitivity = score_sensitivity(sizing.settings, spec, old, new, self._mean, deviation)

    def settled(self) -> bool:
        deviation = self._sensitivity.deviation
        gains = self._sign * (self._new - self._mean) / deviation
        return scores_are_settled(gains, self._sensitivity.drop / deviation)

    def pvalue(self) -> float | None:
        pooled = self._sign * self._pooled
        if pooled.min() == pooled.max():
            return None
        if self._sizing.settings.test == "mannwhitney":
            pooled = midranks(self._sign * np.concatenate((self._old, self._new)))
        return permutation_drop(pooled[: len(self._old)], pooled[len(self._old) :])

    def change(self) -> Change:
        old, new = self._pooled[: len(self._old)], self._pooled[len(self._old) :]
        capped = int(np.count_nonzero(old != self._old) + np.count_nonzero(new != self._new))
        if not capped or not outliers_hide_harm(self._gain(old, new), self._gain(self._old, self._new)):
            old, new, capped = self._old, self._new, 0
        effect, low, high = mean_difference(old, new)
        before, after = number(_mean(old)), number(_mean(new))
        remark = f" (outliers capped: {capped})" if capped else ""
        direction = "drop" if self._spec.polarity == HIGHER_BETTER else "rise"
        caught = self._caught()
        return Change(
            self._spec.name,
            "score",
            f"{self._spec.name} went from {before} to {after}{remark}",
            before,
            after,
            effect,
            low,
            high,
            self._spec.polarity,
            severity(-self._sign * effect, self._sensitivity.floor),
            caught=f"a {direction} of {number(caught, 2)}" if caught > _NO_SIZE else f"any {direction}",
        )

    def _gain(self, old: Floats, new: Floats) -> float:
        return self._sign * (_mean(new) - _mean(old))

    def _caught(self) -> float:
        """The drop that sampling is sized for, or the smallest that the last look proves 4 times in 5."""
        error = self._sensitivity.deviation * math.sqrt(1 / len(self._old) + 1 / self._sizing.cap)
        return max(self._sensitivity.drop, (POWER_Z - NormalDist().inv_cdf(self._sizing.level)) * error)

    @cached_property
    def _pooled(self) -> Floats:
        return cap_outliers(np.concatenate((self._old, self._new)))


def cap_outliers(values: Floats) -> Floats:
    """Pull in the few values far outside the quartiles, so that one wild sample cannot drown a real shift."""
    ordered, count = np.sort(values), len(values)
    lower, upper = ordered[count // 4], ordered[-1 - count // 4]
    few = round(_MOST_CAPPED * count)
    # Where most values are equal, their own size is the scale: 0 among 1s is a miss, and no outlier.
    reach = _FENCE * (abs(upper) if math.isclose(lower, upper) else upper - lower)
    if not reach or (lower - reach <= ordered[0] and ordered[-1] <= upper + reach):
        return values
    return values.clip(min(lower - reach, ordered[few]), max(upper + reach, ordered[-1 - few]))


def outliers_hide_harm(capped_gain: float, plain_gain: float) -> bool:
    """Whether a few wildly good values make a drop look smaller than it is.

    Only then is the change reported without them. Wildly bad values always count: rare disasters are real.
    """
    return capped_gain < min(0, plain_gain) and not math.isclose(capped_gain, plain_gain, rel_tol=_SAME_SIZE)


def mean_difference(old: Floats, new: Floats) -> tuple[float, float, float]:
    """New mean minus old, with Welch's 95% interval."""
    (old_mean, old_deviation), (new_mean, new_deviation) = _mean_and_deviation(old), _mean_and_deviation(new)
    errors = old_deviation / math.sqrt(len(old)), new_deviation / math.sqrt(len(new))
    effect, error = new_mean - old_mean, math.hypot(*errors)
    if not error:
        return effect, effect, effect
    sides = zip(errors, (len(old), len(new)), strict=True)
    freedom = 1 / sum((part / error) ** 4 / max(count - 1, 1) for part, count in sides)  # Satterthwaite's.
    margin = t_margin(error, freedom)
    return effect, effect - margin, effect + margin


def t_margin(error: float, freedom: float) -> float:
    """Half the width of a 95% interval, for at least one degree of freedom."""
    exponent = sum(factor / freedom**power for power, factor in enumerate(_LOG_T_QUANTILE))
    return math.exp(exponent) * error


def number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _mean(values: Floats) -> float:
    """For a few values, NumPy's own mean takes three times as long."""
    return float(values.sum()) / len(values)


def _mean_and_deviation(values: Floats) -> tuple[float, float]:
    mean = _mean(values)
    centered = values - mean
    return mean, math.sqrt(float(centered @ centered) / max(len(values) - 1, 1))
