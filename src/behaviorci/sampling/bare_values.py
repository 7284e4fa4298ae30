"""The signal of a test that has no metrics, and returns a bool or a number.

Such a value is a mark: True and higher are better. Where the test has an `expected` value and never looks at it,
the value is its answer instead, and is held to that.
"""

import dataclasses
import math

from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import (
    DISTANCE,
    EXPECTED_ANSWERS,
    LOWER_BETTER,
    MAX_SCORE,
    Kind,
    Sample,
    SignalSpec,
)
from behaviorci.sampling.definition import Definition

MARKS = {"rate": SignalSpec("pass rate", "rate"), "score": SignalSpec("score", "score")}
ANSWERS = {
    "rate": SignalSpec(EXPECTED_ANSWERS, "rate"),
    "score": SignalSpec(DISTANCE, "score", LOWER_BETTER),
}


def bare_signal(definition: Definition, kind: Kind) -> SignalSpec:
    expected = definition.expected
    if kind == "rate":
        is_alike = isinstance(expected, bool)
    else:  # A floor shows that the number is meant as a mark.
        is_alike = type(expected) in (int, float) and abs(expected) <= MAX_SCORE
        is_alike = is_alike and definition.settings.min_score is None
    return ANSWERS[kind] if is_alike and definition.ignores_expected else MARKS[kind]


def bare_score(definition: Definition, spec: SignalSpec, value: float) -> float:
    if spec == ANSWERS["rate"]:
        return float(value == definition.expected)
    if spec == ANSWERS["score"]:
        distance = min(abs(value - definition.expected), MAX_SCORE)
        return 0.0 if math.isclose(value, definition.expected) else float(distance)
    return value


def held_to_expected(definition: Definition, baseline: Baseline, mark: SignalSpec) -> Baseline:
    """The baseline with the signal that today's samples have in place of this mark."""
    spec = bare_signal(definition, mark.kind)
    if spec == mark:
        return baseline

    def rescored(sample: Sample) -> Sample:
        scores = dict(sample.scores)
        if mark.name in scores:
            scores[spec.name] = bare_score(definition, spec, scores.pop(mark.name))
        return dataclasses.replace(sample, scores=scores)

    signals = tuple(spec if other == mark else other for other in baseline.signals)
    return dataclasses.replace(baseline, signals=signals, samples=tuple(map(rescored, baseline.samples)))
