"""Keeps pytest's assertion rewriting away from this package.

pytest rewrites every module of a plugin's distribution, and cannot use the bytecode that the installer
compiled. In a fresh environment, as every CI job has, that means parsing over a hundred modules again.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

import pytest

_PACKAGE = str(Path(__file__).parent.parent)


class _OwnModuleFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_ours = name.startswith("behaviorci.") and path and path[0].startswith(_PACKAGE)
        return PathFinder.find_spec(name, path, target) if is_ours else None


def import_without_rewriting(config: pytest.Config) -> None:
    finder = _OwnModuleFinder()
    sys.meta_path.insert(0, finder)  # Ahead of pytest's own.

    def remove() -> None:
        if finder in sys.meta_path:  # A test may have replaced the list.
            sys.meta_path.remove(finder)

    config.add_cleanup(remove)
