"""Baseline files on disk. Every method takes the path of a group, whichever format its cases are in.

A finished case is written at once and atomically, so a killed run keeps what it paid for.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from behaviorci.core.baselines import (
    CASES_SUFFIX,
    Baseline,
    case_file,
    cases_folder,
    decode_entry,
    exchanges_file,
    group_of_folder,
    is_format_1,
    parse_entries,
    render_baselines,
    render_case,
)
from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import locked, read_text, write_atomically

# A recording that took longer is worth the wait for the disk, which guards it against a power cut too.
_COSTLY_SECONDS = 1.0


class TwoBaselinesError(BehaviorError):
    """A file of format 1 and a case's own file hold different baselines of one case."""


class BaselineStore:
    """Reads each file once, and again when it has changed on disk."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[object, dict[str, Any]]] = {}
        self._counts: dict[Path, tuple[object, int]] = {}

    def has(self, path: Path, case_id: str) -> bool:
        return case_id in self._entries(path) or case_id in self._entries(case_file(path, case_id))

    def ids(self, path: Path) -> Collection[str]:
        return {*self._entries(path), *self.entries(path)}

    def get(self, path: Path, case_id: str) -> Baseline | None:
        # The group's file comes first: if another run converts it meanwhile, the case's own file is there.
        old, own = self._decoded(path, case_id), case_file(path, case_id)
        if own == path:
            return old
        new = self._decoded(own, case_id)
        self._files.pop(own, None)  # A run decodes each case once, and need not hold its JSON as well.
        if old and new and old != new:
            raise TwoBaselinesError(
                f"{path} and {own} hold different baselines of {case_id!r}, as after a merge or a git restore."
                " Delete the second file to keep the first, or record the case again with --behaviorci-update."
            )
        return old or new

    def file_of(self, path: Path, case_id: str) -> Path:
        """The file that holds a case now, or will."""
        with suppress(BehaviorError):
            if case_id not in self._entries(path):
                return case_file(path, case_id)
        return path

    def entries(self, path: Path, damage: list[BehaviorError] | None = None) -> dict[str, Any]:
        """The JSON of a group's cases. A damaged file hides no other: its own case reports it, and `damage` gets it."""
        found: dict[str, Any] = {}
        for file in _in_reading_order(path):
            try:
                found |= self._entries(file)
            except BehaviorError as error:
                if damage is not None:
                    damage.append(error)
        return found

    def count(self, *folders: Path) -> int:
        """The cases in these folders. Other JSON files count for nothing; a damaged one fails when used."""
        return sum(map(self._count, {_resolved(folder.absolute()) for folder in folders}))

    def test_files(self, path: Path) -> dict[str, str]:
        """For each case, the test file that recorded it."""
        entries = self.entries(path).items()
        return {case: str(entry.get("test_file", "")) for case, entry in entries if isinstance(entry, dict)}

    def put(self, path: Path, case_id: str, baseline: Baseline) -> None:
        """Write one case, and convert its group if that is still in format 1."""
        own = case_file(path, case_id)
        is_costly = sum(sample.seconds for sample in baseline.samples) > _COSTLY_SECONDS
        with self._changing(path):
            self._entries(own)  # A damaged file is reported, never overwritten.
            self._convert(path)
            others = {case: entry for case, entry in self._entries(path).items() if case != case_id}
            if own == path and others:
                self._write(path, render_baselines(others | {case_id: baseline}))
                return
            self._write(own, render_case(case_id, baseline), durable=is_costly)
            if own != path:
                self._drop(path, {case_id})

    def remove(self, path: Path, case_ids: Collection[str]) -> None:
        """Remove these cases with their exchanges."""
        with self._changing(path):
            self._drop(path, case_ids)
            for own in (case_file(path, case_id) for case_id in case_ids):
                exchanges_file(own).unlink(missing_ok=True)
                if own != path:
                    own.unlink(missing_ok=True)
            with suppress(OSError):  # It holds other cases, or never existed.
                cases_folder(path).rmdir()

    @contextmanager
    def _changing(self, path: Path) -> Iterator[None]:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with locked(path.parent):
                yield
            # Other stores look at this folder's time to see whether their count still holds.
            with suppress(OSError):
                os.utime(path.parent)
        except OSError as error:
            raise BehaviorError(f"Cannot change the baselines in {path}: {error.strerror}.") from None
        finally:
            self._counts.clear()

    def _convert(self, path: Path) -> None:
        """Give each case in the group's file its own. That file goes last, so a kill midway loses nothing."""
        entries, moved = self._entries(path), set()
        for case_id in entries:
            if (own := case_file(path, case_id)) != path and (baseline := self._sound(path, case_id)):
                self._write(own, render_case(case_id, baseline))
                moved.add(case_id)
        left = [case_id for case_id in entries if case_id not in moved]
        if len(left) == 1 and is_format_1(entries[left[0]]) and (baseline := self._sound(path, left[0])):
            self._write(path, render_case(left[0], baseline))
        self._drop(path, moved)

    def _sound(self, path: Path, case_id: str) -> Baseline | None:
        """A case that is damaged, or differs from its own file, is left where it is for a person to settle."""
        try:
            return self.get(path, case_id)
        except BehaviorError:
            return None

    def _drop(self, path: Path, case_ids: Collection[str]) -> None:
        """Take cases out of the file at the group's path."""
        entries = self._entries(path)
        kept = {case: entry for case, entry in entries.items() if case not in case_ids}
        if kept and len(kept) < len(entries):
            self._write(path, render_baselines(kept))
        elif not kept:
            path.unlink(missing_ok=True)

    def _write(self, file: Path, text: str, *, durable: bool = True) -> None:
        self._files.pop(file, None)
        write_atomically(file, text, durable=durable)

    def _count(self, folder: Path) -> int:
        stamp = _stamp(folder)
        if folder not in self._counts or self._counts[folder][0] != stamp:
            self._counts[folder] = stamp, sum(map(self._count_group, baseline_files(folder)))
        return self._counts[folder][1]

    def _count_group(self, path: Path) -> int:
        """By the names of its files, which need not be read."""
        names = set(_case_names(cases_folder(path)))
        with suppress(BehaviorError):
            names.update(case_file(path, case_id).name for case_id in self._entries(path))
        return len(names)

    def _decoded(self, file: Path, case_id: str) -> Baseline | None:
        entries = self._entries(file)
        return decode_entry(case_id, entries[case_id], str(file)) if case_id in entries else None

    def _entries(self, file: Path) -> dict[str, Any]:
        if (stamp := _stamp(file)) is None:
            return {}
        if file not in self._files or self._files[file][0] != stamp:
            self._files[file] = (stamp, _read(file))
        return self._files[file][1]


