"""What to do next: about the run, about one case, and about a problem outside the cases."""

import posixpath
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from behaviorci.core.results import Problem, Results
from behaviorci.core.verdicts import Source, Verdict
from behaviorci.report.outcomes import deserves_a_look, is_improved, needs_a_fix, worst_first
from behaviorci.report.plain import count, label, log_safe
from behaviorci.report.requests import is_refreshable
from behaviorci.report.summary import is_acceptable, is_advisory

UPDATE_ALL = "pytest --behaviorci --behaviorci-update"
UPDATE_FAILED = "pytest --behaviorci-update-failed"

_READABLE_COMMAND = 160  # Characters. A longer command cannot be checked at a glance.
_LONGEST_COMMAND = 8000  # Windows' command prompt takes 8,191 characters.


@dataclass(frozen=True)
class Acceptance:
    """How to make the new behavior the baseline."""

    question: str
    how: str
    command: str = ""  # Empty outside pytest. It may have several lines.
    exact_command: str = ""  # One that names each test, when it is too long to be `command`.


@dataclass(frozen=True)
class NextStep:
    text: str
    command: str = ""


def acceptance(results: Results, *, from_top: bool = False, has_last_run: bool = False) -> Acceptance | None:
    """`from_top` makes the command work from the top of the repository, not from pytest's rootdir.

    `has_last_run` says that the reader's own checkout made these results, and so remembers them.
    """
    cases = worst_first(filter(is_acceptable, results.cases))
    if not cases or results.compared:
        return None
    question = _question(cases)
    if not any(case.source for case in results.cases):
        if any(case.basis.baseline_file for case in results.cases):
            return Acceptance(question, "run again with update=True, and commit the baselines")
        if any(case.basis.draws or case.basis.baseline for case in results.cases):
            return None  # Scores that were only compared: there is no baseline to update.
    how = "run this and commit the baselines"
    if has_last_run:
        return Acceptance(question, how, UPDATE_FAILED)
    root, exact = results.root if from_top else "", _update_command(cases)
    if exact and len(exact) <= _READABLE_COMMAND:
        return Acceptance(question, how, _within(root, exact))
    # A fresh checkout has no last run to accept, so the first line makes one.
    two_steps = f"{_within(root, 'pytest --behaviorci')}\n{UPDATE_FAILED}"
    return Acceptance(question, "run these and commit the baselines", two_steps, _within(root, exact))


def advice(results: Results, subject: str = "this change") -> list[str]:
    """Sentences on the cause and on what to do, apart from accepting."""
    cases = results.cases
    found = _blame(cases, subject)
    if any(map(needs_a_fix, cases)) and not results.compared:
        found.append("Errors and broken rules need a fix: they cannot be accepted.")
    if any(problem.kind == "test" for problem in results.problems):
        found.append("Fix the other tests that failed: they keep the run red.")
    if any(case.status == "changed" for case in cases):
        found.append("A changed case really differs, but only you can tell whether for the worse.")
    if any(case.status == "inconclusive" for case in cases):
        found.append("Inconclusive cases are neither cleared nor proved worse.")
    if any(map(deserves_a_look, cases)):
        found.append("Later runs are held to what was recorded, so fix a wrong answer and record it again.")
    if is_advisory(results):
        found.append("The run stays green only because fail_on makes this advisory.")
    return found


def refresh_advice(results: Results) -> list[str]:
    if stale := sum(map(is_refreshable, results.cases)):
        return [
            f"{count(stale, 'case')} passed on requests that are not on record. To make later runs free,"
            " run pytest --behaviorci-refresh and commit what it stores."
        ]
    return []


def what_to_commit(results: Results) -> list[str]:
    """After a local run that recorded baselines."""
    files = [case.basis.baseline_file for case in results.cases if case.status == "recorded"]
    if not files or not all(files):
        return []
    try:
        place = posixpath.commonpath([posixpath.dirname(file) for file in files])
    except ValueError:  # Some are inside the project, and some outside.
        place = ""
    return [f"Commit what was recorded in {label(place)}/." if place else "Commit what was recorded."]


