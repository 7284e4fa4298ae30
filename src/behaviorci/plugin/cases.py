"""Turns a collected test into a case."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from types import FunctionType
from typing import Any

import pytest

from behaviorci.core.baselines import BASELINE_FOLDER, file_name
from behaviorci.core.codec import digest, dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.fingerprints import EXPECTED
from behaviorci.core.secrets import secrets_in_argument
from behaviorci.core.settings import Settings
from behaviorci.core.verdicts import Source
from behaviorci.plugin.decorator import Behavior
from behaviorci.plugin.internals import fixtures_may_read
from behaviorci.sampling.context import RunContext
from behaviorci.sampling.definition import Definition, describe
from behaviorci.sampling.outputs import NotDataError, plain
from behaviorci.sampling.returning import reads_parameter

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+|(?<= id=')\d+")


@dataclass(frozen=True)
class PytestCase:
    behavior: Behavior
    definition: Definition
    path: Path  # Of its group of baselines.
    source: Source
    context: RunContext  # Knows the secrets among its parameters.
    numbered: frozenset[str]  # The parameters that its id says nothing about.
    opaque: frozenset[str]  # The parameters that are not data.

    @property
    def known_by_id(self) -> bool:
        """Whether only its id tells some parameter from other objects of the same type."""
        return bool(self.opaque - self.numbered)


def behavior_of(item: pytest.Item) -> Behavior | None:
    marks = [mark.args[0] for mark in item.iter_markers("behavior") if mark.args]
    if marks and (len(marks) > 1 or not isinstance(marks[0], Behavior)):
        raise BehaviorError("Put one @behavior(...), imported from behaviorci, on a test.")
    return marks[0] if marks else None


def source_of(item: pytest.Item, context: RunContext) -> Source:
    return Source(
        context.relative(item.path), (item.location[1] or 0) + 1, context.redactor.text(item.nodeid)
    )


def case_of(item: pytest.Item, behavior: Behavior, settings: Settings, context: RunContext) -> PytestCase:
    callspec = getattr(item, "callspec", None)
    values: dict[str, Any] = callspec.params if callspec else {}
    given_id: str = callspec.id if callspec else ""
    secrets = tuple(
        secret
        for name, value in values.items()
        for secret in secrets_in_argument(name, value, is_fixture=False)
    )
    if secrets:
        context = replace(context, redactor=context.redactor.knowing(secrets))
    has_address = bool(_ADDRESS.search(given_id))
    unnamed = {name for name, value in values.items() if has_address or _is_positional(given_id, name, value)}
    parameters = {name: describe(value, with_state=name in unnamed) for name, value in values.items()}
    parameter_id = context.portable(_ADDRESS.sub("", given_id))
    if has_address:
        parameter_id += f"-{digest(context.portable(dumps(parameters)), 6)}"
    source = source_of(item, context)
    definition = Definition(
        f"{behavior.id}[{parameter_id}]" if callspec else behavior.id,
        settings,
        behavior.metrics,
        values.get(EXPECTED) if behavior.expected is None else behavior.expected,
        behavior.guards,
        parameters,
        source.path,
        id_spells_values=bool(values) and given_id == _spelled_out(values),
        ignores_expected=_ignores_expected(item, behavior, values),
    )
    path = context.root / BASELINE_FOLDER / file_name(behavior.id)
    opaque = frozenset(name for name, value in values.items() if not _is_data(value))
    return PytestCase(behavior, definition, path, source, context, frozenset(unnamed), opaque)


def _ignores_expected(item: pytest.Item, behavior: Behavior, values: dict[str, Any]) -> bool:
    if behavior.metrics or not isinstance(item, pytest.Function):
        return False
    if EXPECTED not in values:
        return behavior.expected is not None
    return not (reads_parameter(item.function, EXPECTED) or fixtures_may_read(item, EXPECTED))


def _spelled_out(values: dict[str, Any]) -> str | None:
    """The id that pytest makes of strings and numbers."""
    if not all(value is None or type(value) in (str, int, float, bool) for value in values.values()):
        return None
    return "-".join(map(str, values.values())).encode("unicode_escape").decode()


def _is_data(value: object) -> bool:
    try:
        plain(value)
    except (NotDataError, BehaviorError):
        return False
    return True


def _is_positional(given_id: str, name: str, value: object) -> bool:
    """pytest numbers what it cannot name, as in "model0" or "<lambda>1". Then only its state identifies it."""
    stems = {name, value.__name__} if isinstance(value, FunctionType) else {name}
    return any(re.search(rf"(^|-){re.escape(stem)}_?\d+($|-)", given_id) for stem in stems)
