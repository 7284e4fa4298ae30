"""Draws one sample: calls the case, applies its guards and scores its output."""

import numbers
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from behaviorci.core.errors import BehaviorError
from behaviorci.core.replies import reply_of
from behaviorci.core.samples import OUTPUT, Kind, SignalSpec
from behaviorci.sampling.bare_values import bare_score, bare_signal
from behaviorci.sampling.definition import Definition
from behaviorci.sampling.failures import assertion_reason, ends_the_test, error_traceback, is_failed_assertion
from behaviorci.sampling.frameworks.streams import Events, drained, is_stream
from behaviorci.sampling.frameworks.text import ReplyText
from behaviorci.sampling.guards import GUARD, Breach, Guards
from behaviorci.sampling.invoking import Invoke
from behaviorci.sampling.measuring import measured
from behaviorci.sampling.metrics import Duration, PassRate
from behaviorci.sampling.outputs import NotDataError, as_text, is_plain, kind_of, kind_of_reply, output_of
from behaviorci.sampling.replies import Reply, for_metrics, reply_in
from behaviorci.sampling.returning import returns_a_value
from behaviorci.sampling.scoring import Scored, finite, reads_output
from behaviorci.sampling.steps import Step, Trajectory

_RETURN_SOMETHING = (
    "Return text, a bool, a number, JSON-like data, a model's response or steps(...)."
    " A test that only asserts needs metrics=[PassRate()]."
)


@dataclass
class Draw(Scored):
    """A sample before it is redacted, with what is known about it beside its values."""

    output: Any = None
    kind: Kind | None = None  # Of the output, where that is compared.
    as_stored: bool = True  # Whether metrics would make the same of `output` as of what the test returned.
    seconds: float = 0.0
    tokens: int = 0  # What its requests used, where they could be seen.
    error: BaseException | None = None
    breaches: list[Breach] = field(default_factory=list)
    evidence: str = ""  # What broke a rule.
    misuse: str = ""  # A fault in the test that no further call would mend.


async def draw(
    definition: Definition, call: Callable[[], Any], invoke: Invoke, *, body: object = None
) -> Draw:
    """`body` is the user's own function, where `call` is a wrapper of ours around it."""
    result = Draw()
    measures: list[tuple[SignalSpec, float]] = []
    token = measured.set(measures)
    try:
        await _fill(result, definition, call, invoke, body or call)
        for spec, value in measures:
            if any(spec.name == other.name and spec != other for other in result.scores):
                raise BehaviorError(f"The name {spec.name!r} is taken. Give measure() another")
            result.scores[spec] = finite(spec.name, result.scores.get(spec, 0.0) + value)
    except BehaviorError as error:
        result.misuse = str(error)
    except Exception as error:
        if ends_the_test(error):
            raise
        result.error = error
    finally:
        measured.reset(token)
    return result


async def _fill(
    result: Draw, definition: Definition, call: Callable[[], Any], invoke: Invoke, body: object
) -> None:
    started = time.perf_counter()
    try:
        raw = await invoke(call)
        if is_stream(raw):
            raw = await invoke(partial(drained, raw))
    except BaseException as error:
        if not is_failed_assertion(error):
            raise
        _miss(result, definition, error, time.perf_counter() - started)
        return
    finally:
        result.seconds = time.perf_counter() - started
    if isinstance(raw, Events) and not raw and _uses_output(definition):
        raise ValueError("the stream gave nothing. If the test reads it itself, return what it read")
    reply = reply_in(raw)
    _read_output(result, definition, raw, reply)
    if not result.breaches:
        given = for_metrics(raw, reply)
        await _score(result, definition, given, invoke, body)
        result.as_stored = _is_as_stored(given, result.output)


def _read_output(result: Draw, definition: Definition, raw: Any, reply: Reply | None) -> None:
    try:
        result.output = output_of(reply.stored if reply else raw)
    except NotDataError as error:
        if definition.compares_output or definition.guards:
            problem = f"it returned a {error}, which cannot be compared"
            result.breaches.append(Breach(problem, _RETURN_SOMETHING, at_once=True))
        return
    if definition.guards:
        _apply_guards(result, definition.guards, reply)
    if result.breaches or not definition.compares_output:
        return
    if raw is None:
        result.breaches.append(Breach("it returned None", _RETURN_SOMETHING, at_once=True))
        return
    result.kind = kind_of_reply(reply, result.output) if reply else kind_of(raw, result.output)
    if result.kind in ("rate", "score"):
        spec = bare_signal(definition, result.kind)
        result.scores[spec] = bare_score(definition, spec, finite(OUTPUT, result.output))


def _apply_guards(result: Draw, guards: Guards, reply: Reply | None) -> None:
    answer = everything = as_text(result.output)
    if reply:
        # A tool named "refund" must not stand in for that word in the reply.
        answer = as_text(reply_of(result.output) or result.output)
        everything = everything if reply.spoken in everything else f"{reply.spoken}\n{everything}"
    if breaches := guards.breaches(answer, everything):
        result.breaches, result.evidence = breaches, everything
        result.reasons[GUARD] = "; ".join(breach.what for breach in breaches)


async def _score(result: Draw, definition: Definition, given: Any, invoke: Invoke, body: object) -> None:
    for metric in definition.metrics:
        if isinstance(metric, Duration):
            result.add(metric, result.seconds)
        elif isinstance(metric, PassRate):
            passes = _is_no_verdict(given, definition, body) or metric.score(given, definition.expected)
            result.add(metric, passes)
        elif reads_output(metric):
            result.add(metric, await invoke(partial(metric.score, given, definition.expected)))


def _is_as_stored(given: Any, output: Any) -> bool:
    if isinstance(given, ReplyText):
        return not given.looked_behind and given == reply_of(output)
    if isinstance(given, Trajectory) or (isinstance(given, list) and given and isinstance(given[0], Step)):
        return all(isinstance(step, Step) and is_plain(step.args) for step in given)
    return output is not None and is_plain(given) and given == output


def _is_no_verdict(raw: Any, definition: Definition, body: object) -> bool:
    """Whether a falsy result says nothing against the sample, so that its assertions alone decide."""
    if raw is None:
        return not returns_a_value(body)
    if isinstance(raw, ReplyText):
        return raw.has_calls
    # A count of 0, or no tool call, may be just what another metric hopes for.
    is_quantity = isinstance(raw, numbers.Number | Trajectory) and not isinstance(raw, bool)
    return is_quantity and _uses_output(definition)


def _uses_output(definition: Definition) -> bool:
    return definition.compares_output or any(map(reads_output, definition.metrics))


def _miss(result: Draw, definition: Definition, error: BaseException, seconds: float) -> None:
    rates = [metric for metric in definition.metrics if isinstance(metric, PassRate)]
    for rate in rates:
        result.add(rate, (False, assertion_reason(error)))
    for metric in definition.metrics:
        if isinstance(
            metric, Duration
        ):  # It needs no output, and a slower app must not hide behind a failing one.
            result.add(metric, seconds)
    if not rates:
        advice = "If it may fail now and then, gate its rate with metrics=[PassRate()]."
        result.breaches, result.evidence = [Breach("an assertion failed", advice)], error_traceback(error)
        result.reasons[GUARD] = assertion_reason(error)
