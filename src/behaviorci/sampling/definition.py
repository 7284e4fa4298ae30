"""A case as its author defined it, and the fingerprint that ties a baseline to that definition."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from behaviorci.core.codec import digest, dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.fingerprints import EXPECTED, EXPECTED_VALUE, METRICS, PARAMETERS
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import SUITE
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.guards import Guards
from behaviorci.sampling.judges import judge_hash
from behaviorci.sampling.metrics import Metric, SemanticMatch
from behaviorci.sampling.outputs import NotDataError, encodable, plain

_DEEPEST_OBJECT = 8


@dataclass(frozen=True)
class Definition:
    id: str
    settings: Settings
    metrics: tuple[Metric, ...] = ()
    expected: Any = None
    guards: Guards = field(default_factory=Guards)
    parameters: Mapping[str, Any] = field(default_factory=dict)  # Each as `describe` gives it.
    test_file: str = ""
    id_spells_values: bool = False  # pytest made the id of its parameters' whole values.
    id_in_pytest: str = ""  # Where that is a name other than the id under which it was recorded.
    ignores_expected: bool = False  # Neither the test nor a metric compares with `expected`.
    judges: Mapping[str, str] = field(init=False)  # A hash of each of `scored_metrics`, by its name.

    def __post_init__(self) -> None:
        checked_id(self.id)
        object.__setattr__(
            self, "judges", {metric.name: judge_hash(metric) for metric in self.scored_metrics}
        )
        for metric in self.metrics:
            if metric.needs_expected and self.expected is None and EXPECTED not in self.parameters:
                raise BehaviorError(f"{self.id}: {type(metric).__name__} needs expected=... to compare with.")
        if self.settings.samples and not all(isinstance(metric, SemanticMatch) for metric in self.metrics):
            raise BehaviorError(
                f"{self.id}: samples=N compares text and takes no metrics. Use n=N with metrics."
            )

    @property
    def compares_output(self) -> bool:
        return not self.metrics or any(isinstance(metric, SemanticMatch) for metric in self.metrics)

    @property
    def scored_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if not isinstance(metric, SemanticMatch)]

    @property
    def expects_parameter(self) -> bool:
        """Whether a parameter named "expected", if there is one, is the case's expected value."""
        described = describe(self.expected, with_state=True)
        return bool(self.parameters.get(EXPECTED, described) == described)

    def reference(self, context: RunContext) -> str:
        """The text that the output should agree with. Metrics alone may take `expected` for a question."""
        is_reference = isinstance(self.expected, str) and self.compares_output
        return context.redactor.text(encodable(self.expected)) if is_reference else ""

    def expected_output(self, context: RunContext) -> Any:
        """`expected` as plain JSON, where it is text, a list or an object that the output could equal."""
        if self.expected is None or not self.compares_output:
            return None
        try:
            expected = plain(self.expected)
        except (NotDataError, BehaviorError):
            return None
        return context.redactor.json(expected) if isinstance(expected, str | dict | list) else None

    def fingerprint(self, context: RunContext) -> dict[str, str]:
        metrics = sorted(
            [metric.name, str(metric.kind), metric.polarity, *metric.options()]
            for metric in self.scored_metrics
        )
        parts = {
            PARAMETERS: parameters_hash(self.parameters, context),
            METRICS: _hash([*metrics, self.compares_output], context) if metrics else "",
            EXPECTED_VALUE: ""
            if self.expected is None
            else _hash(describe(self.expected, with_state=True), context),
        }
        return {name: part for name, part in parts.items() if part}

    def parameter_hashes(self, context: RunContext) -> dict[str, str]:
        return {name: _hash(value, context) for name, value in self.parameters.items()}


def parameters_hash(parameters: Mapping[str, Any], context: RunContext) -> str:
    return _hash(dict(sorted(parameters.items())), context) if parameters else ""


def _hash(described: Any, context: RunContext) -> str:
    return digest(context.portable(dumps(described)))


def checked_id(case_id: object) -> str:
    if not isinstance(case_id, str) or not case_id.strip() or case_id.startswith(SUITE):
        raise BehaviorError(
            f'{case_id!r} cannot be an id. Give a name of your own, as in @behavior("refund_policy").'
        )
    return case_id


def describe(value: Any, *, with_state: bool, depth: int = 0) -> Any:
    """JSON that is the same for the same value on any machine.

    An object that is not data stands for its type, and `with_state` for its public attributes or source too.
    """

    def inner(entry: Any) -> Any:
        return describe(entry, with_state=with_state, depth=depth + 1) if depth < _DEEPEST_OBJECT else None

    if isinstance(value, Mapping):
        return sorted(([inner(key), inner(entry)] for key, entry in value.items()), key=dumps)
    if isinstance(value, list | tuple):
        return [inner(entry) for entry in value]
    if is_dataclass(value) and not isinstance(value, type):
        return inner({entry.name: getattr(value, entry.name) for entry in fields(value)})
    if isinstance(value, re.Pattern):
        return [inner(value.pattern), value.flags]
    try:
        return _described_data(value)
    except (NotDataError, ValueError):
        name = str(getattr(value, "__qualname__", type(value).__qualname__))
    return [name, *_state(value, inner)] if with_state and not isinstance(value, type) else name


def _described_data(value: Any) -> Any:
    if isinstance(value, float):
        return repr(float(value))
    if isinstance(value, str):
        return str.__str__(value)
    return digest(value.hex()) if isinstance(value, bytes) else plain(value)


def _state(value: Any, inner: Callable[[Any], Any]) -> list[Any]:
    if inspect.isfunction(value):
        code, closure = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        literals = [constant for constant in code.co_consts if isinstance(constant, str | float)]
        return [inner(literals), list(code.co_names), inner(closure), inner(value.__defaults__)]
    attributes = getattr(value, "__dict__", {})
    return [inner({key: entry for key, entry in attributes.items() if not key.startswith("_")})]
