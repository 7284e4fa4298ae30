"""The CSV output of `promptfoo eval`: a row for each test, and a group of columns for each provider and prompt."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from behaviorci.core.errors import BehaviorError
from behaviorci.core.files import parse_json
from behaviorci.importers.cells import read_columns
from behaviorci.importers.fields import by_key, naming_damage
from behaviorci.importers.grids import Grid
from behaviorci.importers.names import plain_name
from behaviorci.importers.promptfoo import by_setup, identify, run_of_setups, unchecked_note
from behaviorci.importers.run import EvalRun, Rows, ScoreColumn, Setup, as_scores
from behaviorci.importers.setups import named_setups

_NUMBER = r"-?\d+(?:\.\d+)?"
_HEADING = re.compile(r"\[([^\]]*)\]\s*(.*)", re.DOTALL)
# Older releases put all into the answer's cell, as in "[FAIL] (0.50, Tone: 1.00) The answer".
_ALL_IN_ONE = re.compile(rf"\[(PASS|FAIL|ERROR)\](?: \(({_NUMBER})((?:, [^:()]+: {_NUMBER})*)\))?")
_PASSES = {"PASS": 1.0, "FAIL": 0.0}


class _VariantAnswers(NamedTuple):
    """The answers of one provider and prompt. A status is empty where a test does not apply to them."""

    statuses: Sequence[str]
    scores: Sequence[float]
    named_scores: Sequence[Mapping[str, object]]
    reasons: Sequence[str]


def answer_columns(grid: Grid) -> list[int]:
    """The places of the columns that hold promptfoo's answers. Empty for any other table."""
    names = [plain_name(heading) for heading in grid.header]
    prompts = [place for place, heading in enumerate(grid.header) if _HEADING.match(heading)]
    graded = [place for place in range(len(names)) if names[place + 1 : place + 3] == ["status", "score"]]
    if graded and (prompts or "named_scores" in names):
        return graded
    if prompts and "named_scores" in names:
        raise BehaviorError(
            f"{grid.source} is promptfoo's CSV with its columns moved. Keep Status and Score right after each answer."
        )
    return [place for place in prompts if any(map(_ALL_IN_ONE.match, grid.columns[place][:100]))]


def promptfoo_table_run(grid: Grid, id_field: str | None = None) -> EvalRun:
    if not grid.lines:
        raise BehaviorError(f"{grid.source} has no rows of scores.")
    places = answer_columns(grid)
    setups = named_setups([_setup(grid.header[place]) for place in places])
    ids, descriptions = _tests(grid, places[0], id_field)
    groups = [_group(grid, start, end) for start, end in pairwise([*places, len(grid.header)])]
    # The groups are set one below the other, as the JSON output has them.
    statuses, scores, named_scores, reasons = (list(chain(*parts)) for parts in zip(*groups, strict=True))
    ran = [place for place, status in enumerate(statuses) if status]
    errors = [
        (why or status) if status and status not in _PASSES else ""
        for status, why in zip(statuses, reasons, strict=True)
    ]
    with naming_damage(grid.source):
        columns = {name: ScoreColumn(own, as_scores(values)) for name, own, values in by_key(named_scores)}
    columns["pass"] = ScoreColumn(ran, [_PASSES.get(statuses[place], math.nan) for place in ran])
    columns["score"] = ScoreColumn(ran, [scores[place] for place in ran])
    variants = [variant for variant in setups for _ in ids]
    columns = by_setup({name: column.voided(errors) for name, column in columns.items()}, variants)
    rows = Rows(ids * len(groups), descriptions * len(groups), errors, columns)
    return run_of_setups(grid.source, rows, setups, unchecked_note(reasons, grid.source))


def _setup(heading: str) -> Setup:
    parts = _HEADING.match(heading)
    return Setup(parts[1], parts[2]) if parts else Setup("", heading)


def _tests(grid: Grid, end: int, id_field: str | None) -> tuple[list[str], list[str]]:
    """The tests' ids and descriptions, from the columns before the first answer."""
    named = {name: cells for name, cells in zip(grid.header[:end], grid.columns, strict=False) if name}
    has_descriptions = grid.header[0].lower() == "description"
    descriptions = list(named.pop(grid.header[0])) if has_descriptions else [""] * len(grid.lines)
    variables: list[dict[str, str]] = [{} for _ in descriptions]
    for name, cells in named.items():
        for own, cell in zip(variables, cells, strict=True):
            own[name] = _unescaped(cell)
    tests = enumerate(zip(variables, descriptions, strict=True))
    return [identify(*test, id_field, grid.source) or str(place) for place, test in tests], descriptions


def _unescaped(cell: str) -> str:
    """promptfoo puts an apostrophe before what a spreadsheet would take for a formula."""
    return cell[1:] if cell.startswith(("'=", "'@", "'+", "'-")) else cell


def _group(grid: Grid, start: int, end: int) -> _VariantAnswers:
    columns = {plain_name(grid.header[place]): grid.columns[place] for place in range(start + 1, end)}
    if "status" not in columns:
        return _VariantAnswers(*zip(*map(_from_one_cell, grid.columns[start]), strict=True))
    scores = read_columns({"Score": columns["score"]}, grid.source, grid.lines, dots_may_group=False)["Score"]
    blank = [""] * len(scores)
    named = columns.get("named_scores", blank)
    lines = dict(zip(named, grid.lines, strict=True))
    parsed = {cell: _named_scores(cell, line, grid.source) for cell, line in lines.items()}
    return _VariantAnswers(
        [status.upper() for status in columns["status"]],
        scores,
        [parsed[cell] for cell in named],
        columns.get("grader_reason", blank),
    )


def _named_scores(cell: str, line: int, source: str) -> Any:
    return parse_json(cell, f"The cell of Named Scores in line {line} of {source}") if cell else {}


def _from_one_cell(cell: str) -> tuple[str, float, dict[str, float], str]:
    found = _ALL_IN_ONE.match(cell)
    if not found:
        return "ERROR" if cell else "", math.nan, {}, cell
    named = {name: float(score) for name, score in re.findall(rf", ([^:]+): ({_NUMBER})", found[3] or "")}
    # A pass with a score of 1 and a failure with 0 may be written without it.
    score = float(found[2]) if found[2] else _PASSES.get(found[1], math.nan)
    return found[1], score, named, cell[found.end() :].strip()
