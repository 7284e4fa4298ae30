"""Every sample of a case, with equal ones joined and the harmful ones marked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from behaviorci.core.samples import Sample, SignalSpec, with_output
from behaviorci.core.verdicts import Verdict
from behaviorci.report.diff import as_text
from behaviorci.report.faults import changes, deciding_metrics, misses
from behaviorci.report.plain import count, label, number, printable

# Several pages of text. The results file has the rest of a longer output.
_LONGEST = 20_000


@dataclass(frozen=True)
class ListedAnswer:
    text: str
    times: int
    errored: bool
    faults: tuple[str, ...]  # Why it counts against the case.
    remarks: tuple[str, ...]  # Its scores, and what a judge said where that is no fault.


def baseline_answers(case: Verdict) -> list[ListedAnswer]:
    samples = case.basis.baseline.samples if case.basis.baseline else ()
    return _joined(samples, [()] * len(samples))


def new_answers(case: Verdict) -> list[ListedAnswer]:
    """The harmful ones come first. In a pass none is marked, since the odd one there is noise."""
    draws = case.basis.draws
    if case.status == "pass":
        return _joined(draws, [()] * len(draws))
    # A flaw counts its place among the samples that have an output.
    places = [place for place, sample in enumerate(draws) if with_output([sample])]
    flaws: dict[int, list[str]] = defaultdict(list)
    for flaw in (flaw for change in changes(case) for flaw in change.flaws):
        if 0 <= flaw.sample < len(places):
            flaws[places[flaw.sample]].append(flaw.reason)
    old = case.basis.baseline.samples if case.basis.baseline else ()
    metrics = [(spec, _worst(spec, old)) for spec in deciding_metrics(case)]
    faults = [(*flaws[place], *_score_faults(sample, metrics)) for place, sample in enumerate(draws)]
    return _joined(draws, faults)


def _worst(spec: SignalSpec, samples: Sequence[Sample]) -> float:
    return min(spec.values(samples), key=lambda value: spec.sign * value)


def _score_faults(sample: Sample, metrics: Sequence[tuple[SignalSpec, float]]) -> Iterator[str]:
    """Each metric comes with its worst score in the baseline."""
    for spec, worst_before in metrics:
        if spec.name not in sample.scores:
            continue
        why = sample.reasons.get(spec.name)
        if spec.kind == "rate" and misses(sample, spec):
            yield why or f"counts against {spec.name}"
        elif spec.kind == "score" and spec.sign * sample.scores[spec.name] < spec.sign * worst_before:
            yield f"{spec.name} is worse than in any sample of the baseline" + (f": {why}" if why else "")
    # A reason that belongs to no score is a guard's.
    yield from (why for name, why in sample.reasons.items() if name not in sample.scores)


def _joined(samples: Sequence[Sample], faults: Sequence[tuple[str, ...]]) -> list[ListedAnswer]:
    alike: dict[tuple[str, bool, tuple[str, ...], tuple[str, ...]], list[Sample]] = defaultdict(list)
    for sample, found in zip(samples, faults, strict=True):
        said = tuple(
            f"{name}: {why}"
            for name, why in sample.reasons.items()
            if not any(why in fault for fault in found)
        )
        alike[_text(sample), sample.error is not None, tuple(dict.fromkeys(found)), said].append(sample)
    answers = [
        ListedAnswer(
            _shown(text), len(same), errored, tuple(map(_shown, found)), (*_scores(same), *map(_shown, said))
        )
        for (text, errored, found, said), same in alike.items()
    ]
    return sorted(answers, key=lambda answer: (not answer.faults, not answer.errored, -answer.times))


def _text(sample: Sample) -> str:
    if sample.error is not None:
        return sample.error
    return "(no output)" if sample.output is None else as_text(sample.output) or "(empty)"


def _shown(text: str) -> str:
    if len(text) > _LONGEST:
        text = f"{text[:_LONGEST]}… and {count(len(text) - _LONGEST, 'more character')} in the results file"
    return printable(text)


def _scores(samples: Sequence[Sample]) -> Iterator[str]:
    for name in samples[0].scores:
        values = [sample.scores[name] for sample in samples if name in sample.scores]
        if values == [sample.output for sample in samples]:
            continue  # The test returned the score itself, which is shown already.
        low, high = number(min(values)), number(max(values))
        yield f"{label(name)} {low}" if low == high else f"{label(name)} {low} to {high}"
