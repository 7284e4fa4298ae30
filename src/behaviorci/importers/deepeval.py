"""DeepEval's test runs. Its files spell fields in camelCase, and its objects in snake_case."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import parse_json, read_text
from behaviorci.core.samples import HIGHER_BETTER, LOWER_BETTER, Polarity
from behaviorci.importers.fields import entries, field, naming_damage, text
from behaviorci.importers.run import Row, Run, as_score

_SPAN_LISTS = ("baseSpans", "agentSpans", "llmSpans", "retrieverSpans", "toolSpans")


def scores_from_deepeval(results: Any, metric: str | None = None) -> list[float]:
    """A metric's score for each test case that has it; NaN where it errored.

    `results` is what `evaluate()` returned, its list of test results, a test run's JSON, or that file's path.
    """
    if not isinstance(results, str | os.PathLike):
        return deepeval_run(results, "the DeepEval results").scores(metric)
    path = Path(results)
    return deepeval_run(parse_json(read_text(path), str(path)), str(path)).scores(metric)


def deepeval_run(results: object, source: str, id_field: str | None = None) -> Run:
    """Cases are known by their input, since DeepEval's own names are positions."""
    rows: list[Row] = []
    polarities: dict[str, Polarity] = {}
    with naming_damage(source):
        for position, case in enumerate(_test_cases(results), 1):
            prompt = _prompt(case)
            case_id = text(case, id_field) if id_field else prompt or text(case, "name") or str(position)
            if not case_id:
                raise BehaviorError(f"Test case {position} in {source} has no field {id_field!r}.")
            row = Row(case_id, {}, prompt)
            rows.append(row)
            for name, outcome in _outcomes(case):
                if name in row.scores:  # A component that ran again.
                    row = Row(case_id, {}, prompt)
                    rows.append(row)
                error = text(outcome, "error")
                row.scores[name] = math.nan if error else as_score(field(outcome, "score"))
                row.error = row.error or error
                if polarity := _polarity(outcome, row.scores[name]):
                    polarities[name] = polarity
    return Run(source, rows, polarities=polarities)


def _test_cases(results: object) -> Sequence[Any]:
    if isinstance(results, list | tuple):
        cases = list(results)
    else:
        run = field(results, "testRunData") or results
        cases = [
            *entries(run, "testCases", "test_cases", "test_results"),
            *entries(run, "conversationalTestCases", "conversational_test_cases"),
        ]
    # Concurrent cases are listed as they finish.
    places = [field(case, "order", "index") for case in cases]
    if all(isinstance(place, int) for place in places):
        return [cases[index] for index in sorted(range(len(cases)), key=places.__getitem__)]
    return cases


def _prompt(case: object) -> str:
    turns = entries(case, "turns")
    return text(case, "input", "scenario") or (text(turns[0], "content") if turns else "")


def _outcomes(case: object) -> Iterator[tuple[str, object]]:
    """The case's own metrics, then those of the components in its trace."""
    trace = field(case, "trace")
    for outcome in entries(case, "metricsData", "metrics_data") or entries(trace, "metricsData"):
        yield text(outcome, "name"), outcome
    for spans in _SPAN_LISTS if trace else ():
        for span in entries(trace, spans):
            for outcome in entries(span, "metricsData"):
                yield f"{text(outcome, 'name')} ({text(span, 'name')})", outcome


def _polarity(outcome: object, score: float) -> Polarity | None:
    """Which side of the threshold passes. Releases of DeepEval differ on it, so names do not tell."""
    threshold, success = as_score(field(outcome, "threshold")), field(outcome, "success")
    if not isinstance(success, bool) or not (score < threshold or score > threshold):
        return None
    return HIGHER_BETTER if success == (score > threshold) else LOWER_BETTER
