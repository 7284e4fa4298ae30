"""Builds the signals of a case from its samples."""

import dataclasses
from collections.abc import Sequence

from behaviorci.core.codec import dumps
from behaviorci.core.samples import ERRORS, LOWER_BETTER, Sample, SignalSpec, valid
from behaviorci.core.verdicts import Change
from behaviorci.engine.rates import RateSignal
from behaviorci.engine.scores import ScoreSignal
from behaviorci.engine.signal import Signal, Sizing


def build_signals(
    specs: Sequence[SignalSpec], old: Sequence[Sample], new: Sequence[Sample], sizing: Sizing
) -> list[Signal]:
    old, new = valid(old), valid(new)
    return [signal for spec in specs for signal in _signals_of(spec, old, new, sizing)] if old and new else []


class ErrorSignal(RateSignal):
    def __init__(self, old: Sequence[Sample], new: Sequence[Sample], sizing: Sizing) -> None:
        # `min_effect` is in the unit of the user's metric, which says nothing about errors.
        sizing = dataclasses.replace(sizing, settings=dataclasses.replace(sizing.settings, min_effect=None))
        errored = ([sample.error is not None for sample in samples] for samples in (old, new))
        super().__init__(ERRORS, next(errored), next(errored), sizing, LOWER_BETTER)
        self._latest = next(sample.error for sample in reversed(new) if sample.error is not None)

    def change(self) -> Change:
        change = super().change()
        return dataclasses.replace(change, summary=f"{change.summary}: {self._latest}")


def error_signal(old: Sequence[Sample], new: Sequence[Sample], sizing: Sizing) -> list[Signal]:
    """Empty while no new call has failed."""
    return [ErrorSignal(old, new, sizing)] if any(sample.error is not None for sample in new) else []


def timed_texts(samples: Sequence[Sample]) -> list[tuple[str, str]]:
    return [(s.output if isinstance(s.output, str) else dumps(s.output), s.at) for s in samples]


def _signals_of(
    spec: SignalSpec, old: Sequence[Sample], new: Sequence[Sample], sizing: Sizing
) -> list[Signal]:
    if spec.scored:
        before, after = spec.values(old), spec.values(new)
        kind = RateSignal if spec.kind == "rate" else ScoreSignal
        return [kind(spec.name, before, after, sizing, spec.polarity)] if before and after else []
    # Under PassRate, a sample whose assertion failed has no output.
    old, new = ([sample for sample in side if sample.output is not None] for side in (old, new))
    if not old or not new:
        return []
    # Loaded late: a numeric suite needs none of these.
    if spec.kind == "text":
        from behaviorci.engine.text.masking import mask_samples
        from behaviorci.engine.text.signal import TextSignal

        texts = mask_samples(timed_texts(old), timed_texts(new), sizing.settings.ignore)
        return [TextSignal(spec.name, *texts, sizing)]
    if spec.kind == "structure":
        from behaviorci.engine.structure.fields import structure_signals

        return structure_signals(spec.name, old, new, sizing)
    from behaviorci.engine.structure.trajectory import trajectory_signals

    return trajectory_signals(spec.name, old, new, sizing)
