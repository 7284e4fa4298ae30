"""Imports point only down the layers, and the light layers need nothing but the standard library and pytest."""

import ast
import sys
from collections import Counter
from pathlib import Path

import pytest

import behaviorci

PACKAGE = Path(behaviorci.__file__).parent
MAY_USE = {
    "core": set(),
    "engine": {"core"},
    "sampling": {"core", "exchanges"},
    "report": {"core"},
    "importers": {"core"},
    "exchanges": {"core"},
    "plugin": {"core", "exchanges", "sampling", "report"},
    "api": {"core", "exchanges", "sampling", "report"},
    "github": {"core", "report", "engine"},
    "cli": {"core", "engine", "sampling", "report", "importers", "github"},
    "action": {"core", "engine", "report", "importers", "github", "cli"},
}
LIGHT = {
    "core": {"tomli", "tomllib"},
    "sampling": {"anyio"},
    "exchanges": set(),
    "api": set(),
    "plugin": {"pytest", "_pytest"},
}


def imports_of(layer):
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_layer_is_listed():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} <= {
        *MAY_USE,
        "__init__",
    }


@pytest.mark.parametrize("layer", MAY_USE)
def test_imports_point_down(layer):
    assert {parts[1] for parts in imports_of(layer) if parts[0] == "behaviorci" and parts[1:]} <= {
        layer,
        *MAY_USE[layer],
    }


@pytest.mark.parametrize("layer", LIGHT)
def test_light_layers_stay_light(layer):
    assert {parts[0] for parts in imports_of(layer)} - sys.stdlib_module_names - {"behaviorci"} <= LIGHT[
        layer
    ]


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py"))
    classes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    uses = Counter(node.name.lstrip("_") for node in classes)
    assert [name for name, count in uses.items() if count > 1] == []


def test_every_public_name_loads():
    assert all(getattr(behaviorci, name) for name in behaviorci.__all__)
