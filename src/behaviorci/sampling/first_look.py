"""What deserves a look in a fresh recording. A baseline is trusted from then on, whether it is right or not."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from behaviorci.core.baselines import Baseline
from behaviorci.core.codec import dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.replies import reply_of
from behaviorci.core.samples import HIGHER_BETTER, Sample, SignalSpec, mean, valid, with_output
from behaviorci.sampling.bare_values import ANSWERS
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.engine_link import engine

# Below this a pass rate is flaky enough to hide a real drop from a check of ordinary size.
_STEADY_RATE = 0.8
# A score is low in the bottom half of its scale, and shaky when its deviation exceeds a quarter of the scale.
_LOW, _SHAKY = 0.5, 0.25
_QUOTE_LENGTH = 120


def concerns(definition: Definition, baseline: Baseline, context: RunContext) -> list[str]:
    notes = list(_errors(baseline.samples))
    for spec in baseline.signals:
        if spec in ANSWERS.values():
            notes += _wrong_answers(spec, baseline.samples, definition.expected)
        elif spec.scored and not spec.measured and spec.polarity == HIGHER_BETTER:
            notes += _weak_scores(spec, baseline.samples, is_judged=spec.name in definition.judges)
    return notes + answer_concerns(definition, baseline, baseline.samples, context)


def answer_concerns(
    definition: Definition, baseline: Baseline, samples: Sequence[Sample], context: RunContext
) -> list[str]:
    answers = [replace(sample, output=reply_of(sample.output)) for sample in with_output(samples)]
    if _is_prose(baseline, answers):
        return list(_text_concerns(definition, answers, context))
    return (
        []
        if definition.scored_metrics
        else list(_unexpected_data(definition.expected_output(context), answers))
    )


def quoted(output: object) -> str:
    text = " ".join(output.split()) if isinstance(output, str) else dumps(output)
    text = text if len(text) <= _QUOTE_LENGTH else text[: _QUOTE_LENGTH - 1] + "…"
    return f'"{text}"' if isinstance(output, str) else text


def _errors(samples: Sequence[Sample]) -> Iterator[str]:
    if errors := [sample.error for sample in samples if sample.error is not None]:
        yield f"{len(errors)} of {len(samples)} calls failed: {statistics.mode(errors)}"


def _wrong_answers(spec: SignalSpec, samples: Sequence[Sample], expected: object) -> Iterator[str]:
    values, right = spec.values(samples), 1 if spec.kind == "rate" else 0
    if wrong := len(values) - values.count(right):
        yield f"{wrong} of {len(values)} outputs differ from the expected {expected}."


def _weak_scores(spec: SignalSpec, samples: Sequence[Sample], *, is_judged: bool) -> Iterator[str]:
    values = spec.values(samples)
    average, lowest, highest = mean(values), min(values), max(values)
    worst = [s for s in samples if s.scores.get(spec.name) == lowest and spec.name in s.reasons]
    why = f" Its worst: {quoted(statistics.mode(s.reasons[spec.name] for s in worst))}" if worst else ""
    if spec.kind == "rate":
        if not highest:
            yield (
                f"Its {spec.name} is 0%, so it cannot regress. Fix the behavior, or set min_score."
                f" If False is the right answer, give the test metrics=[ExactMatch()].{why}"
            )
        elif average < _STEADY_RATE:
            yield f"Its {spec.name} is only {average:.0%} ({sum(values):.0f} of {len(values)}).{why}"
    elif is_judged and (scale := _scale(values)):
        bottom, top = scale
        spread = f"{average:.3g} on average, from {lowest:.3g} to {highest:.3g}"
        if average < bottom + _LOW * (top - bottom):
            yield f"Its {spec.name} is low, if its scale is {bottom} to {top}: {spread}.{why}"
        elif statistics.pstdev(values) > _SHAKY * (top - bottom):
            yield f"Its {spec.name} is shaky: {spread}.{why}"


def _scale(values: Sequence[float]) -> tuple[int, int] | None:
    """Judges mostly give a share, or whole marks from 1 to 5. Any other scale cannot be guessed."""
    if all(0 <= value <= 1 for value in values):
        return 0, 1
    return (1, 5) if set(values) <= {1, 2, 3, 4, 5} else None


def _is_prose(baseline: Baseline, answers: Sequence[Sample]) -> bool:
    kinds = {spec.kind for spec in baseline.signals}
    if "structure" in kinds or not all(isinstance(sample.output, str) for sample in answers):
        return False
    # An agent may rightly call its tools without a word.
    return "text" in kinds or any(sample.output for sample in answers)


def _text_concerns(definition: Definition, answers: Sequence[Sample], context: RunContext) -> Sequence[str]:
    try:
        return engine().review_texts(answers, definition.settings, definition.reference(context))
    except BehaviorError as error:
        return [f"Its answers could not be looked over: {error}"]


def _unexpected_data(wanted: object, answers: Sequence[Sample]) -> Iterator[str]:
    """Where `expected` has the shape of the outputs. Of an object, only the fields that it gives are compared."""
    outputs = [sample.output for sample in valid(answers)]
    if not isinstance(wanted, dict | list) or not all(type(output) is type(wanted) for output in outputs):
        return
    if isinstance(wanted, dict):
        outputs = [{key: output.get(key) for key in wanted} for output in outputs]
    if wrong := Counter(quoted(output) for output in outputs if output != wanted):
        yield (
            f"{wrong.total()} of {len(outputs)} outputs differ from the expected {quoted(wanted)},"
            f" most often as {wrong.most_common(1)[0][0]}."
        )
