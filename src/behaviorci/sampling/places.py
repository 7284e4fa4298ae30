"""Paths that differ from run to run: the checkout's, and temporary folders. Outputs are stored without them."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

PROJECT, TEMPORARY = "/[project]", "/[tmp]"

# Backslashes are doubled in a repr and in JSON.
_SLASH = r"(?:/|\\\\?)"
_NAME = r"[\w.@+~-]*[\w@+~-]"
_START = r"(?:(?<![\w./\\\]-])|(?<=://)|(?<=\\n))"
_END = r"(?![\w@+~-]|\.\w)"
_DRIVE = r"(?:[A-Za-z]:)?"
# No real temporary folder is deeper. The bound keeps the search fast on text that is full of slashes.
_PARENTS = rf"{_DRIVE}(?:{_SLASH}{_NAME}){{0,12}}?{_SLASH}"
# Below its base folder pytest has one for each xdist worker, and there a numbered one for each test.
_OF_A_TEST = rf"(?:{_SLASH}popen-gw\d+)?(?:{_SLASH}[\w.-]*\d{_END})?"
_PYTEST_FOLDER = re.compile(rf"{_START}{_PARENTS}pytest-of-[^/\\\n]{{1,64}}{_SLASH}pytest-\d+{_OF_A_TEST}")
_TEMPFILE = re.compile(
    rf"{_START}(?:{_PARENTS})??{_SLASH}?(?<=[/\\])(?:tmp|T|Temp){_SLASH}tmp[a-z0-9_]{{8}}\b"
)
_ABSOLUTE = re.compile(rf"{_START}{_DRIVE}(?:{_SLASH}{_NAME})+")
_IN_PROJECT = re.compile(rf"{re.escape(PROJECT)}((?:{_SLASH}{_NAME})*)")


class Places:
    """`basetemp` is pytest's option of that name, if it was given."""

    def __init__(self, root: Path | None = None, basetemp: Path | None = None) -> None:
        if basetemp and basetemp.name.startswith("popen-gw"):
            basetemp = basetemp.parent
        self._root, self._basetemp = _folder(root), _folder(basetemp)

    def text(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        if self._basetemp:
            text = re.sub(self._basetemp + _OF_A_TEST, self._temporary, text)
        if "pytest-of-" in text:
            text = _PYTEST_FOLDER.sub(self._temporary, text)
        if self._root:
            text = re.sub(self._root, PROJECT, text)
        return _TEMPFILE.sub(TEMPORARY, text) if "tmp" in text else text

    def _temporary(self, match: re.Match[str]) -> str:
        """The project may itself lie in a temporary folder, and then keeps its own name."""
        project = re.compile(self._root).match(match.string, match.start()) if self._root else None
        return match[0] if project and project.end() >= match.end() else TEMPORARY

    def relative(self, text: str) -> str:
        """For messages, in which the project's files go by their short names."""
        return self.text(text).replace(PROJECT + os.sep, "")


def former_root(recorded: Iterable[str], current: Iterable[str]) -> Path | None:
    """Where the project was when a baseline that still holds whole paths was recorded.

    It is the one folder that, put in the project's place, turns the paths quoted now into paths quoted then.
    """
    endings = {ending for text in current for ending in _IN_PROJECT.findall(text)}
    texts = set(recorded) if endings else ()
    if any(PROJECT in text for text in texts):
        return None
    paths = {path for text in texts for path in _ABSOLUTE.findall(text)}
    guesses = [{path.removesuffix(ending) for path in paths if path.endswith(ending)} for ending in endings]
    roots = set.intersection(*filter(None, guesses)) - {""} if any(guesses) else set()
    return Path(roots.pop()) if len(roots) == 1 else None


@lru_cache(maxsize=16)  # Every case of a run asks for the same two.
def _folder(path: Path | None) -> str:
    """A pattern for this folder, as it was given or with its links resolved."""
    if path is None or path.parent == path:
        return ""
    spellings = sorted({str(path), str(path.resolve())}, key=len, reverse=True)
    patterns = (_SLASH.join(map(re.escape, re.split(r"[/\\]+", spelling))) for spelling in spellings)
    return f"{_START}(?:{'|'.join(patterns)}){_END}"
