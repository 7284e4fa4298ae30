"""A case as its author defined it, and the fingerprint that ties a baseline to that definition."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from behaviorci.core.codec import digest, dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import SUITE
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.guards import Guards
from behaviorci.sampling.metrics import Metric, SemanticMatch
from behaviorci.sampling.outputs import NotDataError, plain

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

    def __post_init__(self) -> None:
        checked_id(self.id)
        for metric in self.metrics:
            if metric.needs_expected and self.expected is None and "expected" not in self.parameters:
                raise BehaviorError(f"{self.id}: {type(metric).__name__} needs expected=... to compare with.")
        if self.settings.samples and not all(isinstance(metric, SemanticMatch) for metric in self.metrics):
            raise BehaviorError(
                f"{self.id}: samples=N compares text and takes no metrics. Use n=N with metrics."
            )

    @property
    def compares_output(self) -> bool:
        return not self.metrics or any(isinstance(metric, SemanticMatch) for metric in self.metrics)

    def fingerprint(self, context: RunContext) -> dict[str, str]:
        scored = (metric for metric in self.metrics if not isinstance(metric, SemanticMatch))
        metrics = sorted(
            [metric.name, str(metric.kind), metric.polarity, *metric.options()] for metric in scored
        )
        parts = {
            "parameter values": dict(sorted(self.parameters.items())) or None,
            "metrics": [*metrics, self.compares_output] if metrics else None,
            "expected value": describe(self.expected, with_state=True),
        }
        return {
            name: digest(context.portable(dumps(part))) for name, part in parts.items() if part is not None
        }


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

    if isinstance(value, float):
        return repr(float(value))
    if isinstance(value, Mapping):
        return sorted(([inner(key), inner(entry)] for key, entry in value.items()), key=dumps)
    if isinstance(value, str):
        return "".join((value, ""))
    if isinstance(value, list | tuple):
        return [inner(entry) for entry in value]
    if is_dataclass(value) and not isinstance(value, type):
        return inner({entry.name: getattr(value, entry.name) for entry in fields(value)})
    if isinstance(value, bytes):
        return digest(value.hex())
    if isinstance(value, re.Pattern):
        return [inner(value.pattern), value.flags]
    try:
        return plain(value)
    except (NotDataError, ValueError):
        name = getattr(value, "__qualname__", type(value).__qualname__)
    if not with_state or isinstance(value, type):
        return str(name)
    if inspect.isfunction(value):
        code, closure = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        literals = [constant for constant in code.co_consts if isinstance(constant, str | float)]
        return [name, inner(literals), list(code.co_names), inner(closure), inner(value.__defaults__)]
    state = {key: entry for key, entry in getattr(value, "__dict__", {}).items() if not key.startswith("_")}
    return [str(name), inner(state)]
