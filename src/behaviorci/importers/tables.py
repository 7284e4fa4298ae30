"""Score tables, such as Ragas writes: a row for each sample, and a column for each metric."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence

from behaviorci.core.errors import BehaviorError, suggest
from behaviorci.importers.cells import decimal_mark, readings, starts_as_number
from behaviorci.importers.run import Row, Run, plain_name
from behaviorci.importers.sheets import Sheet

_INPUT_COLUMNS = ("user_input", "question", "input", "query", "prompt")
_ID_COLUMNS = (
    *("sample_id", "example_id", "question_id", "case_id", "test_id", "task_id", "item_id", "id"),
    *_INPUT_COLUMNS,
    *("sample", "case", "test", "name"),
)
_ERROR_COLUMNS = ("error", "exception", "error_message")
# Columns that may hold numbers, yet are no scores.
_BOOKKEEPING = re.compile(
    r"(.*[_.])?(id|idx|index|uuid|epoch|repeat|repetition|trial|attempt|run|seed|threshold|timestamp|date|version)"
    r"|row|no|#|unnamed:_\d+|created(_at)?|temperature|metadata\..*"
    r"|(expected_|actual_|reference_)?(answer|output|response)|reference|expected|target|label|ground_truth"
)
_SUMMARY_ROWS = ("total", "totals", "grand_total", "sum", "mean", "average", "avg")
_NO_ERROR = ("", "nan", "none", "null", "false", "no", "0", "-", "n/a")

Cells = Sequence[str | None]


def table_run(sheet: Sheet, id_column: str | None = None, metrics: Collection[str] = ()) -> Run:
    """`metrics` names columns to read as scores even where they do not look like any."""
    if not sheet.lines:
        raise BehaviorError(f"{sheet.source} has no rows of scores.")
    key = _id_column(sheet, id_column)
    scores = _score_columns(sheet, key, {plain_name(name) for name in metrics})
    blank = [""] * len(sheet.lines)
    texts = sheet.columns.get(_first_of(sheet, _INPUT_COLUMNS), blank)
    errors = sheet.columns.get(
        _first_of(sheet, [name for name in _ERROR_COLUMNS if name not in scores]), blank
    )
    ids = sheet.columns[key] if key else [f"row {number + 1}" for number in range(len(sheet.lines))]
    # In a long table, each row names the metric that its one score belongs to.
    names = sheet.columns.get("metric") if list(scores) in (["score"], ["value"]) else None
    rows = []
    for index in range(_sample_count(sheet)):
        if not ids[index]:
            raise BehaviorError(
                f"Line {sheet.lines[index]} of {sheet.source} has no {key}. Fill it in, or delete the row."
            )
        error = "" if (errors[index] or "").lower() in _NO_ERROR else str(errors[index])
        values = {
            plain_name(names[index] or name) if names else name: math.nan if error else score
            for name, column in scores.items()
            if (score := column[index]) is not None
        }
        rows.append(Row(unicodedata.normalize("NFC", str(ids[index])), values, texts[index] or "", error))
    return Run(sheet.source, rows, notes=_notes(sheet, key, scores))


def _first_of(sheet: Sheet, names: Sequence[str]) -> str:
    return next((name for name in names if name in sheet.columns), "")


def _id_column(sheet: Sheet, wanted: str | None) -> str:
    if wanted is None:
        return _first_of(sheet, _ID_COLUMNS)
    if plain_name(wanted) not in sheet.columns:
        raise BehaviorError(f"{sheet.source} has no column {wanted!r}. {suggest(wanted, sheet.columns)}")
    return plain_name(wanted)


def _sample_count(sheet: Sheet) -> int:
    """The rows above any totals at the table's foot."""
    first, count = next(iter(sheet.columns.values()), ()), len(sheet.lines)
    while count > 1 and first and plain_name(first[count - 1] or "").rstrip(":") in _SUMMARY_ROWS:
        count -= 1
    return count


def _score_columns(sheet: Sheet, key: str, chosen: Collection[str]) -> dict[str, list[float | None]]:
    found = {}
    for name, cells in sheet.columns.items():
        described = (
            name == key or name in _ID_COLUMNS or name in _ERROR_COLUMNS or _BOOKKEEPING.fullmatch(name)
        )
        if name in chosen or (not chosen and not described and _holds_scores(cells)):
            found[name] = {cell: readings(cell) for cell in set(cells) if cell is not None}
    if not found and chosen:  # They may be a long table's metrics, or only in the other file.
        return _score_columns(sheet, key, ())
    mark = decimal_mark(cell for column in found.values() for cell in column.values())
    return {name: _scores(sheet, name, column, mark) for name, column in found.items()}


def _holds_scores(cells: Cells) -> bool:
    """Whether there are more numbers than different words: a column of scores may say "timeout" often."""
    filled = [cell for cell in cells if cell]
    spread = filled[:: len(filled) // 200 + 1]
    words = [cell for cell in spread if not readings(cell)]
    return len(spread) - len(words) >= max(1, len(set(words)))


def _scores(sheet: Sheet, name: str, column: dict[str, dict[str, float]], mark: str) -> list[float | None]:
    values: dict[str | None, float | None] = {None: None}
    cells = sheet.columns[name]
    for line, cell in zip(sheet.lines, cells, strict=True):
        if cell is None or cell in values:
            continue
        options = column[cell]
        if mark in options:
            values[cell] = options[mark]
        elif "." in options and "," not in cell and not sheet.dots_may_group:
            values[cell] = options["."]
        elif len({*map(str, options.values())}) == 1:
            values[cell] = next(iter(options.values()))
        elif options or starts_as_number(cell):
            raise BehaviorError(
                f"Line {line} of {sheet.source} has {cell[:40]!r} for {name}, which is no clear number."
                " Write it as in 1234.5, with no unit and no thousands separator."
            )
        else:
            values[cell] = math.nan
    return [values[cell] for cell in cells]


def _notes(sheet: Sheet, key: str, scores: Collection[str]) -> tuple[str, ...]:
    empty = [name for name, cells in sheet.columns.items() if not any(cells)]
    notes = [
        f"The column {name} of {sheet.source} is empty."
        for name in empty
        if name not in scores and name not in _ERROR_COLUMNS
    ]
    if not key:
        notes.append(f"{sheet.source} has no id column, so rows are paired by position. Name one with --id.")
    return tuple(notes)
