"""Pass rates."""

import math
from collections.abc import Sequence

from behaviorci.core.samples import HIGHER_BETTER, SignalSpec
from behaviorci.core.verdicts import Change
from behaviorci.engine.evidence import INTERVAL_Z
from behaviorci.engine.exact import fisher_drop
from behaviorci.engine.sensitivity import severity, share_sensitivity
from behaviorci.engine.signal import Sizing
from behaviorci.engine.stopping import Share, share_hypotheses, share_is_settled


class RateSignal:
    def __init__(self, spec: SignalSpec, old: Sequence[float], new: Sequence[float], sizing: Sizing) -> None:
        self._spec, self._sizing = spec, sizing
        self._old_hits, self._new_hits = int(sum(old)), int(sum(new))
        self._old, self._new = self._good(self._old_hits, len(old)), self._good(self._new_hits, len(new))
        self._sensitivity = share_sensitivity(sizing.settings, spec.name, self._old.good / len(old))

    def settled(self) -> bool:
        return share_is_settled(self._old, self._new, self._sensitivity, self._sizing)

    def pvalue(self) -> float | None:
        varies = 0 < self._old_hits + self._new_hits < self._old.total + self._new.total
        return fisher_drop(*self._old, *self._new) if varies else None

    def change(self) -> Change:
        name, polarity = self._spec.name, self._spec.polarity
        old_count, new_count = self._old.total, self._new.total
        before, after = f"{self._old_hits / old_count:.0%}", f"{self._new_hits / new_count:.0%}"
        effect, low, high = rate_difference(self._old_hits, old_count, self._new_hits, new_count)
        usual, dropped = share_hypotheses(self._old, self._sensitivity, self._sizing)
        direction = "drop" if polarity == HIGHER_BETTER else "rise"
        return Change(
            name,
            "rate",
            f"{name} went from {before} ({self._old_hits} of {old_count})"
            f" to {after} ({self._new_hits} of {new_count})",
            before,
            after,
            effect,
            low,
            high,
            polarity,
            severity(-self._spec.sign * effect, self._sensitivity.floor),
            caught="" if dropped is None else f"a {direction} of {100 * (usual - dropped):.0f} points",
        )

    def _good(self, hits: int, count: int) -> Share:
        return Share(hits if self._spec.polarity == HIGHER_BETTER else count - hits, count)


def rate_difference(
    old_hits: int, old_count: int, new_hits: int, new_count: int
) -> tuple[float, float, float]:
    """New rate minus old, with a 95% interval that joins the two Wilson intervals (Newcombe's method)."""
    old, new = old_hits / old_count, new_hits / new_count
    (old_low, old_high), (new_low, new_high) = wilson(old, old_count), wilson(new, new_count)
    effect = new - old
    return (
        effect,
        effect - math.hypot(new - new_low, old_high - old),
        effect + math.hypot(new_high - new, old - old_low),
    )


def wilson(rate: float, count: int) -> tuple[float, float]:
    """A 95% interval that stays between 0 and 1, and has a width even when all samples agree.

    scipy.stats has it, but every check of a rate needs it, and that import takes 0.7 s.
    """
    z = INTERVAL_Z
    center = rate + z * z / (2 * count)
    margin = z * math.sqrt(rate * (1 - rate) / count + z * z / (4 * count * count))
    scale = 1 + z * z / count
    return (center - margin) / scale, (center + margin) / scale
