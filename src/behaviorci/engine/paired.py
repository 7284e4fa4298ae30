"""Whether paired differences lean below zero.

If nothing changed, each difference was as likely to have the other sign. Two statistics are held against
that: the signed ranks, which see a broad slip whatever the outliers, and the plain sum, which sees a few
large drops among many small gains. The smaller of their p-values counts, corrected for the second look.
"""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from behaviorci.engine.evidence import normal_tail
from behaviorci.engine.exact import Floats, midranks

# Up to this many changed pairs, every pattern of signs is tried.
_MOST_TRIED = 14
# The sums of this many differences are counted exactly. Those of any further ones follow the normal curve.
_MOST_COUNTED = 200
# Sizes are rounded to this many steps for counting. That ignores their signs, so the test stays exact.
_STEPS = 240
# Far below any level, and still within the normal curve's floating-point range.
_NEGLIGIBLE = 1e-200
# Enough to integrate a bell curve to six digits.
_MIDPOINTS = 500


def paired_drop(differences: Floats) -> float:
    """The one-sided p-value of both tests together."""
    changed = _changed(differences)
    if not len(changed):
        return 1.0
    sizes = np.abs(changed)
    weights = np.array([midranks(sizes), np.rint(sizes / sizes.max() * _STEPS)])
    if len(changed) <= _MOST_TRIED:
        return _by_trying_all(weights, changed > 0)
    smaller = max(_NEGLIGIBLE, min(signed_rank_drop(changed), _sum_drop(weights[1], changed > 0)))
    return _either_of_two(smaller, weights)


def signed_rank_drop(differences: Floats) -> float:
    """Wilcoxon's one-sided signed-rank test, exact for up to 200 changed pairs. SciPy's is not, once they tie."""
    changed = _changed(differences)
    if not len(changed):
        return 1.0
    ranks = 2 * midranks(np.abs(changed))
    gains = ranks[changed > 0].sum()
    if len(changed) > _MOST_COUNTED:
        continuity = ranks[0] / 2 if ranks.min() == ranks.max() else 1
        return normal_tail(float((gains + continuity - ranks.sum() / 2) / (np.linalg.norm(ranks) / 2)))
    return min(1.0, float(_chances_of_sums(ranks, gains).sum()))


def _changed(differences: Floats) -> Floats:
    # Rounded, so that 0.3 - 0.2 ties with 0.2 - 0.1.
    mantissas, exponents = np.frexp(differences[differences != 0])
    return np.asarray(np.ldexp(mantissas.round(9), exponents))


def _sum_drop(sizes: Floats, is_gain: NDArray[np.bool_]) -> float:
    """The chance that random signs leave the gains with a sum this small."""
    gains, ordered = sizes[is_gain].sum(), np.sort(sizes[sizes > 0])
    rest, largest = ordered[:-_MOST_COUNTED], ordered[-_MOST_COUNTED:]
    chances = _chances_of_sums(largest, min(gains, largest.sum()))
    if not len(rest):
        return min(1.0, float(chances.sum()))
    continuity = np.gcd.reduce(ordered.astype(int)) / 2
    left_for_rest = gains + continuity - np.arange(len(chances))
    distances = (rest.sum() / 2 - left_for_rest) / (np.linalg.norm(rest) / 2)
    return float(chances @ [normal_tail(-distance) for distance in distances.tolist()])


def _chances_of_sums(values: Floats, up_to: float) -> Floats:
    """The chance of each sum from 0 to `up_to`, if a coin decides on each of these positive whole numbers."""
    chances = np.zeros(int(up_to) + 1)
    chances[0] = 1
    for value in values.astype(int).tolist():
        chances[value:] += chances[: max(0, len(chances) - value)]
        chances /= 2
    return chances


def _by_trying_all(weights: Floats, is_gain: NDArray[np.bool_]) -> float:
    """The share of all sign patterns in which the better of the two tests does as well as it did here."""
    bits = 1 << np.arange(len(is_gain))
    patterns = (np.arange(2 ** len(is_gain))[:, None] & bits) > 0
    as_low = [np.searchsorted(np.sort(sums), sums, side="right") for sums in weights @ patterns.T]
    best = np.minimum(*as_low)
    return float((best <= best[bits[is_gain].sum()]).mean())


def _either_of_two(pvalue: float, weights: Floats) -> float:
    """The chance that at least one of two correlated normal statistics reaches this p-value.

    It is the p-value itself where the tests are one and the same, as for rates, and never more than twice it.
    """
    if pvalue >= 1:
        return 1.0
    ranks, sizes = (row / np.linalg.norm(row) for row in weights)
    correlation = min(1.0, float(ranks @ sizes))
    apart = math.sqrt((1 - correlation) / (1 + correlation))
    return min(1.0, pvalue + 2 * _owens_t(NormalDist().inv_cdf(pvalue), apart))


def _owens_t(height: float, slope: float) -> float:
    """Owen's T function, by the midpoint rule. scipy.special has it, and takes 0.2 s of compare's 2 to import."""
    spread = 1 + (slope * (np.arange(_MIDPOINTS) + 0.5) / _MIDPOINTS) ** 2
    return slope * float(np.mean(np.exp(-(height**2) * spread / 2) / spread)) / (2 * math.pi)
