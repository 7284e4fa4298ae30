"""Was it this pull request, or the provider? Runs the failing cases on the base commit."""

import dataclasses
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from behaviorci.core.plan import Memory, Plan, case_key
from behaviorci.core.results import Results
from entrypoint.base import Base
from entrypoint.suite import Suite


def blamed(
    results: Results, root: Path, base: Base, suite: Suite, base_suite: Callable[[], Suite]
) -> Results:
    if not any(case.status == "fail" for case in results.cases):
        return results
    from behaviorci.engine.blame import blame, needs_second_look, suspects

    if not (only := _tests(results, suspects(results))):
        return blame(results, Results(()), None, may_excuse=False)
    # Both sides are held to the same baselines: the pull request's.
    for path in {root / case.baseline_file for case in results.cases if case.id in only}:
        if path.is_file() and (copy := base.counterpart(path)) != path:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    whole = any(case.is_suite and case.status == "fail" for case in results.cases)
    plan = Plan(only=only, whole=whole, exhaustive="failures")
    on_base = base_suite().run_again("Run the failing cases on the base commit", plan)

    notes = [f"The base commit could not be run in full: {one.title}." for one in on_base.problems[:1]]
    if (doubt := _doubt(base, suite)) and any(case.status != "pass" for case in on_base.cases):
        notes.append(f"The base commit's failures excuse nothing, since {doubt}.")
        on_base = dataclasses.replace(on_base, cases=tuple(c for c in on_base.cases if c.status == "pass"))
    may_excuse = not any(path.startswith(".github/") for path in base.changed)
    again = None
    if may_excuse and (unclear := _tests(results, needs_second_look(results, on_base))):
        again = suite.run_again("Compare this commit with the base", Plan(only=unclear, exhaustive="all"))
    results = blame(results, on_base, again, may_excuse=may_excuse)
    return dataclasses.replace(results, notes=(*results.notes, *notes))


def completed(results: Results, suite: Suite, flags: Sequence[str]) -> Results:
    """An excused failure may have ended its test, or with -x the run. What it cut off must still pass."""
    excused = [case for case in results.cases if case.blame and case.blame.cause == "drift"]
    if results.red or not excused or (results.whole and not any(case.standalone for case in excused)):
        return results
    judged = {case.id for case in results.cases if case.status != "skipped"}
    memory = Memory(results.attempt - 1, tuple(map(case_key, judged)))
    rest = suite.run_again("Run what the excused failures cut off", Plan(memory), flags)
    cases = {case.id: case for case in results.cases}
    cases |= {case.id: case for case in rest.cases if case.red or case.id not in judged}
    return dataclasses.replace(
        results, cases=tuple(cases.values()), problems=(*results.problems, *rest.problems)
    )


def _doubt(base: Base, suite: Suite) -> str:
    """Why the base might fail for a reason other than its own code and the provider."""
    if suite.started_server:
        return "it may have called a server that the install command started for this pull request"
    return "it ran without its submodules and LFS files" if base.is_partial else ""


def _tests(results: Results, case_ids: Iterable[str]) -> dict[str, str]:
    wanted = set(case_ids)
    return {case.id: case.source.test for case in results.cases if case.id in wanted and case.source}
