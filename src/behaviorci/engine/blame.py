"""Was it this pull request, or the provider? Compares failing cases with the base commit's run of them."""

import dataclasses

from behaviorci.core.results import Results
from behaviorci.core.samples import ERRORS, HIGHER_BETTER
from behaviorci.core.verdicts import Blame, Change, Verdict
from behaviorci.engine.pooled import SUITE_FLOOR, groups, suite_change
from behaviorci.engine.rates import DETECT_SHARE
from behaviorci.engine.schedule import schedule
from behaviorci.engine.scores import ScoreSignal
from behaviorci.engine.signal import Signal, Sizing
from behaviorci.engine.signals import build_signals, error_signal

_ONE_SIDED = 1.645 / 1.96
_SHARED_WORKFLOW = "this pull request changes .github/, and both runs share the workflow's environment"


def suspects(results: Results) -> list[str]:
    """The cases worth running on the base commit. Guards, floors and errors fail whatever it does."""
    failing = (case for case in results.cases if _regressed(case) and not _earlier_blame(case))
    return list(dict.fromkeys(name for case in failing for name in case.pooled or [case.id]))


def needs_second_look(failed: Results, base: Results) -> list[str]:
    """Cases that fail on both sides. The samples that failed were few and selected, so these need fresh ones."""
    on_base = {case.id for case in base.behaviors if _regressed(case)}
    unedited = on_base - {edit.id for edit in failed.edits}
    return [case.id for case in failed.behaviors if _regressed(case) and case.id in unedited]


def blame(failed: Results, base: Results, again: Results | None, *, may_excuse: bool) -> Results:
    on_base = {case.id: case for case in base.cases}
    fresh = {case.id: case for case in again.cases} if again else {}
    edited = {edit.id for edit in failed.edits}
    cases = []
    for case in failed.cases:
        if _regressed(case) and (earlier := _earlier_blame(case)):
            case = _blamed(case, earlier)
        elif _regressed(case):
            objection = "" if may_excuse else _SHARED_WORKFLOW
            if edited.intersection(case.pooled or [case.id]):
                objection = "this pull request's code does not match the baseline that it recorded"
            other = on_base.get(case.id)
            if case.is_suite:
                calls = sum(on_base[name].calls for name in case.pooled if name in on_base)
                alike = _suite_alike(case, failed, base)
            else:
                calls = sum(run[case.id].calls for run in (on_base, fresh) if case.id in run)
                alike = bool(other and case.id in fresh and _alike(other, fresh[case.id], failed.family))
            case = _blamed(case, dataclasses.replace(_cause(other, alike, objection), calls=calls))
        cases.append(case)
    return dataclasses.replace(failed, cases=tuple(cases))


def _regressed(case: Verdict) -> bool:
    return (
        case.status == "fail" and not case.rule and case.change is not None and case.change.signal != ERRORS
    )


def _earlier_blame(case: Verdict) -> Blame | None:
    """Once the base has failed to excuse a case, asking again would be another roll of the dice."""
    causes = (a.cause for a in case.attempts if a.cause == "pr" or a.cause == "both")
    return next((Blame(cause, "as an earlier attempt found") for cause in causes), None)


def _cause(on_base: Verdict | None, alike: bool, objection: str) -> Blame:
    if on_base is None:
        return Blame("unknown", "the base commit did not run this case")
    if on_base.status == "pass":
        return Blame("pr")
    if not _regressed(on_base):
        return Blame("unknown", f"on the base commit it is {on_base.status}: {on_base.reason}")
    if objection:
        return Blame("both", objection)
    if not alike:
        return Blame("both", "a further drop in this pull request could not be ruled out")
    return Blame("drift", on_base.reason)


def _blamed(case: Verdict, found: Blame) -> Verdict:
    if found.cause != "drift":
        return dataclasses.replace(case, blame=found)
    reason = f"{case.reason}; the base commit does the same, so the baseline is stale"
    return dataclasses.replace(case, status="inconclusive", reason=reason, blame=found)


def _alike(on_base: Verdict, fresh: Verdict, family: int) -> bool:
    """Whether the pull request's samples, held against the base's, rule out a meaningful drop in every signal."""
    if not fresh.baseline or fresh.rule or fresh.status not in ("pass", "fail", "inconclusive"):
        return False
    plan = schedule(fresh.settings, family)
    sizing = Sizing(fresh.settings, plan.last_level, plan.cap)
    signals = build_signals(fresh.baseline.signals, on_base.draws, fresh.draws, sizing)
    signals += error_signal(on_base.draws, fresh.draws, sizing)
    return bool(signals) and all(
        _worst_harm(signal.change()) <= _margin(signal, sizing) for signal in signals
    )


def _margin(signal: Signal, sizing: Sizing) -> float:
    """Half the drop that the gate is sized to catch."""
    if isinstance(signal, ScoreSignal):
        return signal.margin
    return sizing.settings.detect.get("rate", DETECT_SHARE) / 2


def _worst_harm(change: Change) -> float:
    """The one-sided 95% bound on how much worse it got."""
    if change.polarity == HIGHER_BETTER:
        return -change.effect + (change.effect - change.ci_low) * _ONE_SIDED
    return change.effect + (change.ci_high - change.effect) * _ONE_SIDED


def _suite_alike(suite: Verdict, failed: Results, base: Results) -> bool:
    """Whether the pooled cases, held against the base's samples, rule out half of the slip."""
    pooled = set(suite.pooled)
    on_base = {(name, entry.case_id): entry for name, pool in groups(base.cases).items() for entry in pool}
    margin = max(SUITE_FLOOR, -(suite.effect or 0) / 2)
    for name, pool in groups(case for case in failed.cases if case.id in pooled).items():
        if name == ERRORS:
            continue
        if any((name, entry.case_id) not in on_base for entry in pool):
            return False
        against_base = [dataclasses.replace(entry, old=on_base[name, entry.case_id].new) for entry in pool]
        if _worst_harm(suite_change(name, against_base)) > margin:
            return False
    return True
