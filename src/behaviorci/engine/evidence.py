"""The evidence against a case: over its signals, and over the attempts at one commit."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from behaviorci.core.verdicts import Attempt, Change, Status

# A drop that matters and is this unlikely by chance, yet unproven, is reported as inconclusive.
SUSPICION = 0.05
# The normal scores of a two-sided 95% interval, and of a test that finds a real change 4 times in 5.
INTERVAL_Z = 1.959964
POWER_Z = 0.84
# This many samples a side can reach any level that the settings allow, so their splits need no counting.
_ALWAYS_ENOUGH = 40


@dataclass(frozen=True)
class Evidence:
    change: Change
    pvalue: float  # Of this attempt, at this look, corrected for the case's other signals.
    count: int  # The samples behind it.

    @property
    def z(self) -> float:
        return normal_score(self.pvalue)

    def proves(self, level: float) -> bool:
        """Whether the change is large enough to matter, and this unlikely by chance."""
        return self.change.severity >= 1 and self.pvalue <= level


def status_of(change: Change, harm: float, pvalue: float, level: float, proved: Sequence[Evidence]) -> Status:
    """The status that a case's leading change earns. `proved` is the evidence on any signal that reached `level`.

    `harm` and `pvalue` are the change's own, or on a re-run those of all attempts together.
    """
    if harm >= 1 and pvalue <= level:
        return "fail"
    if proved and all(evidence.change.unclear for evidence in proved):
        return "changed"
    matters = harm >= 1 or (change.unclear and change.severity >= 1)
    return "inconclusive" if matters and pvalue <= max(SUSPICION, level) else "pass"


def unproven(summary: str, remedy: str) -> str:
    return f"{summary}, which is unproven; {remedy} would settle it"


def normal_score(pvalue: float) -> float:
    """How many standard errors a p-value stands for, and never below 0.

    An exact test of a few samples often gives p = 1. That is a lack of evidence, and must not outweigh the
    evidence of another attempt.
    """
    return max(0.0, -NormalDist().inv_cdf(min(0.5, max(pvalue, sys.float_info.min))))


def normal_tail(z: float) -> float:
    """P(Z <= z). Unlike NormalDist.cdf, it keeps its precision far out in the tail."""
    return math.erfc(-z / math.sqrt(2)) / 2


def pool_attempts(evidence: Evidence, earlier: Sequence[Attempt], old_count: int) -> tuple[float, float]:
    """The p-value and harm of all attempts' samples together, from each attempt's normal score.

    All attempts were compared with the same baseline, so their scores cannot simply be added: its noise
    would count as new evidence each time. Each score is therefore turned back into a difference from the
    baseline. Their mean is then weighed against the error of one baseline and all the new samples.
    """
    parts = [(a.z, a.severity, a.samples) for a in earlier if a.z is not None and a.samples > 0]
    if not parts:
        return evidence.pvalue, evidence.change.harm
    parts.append((evidence.z, evidence.change.harm, evidence.count))
    total = sum(count for _, _, count in parts)
    difference = sum(z * _error(old_count, count) * count for z, _, count in parts) / total
    pvalue = normal_tail(-difference / _error(old_count, total))
    return pvalue, sum(severity * count for _, severity, count in parts) / total


def samples_needed(pvalue: float, level: float, old_count: int, new_count: int) -> int:
    """The samples a side that would prove a drop of the size seen, 4 times in 5."""
    difference = max(normal_score(pvalue), 1.0) * _error(old_count, new_count)
    needed = 2 * ((normal_score(level) + POWER_Z) / difference) ** 2
    return 10 * math.ceil(needed / 10)  # It is a rough figure, and should look like one.


def too_few(old_count: int, new_count: int, level: float) -> str:
    """Says so if even the most extreme split of this many samples could not reach the level."""
    if min(old_count, new_count) > _ALWAYS_ENOUGH or math.comb(old_count + new_count, new_count) * level >= 1:
        return ""
    needed = next(count for count in range(1, 100) if math.comb(2 * count, count) * level >= 1)
    return (
        f"{old_count} old and {new_count} new samples are too few to prove any drop; {needed} a side would do"
    )


def too_few_pairs(count: int, level: float) -> str:
    needed = math.ceil(-math.log2(level))
    return f"{count} pairs are too few to prove any drop; {needed} would do" if count < needed else ""


def _error(old_count: int, new_count: int) -> float:
    """The standard error of a difference of means, in standard deviations."""
    return math.sqrt(1 / old_count + 1 / new_count)
