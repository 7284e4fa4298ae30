"""What a test's code shows: whether it reads a parameter, and whether a None from it was meant as a result.

A test that only asserts gives None when all is well, and `return re.search(...)` gives None when it is not. The two
are told apart by their bytecode, which is there even when the source file is not.
"""

import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from types import CodeType, FunctionType, MethodType

# What the instructions after a call do with its result. SWAP and ROT set it aside while a `with` block closes.
_KEEPING = ("RETURN_VALUE", "STORE_", "SWAP", "ROT_")
_DROPPING = ("POP_TOP", "POP_JUMP", "JUMP_IF")


def returns_a_value(test: object) -> bool:
    """Whether the test, under its decorators, has a `return` with an expression."""
    function = innermost(test)
    if function is None or not _has_return_expression(function.__code__):
        return False
    return not any(map(_only_asserts, _delegates(function)))


def reads_parameter(test: object, name: str) -> bool:
    """True in doubt, as under a decorator, which may read it in the test's place. `mock.patch` reads none."""
    function = innermost(test)
    is_decorated = hasattr(test, "__wrapped__") and not hasattr(test, "patchings")
    return function is None or is_decorated or _loads(function.__code__, name)


@lru_cache(maxsize=1024)
def _loads(code: CodeType, name: str) -> bool:
    # From Python 3.13 on, one instruction may load two variables.
    arguments = (step.argval for step in dis.get_instructions(code))
    return any(one in (name, "locals") or (isinstance(one, tuple) and name in one) for one in arguments)


def innermost(test: object) -> FunctionType | None:
    if not callable(test):
        return None
    test = inspect.unwrap(test)
    if isinstance(test, partial):
        return innermost(test.func)
    if isinstance(test, MethodType):
        return innermost(test.__func__)
    function = test if isinstance(test, FunctionType) else inspect.unwrap(type(test).__call__)
    return function if isinstance(function, FunctionType) else None


def _delegates(function: FunctionType) -> Iterator[FunctionType]:
    """What a `lambda: check(question)`, or a decorator's wrapper that lacks `functools.wraps`, may stand for."""
    code = function.__code__
    named: dict[str, object] = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            named[name] = cell.cell_contents
    if code.co_name == "<lambda>":
        named |= {name: function.__globals__.get(name) for name in code.co_names}
        named |= dict(
            zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False)
        )
    elif code.co_name.startswith("test"):
        return
    for name, value in named.items():
        if not _drops_result_of(code, name):
            members = (inspect.getattr_static(value, attribute, None) for attribute in code.co_names)
            yield from filter(None, map(innermost, [value, *members]))


def _drops_result_of(code: CodeType, name: str) -> bool:
    """As in `check(reply); return re.search(...)`, where what is returned comes from elsewhere."""
    loaded = False
    for step in dis.get_instructions(code):
        loaded = loaded or (step.opname.startswith("LOAD_") and step.argval == name)
        if loaded and step.opname.startswith(_KEEPING):
            return False
        if loaded and step.opname.startswith(_DROPPING):
            return True
    return False


def _only_asserts(function: FunctionType) -> bool:
    """A function of the app that has lost its `return` does not count, since it asserts nothing."""
    code = function.__code__
    if _has_return_expression(code):
        return False
    return code.co_name.startswith("test") or any(
        "assert" in f"{step.opname} {step.argrepr}".lower() or step.argval in ("fail", "raises")
        for step in dis.get_instructions(code)
        if step.opname != "LOAD_CONST"
    )


@lru_cache(maxsize=1024)
def _has_return_expression(code: CodeType) -> bool:
    for before, step in pairwise(dis.get_instructions(code)):
        if step.opname == "RETURN_CONST" and step.argval is not None:
            return True
        loads_none = before.opname == "LOAD_CONST" and before.argval is None
        # A jump to the return brings another value, as in `return match or None`.
        if step.opname == "RETURN_VALUE" and (not loads_none or step.is_jump_target):
            return True
    return False
