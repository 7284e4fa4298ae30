"""Gates samples that were drawn beforehand: two lists of scores, or two baselines."""

import dataclasses
from collections.abc import Sequence

from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import MAX_SCORE, Sample, SignalSpec, valid
from behaviorci.core.settings import Settings
from behaviorci.core.snapshots import judge_snapshot
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Verdict
from behaviorci.engine.assess import assess_once
from behaviorci.engine.paired import PairedSignal
from behaviorci.engine.schedule import CASE_SHARE

_NOT_A_NUMBER = Sample(error="the score is missing or not a number")


def compare(
    case_id: str,
    old: Sequence[float],
    new: Sequence[float],
    spec: SignalSpec,
    settings: Settings,
    *,
    paired: bool = False,
    family: int = 1,
) -> Verdict:
    """NaN counts as an errored sample."""
    before, after = (
        tuple(
            [Sample(None, {spec.name: value}) if abs(value) <= MAX_SCORE else _NOT_A_NUMBER for value in side]
        )
        for side in (old, new)
    )
    if not valid(before):
        return Verdict(case_id, "error", 0, "the baseline has no valid score", settings=settings, draws=after)
    trial = Trial(case_id, Baseline((spec,), before), after, settings)
    verdict = assess_once(
        trial, settings.alpha / family, PairedSignal(spec, old, new, settings) if paired else None
    )
    return dataclasses.replace(verdict, standalone=True)


def compare_baselines(case_id: str, old: Baseline, new: Baseline, settings: Settings, family: int) -> Verdict:
    """What the gate would have said of the new baseline's samples."""
    trial = Trial(case_id, old, new.samples, settings, family)
    if old.centroid and new.centroid and old.centroid.model == new.centroid.model:
        return dataclasses.replace(judge_snapshot(trial, new.centroid.vector, ()), calls=0)
    verdict = assess_once(trial, CASE_SHARE * settings.alpha / family)
    changed = [
        part
        for part in sorted(old.fingerprint | new.fingerprint)
        if old.fingerprint.get(part) != new.fingerprint.get(part)
    ]
    if not changed and set(old.signals) <= set(new.signals):
        return verdict
    # Scores made by other rules can look the same and mean something else.
    note = f"The case was redefined: its {' and '.join(changed) or 'metrics'} changed."
    if verdict.status == "fail":
        return dataclasses.replace(verdict, notes=(*verdict.notes, note))
    return dataclasses.replace(verdict, status="inconclusive", reason=note)
