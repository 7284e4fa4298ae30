"""What every format says about the run as a whole, in plain text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from behaviorci.core.results import BaselineEdit, Results
from behaviorci.core.verdicts import SUITE, Verdict
from behaviorci.report.case import origin, short_commit
from behaviorci.report.outcomes import (
    ATTENTION,
    OUTCOMES,
    deserves_a_look,
    is_improved,
    needs_a_fix,
    outcome,
    worst_first,
)
from behaviorci.report.plain import capitalized, clip, count, label, listing, one_line
from behaviorci.report.requests import run_usage

_HEADLINE_LENGTH = 240  # A check run's title takes 255.
_CLAUSE_LENGTH = 70
_MOST_FILES = 10


def headline(results: Results) -> str:
    """The run in one line."""
    problems = _problem_clause(results)
    cases = [_suite_clause(results), _case_clause(results), _review_clause(results)]
    # Whatever is wrong leads.
    parts = [*cases, problems] if _wrong(results.cases) else [problems, *cases]
    parts.append(_edit_clause(results))
    parts += [one_line(caution, _CLAUSE_LENGTH) for caution in results.cautions]
    text = clip(capitalized("; ".join(filter(None, parts))), _HEADLINE_LENGTH)
    return f"{text} (advisory)" if is_advisory(results) else text


def tone(results: Results) -> Literal["red", "warning", "green"]:
    """Red exactly when the run is. A warning is green, with something that a reviewer should read."""
    if results.red:
        return "red"
    weakened = results.setting_changes or results.cautions or any(map(weakens, results.edits))
    doubtful = results.status not in ("pass", "recorded") or any(map(deserves_a_look, results.cases))
    return "warning" if weakened or doubtful else "green"


def is_advisory(results: Results) -> bool:
    return not results.red and results.status in ("fail", "error", "new")


def weakens(edit: BaselineEdit) -> bool:
    """Whether an edit removes a check, or may lower its bar."""
    return edit.action != "added" and not (edit.verdict and edit.verdict.status == "pass")


def with_common_notes_once(results: Results) -> Results:
    """A note that every compared case carries, such as a change of model, becomes a note of the run."""
    compared = {case.id: case for case in results.cases if case.basis.baseline and case.status != "recorded"}
    if len(compared) < 2:
        return results
    common = set.intersection(*(set(case.notes) for case in compared.values()))
    if not common:
        return results
    for case in compared.values():
        compared[case.id] = replace(case, notes=tuple(note for note in case.notes if note not in common))
    cases = tuple(compared.get(case.id, case) for case in results.cases)
    return replace(results, cases=cases, notes=(*sorted(common), *results.notes))


def edits_to_review(results: Results) -> list[BaselineEdit]:
    """Those that weaken the gate come first."""
    return sorted(results.edits, key=lambda edit: (not weakens(edit), edit.verdict is None))


def needing_attention(results: Results) -> list[Verdict]:
    return worst_first(case for case in results.cases if case.status in ATTENTION)


def is_acceptable(case: Verdict) -> bool:
    """Whether the user may make the case's new behavior its baseline."""
    return is_improved(case) or (case.status in ("fail", "new", "changed") and not needs_a_fix(case))


def footer(results: Results, *, with_attempt: bool = False) -> list[str]:
    """What the run cost, and what it was compared with."""
    if results.compared:
        base, *candidates = map(label, results.compared)
        return [f"{listing(candidates, _MOST_FILES)} against {base}"]
    parts = run_usage(results)
    if carried := sum(case.standing.carried for case in results.cases):
        parts.append(f"{count(carried, 'case')} carried over")
    if results.shard:
        parts.append(f"shard {results.shard}")
    if results.commit:
        parts.append(f"commit {short_commit(results.commit)}")
    if with_attempt:
        parts.append(f"attempt {results.attempt}")
    return list(filter(None, [*parts, _baselines_used(results)]))


def _baselines_used(results: Results) -> str:
    """The origin of the oldest baseline, which stands for all when they were recorded together."""
    used = [
        case.basis.baseline for case in results.behaviors if case.basis.baseline and case.status != "recorded"
    ]
    if not used:
        return ""
    together = len({(baseline.commit, baseline.model, baseline.recorded[:10]) for baseline in used}) == 1
    oldest = min(used, key=lambda baseline: baseline.recorded)
    return f"{'baselines' if together else 'oldest baseline'}: {origin(oldest, results.created)}"


def _wrong(cases: Iterable[Verdict]) -> bool:
    return any(case.red or case.status in ("fail", "error", "new") for case in cases)


def _case_clause(results: Results) -> str:
    cases = results.behaviors
    if all(case.status == "skipped" for case in cases):
        return "" if results.problems else "no behavior was evaluated"
    tally = Counter(map(outcome, cases))
    if _wrong(cases):
        outcomes = [key for key in OUTCOMES if key == "rule" or key in ATTENTION]
    else:
        outcomes = ["pass", "recorded", "changed", "inconclusive", "skipped"]
    first, *others = (key for key in outcomes if tally[key])
    subject = count(len(cases), "metric" if results.compared else "behavior")
    if tally[first] < len(cases):
        subject = f"{tally[first]:,} of {subject}"
    elif len(cases) > 1:
        subject = f"all {subject}"
    alone = " individually" if first == "pass" and _suite_clause(results) else ""
    rest = (f"{tally[key]:,} {OUTCOMES[key]}" for key in others)
    return ", ".join([f"{subject} {OUTCOMES[first]}{alone}", *rest])


def _review_clause(results: Results) -> str:
    """Green cases that a person should still see."""
    parts = []
    if improved := sum(map(is_improved, results.behaviors)):
        parts.append(f"{improved:,} improved")
    if doubtful := sum(map(deserves_a_look, results.behaviors)):
        parts.append(f"{count(doubtful, 'recording')} {'deserves' if doubtful == 1 else 'deserve'} a look")
    return ", ".join(parts)


def _suite_clause(results: Results) -> str:
    status = next((case.status for case in results.cases if case.id == SUITE), "pass")
    return f"the suite as a whole {OUTCOMES[status]}" if status in ATTENTION else ""


def _problem_clause(results: Results) -> str:
    titles = [one_line(one.title, _CLAUSE_LENGTH) for one in results.problems if one.kind == "run"]
    tests = len(results.problems) - len(titles)
    parts = [titles[0].rstrip(".") or "the run is incomplete"] if titles else []
    return "; ".join([*parts, f"{count(tests, 'other test')} failed"] if tests else parts)


def _edit_clause(results: Results) -> str:
    actions = Counter(edit.action for edit in results.edits)
    worse = sum(bool(edit.verdict and edit.verdict.status == "fail") for edit in results.edits)
    parts = [
        f"{count(actions['changed'], 'baseline')} changed" + (f" ({worse:,} for the worse)" if worse else ""),
        f"{count(actions['added'], 'baseline')} added",
        f"{count(actions['deleted'], 'baseline')} deleted",
        f"{count(actions['test removed'], 'test')} removed",
        f"{count(len(results.setting_changes), 'setting')} changed",
    ]
    return ", ".join(part for part in parts if not part.startswith("0 "))
