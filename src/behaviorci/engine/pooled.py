"""The suite test: a stratified rank test over every case's first samples, for small slips everywhere."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from behaviorci.core.samples import ERRORS, mean
from behaviorci.core.verdicts import Change, Verdict
from behaviorci.engine.evidence import Evidence
from behaviorci.engine.exact import Floats, midranks, subset_sums
from behaviorci.engine.schedule import schedule
from behaviorci.engine.scores import t_margin
from behaviorci.engine.sensitivity import TINY, given_floor, severity

# The smallest mean slip across the cases that counts. It is below one case's floor, since a slip in every
# case does more harm than the same slip in one.
SUITE_FLOOR = 0.02
# Providers fail now and then, so errors must rise by more.
ERROR_FLOOR = 0.05

# With a large `n`, further samples of each case would add much time to the counting, and little power.
_MOST_SAMPLES = 10
# Ranks are rounded to quarters of a standard deviation, so that their sums can be counted.
_STEPS_PER_DEVIATION = 4
# Chances below this are dropped from the distribution of the total, which keeps it short.
_NEGLIGIBLE = 1e-30
_MAIN_METRIC = "results"


@dataclass(frozen=True)
class Stratum:
    """One signal of one case, turned so that higher is better."""

    case_id: str
    old: list[float]
    new: list[float]
    unit: float  # What a change is relative to: 1 for a rate, the baseline's size for a score.
    floor: float

    @property
    def effect(self) -> float:
        return mean(self.new) - mean(self.old)

    @property
    def relative_effect(self) -> float:
        return max(-1.0, min(1.0, self.effect / self.unit))


def groups(cases: Iterable[Verdict], *, with_errors: bool = False) -> dict[str, list[Stratum]]:
    """The pools, by name. Each case's first metric goes into one pool.

    Further metrics get a pool for each name, so that a saving in cost cannot offset a loss of quality.
    Errors are a pool too, once there is any on either side.
    """
    found = defaultdict(list)
    for case in cases:
        for name, stratum in _strata(case):
            found[name].append(stratum)
    if not with_errors and all(all(entry.old + entry.new) for entry in found[ERRORS]):
        del found[ERRORS]
    return {name: strata for name, strata in found.items() if len(strata) > 1}


def _strata(case: Verdict) -> Iterator[tuple[str, Stratum]]:
    if not case.basis.baseline or not case.basis.draws or case.grounds.snapshot:
        return
    # Only the samples that every case draws. Later ones are drawn because the first looked bad, and would
    # make an unchanged suite look worse.
    first = min(schedule(case.settings, 1).first, _MOST_SAMPLES)
    sides = case.basis.baseline.samples, case.basis.draws
    old, new = ([float(sample.error is None) for sample in side] for side in sides)
    yield ERRORS, Stratum(case.id, old, new[:first], 1.0, ERROR_FLOOR)
    for position, spec in enumerate(case.basis.baseline.signals):
        old, new = (spec.values(side) for side in sides)
        if spec.scored and old and new:
            given = given_floor(case.settings, spec, old, new)
            old, new = ([spec.sign * value for value in side] for side in (old, new))
            unit = 1.0 if spec.kind == "rate" else max(abs(mean(old)), TINY)
            floor = SUITE_FLOOR * unit if given is None else given
            yield spec.name if position else _MAIN_METRIC, Stratum(case.id, old, new[:first], unit, floor)


def suite_evidence(pools: dict[str, list[Stratum]]) -> Evidence:
    found = [
        Evidence(
            suite_change(name, strata),
            min(1.0, len(pools) * stratified_pvalue(strata)),
            round(mean([len(entry.new) for entry in strata])),
        )
        for name, strata in sorted(pools.items())
    ]
    large = [evidence for evidence in found if evidence.change.severity >= 1]
    # When nothing slipped, the metrics say more about the suite than its errors do.
    metrics = [evidence for evidence in found if evidence.change.signal != ERRORS]
    return min(large or metrics or found, key=lambda evidence: evidence.pvalue)


def suite_change(name: str, strata: Sequence[Stratum]) -> Change:
    effects = np.array([entry.relative_effect for entry in strata])
    effect = float(effects.mean())
    margin = t_margin(float(effects.std(ddof=1)) / math.sqrt(len(effects)), len(effects) - 1)
    # Bounded as the relative effects are, so that one case with a tiny floor cannot decide.
    bound = 1 / SUITE_FLOOR
    harm = mean([max(-bound, min(bound, severity(-entry.effect, entry.floor))) for entry in strata])
    moved = f"got {abs(effect):.1%} {'worse' if effect < 0 else 'better'}"
    before, after = "100%", f"{1 + effect:.0%}"
    if name == ERRORS:
        old, new = mean([mean(entry.old) for entry in strata]), mean([mean(entry.new) for entry in strata])
        before, after = f"{1 - old:.0%} errors", f"{1 - new:.0%} errors"
        moved = f"went from {1 - old:.0%} to {1 - new:.0%}"
    summary = f"across {len(strata)} cases, {name} {moved}"
    return Change(
        name, "score", summary, before, after, effect, effect - margin, effect + margin, severity=harm
    )


def stratified_pvalue(strata: Sequence[Stratum]) -> float:
    """The chance of a total this low, if each case's samples were split between old and new at random."""
    observed, distributions = 0, []
    for entry in strata:
        ranks = midranks(np.array(entry.old + entry.new))
        if deviation := ranks.std():
            # Standardized, so that a miss in a case that never misses weighs most.
            scores = np.rint((ranks - ranks.min()) * (_STEPS_PER_DEVIATION / deviation)).astype(int).tolist()
            observed += sum(scores[len(entry.old) :])
            distributions.append(_sum_distribution(tuple(sorted(scores)), len(entry.new)))
    if not distributions:
        return 1.0
    lowest, mass = _total(distributions)
    return min(1.0, max(_NEGLIGIBLE, float(mass[: max(0, observed - lowest + 1)].sum())))


@lru_cache(maxsize=4096)
def _sum_distribution(scores: tuple[int, ...], size: int) -> Floats:
    return subset_sums(scores, size, sum(scores[-size:]))


def _total(distributions: Sequence[Floats]) -> tuple[int, Floats]:
    """The distribution of their sum: its lowest value, and the chances from there up.

    Adding halves keeps most of the convolutions short.
    """
    if len(distributions) == 1:
        return 0, distributions[0]
    middle = len(distributions) // 2
    (first_lowest, first), (second_lowest, second) = (
        _total(distributions[:middle]),
        _total(distributions[middle:]),
    )
    mass = np.convolve(first, second)
    kept = np.flatnonzero(mass > _NEGLIGIBLE)
    return first_lowest + second_lowest + int(kept[0]), np.asarray(
        mass[kept[0] : kept[-1] + 1], dtype=np.float64
    )
