"""Finds dates, weekdays and times of day, in the common formats of several languages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from babel.dates import get_day_names, get_month_names

from behaviorci.engine.text.languages import LANGUAGES

_CODES = [language.code for language in LANGUAGES]
# Russian declines a month's name in a date. Chinese and Japanese number their months.
MONTHS = {
    name.lower(): number
    for code in _CODES
    for context in ("format", "stand-alone")
    for number, name in get_month_names("wide", context, code).items()
    if not name.endswith("月")
}
# Short names are English only, since those of other languages are often English words: "ago", "out", "set".
MONTHS |= {name.lower(): number for number, name in get_month_names("abbreviated", locale="en").items()}
MONTHS["sept"] = MONTHS["sep"]
_LONG_WEEKDAYS = {
    name.lower(): number
    for code, width in (*((code, "wide") for code in _CODES), ("zh", "abbreviated"))
    for number, name in get_day_names(width, locale=code).items()  # type: ignore[arg-type]
}
# Several of these are also plain words, so they count only with a capital.
_SHORT_WEEKDAYS = {name: number for number, name in get_day_names("abbreviated", locale="en").items()}
_WEEKDAYS = _LONG_WEEKDAYS | {name.lower(): number for name, number in _SHORT_WEEKDAYS.items()}

Kind = Literal["date", "weekday", "month", "time"]


@dataclass(frozen=True)
class Mention:
    """`readings` has several entries when the text is ambiguous, as 03/04 is.

    A reading is (year or 0, month, day), (weekday from Monday as 0,), (month,) or (hour, minute).
    """

    kind: Kind
    start: int
    end: int
    readings: tuple[tuple[int, ...], ...]


def _any_of(names: Iterable[str]) -> str:
    """Grouped by first letter, since a flat list would be tried in full at every word."""
    groups = groupby(sorted(names, key=lambda name: (name[0], -len(name))), key=lambda name: name[0])
    branches = (f"{first}(?:{'|'.join(name[1:] for name in group)})" for first, group in groups)
    return f"(?:{'|'.join(branches)})"


_LETTER = "a-zà-ÿа-я"
_MONTH = rf"{_any_of(MONTHS)}(?![{_LETTER}])"
# A quick test that spares most words the month names.
_BEFORE_A_NUMBER = r"\w{3,10}[.,]?\ +(?:the\ |de\ )?\d"
_ORDINAL = r"(?:st|nd|rd|th|er|º)?"
_MERIDIEM = r"[ap](?:m\b|\.m\b\.?)"
_MENTION = re.compile(
    rf"""(?<![{_LETTER}\d])(?:
    (?=\d)(?<!\d[.,:/])(?:
      (?P<y1>\d{{4}})(?P<s1>[-/.])(?P<m1>\d\d?)(?P=s1)(?P<d1>\d\d?)(?!\d|\.\d)(?:T(?=\d\d:))?
      | (?P<y2>20\d\d)(?P<m2>[01]\d)(?P<d2>[0-3]\d)(?!\d)
      | (?:(?P<y3>\d{{4}})\ ?[年년]\ ?)?(?P<m3>\d\d?)\ ?[月월]\ ?(?P<d3>\d\d?)\ ?[日号일]
      | (?P<first>\d\d?)(?P<s2>[-/.])(?P<second>\d\d?)(?P=s2)(?P<y4>\d{{4}}|(?<=/)\d\d)(?!\d|[./]\d)
      | (?P<d5>\d\d?){_ORDINAL}\.?[ -](?:of\ |de\ )?(?P<m5>{_MONTH})(?:\.?,?[ -](?:de\ )?(?P<y5>\d{{4}})\b)?
    )
    | (?={_BEFORE_A_NUMBER})(?P<m6>{_MONTH})\.?\ +(?:the\ )?
      (?P<d6>\d\d?){_ORDINAL}\b(?![:,.]\d\d(?!\d\d))(?:,?\ (?P<y6>\d{{4}})\b)?
    | (?={_BEFORE_A_NUMBER})(?P<month>{_MONTH})(?=,?\ (?:de\ )?\d{{4}}\b)
    | (?P<weekday>{_any_of(_LONG_WEEKDAYS)}|(?-i:{_any_of(_SHORT_WEEKDAYS)}))(?![{_LETTER}])
    )
    | (?=\d)(?<!\d)(?<!\d[.,:])(?P<hour>[0-2]?\d)(?:
      :(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?!\d)(?:Z\b|(?<=:\d\d:\d\d)[+-]\d\d:?\d\d|(?<=\d{{3}})[+-]\d\d:?\d\d)?
      | [時时点](?P<cjk_minute>[0-5]?\d)分
      | (?=\s?(?:{_MERIDIEM}|o'clock|uhr\b))
    )(?:\s?(?:(?P<meridiem>{_MERIDIEM})|o'clock|uhr\b))?
    """,
    re.IGNORECASE | re.VERBOSE,
)


def mentions(text: str) -> Iterator[Mention]:
    for match in _MENTION.finditer(text):
        kind, readings = _read({name: part.lower() for name, part in match.groupdict().items() if part})
        if readings:
            yield Mention(kind, match.start(), match.end(), tuple(readings))


def _read(parts: dict[str, str]) -> tuple[Kind, list[tuple[int, ...]]]:
    # A name can match the pattern and still be unknown, as with a Turkish İ for an i.
    if "weekday" in parts:
        return "weekday", [(_WEEKDAYS[parts["weekday"]],)] if parts["weekday"] in _WEEKDAYS else []
    if "month" in parts:
        return "month", [(MONTHS[parts["month"]],)] if parts["month"] in MONTHS else []
    if "hour" in parts:
        return "time", _read_time(parts)
    return "date", _read_date(parts)


def _read_time(parts: dict[str, str]) -> list[tuple[int, ...]]:
    hour, minute = int(parts["hour"]), int(parts.get("minute") or parts.get("cjk_minute") or 0)
    if "meridiem" in parts:
        return [(hour % 12 + (12 if parts["meridiem"].startswith("p") else 0), minute)]
    if 1 <= hour < 12 and not parts["hour"].startswith("0"):
        return [(hour, minute), (hour + 12, minute)]
    return [(hour, minute)] if hour <= 24 else []


def _read_date(parts: dict[str, str]) -> list[tuple[int, ...]]:
    fields = {name[0]: part for name, part in parts.items()}
    year = int(fields.get("y", 0))
    if "first" in parts:
        year = year + 2000 if year < 100 else year
        first, second = int(parts["first"]), int(parts["second"])
        pairs = [(first, second), (second, first)]
        if parts["s2"] != "/":  # With dots or dashes, the day more likely comes first.
            pairs.reverse()
    else:
        pairs = [
            (int(fields["m"]) if fields["m"].isdecimal() else MONTHS.get(fields["m"], 0), int(fields["d"]))
        ]
    return [(year, month, day) for month, day in pairs if 1 <= month <= 12 and 1 <= day <= 31]
