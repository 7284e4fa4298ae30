"""CSV text and JSON records, brought to one shape: named columns of text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import MAX_FILE_BYTES
from behaviorci.importers.cells import readings
from behaviorci.importers.run import check_size, plain_name

# Of two that split a file equally well, the earlier is less likely to be part of a value.
_DELIMITERS = "\t;,|"
_ROWS_TO_JUDGE_BY = 30
_COMMENT = ("#", "sep=")


@dataclass(frozen=True)
class Sheet:
    source: str
    columns: dict[str, Sequence[str | None]]  # By plain name. None where a JSON record lacks the key.
    lines: list[int]  # Where each row is in the file.
    dots_may_group: bool = False  # As in the locales whose spreadsheets save with semicolons.


def csv_sheet(text: str, source: str) -> Sheet:
    csv.field_size_limit(MAX_FILE_BYTES)  # A cell may hold all the documents that were retrieved.
    delimiter = max(_DELIMITERS, key=lambda candidate: _even_rows(text, candidate))
    rows = list(_rows(text, delimiter, source))
    start = _header_position([cells for _, cells in rows[:_ROWS_TO_JUDGE_BY]], source)
    header = rows[start][1]
    body = [(line, cells) for line, cells in rows[start + 1 :] if cells != header]
    check_size(source, len(body), len(header))
    for line, cells in body:
        if len(cells) > len(header):
            raise BehaviorError(
                f"Line {line} of {source} has {len(cells)} cells under {len(header)} column names."
                f" Put quotes around values that contain {delimiter!r}."
            )
        cells += [""] * (len(header) - len(cells))
    names = [plain_name(name) for name in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise BehaviorError(f"{source} has two columns named {repeated[0]!r}. Rename one.")
    columns = zip(names, zip(*(cells for _, cells in body), strict=True), strict=False)
    lines = [line for line, _ in body]
    return Sheet(source, {name: cells for name, cells in columns if name}, lines, delimiter == ";")


def records_sheet(records: Sequence[tuple[int, Any]], source: str) -> Sheet:
    """From JSON objects, each with its line. An object inside one gives columns such as "scores.recall"."""
    rows = []
    for line, record in records:
        if not isinstance(record, dict):
            raise BehaviorError(f'Row {line} of {source} is not an object such as {{"id": 1, "score": 0.9}}.')
        rows.append(dict(_flattened(record)))
    keys = {key: None for row in rows for key in row}
    check_size(source, len(rows), len(keys))
    columns: dict[str, Sequence[str | None]] = {}
    for key in keys:
        earlier = columns.get(plain_name(key)) or [None] * len(rows)
        columns[plain_name(key)] = [row.get(key, other) for row, other in zip(rows, earlier, strict=True)]
    return Sheet(source, columns, [line for line, _ in records])


def _flattened(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", _cell(part)) for inner, part in value.items())
        else:
            yield key, _cell(value)


def _cell(value: object) -> str:
    # null is a score that failed, also where a whole column is null.
    return "NaN" if value is None else str(value).strip()


def _rows(text: str, delimiter: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that has content, with its line, less its empty cells at the end."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for count, row in enumerate(reader):
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
            if not count % 10_000:
                check_size(source, count)
    except csv.Error as error:
        raise BehaviorError(
            f"Line {line} of {source} is not valid CSV ({error}). Check its quotes."
        ) from None


def _even_rows(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter splits into one and the same number of cells."""
    reader = csv.reader(
        io.StringIO(text[: 2**20].replace("\0", "")), delimiter=delimiter, skipinitialspace=True
    )
    widths = Counter(len(row) for row in islice(reader, _ROWS_TO_JUDGE_BY) if len(row) > 1)
    return max(widths.values(), default=0)


def _header_position(rows: Sequence[Sequence[str]], source: str) -> int:
    """The first of the widest rows that hold no score: a title is narrower."""
    wordy = [index for index, cells in enumerate(rows) if not any(map(_is_score, cells))]
    if not wordy:
        raise BehaviorError(f"{source} has no row of column names. Start it with one, such as: id,score")
    return max(wordy, key=lambda index: (not rows[index][0].startswith(_COMMENT), len(rows[index])))


def _is_score(cell: str) -> bool:
    # "passed" and "correct" are column names as often as values.
    return bool(readings(cell)) and (not cell.isalpha() or cell.lower() in ("true", "false"))
