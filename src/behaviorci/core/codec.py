"""Dataclasses to JSON values and back. Decoding checks every type, since files are untrusted."""

import dataclasses
import hashlib
import json
import math
import types
import typing
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar

from behaviorci.core.errors import BehaviorError

T = TypeVar("T")
Decoder = Callable[[Any], Any]

MAX_NESTING = 100
# Bounds integers so that arithmetic on a decoded value cannot overflow a float.
_MAX_INTEGER = 2**63


class _MismatchError(Exception):
    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path: list[str] = []


def dumps(value: Any) -> str:
    """One line of JSON. Dataclass fields that hold their default are left out."""
    return _ENCODER.encode(value)


def digest(value: Any, length: int = 16) -> str:
    """A short, stable hash of anything that `dumps` accepts."""
    text = json.dumps(value, default=fields_of, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def fields_of(instance: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults."""
    values = instance.__dict__
    return {name: values[name] for name, default in _defaults(instance.__class__) if values[name] != default}


def decode(kind: type[T], value: Any, source: str) -> T:
    """Build `kind` from parsed JSON, or say which part of `source` is wrong."""
    try:
        decoded: T = _decoder(kind)(value)  # type: ignore[arg-type]
    except _MismatchError as error:
        where = ".".join(reversed(error.path)) or "the top level"
        raise BehaviorError(f"{source} is damaged: {where} {error.problem}.") from None
    return decoded


_ENCODER = json.JSONEncoder(default=fields_of, ensure_ascii=False, allow_nan=False)


@cache
def _defaults(kind: type) -> list[tuple[str, Any]]:
    return [
        (
            field.name,
            field.default if field.default_factory is dataclasses.MISSING else field.default_factory(),
        )
        for field in dataclasses.fields(kind)
    ]


@cache
def _decoder(kind: Any) -> Decoder:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return _any_json
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _record(kind)
    if origin is Literal:
        return _checked(lambda value: value in arguments, f"one of {', '.join(arguments)}")
    if origin in (types.UnionType, typing.Union):
        (present,) = (_decoder(argument) for argument in arguments if argument is not type(None))
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        item, is_list = _decoder(arguments[0]), _decoder(list)
        return lambda value: tuple([_at(index, item, entry) for index, entry in enumerate(is_list(value))])
    if origin is dict:
        item, is_dict = _decoder(arguments[1]), _decoder(dict)
        return lambda value: {key: _at(key, item, entry) for key, entry in is_dict(value).items()}
    if kind is float:
        return _checked(
            lambda value: _is_int(value) or (type(value) is float and math.isfinite(value)), "a number"
        )
    if kind is int:
        return _checked(_is_int, "a whole number")
    names = {str: "text", bool: "true or false", list: "a list", dict: "an object"}
    return _checked(lambda value: type(value) is kind, names[kind])


def _is_int(value: Any) -> bool:
    return type(value) is int and abs(value) < _MAX_INTEGER


def _any_json(value: Any, depth: int = 0) -> Any:
    if type(value) in (list, dict):
        if depth > MAX_NESTING:
            raise _MismatchError(f"is nested more than {MAX_NESTING} levels deep")
        for entry in value.values() if type(value) is dict else value:
            _any_json(entry, depth + 1)
    elif type(value) is float and not math.isfinite(value):
        raise _MismatchError("holds a number that is not finite")
    return value


def _checked(holds: Callable[[Any], bool], wanted: str) -> Decoder:
    def check(value: Any) -> Any:
        if not holds(value):
            raise _MismatchError(f"should be {wanted}")
        return value

    return check


def _at(key: object, decoder: Decoder, value: Any) -> Any:
    try:
        return decoder(value)
    except _MismatchError as error:
        error.path.append(str(key))
        raise


def _record(kind: type) -> Decoder:
    decoders = {name: _decoder(hint) for name, hint in typing.get_type_hints(kind).items()}
    required = {name for name, default in _defaults(kind) if default is dataclasses.MISSING}
    is_dict = _decoder(dict)

    def build(value: Any) -> Any:
        keys = is_dict(value).keys()
        if not required <= keys:
            raise _MismatchError(f"lacks {min(required - keys)!r}")
        if not keys <= decoders.keys():
            raise _MismatchError(f"has the unknown key {min(keys - decoders.keys())!r}")
        try:
            return kind(**{key: _at(key, decoders[key], entry) for key, entry in value.items()})
        except BehaviorError as error:
            raise _MismatchError(f"is invalid: {str(error).rstrip('.')}") from None

    return build
