"""Baseline files on disk.

A finished recording is appended to a journal beside its file at once, and `flush` folds the journal in.
So a killed run keeps what it paid for, and a file of 5,000 cases is not rewritten 5,000 times.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from behaviorci.core.baselines import Baseline, decode_entry, parse_entries, render_baselines
from behaviorci.core.codec import dumps
from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import locked, read_text, to_bytes, write_atomically

_JOURNAL = ".pending"
_SMALL_FILE = 256 * 1024


class BaselineStore:
    """Reads each file once, and again when it has changed on disk."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[object, dict[str, Any]]] = {}
        self._counts: dict[Path, tuple[object, int]] = {}

    def ids(self, path: Path) -> Collection[str]:
        return self._entries(path).keys()

    def get(self, path: Path, case_id: str) -> Baseline | None:
        entries = self._entries(path)
        return decode_entry(case_id, entries[case_id], str(path)) if case_id in entries else None

    def count(self, *folders: Path) -> int:
        """The cases in these folders. Other JSON files count for nothing; a damaged one fails when used."""
        return sum(map(self._count, {folder.resolve() for folder in folders}))

    def test_files(self, path: Path) -> dict[str, str]:
        """For each case, the test file that recorded it."""
        entries = self._entries(path).items()
        return {case: str(entry.get("test_file", "")) for case, entry in entries if isinstance(entry, dict)}

    def put(self, path: Path, case_id: str, baseline: Baseline) -> None:
        entries = self._entries(path)  # A damaged file is reported, never overwritten.
        line = dumps([case_id, baseline])
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # The leading newline ends any line that a killed writer left unfinished.
            with locked(path.parent), _journal(path).open("ab") as journal:
                journal.write(to_bytes(f"\n{line}\n"))
        except OSError as error:
            raise BehaviorError(f"Cannot save the baseline in {path}: {error.strerror}.") from None
        entries[case_id] = json.loads(line)[1]
        self._counts.clear()

    def flush(self) -> None:
        """Fold the journals of the files that were used into those files."""
        for path in list(self._files):
            if _journal(path).exists():
                self._fold(path)

    def flush_if_cheap(self, path: Path) -> None:
        """For callers that record case by case: a large file is rewritten only as often as it grows by a quarter."""
        size = path.stat().st_size if path.exists() else 0
        if _journal(path).exists() and (size < _SMALL_FILE or 4 * _journal(path).stat().st_size > size):
            self._fold(path)

    def remove(self, path: Path, case_ids: Collection[str]) -> None:
        """Rewrite the file without these cases, and delete it once it is empty."""
        with locked(path.parent):
            kept = {case: entry for case, entry in _read(path).items() if case not in case_ids}
            if kept:
                write_atomically(path, render_baselines(kept))
            else:
                path.unlink(missing_ok=True)
            _journal(path).unlink(missing_ok=True)
        self._files.pop(path, None)

    def _fold(self, path: Path) -> None:
        try:
            self.remove(path, ())
        except BehaviorError as error:
            raise BehaviorError(f"{error} The new baselines are safe in {_journal(path).name}.") from None

    def _count(self, folder: Path) -> int:
        stamp = _stamp(folder)
        if folder not in self._counts or self._counts[folder][0] != stamp:
            total = 0
            for path in baseline_files(folder):
                with suppress(BehaviorError):
                    total += len(self.ids(path))
            self._counts[folder] = stamp, total
        return self._counts[folder][1]

    def _entries(self, path: Path) -> dict[str, Any]:
        stamp = _stamp(path)
        if path not in self._files or self._files[path][0] != stamp:
            self._files[path] = (stamp, _read(path))
        return self._files[path][1]


def baseline_files(place: Path) -> list[Path]:
    """The baseline files in a folder, or the one file named."""
    if not place.is_dir():
        return [place] if place.exists() or _journal(place).exists() else []
    journaled = (path.with_suffix("") for path in place.glob(f"*.json{_JOURNAL}"))
    return sorted({*place.glob("*.json"), *journaled})


def _journal(path: Path) -> Path:
    return path.with_name(path.name + _JOURNAL)


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _read(path: Path) -> dict[str, Any]:
    # The journal comes first: if another run folds it meanwhile, the file has its cases.
    try:
        lines = _journal(path).read_bytes().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        lines = []
    try:
        entries = parse_entries(read_text(path), str(path)) if path.exists() else {}
    except BehaviorError as error:
        raise BehaviorError(f"{error} The file was left as it is: restore it from git, or fix it.") from None
    for line in lines:
        with suppress(ValueError, TypeError):  # A line cut short by a kill or a full disk.
            case_id, entry = json.loads(line)
            entries[str(case_id)] = entry
    return entries
