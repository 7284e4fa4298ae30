"""Draws one sample: calls the case, applies its guards and scores its output."""

import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from behaviorci.core.errors import BehaviorError
from behaviorci.core.samples import MAX_SCORE, OUTPUT, Kind, SignalSpec
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.guards import Breach
from behaviorci.sampling.invoking import Invoke
from behaviorci.sampling.measuring import measured
from behaviorci.sampling.metrics import Duration, Metric, PassRate, SemanticMatch, checked_polarity
from behaviorci.sampling.outputs import NotDataError, as_text, kind_of, plain

_OUR_CODE = str(Path(__file__).parent.parent)
_RETURN_SOMETHING = (
    "Return text, a bool, a number, JSON-like data or steps(...)."
    " A test that only asserts needs metrics=[PassRate()]."
)


@dataclass
class Draw:
    """A sample before it is redacted, with what is known about it beside its values."""

    output: Any = None
    scores: dict[SignalSpec, float] = field(default_factory=dict)
    kind: Kind | None = None  # Of the output, where that is compared.
    seconds: float = 0.0
    error: BaseException | None = None
    breaches: list[Breach] = field(default_factory=list)
    evidence: str = ""  # What broke a rule.
    misuse: str = ""  # A fault in the test that no further call would mend.


async def draw(definition: Definition, call: Callable[[], Any], invoke: Invoke) -> Draw:
    result = Draw()
    measures: list[tuple[SignalSpec, float]] = []
    token = measured.set(measures)
    try:
        await _fill(result, definition, call, invoke)
        for spec, value in measures:
            if any(spec.name == other.name and spec != other for other in result.scores):
                raise BehaviorError(f"The name {spec.name!r} is taken. Give measure() another")
            result.scores[spec] = _finite(spec.name, result.scores.get(spec, 0.0) + value)
    except BehaviorError as error:
        result.misuse = str(error)
    except Exception as error:
        if _ends_the_test(error):
            raise
        result.error = error
    finally:
        measured.reset(token)
    return result


def error_line(error: BaseException) -> str:
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def error_traceback(error: BaseException) -> str:
    """Without our own frames, which say nothing about the user's fault."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OUR_CODE)]
    return "".join(report.format())


async def _fill(result: Draw, definition: Definition, call: Callable[[], Any], invoke: Invoke) -> None:
    started = time.perf_counter()
    try:
        raw = await invoke(call)
    except BaseException as error:
        if not _is_failed_assertion(error):
            raise
        _miss(result, definition, error)
        return
    finally:
        result.seconds = time.perf_counter() - started
    try:
        result.output = plain(raw)
    except NotDataError as error:
        if definition.compares_output or definition.guards:
            result.breaches.append(
                Breach(f"it returned a {error}, which cannot be compared", _RETURN_SOMETHING, at_once=True)
            )
            return
    if definition.guards and (breaches := definition.guards.breaches(text := as_text(result.output))):
        result.breaches, result.evidence = breaches, text
        return
    if definition.compares_output:
        _classify(result, raw)
    for metric in definition.metrics:
        if isinstance(metric, Duration):
            _add_score(result, metric, result.seconds)
        elif not isinstance(metric, SemanticMatch):
            _add_score(result, metric, await invoke(partial(metric.score, raw, definition.expected)))


def _classify(result: Draw, raw: Any) -> None:
    if raw is None:
        result.breaches.append(Breach("it returned None", _RETURN_SOMETHING, at_once=True))
        return
    result.kind = kind_of(raw, result.output)
    if result.kind in ("rate", "score"):
        name = "pass rate" if result.kind == "rate" else "score"
        result.scores[SignalSpec(name, result.kind)] = _finite(OUTPUT, result.output)


def _miss(result: Draw, definition: Definition, error: BaseException) -> None:
    rates = [metric for metric in definition.metrics if isinstance(metric, PassRate)]
    for metric in rates:
        _add_score(result, metric, False)
    if not rates:
        advice = "If it may fail now and then, gate its rate with metrics=[PassRate()]."
        result.breaches, result.evidence = [Breach("an assertion failed", advice)], error_traceback(error)


def _add_score(result: Draw, metric: Metric, value: Any) -> None:
    value = value.item() if hasattr(type(value), "item") else value  # A NumPy scalar.
    is_rate = metric.kind == "boolean" or (metric.kind is None and isinstance(value, bool))
    score = _finite(metric.name, value)
    if is_rate and score not in (0, 1):
        raise BehaviorError(
            f'The metric {metric.name} is boolean but gave {value!r}. Set its kind to "numeric"'
        )
    result.scores[
        SignalSpec(metric.name, "rate" if is_rate else "score", checked_polarity(metric.polarity))
    ] = score


def _finite(name: str, value: Any) -> float:
    if value is None or not abs(score := float(value)) <= MAX_SCORE:
        raise ValueError(f"{name} is {value}, not a finite number")
    return score


def _is_failed_assertion(error: BaseException) -> bool:
    pytest = sys.modules.get("pytest")
    if pytest is None or type(error) is not pytest.fail.Exception:
        return isinstance(error, AssertionError)
    # pytest-timeout fails the test in the same way, and means all of it.
    frames = traceback.walk_tb(error.__traceback__)
    return not any(frame.f_globals.get("__name__") == "pytest_timeout" for frame, _ in frames)


def _ends_the_test(error: Exception) -> bool:
    """unittest's skip, pytest.exit() and quitting the debugger are plain exceptions."""
    return any(kind.__name__ in ("SkipTest", "Exit", "BdbQuit") for kind in type(error).__mro__)
