"""What the gate asks of each thing that it compares, whatever its kind."""

from dataclasses import dataclass
from typing import Protocol

from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import Change

RATE_FLOOR = 0.10
RELATIVE_FLOOR = 0.03


def effect_floor(settings: Settings, usual_score: float | None = None) -> float:
    """The smallest change that counts: of a score with this baseline mean, or else of a rate."""
    if settings.min_effect is not None:
        return settings.min_effect
    return RATE_FLOOR if usual_score is None else RELATIVE_FLOOR * abs(usual_score)


@dataclass(frozen=True)
class Sizing:
    """The limits within which a signal is tested."""

    settings: Settings
    level: float  # The p-value that the last look must reach.
    cap: int  # The most samples that will be drawn.


class Signal(Protocol):
    """The baseline's values of one signal beside the new ones. Built anew as samples arrive."""

    def settled(self) -> bool:
        """Whether the samples so far favor "no harm" enough to stop. Asked often, so it must be cheap."""

    def pvalue(self) -> float | None:
        """A p-value that is valid when old and new samples are exchangeable; asked of suspects only.

        None when all the values, old and new, are alike: such a signal cannot fail and takes no alpha.
        """

    def change(self) -> Change:
        """What moved, and whether it matters. Asked once of settled signals too."""
