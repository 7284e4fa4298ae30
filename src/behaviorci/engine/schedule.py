"""How the error budget is divided: between the cases and the suite, among the cases, and over a case's looks."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

from behaviorci.core.settings import Settings

# The rest of alpha goes to the pooled suite test.
CASE_SHARE = 0.75
FIRST_SAMPLES = 3

_FIRST_LOOK = 6
_USUAL_CAP = 40
# O'Brien-Fleming leaves early looks next to nothing; this much lets a plain break fail in a few calls.
_LEAST_SHARE = 0.02


@dataclass(frozen=True)
class Schedule:
    first: int  # The samples drawn before any decision.
    shares: dict[int, float]  # For the sample count of each look, its share of `level`. They sum to 1.
    level: float  # A p-value this small fails the case whatever the other cases do.

    @property
    def cap(self) -> int:
        return max(self.shares)

    @property
    def last_level(self) -> float:
        return self.level * self.shares[self.cap]

    def to_next_look(self, count: int) -> int:
        return min((look - count for look in self.shares if look > count), default=self.cap)


def schedule(settings: Settings, family: int) -> Schedule:
    level = CASE_SHARE * settings.alpha / family
    if settings.fixed_n:
        return Schedule(settings.fixed_n, {settings.fixed_n: 1.0}, level)
    first = max(settings.n or FIRST_SAMPLES, settings.min_valid)
    # A stricter level needs more evidence, so the cap grows with the logarithm of the suite's size.
    cap = settings.max_n or max(_USUAL_CAP, round(-5 * math.log(level)), first)
    return Schedule(
        min(first, cap), _shares(max(first, _FIRST_LOOK), cap, settings.looks, settings.spending), level
    )


@lru_cache(maxsize=64)
def _shares(start: int, cap: int, looks: int, spending: str) -> dict[int, float]:
    interim = {round(start * (cap / start) ** (step / (looks - 1))) for step in range(looks - 1)}
    shares: dict[int, float] = {}
    for count in sorted(look for look in interim if start <= look < cap):
        shares[count] = max(_spent(count / cap, spending) - sum(shares.values()), _LEAST_SHARE)
    return shares | {cap: 1 - sum(shares.values())}


def _spent(progress: float, spending: str) -> float:
    """The Lan-DeMets spending function, as a share of its total at the customary 5%."""
    if spending == "pocock":
        return math.log(1 + (math.e - 1) * progress)
    return 2 * NormalDist().cdf(-1.96 / math.sqrt(progress)) / 0.05
