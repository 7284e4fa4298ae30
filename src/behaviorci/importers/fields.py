"""Reads another tool's records alike, whether they are its objects or parsed JSON of any shape."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from behaviorci.core.errors import BehaviorError


class _ShapeError(Exception):
    pass


@contextmanager
def naming_damage(source: str) -> Iterator[None]:
    """Report a field of the wrong shape as damage to `source`."""
    try:
        yield
    except _ShapeError as error:
        raise BehaviorError(f"{source} is damaged: {error}.") from None


def field(record: object, *names: str) -> Any:
    """The first of these fields that is set."""
    if isinstance(record, str | list | int | float):
        raise _ShapeError(f"what holds {names[0]!r} should be an object")
    for name in names:
        value = record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
        if value is not None:
            return value
    return None


def entries(record: object, *names: str) -> Sequence[Any]:
    value = field(record, *names)
    if not isinstance(value, list | tuple | None):
        raise _ShapeError(f"{names[0]!r} should be a list")
    return value or ()


def mapping(record: object, *names: str) -> Mapping[str, Any]:
    value = field(record, *names)
    if not isinstance(value, Mapping | None):
        raise _ShapeError(f"{names[0]!r} should be an object")
    return value or {}


def text(record: object, *names: str) -> str:
    value = field(record, *names)
    return "" if value is None else str(value)
