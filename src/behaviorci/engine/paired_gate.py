"""The verdict on one metric, from its scores for the same inputs before and after."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from behaviorci.core.samples import ERRORS, LOWER_BETTER, MAX_SCORE, Sample, SignalSpec, below_floor
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import Grounds, Status, Verdict
from behaviorci.engine.evidence import SUSPICION, Evidence, status_of, too_few_pairs, unproven
from behaviorci.engine.exact import Floats
from behaviorci.engine.paired import paired_drop
from behaviorci.engine.paired_change import paired_change

_ERRORS = SignalSpec(ERRORS, "rate", LOWER_BETTER)


@dataclass(frozen=True)
class Pairs:
    """Each array has an entry for each input."""

    old: Floats  # NaN where the input has no valid score.
    new: Floats
    old_lost: Floats  # The share of the input's samples that errored or are missing.
    new_lost: Floats

    def scored(self) -> tuple[Floats, Floats]:
        """The pairs that have both scores."""
        both = (np.abs(self.old) <= MAX_SCORE) & (np.abs(self.new) <= MAX_SCORE)
        return self.old[both], self.new[both]


def judge_pairs(
    case_id: str, pairs: Pairs, spec: SignalSpec, settings: Settings, level: float, *, ask: str = ""
) -> Verdict:
    """`level` is the false-alarm budget for the scores and the errors together.

    `ask` is given if nobody knows which way is better. It says how to settle that, and a proved move in
    either direction is then an error.
    """
    count = len(pairs.scored()[0])
    if count:
        status, reason, grounds = _decide(pairs, spec, settings, level, ask)
    elif (pairs.new_lost < 1).any():
        status, reason, grounds = "inconclusive", too_few_pairs(0, level), Grounds()
    else:
        status, reason, grounds = "error", "there is no valid sample", Grounds()
    return Verdict(case_id, status, 0, reason, count, settings=settings, grounds=grounds).standing_alone()


def _decide(
    pairs: Pairs, spec: SignalSpec, settings: Settings, level: float, ask: str
) -> tuple[Status, str, Grounds]:
    old, new = pairs.scored()
    if ask and spec.sign * (new.mean() - old.mean()) > 0:
        spec = spec.reversed()
    scores, errors = _test_both(pairs, spec, settings, level, sides=2 if ask else 1)
    if broken := _below_min_score(spec, pairs.new, settings):
        return "fail", broken, Grounds(scores.change, rule=True)
    tests, shortfall = [scores, errors], _shortfall(len(old), settings, level)
    # Scores that are too few for a verdict leave the errors to decide.
    proved = [test for test in ([errors] if shortfall else tests) if test.proves(level)]
    if shortfall and not proved:
        return "inconclusive", f"{scores.change.summary}; {shortfall}", Grounds(scores.change)
    lead, *others = proved or [next((test for test in tests if test.proves(SUSPICION)), scores)]
    status = status_of(lead.change, lead.change.harm, lead.pvalue, level, proved)
    if status == "pass":
        return _passed(scores, spec.sign * (new - old), level)
    grounds = Grounds(lead.change, tuple(test.change for test in others), lead.pvalue)
    if status == "inconclusive":
        return status, unproven(lead.change.summary, "more inputs"), grounds
    reason = "; ".join(test.change.summary for test in (proved if lead is scores else [errors, scores]))
    return ("error", f"{reason}. {ask}", grounds) if ask and lead is scores else (status, reason, grounds)


def _test_both(
    pairs: Pairs, spec: SignalSpec, settings: Settings, level: float, sides: int
) -> tuple[Evidence, Evidence]:
    """The scores and the errors, with p-values that are corrected for each other."""
    old, new = pairs.scored()
    gains = spec.sign * (new - old), pairs.old_lost - pairs.new_lost
    # One in which too few inputs differ to prove anything takes no alpha, so a stray error costs nothing.
    scores_share, errors_share = (not too_few_pairs(int(np.count_nonzero(side)), level) for side in gains)
    of_scores = min(1.0, sides * paired_drop(gains[0]) * (2 if errors_share else 1))
    of_errors = min(1.0, paired_drop(gains[1]) * (2 if scores_share else 1))
    lost = paired_change(_ERRORS, pairs.old_lost, pairs.new_lost, settings)
    summary = f"errored or missing samples went from {lost.before} to {lost.after}"
    return (
        Evidence(paired_change(spec, old, new, settings, is_proved=of_scores <= level), of_scores, len(old)),
        Evidence(dataclasses.replace(lost, summary=summary), of_errors, len(pairs.old)),
    )


def _below_min_score(spec: SignalSpec, new: Floats, settings: Settings) -> str:
    if settings.min_score is None:
        return ""
    samples = [Sample(scores={spec.name: score}) for score in new.tolist() if abs(score) <= MAX_SCORE]
    return below_floor([spec], samples, settings.min_score).get(spec.name, "")


def _shortfall(count: int, settings: Settings, level: float) -> str:
    if count < settings.min_valid:
        return f"a verdict needs at least {settings.min_valid} valid pairs"
    return too_few_pairs(count, level)


def _passed(scores: Evidence, gains: Floats, level: float) -> tuple[Status, str, Grounds]:
    change, finding = scores.change, "no regression"
    if change.severity <= -1 and paired_drop(-gains) <= level:
        change, finding = dataclasses.replace(change, improved=True), "improved"
    return "pass", f"{finding}: {change.summary}", Grounds(change, pvalue=scores.pvalue)
