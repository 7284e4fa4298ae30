"""Score tables, such as Ragas writes: a row for each sample, and a column for each metric."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence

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
_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?(?:[^\W\d_]{1,7}|/ ?\d+)")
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
    return Run(sheet.source, rows, notes=tuple(_notes(sheet, key, scores)))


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


def _score_columns(sheet: Sheet, key: str, chosen: set[str]) -> dict[str, list[float | None]]:
    names = [name for name in sheet.columns if name in chosen]
    # A name that is no column may be misspelt, or a long table's metric: the other columns will tell.
    if not chosen or len(names) < len(chosen):
        names += [name for name in _undescribed(sheet, key) if _mostly(readings, sheet.columns[name])]
    found = {name: {cell: readings(cell) for cell in set(sheet.columns[name]) if cell} for name in names}
    mark = decimal_mark(cell for column in found.values() for cell in column.values())
    return {name: _scores(sheet, name, column, mark) for name, column in found.items()}


def _undescribed(sheet: Sheet, key: str) -> list[str]:
    """The columns whose names leave open that they hold scores."""
    known = (key, *_ID_COLUMNS, *_ERROR_COLUMNS)
    return [name for name in sheet.columns if name not in known and not _BOOKKEEPING.fullmatch(name)]


def _mostly(fits: Callable[[str], object], cells: Cells) -> bool:
    """Whether the cells that fit outnumber the different others: scores may often say "timeout"."""
    filled = [cell for cell in cells if cell]
    spread = filled[:: len(filled) // 200 + 1]
    others = [cell for cell in spread if not fits(cell)]
    return len(spread) - len(others) >= max(1, len(set(others)))


def _scores(sheet: Sheet, name: str, column: dict[str, dict[str, float]], mark: str) -> list[float | None]:
    cells = sheet.columns[name]
    values: dict[str | None, float | None] = {None: None, "": math.nan}
    for line, cell in zip(sheet.lines, cells, strict=True):
        if not cell or cell in values:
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


def _notes(sheet: Sheet, key: str, scores: Collection[str]) -> Iterator[str]:
    """What might be taken for a metric and is not gated, and a missing id."""
    for name in _undescribed(sheet, key):
        if name not in scores and not any(sheet.columns[name]):
            yield f"The column {name} of {sheet.source} is empty, so it is not gated."
        elif name not in scores and _mostly(_WITH_UNIT.fullmatch, sheet.columns[name]):
            yield f"The column {name} of {sheet.source} is not gated, as its numbers have units. Remove them."
    if not key:
        yield f"{sheet.source} has no id column, so rows are paired by position. Name one with --id."