def next_step(case: Verdict, results: Results) -> NextStep | None:
    """For one case alone. Its command works from the top of the repository."""
    root = results.root
    if results.compared:
        return None
    if is_acceptable(case):
        return _accepting_step(case, root)
    if case.status == "error":
        text = "Fix the cause of the error, then run it again. An error cannot be accepted."
    elif case.status == "fail" and case.grounds.rule:
        text = "Fix the app, or change the rule in the test, then run it again. A broken rule cannot be accepted."
    elif case.status == "fail":
        text = "Find out why more calls fail, then run it again. Errors cannot be accepted."
    elif case.status == "inconclusive":
        text = "Read its samples. To settle it, run it again with more of them (baseline_n and max_n)."
    elif deserves_a_look(case):
        return NextStep(
            "If the recorded answers are wrong, fix the app and record again.", _updating(case, root)
        )
    else:
        return None
    return NextStep(text, _running(case.source, root))


def problem_step(problem: Problem, root: str = "") -> NextStep:
    if problem.kind == "run":
        return NextStep("The run is incomplete. Remove the cause, then run it again.")
    return NextStep("This is an ordinary test. Fix it, then run it again.", _running(problem.source, root))


def _accepting_step(case: Verdict, root: str) -> NextStep:
    if case.status == "new":
        text = "Record its baseline, and commit it."
    elif is_improved(case):
        text = "To hold later runs to the better behavior, record it and commit the baseline."
    elif case.is_suite:
        text = "Fix the app. If the change is intended, record every case again and commit the baselines."
    elif case.status == "changed":
        text = "Read the new answers. If they are right, record them and commit the baseline. If not, fix the app."
    else:
        text = "Fix the app. If the change is intended, record it and commit the baseline."
    command = _within(root, UPDATE_ALL) if case.is_suite else _updating(case, root)
    if case.basis.baseline_file and not case.source:
        return NextStep(f"{text} To record it, run it with update=True.")
    return NextStep(text, command)


def _question(cases: Sequence[Verdict]) -> str:
    statuses = {case.status for case in cases}
    if statuses & {"fail", "changed"}:
        return "Intended?"
    return "Ready to record?" if "new" in statuses else "Keep the improvement?"


def _blame(cases: Sequence[Verdict], subject: str) -> list[str]:
    failures = sum(case.status == "fail" for case in cases)
    causes = Counter(case.standing.blame.cause for case in cases if case.standing.blame)

    def share(amount: int) -> str:
        if amount < failures:
            return f"{amount:,} of the {failures:,} failures"
        return {1: "it", 2: "both"}.get(amount, f"all {amount:,}")

    found = []
    if causes["pr"]:
        found.append(f"The base commit still passes {share(causes['pr'])}, so {subject} is the cause.")
    if causes["both"]:
        which = f" ({share(causes['both'])})" if failures > 1 else ""
        found.append(f"The base commit fails too{which}. That does not clear {subject}, which may add harm.")
    return found


def _update_command(cases: Sequence[Verdict]) -> str:
    """Empty if the cases cannot all be named."""
    tests = [_quoted(case.source.test) if case.source and not case.is_suite else "" for case in cases]
    command = " ".join(["pytest --behaviorci-update", *dict.fromkeys(tests)])
    return command if all(tests) and len(command) <= _LONGEST_COMMAND else ""


def _updating(case: Verdict, root: str) -> str:
    return _within(root, _update_command([case]))


def _running(source: Source | None, root: str) -> str:
    test = _quoted(source.test) if source else ""
    return _within(root, f"pytest {test}") if test else ""


def _within(root: str, command: str) -> str:
    folder = "" if root == "." else _quoted(root)
    return f"cd {folder} && {command}" if folder and command else command


def _quoted(path: str) -> str:
    """A shell word that no program takes for an option; empty if it cannot be shown exactly."""
    if not path or len(path) > _LONGEST_COMMAND or not path.isprintable() or log_safe(path) != path:
        return ""
    return shlex.quote(f"./{path}" if path.startswith(("-", "@")) else path)
