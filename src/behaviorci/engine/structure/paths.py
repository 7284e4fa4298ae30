"""Field paths: how they are written, and how `ignore` names them."""

import re
from collections.abc import Sequence
from typing import Any

from behaviorci.core.codec import MAX_NESTING

_PATTERN_PART = re.compile(r"\[\*?\]|\*|\.|\[\d+\]|[^.*\[]+|\[")
_ANY_INDEX = r"\[\d+\]"
_WILDCARDS = {"[]": _ANY_INDEX, "[*]": _ANY_INDEX, "*": ".*", ".": rf"(?:{_ANY_INDEX})*\."}


def child_path(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


class Ignored:
    """Removes the fields that `ignore` names. The entries that name none are patterns for strings."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._entries = entries
        self._paths = {entry: _path_pattern(entry) for entry in entries if not entry.startswith("(?")}
        self._naming: set[str] = set()
        self._answers: dict[str, bool] = {}

    @property
    def patterns(self) -> list[str]:
        """Complete once every sample has been pruned."""
        return [entry for entry in self._entries if entry not in self._naming]

    def names(self, path: str) -> bool:
        if path not in self._answers:
            entries = [entry for entry, pattern in self._paths.items() if pattern.fullmatch(path)]
            self._naming.update(entries)
            self._answers[path] = bool(entries)
        return self._answers[path]

    def pruned(self, value: Any, path: str = "", depth: int = 0) -> Any:
        if not self._paths or depth > MAX_NESTING:
            return value
        if isinstance(value, dict):
            fields = ((key, child_path(path, key), entry) for key, entry in value.items())
            return {key: self.pruned(entry, at, depth + 1) for key, at, entry in fields if not self.names(at)}
        if isinstance(value, list):
            items = ((f"{path}[{index}]", item) for index, item in enumerate(value))
            return [self.pruned(item, at, depth + 1) for at, item in items if not self.names(at)]
        return value


def _path_pattern(entry: str) -> re.Pattern[str]:
    """A path matches at any depth, unless it starts with `$`."""
    anchored = entry.startswith(("$.", "$["))
    parts = _PATTERN_PART.findall(entry[1:].removeprefix(".") if anchored else entry.removeprefix("*."))
    start = "" if anchored else r"(?:.*\.)?"
    return re.compile(start + "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.DOTALL)
