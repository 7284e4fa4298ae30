"""Dataclasses to JSON values and back. Decoding checks every type, since files are untrusted."""

import dataclasses
import hashlib
import json
import math
import types
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, Literal, TypeVar

from behaviorci.core.errors import BehaviorError

T = TypeVar("T")
Decoder = Callable[[Any], Any]

MAX_NESTING = 100
# The metadata of a field that holds a dataclass, whose own fields stand beside the others in JSON.
INLINE = {"inline": True}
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
    text = json.dumps(value, default=as_json, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def fields_of(instance: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults."""
    values = instance.__dict__
    return {name: values[name] for name, default in _defaults(instance.__class__) if values[name] != default}


def as_json(instance: Any) -> dict[str, Any]:
    """Those fields, with inline ones spread out, and the properties that the class lists in DERIVED."""
    fields = fields_of(instance)
    inline, derived = _layout(instance.__class__)
    for name in derived:
        if (value := getattr(instance, name)) is not None:
            fields[name] = value
    for name in inline:
        if name in fields:
            fields.update(fields_of(fields.pop(name)))
    return fields


def decode(kind: type[T], value: Any, source: str) -> T:
    """Build `kind` from parsed JSON, or say which part of `source` is wrong."""
    try:
        decoded: T = _decoder(kind)(value)  # type: ignore[arg-type]
    except _MismatchError as error:
        where = ".".join(reversed(error.path)) or "the top level"
        raise BehaviorError(f"{source} is damaged: {where} {error.problem}.") from None
    return decoded


_ENCODER = json.JSONEncoder(default=as_json, ensure_ascii=False, allow_nan=False)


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
def _layout(kind: type) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of a dataclass's inline fields, and of its derived ones."""
    inline = tuple(field.name for field in dataclasses.fields(kind) if field.metadata == INLINE)
    return inline, getattr(kind, "DERIVED", ())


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
        return _one_of(arguments)
    if origin is tuple:
        return _tuple_of(_decoder(arguments[0]))
    if origin is dict:
        return _dict_of(_decoder(arguments[1]))
    if kind is float:
        return _number
    if kind is int:
        return _checked(_is_int, "a whole number")
    names = {str: "text", bool: "true or false", list: "a list", dict: "an object"}
    return _checked(lambda value: type(value) is kind, names[kind])


def _one_of(kinds: tuple[Any, ...]) -> Decoder:
    is_optional = type(None) in kinds
    *others, last = (_decoder(kind) for kind in kinds if kind is not type(None))

    def first_that_fits(value: Any) -> Any:
        if value is None and is_optional:
            return None
        for decoder in others:
            with suppress(_MismatchError):
                return decoder(value)
        return last(value)

    return first_that_fits


def _number(value: Any) -> Any:
    if (type(value) is float and math.isfinite(value)) or _is_int(value):
        return value
    raise _MismatchError("should be a number")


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


def _tuple_of(item: Decoder) -> Decoder:
    def build(value: Any) -> Any:
        if type(value) is not list:
            raise _MismatchError("should be a list")
        decoded = []
        try:
            for entry in value:
                decoded.append(item(entry))
        except _MismatchError as error:
            error.path.append(str(len(decoded)))
            raise
        return tuple(decoded)

    return build


def _dict_of(item: Decoder) -> Decoder:
    return lambda value: _members(dict.fromkeys(_object(value), item), value)


def _object(value: Any) -> dict[str, Any]:
    if type(value) is not dict:
        raise _MismatchError("should be an object")
    return value


def _members(decoders: Mapping[str, Decoder], value: dict[str, Any]) -> dict[str, Any]:
    decoded = {}
    try:
        for key, entry in value.items():
            decoded[key] = decoders[key](entry)
    except _MismatchError as error:
        error.path.append(str(key))
        raise
    return decoded


def _record(kind: type) -> Decoder:
    hints = typing.get_type_hints(kind)
    decoders = {field.name: _decoder(hints[field.name]) for field in dataclasses.fields(kind)}
    inline, derived = _layout(kind)
    owners = {field.name: name for name in inline for field in dataclasses.fields(hints[name])}
    required = {name for name, default in _defaults(kind) if default is dataclasses.MISSING}

    def build(value: Any) -> Any:
        if inline or derived:
            value = _gathered(_object(value), owners, derived)
        keys = _object(value).keys()
        if not required <= keys:
            raise _MismatchError(f"lacks {min(required - keys)!r}")
        if not keys <= decoders.keys():
            raise _MismatchError(f"has the unknown key {min(keys - decoders.keys())!r}")
        try:
            return kind(**_members(decoders, value))
        except BehaviorError as error:
            raise _MismatchError(f"is invalid: {str(error).rstrip('.')}") from None

    return build


def _gathered(flat: dict[str, Any], owners: dict[str, str], derived: tuple[str, ...]) -> dict[str, Any]:
    """Undoes `as_json`. `owners` names the inline field that each spread-out key belongs to."""
    own = {key: entry for key, entry in flat.items() if key not in owners and key not in derived}
    inline: dict[str, dict[str, Any]] = {}
    for key in flat.keys() & owners.keys():
        inline.setdefault(owners[key], {})[key] = flat[key]
    return own | inline
