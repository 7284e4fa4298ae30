"""Pass rates."""

import math
from collections.abc import Sequence
from functools import lru_cache

from behaviorci.core.samples import HIGHER_BETTER, Polarity
from behaviorci.core.verdicts import Change
from behaviorci.engine.exact import fisher_drop
from behaviorci.engine.signal import Sizing, effect_floor

DETECT_SHARE = 0.5
# How much likelier "unchanged" must be than the `detect` drop before sampling stops.
PASS_ODDS = 9.0


class RateSignal:
    def __init__(
        self,
        name: str,
        old: Sequence[float],
        new: Sequence[float],
        sizing: Sizing,
        polarity: Polarity = HIGHER_BETTER,
    ) -> None:
        self._name, self._sizing, self._polarity = name, sizing, polarity
        self._old, self._new = (int(sum(old)), len(old)), (int(sum(new)), len(new))
        good = polarity == HIGHER_BETTER
        # Counts of the good outcome, whichever that is.
        self._good_old, self._good_new = (
            (hits if good else count - hits, count) for hits, count in (self._old, self._new)
        )
        self._floor = effect_floor(sizing.settings)

    def settled(self) -> bool:
        usual, dropped = self._hypotheses()
        if dropped is None:
            return True
        hits, count = self._good_new
        odds = hits * math.log(usual / dropped) + (count - hits) * math.log((1 - usual) / (1 - dropped))
        # A shaky baseline can prove less, so less is lost by stopping.
        by_default = "rate" not in self._sizing.settings.detect
        return odds >= math.log(PASS_ODDS * (usual**2 if by_default else 1))

    def pvalue(self) -> float | None:
        hits, count = self._old[0] + self._new[0], self._old[1] + self._new[1]
        return fisher_drop(*self._good_old, *self._good_new) if 0 < hits < count else None

    def change(self) -> Change:
        (old_hits, old_count), (new_hits, new_count) = self._old, self._new
        before, after = old_hits / old_count, new_hits / new_count
        effect, low, high = rate_difference(*self._old, *self._new)
        usual, dropped = self._hypotheses()
        direction = "drop" if self._polarity == HIGHER_BETTER else "rise"
        return Change(
            self._name,
            "rate",
            f"{self._name} went from {before:.0%} ({old_hits} of {old_count})"
            f" to {after:.0%} ({new_hits} of {new_count})",
            f"{before:.0%}",
            f"{after:.0%}",
            effect,
            low,
            high,
            self._polarity,
            severity(-effect if self._polarity == HIGHER_BETTER else effect, self._floor),
            caught="" if dropped is None else f"a {direction} of {100 * (usual - dropped):.0f} points",
        )

    def _hypotheses(self) -> tuple[float, float | None]:
        """The baseline's rate, and the one that sampling is sized for; None if no drop could be proved."""
        hits, count = self._good_old
        usual = (hits + 0.5) / (count + 1)
        provable = _provable_rate(hits, count, self._sizing.cap, self._sizing.level)
        if provable is None:
            return usual, None
        wanted = self._sizing.settings.detect.get("rate")
        dropped = min(usual * (1 - DETECT_SHARE), provable) if wanted is None else usual * (1 - wanted)
        return usual, max(min(dropped, usual - self._floor), usual / 20)


def severity(harm: float, floor: float) -> float:
    """Harm in units of the floor. Rounded, so that a change of exactly the floor counts."""
    return round(max(-1e6, min(1e6, harm / max(floor, 1e-300))), 9)


def rate_difference(
    old_hits: int, old_count: int, new_hits: int, new_count: int
) -> tuple[float, float, float]:
    """New rate minus old, with a 95% interval that joins the two Wilson intervals (Newcombe's method)."""
    old, new = old_hits / old_count, new_hits / new_count
    (old_low, old_high), (new_low, new_high) = _wilson(old, old_count), _wilson(new, new_count)
    effect = new - old
    return (
        effect,
        effect - math.hypot(new - new_low, old_high - old),
        effect + math.hypot(new_high - new, old - old_low),
    )


def _wilson(rate: float, count: int, z: float = 1.959964) -> tuple[float, float]:
    center = rate + z * z / (2 * count)
    margin = z * math.sqrt(rate * (1 - rate) / count + z * z / (4 * count * count))
    scale = 1 + z * z / count
    return (center - margin) / scale, (center + margin) / scale


@lru_cache(maxsize=4096)
def _provable_rate(hits: int, count: int, cap: int, level: float) -> float | None:
    """The highest rate that the last look proves to be a drop 4 times in 5."""
    low, high = -1, cap
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fisher_drop(hits, count, middle, cap) <= level else (low, middle)
    if low < 0:
        return None
    rate = low / cap
    return rate - 0.84 * math.sqrt(rate * (1 - rate) / cap)