def baseline_files(place: Path) -> list[Path]:
    """The paths of the groups in a folder, or of the one group named. Format 2 may have no file at such a path."""
    if not place.is_dir():
        return [place] if place.exists() or cases_folder(place).is_dir() else []
    if place.suffix == CASES_SUFFIX:
        return [group_of_folder(place)]
    return sorted({*place.glob("*.json"), *map(group_of_folder, place.glob(f"*{CASES_SUFFIX}"))})


def case_files(path: Path) -> list[Path]:
    """The files that hold a group's cases."""
    return [file for file in _in_reading_order(path) if file != path or path.exists()]


def _in_reading_order(path: Path) -> Iterator[Path]:
    """The folder is listed late, since another run may be moving the cases there from the group's file."""
    yield path
    folder = cases_folder(path)
    yield from (folder / name for name in sorted(_case_names(folder)))


def _case_names(folder: Path) -> list[str]:
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path for each of thousands of files is slow)
    except OSError:
        return []
    return [name for name in names if name.endswith(".json") and not name.startswith(".")]


@lru_cache(maxsize=16)
def _resolved(folder: Path) -> Path:
    return folder.resolve()


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _read(file: Path) -> dict[str, Any]:
    try:
        entries = parse_entries(read_text(file), str(file))
    except BehaviorError as error:
        if not file.exists():  # Another run has just converted it.
            return {}
        raise BehaviorError(f"{error} The file was left as it is: restore it from git, or fix it.") from None
    if file.parent.suffix == CASES_SUFFIX:
        for case_id in entries:
            if (name := case_file(group_of_folder(file.parent), case_id).name) != file.name:
                raise BehaviorError(
                    f"{file} holds the baseline of {case_id!r}, which belongs in {name}."
                    " Move it back or delete it; `behaviorci mv` renames a case."
                )
    return entries
