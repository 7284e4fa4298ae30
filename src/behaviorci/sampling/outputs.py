"""Turns what a test returns into plain JSON, and tells which kind of behavior it is."""

import dataclasses
import datetime
import enum
import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from behaviorci.core.codec import MAX_NESTING, dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.samples import Kind, unpacked
from behaviorci.sampling.steps import Step, Trajectory

MAX_SAMPLE_CHARACTERS = 1_000_000


class NotDataError(TypeError):
    """The value holds an object that has no JSON form."""


def plain(value: Any) -> Any:
    """Raises NotDataError, or BehaviorError past the limits on size and nesting."""
    return _Converter().convert(value, 0)


def kind_of(raw: Any, output: Any) -> Kind:
    if isinstance(output, bool):
        return "rate"
    if isinstance(output, int | float):
        return "score"
    if isinstance(output, str):
        return "structure" if isinstance(unpacked(output), dict | list) else "text"
    is_steps = isinstance(raw, list | tuple) and raw and all(isinstance(entry, Step) for entry in raw)
    return "trajectory" if is_steps or isinstance(raw, Trajectory | Step) else "structure"


def as_text(output: Any) -> str:
    """What guards search. The strings inside a structure are searched as written, too, without JSON's escapes."""
    if isinstance(output, str):
        return output
    text = dumps(output)
    return "\n".join((text, *_strings(output))) if "\\" in text else text


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text
            for entry in (value.values() if isinstance(value, dict) else value)
            for text in _strings(entry)
        ]
    return [value] if isinstance(value, str) else []


class _Converter:
    def __init__(self) -> None:
        self._size = 0

    def convert(self, value: Any, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise BehaviorError(
                f"The value is nested more than {MAX_NESTING} levels deep, or contains itself."
            )
        self._size += len(value) if isinstance(value, str) else 1
        if self._size > MAX_SAMPLE_CHARACTERS:
            raise BehaviorError(
                f"The value is over the limit of {MAX_SAMPLE_CHARACTERS:,} characters. Return the part that matters."
            )
        if value is None or type(value) in (str, bool, int):
            return value
        if type(value) is float:
            # A NaN that is the whole output is a score, and counts as an error.
            return value if math.isfinite(value) or not depth else str(value)
        if isinstance(value, Mapping):
            return {self._key(key): self.convert(entry, depth + 1) for key, entry in value.items()}
        if isinstance(value, list | tuple):
            return [self.convert(entry, depth + 1) for entry in value]
        if isinstance(value, set | frozenset):
            return sorted((self.convert(entry, depth + 1) for entry in value), key=dumps)
        return self.convert(self._simpler(value), depth)

    def _key(self, key: Any) -> str:
        converted = self.convert(key, 1)
        return converted if isinstance(converted, str) else dumps(converted)

    def _simpler(self, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return value.value
        if isinstance(value, str):
            return "".join((value, ""))
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat()
        if isinstance(value, PurePath):
            return value.as_posix()
        if isinstance(value, UUID | datetime.timedelta):
            return str(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        # Looked up on the type, because a mock claims to have every method.
        if hasattr(type(value), "model_dump"):
            return value.model_dump(mode="json")
        if hasattr(type(value), "tolist"):
            return value.tolist()
        raise NotDataError(type(value).__name__)
