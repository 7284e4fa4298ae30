"""Changes for the better. They pass either way, but a proved one is worth making the new baseline."""

import dataclasses

from behaviorci.core.samples import HIGHER_BETTER, mean, valid
from behaviorci.core.trial import Trial
from behaviorci.core.verdicts import Verdict
from behaviorci.engine.schedule import Schedule
from behaviorci.engine.signal import Sizing
from behaviorci.engine.signals import scored_signal

# A gain that is this unlikely by chance gets more samples. One unchanged case in a hundred pays for them.
_PROMISING = 0.01
# A gain of fewer standard errors than this is far from promising, and is not tested.
_STANDARD_ERRORS = 2
# Enough to prove that a case which always failed now always passes, in a suite of any size.
_SAMPLES = 10
# A gain is weighed when the case would pass, and once more after those samples.
_LOOKS = 2
# Fewer recorded scores may all lie below 1 by chance.
_FEWEST_FOR_SCALE = 5
# A score without a top may creep past 1 by noise, but its mean does not get this far.
_PAST_THE_SCALE = 1.2


def with_improvement(passed: Verdict, trial: Trial, plan: Schedule, *, may_sample: bool) -> Verdict | int:
    """The pass, naming any metric that got better; or the samples that it would take to prove that."""
    sizing = Sizing(trial.settings, plan.last_level, plan.cap)
    specs = [spec for spec in trial.baseline.signals if spec.scored]
    gains, best = [], 1.0
    for spec in specs:
        old, new = spec.values(trial.baseline.samples), spec.values(trial.draws)
        if not _stands_out([spec.sign * value for value in old], [spec.sign * value for value in new]):
            continue
        change = scored_signal(spec, old, new, sizing).change()
        if change.severity > -1:
            continue
        pvalue = len(specs) * (scored_signal(spec.reversed(), old, new, sizing).pvalue() or 1.0)
        best = min(best, pvalue)
        if pvalue * _LOOKS <= plan.level:
            gains.append(dataclasses.replace(change, improved=True))
    if not gains:
        return (samples_to_prove(best, trial, plan) if may_sample else 0) or passed
    first, *others = sorted(gains, key=lambda change: change.is_cost)
    return dataclasses.replace(
        passed,
        reason="improved: " + "; ".join(change.summary for change in (first, *others)),
        notes=(),
        grounds=dataclasses.replace(passed.grounds, change=first, others=tuple(others)),
    )


def samples_to_prove(pvalue: float, trial: Trial, plan: Schedule) -> int:
    """How many more samples an unproven gain is worth."""
    return max(0, min(_SAMPLES, plan.cap) - len(valid(trial.draws))) if pvalue <= _PROMISING else 0


def left_scale(trial: Trial) -> str:
    """Says so if scores that lay between 0 and 1 are now well above 1.

    On a scale of 1 to 5, even a broken app looks better than it did on one of 0 to 1. We notice an edited
    metric by its code, but not a judge that the test calls by itself.
    """
    for spec in trial.baseline.signals:
        if spec.kind != "score" or spec.polarity != HIGHER_BETTER or spec.measured:
            continue
        old, new = spec.values(trial.baseline.samples), spec.values(trial.draws)
        is_fraction = all(0 <= value <= 1 for value in old) and any(0 < value < 1 for value in old)
        if is_fraction and len(old) >= _FEWEST_FOR_SCALE and new and mean(new) > _PAST_THE_SCALE:
            return (
                f"its {spec.name} was between 0 and 1, and is now {mean(new):.3g}, so it cannot be compared."
                " If the judge has a new scale, record with it before you change the app"
            )
    return ""


def _stands_out(old: list[float], new: list[float]) -> bool:
    """A cheap first check, which spares most cases the exact test: whether the gain is larger than noise."""
    if not old or not new:
        return False
    usual = sum(old) / len(old)
    gain = sum(new) / len(new) - usual
    variance = sum((value - usual) ** 2 for value in old) / len(old)
    return gain > 0 and gain**2 > _STANDARD_ERRORS**2 * variance * (1 / len(old) + 1 / len(new))
