"""A case in the middle of its check: what the sampling loop hands to the engine."""

from dataclasses import dataclass
from typing import Any

from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import Sample, valid
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import Attempt, Status, Verdict


@dataclass(frozen=True)
class Trial:
    id: str
    baseline: Baseline
    draws: tuple[Sample, ...]
    settings: Settings
    family: int = 1
    earlier: tuple[Attempt, ...] = ()  # Attempts at the same commit, whose evidence is pooled with this.
    attempt: int = 1
    exhaustive: str = ""  # As in `Plan`.

    def verdict(self, status: Status, reason: str, **fields: Any) -> Verdict:
        return Verdict(
            self.id,
            status,
            len(self.draws),
            reason,
            len(valid(self.draws)),
            settings=self.settings,
            baseline=self.baseline,
            draws=self.draws,
            **fields,
        )
