"""What the signals of one structured output share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from behaviorci.core.codec import dumps
from behaviorci.core.samples import Kind, Sample
from behaviorci.core.verdicts import Change
from behaviorci.engine.rates import PASS_ODDS, rate_difference, severity
from behaviorci.engine.signal import RATE_FLOOR, Sizing

DETECT_RATE = 0.5
# Something that the baseline always or never shows is held to the full odds, however many fields there are.
STRICT_BAR = -math.log(PASS_ODDS)


@dataclass(frozen=True)
class Comparison:
    name: str
    kind: Kind
    old: Sequence[Sample]
    new: Sequence[Sample]
    sizing: Sizing

    @property
    def samples(self) -> list[Sample]:
        return [*self.old, *self.new]

    @property
    def rate_floor(self) -> float:
        """A `min_effect` of 1 or more is meant for the numbers: no rate could pass it."""
        given = self.sizing.settings.min_effect
        return given if given is not None and given < 1 else RATE_FLOOR

    @property
    def detect_rate(self) -> float:
        return min(max(self.sizing.settings.detect.get("rate", DETECT_RATE), self.rate_floor), 0.95)

    def counts(self, samples: int) -> tuple[int, int]:
        """How many of a set of samples are old, and how many new."""
        new = (samples >> len(self.old)).bit_count()
        return samples.bit_count() - new, new

    def without(self, samples: int) -> int:
        """All the other samples."""
        return ~samples & ((1 << len(self.old) + len(self.new)) - 1)

    def odds_of_drop(self, old_hits: int, new_hits: int) -> float:
        """The log odds that a rate fell by `detect` rather than stayed."""
        usual = (old_hits + 0.5) / (len(self.old) + 1)
        if usual < min(0.8 * self.detect_rate, 0.5):  # Too rare to fall about that far.
            return -math.inf
        dropped, misses = max(usual - self.detect_rate, usual / 10), len(self.new) - new_hits
        return new_hits * math.log(dropped / usual) + misses * math.log((1 - dropped) / (1 - usual))

    def label(self, path: str) -> str:
        return path or self.name

    def no_change(self) -> Change:
        return self.change("", f"the {self.kind} is unchanged", 0)

    def change(self, path: str, summary: str, showing: int, **fields: Any) -> Change:
        """A change whose effect is the rise in the share of samples `showing` it."""
        old_hits, new_hits = self.counts(showing)
        rise, low, high = rate_difference(old_hits, len(self.old), new_hits, len(self.new))
        new_example = _outputs(self.new, showing >> len(self.old))[0]
        fields = {
            "severity": severity(rise, self.rate_floor),
            "caught": f"a change in {self.detect_rate:.0%} of the samples",
            "old_example": _closest(new_example, _outputs(self.old, ~showing)),
            "new_example": new_example,
            **fields,
        }
        return Change(
            self.label(path),
            self.kind,
            summary,
            effect=0 - rise,
            ci_low=-high,
            ci_high=-low,
            affected=new_hits,
            **fields,
        )


def suspicion_bar(noisy_fields: int) -> float:
    """The log odds of "changed" against "unchanged" that a noisy field must stay below for a pass.

    A lone field must speak for "unchanged", like any other signal. Among many, one always looks odd by
    chance and all must look usual at once, so the bar rises with the square of their number.
    """
    return STRICT_BAR + 2 * math.log(max(noisy_fields, 1))


def _outputs(samples: Sequence[Sample], wanted: int) -> list[Any]:
    """Those of the wanted samples, or else the first."""
    return [sample.output for index, sample in enumerate(samples) if wanted >> index & 1] or [
        samples[0].output
    ]


def _closest(output: Any, candidates: list[Any]) -> Any:
    """The one that gives the smallest diff, so that what varies anyway does not bury the change."""
    pieces = set(dumps(output).split(","))
    return min(
        candidates, key=lambda candidate: len(pieces.symmetric_difference(dumps(candidate).split(",")))
    )
