"""Whether a test reads an answer that a module got from the model while it was imported.

The answer is followed by name: from the statement that asked, through the later top-level statements of that
module and of the test's, to the test.
"""

import ast
import linecache
from collections.abc import Iterator, Sequence
from functools import cache
from types import CodeType

from behaviorci.exchanges.at_import import ModuleLine, asking_lines
from behaviorci.sampling.returning import innermost

_ADDING_METHODS = ("append", "extend", "update", "setdefault", "add")


def line_that_answered(test: object) -> ModuleLine | None:
    function = innermost(test) if asking_lines else None
    if function is None:
        return None
    used = {function.__qualname__.partition(".")[0], *_names_in(function.__code__)}
    return next((line for line in asking_lines if used & _holders(line, function.__code__.co_filename)), None)


@cache
def _holders(line: ModuleLine, test_file: str) -> frozenset[str]:
    """The names that hold this line's answer, or something made from it."""
    statements = [one for one in _statements(line.file) if (one.end_lineno or 0) >= line.number]
    if not statements:
        return frozenset()
    names = set(_bound_by(statements[0]))
    for statement in [*statements[1:], *(_statements(test_file) if test_file != line.file else ())]:
        if names.intersection(_read_by(statement)):
            names.update(_bound_by(statement))
    return frozenset(names)


def _statements(file: str) -> Sequence[ast.stmt]:
    try:
        return list(_flattened(ast.parse("".join(linecache.getlines(file)))))
    except (SyntaxError, ValueError):  # It has been edited since it was imported.
        return ()


def _flattened(block: ast.AST) -> Iterator[ast.stmt]:
    """The statements of an `if`, `with` or `try` count one by one, as in a script's main block."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.If | ast.With | ast.Try | ast.ExceptHandler):
            yield from _flattened(node)
        elif isinstance(node, ast.stmt):
            yield node


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.alias(asname=str(name)):
                yield name
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                yield name
            case ast.Attribute(value=ast.Name(id=name), attr=method) if method in _ADDING_METHODS:
                yield name


def _read_by(statement: ast.stmt) -> Iterator[str]:
    """With a function's parameters, which may name fixtures."""
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name) | ast.arg(arg=name):
                yield name


def _names_in(code: CodeType) -> Iterator[str]:
    yield from (*code.co_names, *code.co_freevars, *code.co_varnames[: code.co_argcount])
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
