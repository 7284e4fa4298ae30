"""Scores as people and spreadsheets write them: 0.85, "0,85", "85%", "1,204.5", "TRUE"."""

import math
import re
from collections.abc import Iterable

from behaviorci.importers.run import as_score

_WORDS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect", "falsch", "faux", "falso"), 0.0),
    "nan": math.nan,
}
_DECORATION = str.maketrans("−", "-", " \u00a0\u202f'’$€£¥")
_STARTS_AS_NUMBER = re.compile(r"[-+(]?[.,]?\d")
# By decimal mark; the other mark may group thousands.
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?%?"
    )
    for mark, group in (".,", ",.")
}


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it. Empty for text."""
    bare = cell.lower() if cell.replace(".", "", 1).isdecimal() else cell.lower().translate(_DECORATION)
    if bare in _WORDS:
        return dict.fromkeys(_NUMBER, _WORDS[bare])
    return {mark: _value(bare, mark) for mark, shape in _NUMBER.items() if shape.fullmatch(bare)}


def starts_as_number(cell: str) -> bool:
    return bool(_STARTS_AS_NUMBER.match(cell.translate(_DECORATION)))


def decimal_mark(cells: Iterable[dict[str, float]]) -> str:
    """The mark that the unambiguous cells agree on, if any."""
    marks = {mark for cell in cells if len(cell) == 1 for mark in cell}
    return marks.pop() if len(marks) == 1 else ""


def _value(bare: str, mark: str) -> float:
    digits = bare.replace(",", "") if mark == "." else bare.replace(".", "").replace(",", ".")
    return as_score(float(digits[:-1]) / 100 if digits.endswith("%") else float(digits))
