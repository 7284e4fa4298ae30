"""What went wrong, in the words of whatever noticed: harmful answers, failed assertions, a judge's reasons."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from behaviorci.core.results import Problem
from behaviorci.core.samples import DISTANCE, EXPECTED_ANSWERS, Sample, SignalSpec, valid, with_output
from behaviorci.core.verdicts import Change, Verdict
from behaviorci.report.plain import count, label, listing, number, one_line

_MOST_REASONS = 3  # For each signal. The HTML report has every sample's.
_MOST_NUMBERED = 12
_REASON_LENGTH = 400
# The message of a failed assertion starts with its file and line. One sample's reason may hold several.
_ASSERTION = re.compile(r"\S+\.py:\d+(?=: )")
_NEXT_ASSERTION = re.compile(rf"\n(?={_ASSERTION.pattern})")
_ERROR_MARK = "E  "  # pytest starts the lines of an exception with it.
_PYTEST_EXPLANATION = re.compile(r"(^|: )assert ")
_COUNTS = re.compile(
    r" \((?:baseline: )?\d+ of \d+[^()]*\)| in \d+ of \d+ samples|\b(?:all|\d+ of) \d+ (?=calls failed)"
)


def without_counts(reason: str) -> str:
    """The counts in a reason differ by chance between cases that have the same trouble."""
    return _COUNTS.sub("", reason)


def changes(case: Verdict) -> tuple[Change, ...]:
    """The signal that decided, and the others whose change was proved."""
    return (case.change, *case.grounds.others) if case.change else ()


def faults(case: Verdict) -> list[str]:
    """A line for each of the commonest faults among the samples of a case that did not pass."""
    if case.status == "pass":
        return []
    lines = list(_flaws(case))
    for spec in deciding_metrics(case):
        if spec.name in (EXPECTED_ANSWERS, DISTANCE):
            lines += _wrong_answers(case, spec)
        lines += _failed_checks(case, spec) if spec.kind == "rate" else _worst_scores(case, spec)
    return lines


def commonest_assertion(case: Verdict) -> str:
    """The place and message of the assertion that failed most, if that is what decided."""
    rates = [spec for spec in deciding_metrics(case)[:1] if spec.kind == "rate"]
    messages = [failure.most_common(1)[0][0] for spec in rates for failure in _failures(case, spec)]
    return messages[0] if messages and _ASSERTION.match(messages[0]) else ""


def cause_of(problem: Problem) -> str:
    """The one line of its details that says most: pytest's error, or else the last."""
    lines = problem.details.strip().splitlines()
    errors = (line.removeprefix(_ERROR_MARK) for line in lines if line.startswith(_ERROR_MARK))
    return one_line(next(errors, lines[-1] if lines else ""))


def deciding_metrics(case: Verdict) -> list[SignalSpec]:
    """The rates and scores behind the verdict. A broken `min_score` names its metric only in the reason."""
    specs = (
        {spec.name: spec for spec in case.basis.baseline.signals if spec.scored}
        if case.basis.baseline
        else {}
    )
    if case.change:
        return [specs[change.signal] for change in changes(case) if change.signal in specs]
    return [spec for name, spec in specs.items() if case.grounds.rule and f"{name} is " in case.reason]


def misses(sample: Sample, spec: SignalSpec) -> bool:
    """Whether a sample counts against a rate."""
    return sample.scores.get(spec.name) == (0 if spec.sign > 0 else 1)


def _flaws(case: Verdict) -> Iterator[str]:
    samples: dict[str, set[int]] = defaultdict(set)
    for change in changes(case):
        for flaw in change.flaws:
            samples[flaw.reason].add(flaw.sample + 1)
    ranked = sorted(samples.items(), key=lambda entry: -len(entry[1]))
    for reason, numbers in ranked[:_MOST_REASONS]:
        is_told, is_in_all = reason in without_counts(case.reason), len(numbers) >= case.samples
        if is_told and is_in_all:
            continue
        which = listing([str(place) for place in sorted(numbers)], _MOST_NUMBERED)
        subject = f"{'Sample' if len(numbers) == 1 else 'Samples'} {which} of {case.samples:,}"
        if is_told and len(ranked) == 1:
            yield f"Seen in {subject.lower()}"
        else:
            yield f"{'Every sample' if is_in_all else subject}: {one_line(reason, _REASON_LENGTH)}"
    if len(ranked) > _MOST_REASONS:
        yield f"… and {count(len(ranked) - _MOST_REASONS, 'other finding')}"


def _failures(case: Verdict, spec: SignalSpec) -> list[Counter[str]]:
    """For each check that failed, commonest first: its messages, with the samples that gave each."""
    checks: dict[str, Counter[str]] = defaultdict(Counter)
    for sample in valid(case.basis.draws):
        if misses(sample, spec) and (reason := sample.reasons.get(spec.name)):
            # Messages quote values that differ between samples, so an assertion is known by its line.
            for message in filter(None, _NEXT_ASSERTION.split(reason)):
                place = _ASSERTION.match(message)
                checks[place[0] if place else message][_without_diff(message)] += 1
    return sorted(checks.values(), key=lambda messages: -messages.total())


def _without_diff(message: str) -> str:
    """An assertion's own words and what it compared, on one line. pytest's diff would be unreadable there."""
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    last = next((place for place, line in enumerate(lines) if _PYTEST_EXPLANATION.search(line)), len(lines))
    return one_line(" · ".join(lines[: last + 1]), _REASON_LENGTH)


def _failed_checks(case: Verdict, spec: SignalSpec) -> Iterator[str]:
    failures = _failures(case, spec)
    for messages in failures[:_MOST_REASONS]:
        message, times = messages.most_common(1)[0]
        others = f" ({messages.total() - times:,} of them with other values)" if len(messages) > 1 else ""
        yield f"{messages.total():,} of {count(case.samples, 'sample')}: {message}{others}"
    if len(failures) > _MOST_REASONS:
        yield f"… and {count(len(failures) - _MOST_REASONS, 'rarer failure')}"


def _wrong_answers(case: Verdict, spec: SignalSpec) -> Iterator[str]:
    """For a bool or number that is held to `expected`, whose signal does not say what the app returned."""
    right = 1 if spec.kind == "rate" else 0
    wrong = (sample for sample in with_output(case.basis.draws) if sample.scores.get(spec.name) != right)
    for answer, times in Counter(one_line(str(sample.output)) for sample in wrong).most_common(1):
        yield f"{times:,} of {count(case.samples, 'sample')} returned {answer}"


def _worst_scores(case: Verdict, spec: SignalSpec) -> Iterator[str]:
    explained = [s for s in valid(case.basis.draws) if s.reasons.get(spec.name) and spec.name in s.scores]
    worst: dict[str, float] = {}
    for sample in sorted(explained, key=lambda sample: spec.sign * sample.scores[spec.name]):
        worst.setdefault(sample.reasons[spec.name], sample.scores[spec.name])
    # The reasons of samples that scored as usual would only praise the app.
    old = spec.values(case.basis.baseline.samples) if case.basis.baseline else []
    usual = sum(old) / max(len(old), 1)
    for place, (reason, score) in enumerate(list(worst.items())[:_MOST_REASONS]):
        if place == 0 or spec.sign * score < spec.sign * usual:
            yield f"{label(spec.name)} {number(score)}: {one_line(reason, _REASON_LENGTH)}"
