"""Every step that can give a case another status than its own test did, in the order in which they apply.

| Step                        | When                                                  | Status                |
|-----------------------------|-------------------------------------------------------|-----------------------|
| `carried_over`              | An earlier attempt at this commit settled the case    | as it was then        |
| `worse_on_recorded_answers` | It passed live, but did worse on a recorded answer    | `changed`             |
| `overruled_by_pytest`       | Its test is marked xfail, or failed outside the gate  | `skipped`, or `error` |
| `allowed_by_its_test`       | A test of the function API let a red verdict pass     | `skipped`             |
| `corrected_together`        | Several borderline cases are too many to be chance    | `fail`                |
| `upheld`                    | It failed earlier, and this attempt did not sample it | `fail`                |
| `redefined`                 | An edited baseline was scored by other rules          | `inconclusive`        |

Blame is not among them: what the base commit does explains a failure, and never excuses one.
"""

import dataclasses
from collections.abc import Sequence

from behaviorci.core.plan import Memory, case_key
from behaviorci.core.results import Results
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import SUITE, Attempt, Change, Grounds, Standing, Status, Verdict
from behaviorci.engine.schedule import CASE_SHARE

_UNEVALUATED = ("skipped", "error")


def carried_over(
    case_id: str, earlier: Sequence[Attempt], settings: Settings, *, passed: bool
) -> Verdict | None:
    """A re-run is no second roll of the dice: a broken rule stays broken, and a pass stays a pass."""
    if earlier and earlier[-1].rule:
        return as_last_attempt(case_id, earlier, settings)
    if passed and not earlier:
        reason = "passed in an earlier attempt"
        return Verdict(case_id, "pass", 0, reason, settings=settings, standing=Standing(carried=True))
    return None


def carried_suite(memory: Memory, settings: Settings) -> Verdict | None:
    """With nothing new to pool, an earlier attempt's verdict on the suite stands."""
    if memory.suite_failed:
        return as_last_attempt(SUITE, memory.unsettled[SUITE], settings)
    return carried_over(SUITE, (), settings, passed=case_key(SUITE) in memory.passed)


def as_last_attempt(case_id: str, attempts: Sequence[Attempt], settings: Settings) -> Verdict:
    last = attempts[-1]
    return Verdict(
        case_id,
        last.status,
        0,
        last.summary,
        settings=settings,
        grounds=Grounds(rule=last.rule, snapshot=last.snapshot),
        standing=Standing(carried=True, attempts=tuple(attempts)),
    )


def worse_on_recorded_answers(verdict: Verdict, change: Change) -> Verdict:
    """A fault that only some answers bring out is easily missed by a few fresh samples."""
    if verdict.status != "pass":
        return verdict
    grounds = dataclasses.replace(verdict.grounds, change=dataclasses.replace(change, unclear=True))
    reason = f"a recorded answer now leads to another request, and for it {change.summary}"
    return dataclasses.replace(verdict, status="changed", reason=reason, grounds=grounds)


def overruled_by_pytest(verdict: Verdict, status: Status, reason: str, details: str = "") -> Verdict:
    """The results must agree with pytest's own outcome, and so with its exit code."""
    return dataclasses.replace(
        verdict,
        status=status,
        reason=reason,
        details=details or verdict.details,
        grounds=Grounds(),
        standing=Standing(attempts=verdict.standing.attempts[:-1]),
    )


def allowed_by_its_test(verdict: Verdict) -> Verdict:
    """The test saw a red verdict and did not fail, so the run's results must not fail either."""
    reason = f"its test allowed a {verdict.status}: {verdict.reason}"
    return dataclasses.replace(verdict, status="skipped", reason=reason)


def corrected_together(cases: Sequence[Verdict], family: int) -> tuple[Verdict, ...]:
    """Benjamini and Hochberg's procedure: the k-th smallest p-value may be k times the usual level.

    Cases that were not run, or whose change does not matter, count as p = 1. SciPy's version takes one alpha,
    and here each case may have its own.
    """

    def rank_needed(case: Verdict) -> float:
        return (1.0 if case.pvalue is None else case.pvalue) * family / (CASE_SHARE * case.settings.alpha)

    def takes_part(case: Verdict) -> bool:
        is_suspect = case.standing.borderline or case.status == "fail"
        return is_suspect and case.pvalue is not None and not case.standing.standalone and case.id != SUITE

    needed = sorted(map(rank_needed, filter(takes_part, cases)))
    reached = max((rank for rank, least in enumerate(needed, 1) if least <= rank), default=0)
    return tuple(
        _failed_with_others(case) if case.standing.borderline and rank_needed(case) <= reached else case
        for case in cases
    )


def _failed_with_others(case: Verdict) -> Verdict:
    attempts = case.standing.attempts
    last = tuple(dataclasses.replace(attempt, status="fail") for attempt in attempts[-1:])
    reason = case.change.summary if case.change else case.reason
    failed = dataclasses.replace(case, status="fail", reason=reason)
    return failed.with_standing(borderline=False, attempts=attempts[:-1] + last)


def upheld(results: Results, memory: Memory) -> Results:
    """These results, with the earlier failures that this run did not get to sample."""
    cases = {case.id: case for case in results.cases}
    for case_id, attempts in memory.unsettled.items():
        now = cases.get(case_id)
        evaluated = [attempt for attempt in attempts if attempt.status not in _UNEVALUATED]
        # An error may stand in for the failure only if it is red, and remembers it for the next attempt.
        is_lost = now is None or (now.status in _UNEVALUATED and not (now.red and now.standing.attempts))
        if is_lost and evaluated and evaluated[-1].status == "fail":
            cases[case_id] = dataclasses.replace(
                as_last_attempt(case_id, evaluated, now.settings if now else results.settings),
                notes=("It failed earlier on this commit, and this attempt did not evaluate it.",),
                source=now.source if now else None,
            )
    return dataclasses.replace(results, cases=tuple(cases.values()))


def redefined(verdict: Verdict, what_changed: str) -> Verdict:
    """Scores that were made by other rules can look the same and mean something else."""
    note = f"The case was redefined: its {what_changed} changed."
    if verdict.status == "fail":
        return dataclasses.replace(verdict, notes=(*verdict.notes, note))
    return dataclasses.replace(verdict, status="inconclusive", reason=note)
