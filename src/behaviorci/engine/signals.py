"""Builds the signals of a case from its samples."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any

from behaviorci.core.codec import dumps
from behaviorci.core.redaction import MASK
from behaviorci.core.samples import (
    DISTANCE,
    ERRORS,
    LOWER_BETTER,
    Sample,
    SignalSpec,
    unpacked,
    valid,
    with_output,
)
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Change, Flaw
from behaviorci.engine.hidden import masked_alike
from behaviorci.engine.rates import RateSignal
from behaviorci.engine.scores import ScoreSignal
from behaviorci.engine.signal import Signal, Sizing

# The share of the baseline's samples that must agree on something for it to be a fact.
STABLE = 0.8


def build_signals(trial: Trial, sizing: Sizing) -> list[Signal]:
    old, new = valid(trial.baseline.samples), valid(trial.draws)
    signals: list[Signal] = []
    for spec in trial.baseline.signals:
        if not spec.scored:
            signals += _output_signals(spec, trial, sizing)
        elif (before := spec.values(old)) and (after := spec.values(new)):
            signals.append(scored_signal(spec, before, after, sizing))
            if not trial.has_metrics and _is_plain_constant(spec, before):
                signals.append(_RiseOfConstant(spec.reversed(), before, after, sizing))
    return signals


def scored_signal(spec: SignalSpec, old: Sequence[float], new: Sequence[float], sizing: Sizing) -> Signal:
    kind = RateSignal if spec.kind == "rate" else ScoreSignal
    return kind(spec, old, new, sizing)


def error_signal(old: Sequence[Sample], new: Sequence[Sample], sizing: Sizing) -> list[Signal]:
    """Empty while no new call has failed."""
    return [_ErrorSignal(old, new, sizing)] if any(sample.error is not None for sample in new) else []


def timed_texts(samples: Sequence[Sample]) -> list[tuple[str, str]]:
    return [(s.output if isinstance(s.output, str) else dumps(s.output), s.at) for s in samples]


class _ErrorSignal(RateSignal):
    def __init__(self, old: Sequence[Sample], new: Sequence[Sample], sizing: Sizing) -> None:
        before, after = ([sample.error is not None for sample in side] for side in (old, new))
        super().__init__(SignalSpec(ERRORS, "rate", LOWER_BETTER), before, after, sizing)
        self._latest = next(sample.error for sample in reversed(new) if sample.error is not None)

    def change(self) -> Change:
        change = super().change()
        return dataclasses.replace(change, summary=f"{change.summary}: {self._latest}")


class _RiseOfConstant(ScoreSignal):
    """A number that never varied may be an answer rather than a score, and then higher is not better."""

    def change(self) -> Change:
        change = super().change()
        return dataclasses.replace(change, unclear=True, polarity=self._spec.reversed().polarity)


class _OutputShare(RateSignal):
    """The share of outputs that show something, whatever they say. `showing` lists the old samples first."""

    def __init__(
        self,
        spec: SignalSpec,
        finding: str,
        old: Sequence[Sample],
        new: Sequence[Sample],
        showing: Sequence[bool],
        sizing: Sizing,
        *,
        unclear: bool = False,
    ) -> None:
        before, after = showing[: len(old)], showing[len(old) :]
        sound = [not shows for shows in showing]
        super().__init__(SignalSpec(spec.name, "rate"), sound[: len(old)], sound[len(old) :], sizing)
        self._words: dict[str, Any] = {
            "kind": spec.kind,
            "summary": f"{finding} in {sum(after)} of {len(new)} samples ({sum(before)} of {len(old)} before)",
            "before": "",
            "after": finding,
            "unclear": unclear,
            "affected": sum(after),
            "flaws": tuple(Flaw(place, finding) for place, shows in enumerate(after) if shows),
            "finding": finding,
            "old_example": old[0].output,
            "new_example": new[after.index(True)].output,
        }

    def change(self) -> Change:
        return dataclasses.replace(super().change(), **self._words)


def _is_plain_constant(spec: SignalSpec, values: Sequence[float]) -> bool:
    if spec.kind != "score" or spec.measured or spec.name == DISTANCE:
        return False
    return Counter(values).most_common(1)[0][1] >= STABLE * len(values)


def _output_signals(spec: SignalSpec, trial: Trial, sizing: Sizing) -> list[Signal]:
    old, new = with_output(trial.baseline.samples), with_output(trial.draws)
    if not old or not new:
        return []
    comparable = masked_alike(old, new)
    signals = _content_signals(spec, trial, old, comparable, sizing)
    if any(unmasked := [ours != masked for ours, masked in zip(new, comparable, strict=True)]):
        finding = f"a value stands where the baseline has {MASK}, as it was a secret when that was recorded"
        signals.append(
            _OutputShare(spec, finding, old, new, [False] * len(old) + unmasked, sizing, unclear=True)
        )
    if spec.kind == "text" and any(map(_is_data, new)):
        showing = [_is_data(sample) for sample in (*old, *new)]
        signals.append(_OutputShare(spec, "data instead of text", old, new, showing, sizing))
    return signals


def _is_data(sample: Sample) -> bool:
    return not isinstance(sample.output, str) or isinstance(unpacked(sample.output), dict | list)


def _content_signals(
    spec: SignalSpec, trial: Trial, old: Sequence[Sample], new: Sequence[Sample], sizing: Sizing
) -> list[Signal]:
    # Loaded late: a numeric suite needs none of these.
    if spec.kind == "text":
        from behaviorci.engine.masking import mask_samples
        from behaviorci.engine.text.signal import TextSignal

        texts = mask_samples(timed_texts(old), timed_texts(new), sizing.settings.ignore)
        return [TextSignal(spec.name, *texts, sizing, trial.reference)]
    if spec.kind == "structure":
        from behaviorci.engine.structure.fields import structure_signals

        return structure_signals(spec.name, old, new, sizing, trial.reference)
    from behaviorci.engine.structure.trajectory import trajectory_signals

    return trajectory_signals(spec.name, old, new, sizing, trial.reference)
