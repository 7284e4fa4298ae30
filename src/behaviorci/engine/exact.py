"""One-sided permutation tests, counted exactly, so that a p-value can be as small as a large suite needs.

scipy.stats has some of these, and the tests check ours against it. Importing it takes 0.7 s, over half the time
of checking 200 cases, and its permutation test resamples at random.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from behaviorci.engine.evidence import normal_tail

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Scores are rounded to this many steps, so that their sums can be counted. A finer grid changes no verdict.
_GRID = 128
# Scores that already lie on a grid of their own, as a rubric's do, keep it if it has at most this many steps.
_FINEST_LATTICE = 4 * _GRID
# Two p-values that are equal but for rounding must compare as equal.
_TOLERANCE = 1e-9
# Cells that counting may touch before the three-moment approximation takes over: about 100 scores a side.
_MAX_COUNTING_WORK = 3e8
# With less skewness, the Pearson curve is the normal one for all purposes, and its shape parameter explodes.
_LEAST_SKEWNESS = 1e-3


@lru_cache(maxsize=4096)
def hypergeometric_cdf(total: int, hits: int, drawn: int) -> Floats:
    """P(at most k of `drawn` are hits), for k from 0 to `drawn`."""
    low, high = max(0, drawn - (total - hits)), min(drawn, hits)
    k = np.arange(low, high, dtype=np.float64)
    steps = np.log((hits - k) * (drawn - k) / ((k + 1) * (total - hits - drawn + k + 1)))
    log_mass = np.concatenate(([0.0], np.cumsum(steps)))
    mass = np.zeros(drawn + 1)
    mass[low : high + 1] = np.exp(log_mass - log_mass.max())
    cumulative = np.cumsum(mass)
    return np.asarray(cumulative / cumulative[-1])


def fisher_drop(old_hits: int, old_count: int, new_hits: int, new_count: int) -> float:
    """Fisher's exact test of a fall in the rate of hits."""
    return float(hypergeometric_cdf(old_count + new_count, old_hits + new_hits, new_count)[new_hits])


def feature_pvalue(present: NDArray[np.bool_], old_count: int) -> float | None:
    """Whether the rate of any feature rose or fell. Rows are samples, old ones first; columns are features.

    Among many features, one gets a small p-value by chance. So we add up each feature's own chance of getting
    one as small as the smallest. A rare feature never could, and adds nothing. Features that mark the very
    same samples count once. None if no feature varies.
    """
    total, new_count = len(present), len(present) - old_count
    # Flipped to agree with the first sample, a feature and its absence become the same pattern.
    packed = np.packbits(present ^ present[0], axis=0)
    distinct = {column.tobytes(): index for index, column in enumerate(packed.T) if column.any()}
    if not distinct:
        return None
    patterns = present[:, list(distinct.values())]
    hits, new_hits = patterns.sum(axis=0), patterns[old_count:].sum(axis=0)
    hits, new_hits = np.concatenate((hits, total - hits)), np.concatenate((new_hits, new_count - new_hits))
    margins, which, copies = np.unique(hits, return_inverse=True, return_counts=True)
    tails = np.stack([hypergeometric_cdf(total, int(margin), new_count) for margin in margins])
    smallest = tails[which, new_hits].min() * (1 + _TOLERANCE)
    return min(1.0, float(np.where(tails <= smallest, tails, 0).max(axis=1) @ copies))


def permutation_drop(old: Floats, new: Floats) -> float:
    """The chance that a random split of all the values leaves the new side with a sum this low."""
    pooled = np.concatenate((old, new))
    levels = _levels(pooled)
    if len(levels) <= 2:
        top = levels[-1]
        return fisher_drop(int((old == top).sum()), len(old), int((new == top).sum()), len(new))
    smaller = min(len(old), len(new))
    scaled = (pooled - levels[0]) / (levels[-1] - levels[0])
    if len(pooled) * smaller**2 * _GRID > _MAX_COUNTING_WORK:
        return _three_moment_tail(scaled, len(new))
    grid = _on_grid(scaled)
    if len(new) > len(old):  # Count subsets of the smaller side: a low new sum is a high old one.
        grid = (grid.max() - grid)[::-1]
    observed = int(grid[-smaller:].sum())
    return min(1.0, float(subset_sums(grid.tolist(), smaller, observed).sum()))


def subset_sums(values: Sequence[int], size: int, up_to: int) -> Floats:
    """The chance of each sum from 0 to `up_to`, for a random subset of these non-negative integers."""
    ways = np.zeros((size + 1, up_to + 1))
    ways[0, 0] = 1
    for seen, value in enumerate(sorted(values)):
        # Only the subset sizes that exist by now and can still be completed.
        first, last = max(0, size - (len(values) - seen)), min(seen + 1, size)
        width = min(up_to + 1 - value, (last - 1) * value + 1)
        if width > 0:
            ways[first + 1 : last + 1, value : value + width] += ways[first:last, :width]
    return np.asarray(ways[size] / float(math.comb(len(values), size)))


def midranks(values: Floats) -> Floats:
    """Ranks from 1, with equal values sharing the mean of theirs."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[which])


def _levels(values: Floats) -> Floats:
    """The different values, in order. Asked for nothing more, np.unique would import all of numpy.ma."""
    return np.unique(values, return_counts=True)[0]


def _on_grid(scaled: Floats) -> Integers:
    """Round values from 0 to 1 to integers. It ignores which side a value is on, so the test stays exact."""
    steps = 1 / np.diff(_levels(scaled)).min()
    on_lattice = steps <= _FINEST_LATTICE and np.allclose(scaled * steps, np.rint(scaled * steps))
    return np.asarray(np.rint(scaled * (steps if on_lattice else _GRID)), dtype=np.int64)


def _three_moment_tail(scaled: Floats, drawn: int) -> float:
    """A Pearson type III curve with the permutation distribution's own mean, variance and skewness."""
    total, centered = len(scaled), scaled - scaled.mean()
    spread = drawn * (total - drawn) / (total - 1)
    deviation = math.sqrt(spread * float(np.mean(centered**2)))
    third = spread * (total - 2 * drawn) / (total - 2) * float(np.mean(centered**2 * centered))
    continuity = float(np.diff(_levels(scaled)).min()) / 2
    return pearson_tail((float(centered[-drawn:].sum()) + continuity) / deviation, third / deviation**3)


def pearson_tail(z: float, skewness: float) -> float:
    """P(Z <= z) for a standardized variable of this skewness."""
    if skewness > -_LEAST_SKEWNESS:  # A short lower tail: the normal curve errs on the safe side.
        return normal_tail(z)
    from scipy.special import gammaincc

    shape = 4 / skewness**2
    return float(gammaincc(shape, max(0.0, shape - z * math.sqrt(shape))))
