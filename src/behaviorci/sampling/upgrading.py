"""Reads a baseline's outputs as they would be stored today, so that both sides of a check have one form."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence

from behaviorci.core.baselines import Baseline
from behaviorci.core.codec import dumps
from behaviorci.core.samples import Kind, Sample
from behaviorci.sampling.frameworks.shapes import MARKS
from behaviorci.sampling.outputs import kind_of_reply, output_of, strings_in, with_strings
from behaviorci.sampling.places import Places, former_root
from behaviorci.sampling.replies import reply_in

_HOLDS_TEXT = (str, list, dict)
_FRAMEWORK_KEY = re.compile(f'"(?:{"|".join(sorted(MARKS))})":')


def upgraded(baseline: Baseline, current: Sequence[Sample], places: Places) -> Baseline:
    """`current` are the samples that it is about to be compared with."""
    stored = _outputs_as_json(baseline)
    if _FRAMEWORK_KEY.search(stored):
        baseline = _unwrapped(baseline)
    if not _may_hold_paths(stored):
        return baseline
    baseline = _without_paths(baseline, places)
    if root := former_root(_texts(baseline.samples), _texts(current)):
        baseline = _without_paths(baseline, Places(root))
    return baseline


def is_up_to_date(baseline: Baseline) -> bool:
    """Most baselines need nothing done, whatever they are compared with, and one search of their JSON tells."""
    stored = _outputs_as_json(baseline)
    return not (_FRAMEWORK_KEY.search(stored) or _may_hold_paths(stored))


def with_output_kind(baseline: Baseline, kind: Kind) -> Baseline:
    signals = tuple(
        spec if spec.scored else dataclasses.replace(spec, kind=kind) for spec in baseline.signals
    )
    return baseline if signals == baseline.signals else dataclasses.replace(baseline, signals=signals)


def _outputs_as_json(baseline: Baseline) -> str:
    outputs = [sample.output for sample in baseline.samples if isinstance(sample.output, _HOLDS_TEXT)]
    return dumps(outputs) if outputs else ""


def _may_hold_paths(stored: str) -> bool:
    return "/" in stored or "\\\\" in stored


def _unwrapped(baseline: Baseline) -> Baseline:
    """The first format stored a framework's object with all its fields."""
    samples = tuple(
        dataclasses.replace(sample, output=output_of(sample.output)) for sample in baseline.samples
    )
    if samples == baseline.samples:
        return baseline
    kinds: Counter[Kind] = Counter()
    for old, new in zip(baseline.samples, samples, strict=True):
        if reply := reply_in(old.output):
            kinds[kind_of_reply(reply, new.output)] += 1
    baseline = dataclasses.replace(baseline, samples=samples)
    if not kinds:
        return baseline
    return with_output_kind(baseline, "trajectory" if "trajectory" in kinds else kinds.most_common(1)[0][0])


def _without_paths(baseline: Baseline, places: Places) -> Baseline:
    if all(places.text(text) == text for text in _texts(baseline.samples)):
        return baseline
    samples = (dataclasses.replace(s, output=with_strings(s.output, places.text)) for s in baseline.samples)
    return dataclasses.replace(baseline, samples=tuple(samples))


def _texts(samples: Sequence[Sample]) -> set[str]:
    return {text for sample in samples for text in strings_in(sample.output, keys=True)}
