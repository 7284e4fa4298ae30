"""One call of a case, and the things about it that are gated."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal

from behaviorci.core.errors import BehaviorError

HIGHER_BETTER: Final = "higher_better"
LOWER_BETTER: Final = "lower_better"

Polarity = Literal["higher_better", "lower_better"]
Kind = Literal["rate", "score", "text", "structure", "trajectory"]

# The signal that a case without metrics gates: its return value.
OUTPUT = "output"
# The signal that every case has: how many of its calls raise.
ERRORS = "errored calls"
# The signal of `Duration()`.
SECONDS = "seconds"
# The signals of a returned bool, and of a returned number, that is held to `expected`.
EXPECTED_ANSWERS = "expected answers"
DISTANCE = "distance from expected"
# A score beyond this counts as infinite: its square would overflow.
MAX_SCORE = 1e100

_FENCE = re.compile(r"\A```\w*|```\Z")


@dataclass(frozen=True)
class Sample:
    """`output` is plain, redacted JSON; a trajectory is a list of {"tool": ..., "args": ...}."""

    output: Any = None
    scores: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    seconds: float = 0.0
    at: str = ""  # The local time of the call in ISO format, with its offset.
    reasons: dict[str, str] = field(
        default_factory=dict
    )  # By metric: a judge's words, or a failed assertion.
    tokens: int = 0  # What its requests used, in and out, where they could be seen.

    def __post_init__(self) -> None:
        for score in self.scores.values():
            if not abs(score) <= MAX_SCORE:
                raise BehaviorError(f"the score {score} is past the limit of {MAX_SCORE}")


@dataclass(frozen=True)
class SignalSpec:
    """Rates and scores are read from `Sample.scores[name]`, the other kinds from `Sample.output`."""

    name: str
    kind: Kind
    polarity: Polarity = HIGHER_BETTER
    measured: bool = False  # From `measure()`, beside the case's own metrics.

    @property
    def scored(self) -> bool:
        return self.kind in ("rate", "score")

    @property
    def sign(self) -> int:
        """Multiplied by this, a higher value is a better one."""
        return 1 if self.polarity == HIGHER_BETTER else -1

    def reversed(self) -> "SignalSpec":
        return replace(self, polarity=LOWER_BETTER if self.polarity == HIGHER_BETTER else HIGHER_BETTER)

    def values(self, samples: Iterable[Sample]) -> list[float]:
        return [sample.scores[self.name] for sample in samples if self.name in sample.scores]


def valid(samples: Iterable[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.error is None]


def with_output(samples: Iterable[Sample]) -> list[Sample]:
    """The samples whose outputs are compared. Under PassRate, one whose assertion failed has none."""
    return [sample for sample in valid(samples) if sample.output is not None]


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def floored_metrics(signals: Sequence[SignalSpec], floor: float) -> list[SignalSpec]:
    """The metrics that `min_score` applies to. A floor above 1 is meant for the scores, if there are any."""
    metrics = [s for s in signals if s.scored and not s.measured and s.polarity == HIGHER_BETTER]
    scores = [spec for spec in metrics if spec.kind == "score"]
    return scores if floor > 1 and scores else metrics


def below_floor(
    signals: Sequence[SignalSpec], samples: Sequence[Sample], floor: float | None
) -> dict[str, str]:
    """The metrics whose mean breaks `min_score`, each with a sentence that says so."""
    if floor is None:
        return {}
    return {
        spec.name: f"{spec.name} is {mean(values):.3g} over {len(values)} samples, below min_score {floor:g}"
        for spec in floored_metrics(signals, floor)
        # The tolerance keeps a mean of exactly the floor from failing on rounding.
        if (values := spec.values(samples)) and mean(values) < floor - 1e-9 * abs(floor)
    }


def unpacked(output: Any) -> Any:
    """The JSON that a string holds, in a code fence or not; else the output as it is."""
    if not isinstance(output, str):
        return output
    try:
        return json.loads(_FENCE.sub("", output.strip()))
    except (ValueError, RecursionError):
        return output
