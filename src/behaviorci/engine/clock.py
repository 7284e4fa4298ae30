"""Finds the values that only tell when a sample was drawn, in text and in fields.

"Friday" in a sample from a Friday may mean today or a fixed day. So each date or time is read in two ways: as
its own value, and relative to its sample's clock. It is masked when more samples agree on the relative reading.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timezone
from functools import lru_cache
from typing import TypeVar

from behaviorci.engine.text.dates import mentions

T = TypeVar("T")
Clocks = tuple[datetime, datetime]  # A sample's time, local and in UTC. An app may print either.

# A sample's clock is read when it ends, which may be a while after the app read its own.
_SLACK_MINUTES = 5
# An instant that keeps its distance from the call, as an expiry does, may also be cut to the minute.
_DISTANCE_SLACK_MINUTES = 2
# Any number of ten digits reads as an instant, most of them far from now.
_FARTHEST_MINUTES = 400 * 24 * 60
_DAY_MINUTES = 24 * 60
_CONTEXT_CHARACTERS = 40  # Room for the two words before a value, which tell its place in the text.
# In a long table of dates, the time of the call is at the top or at the bottom.
_OUTER_MENTIONS = 500

_WORD = re.compile(r"[^\W\d_]+")
_YEAR = re.compile(r"(?<![\w.,])20\d\d(?!\w|[.,]\d)")
_INSTANT = re.compile(
    r"(?P<iso>\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(?P<offset>Z|[+-]\d\d:\d\d)?"
    r"|(?<![\w.,])(?P<epoch>[12]\d{9})(?:(?:\d{3}){1,3}(?:\.\d+)?|\.\d+)?(?!\w|[.,]\d)"
)
_CLOCK_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


@dataclass(frozen=True)
class _Moment:
    start: int
    end: int
    kind: str
    value: object
    relative: tuple[str, ...]  # What it could be by the sample's clock, such as "tomorrow".
    context: str = ""  # The words before it.

    @property
    def places(self) -> tuple[str, str]:
        """Other moments of its kind are evidence about it, and doubly so after the same words."""
        return self.kind, f"{self.kind} after {self.context}"


def mask_clock(timed: Sequence[tuple[str, str]]) -> list[str]:
    """These texts, each given with its `Sample.at`, with placeholders such as "[today]"."""
    texts, times = [text for text, _ in timed], [at for _, at in timed]
    # Whole instants come first. In what is left, a date may still follow the clock beside a fixed time.
    for find in (_instants, _dates_and_times):
        found = list(map(find, texts, times))
        evidence = _ClockReadings([moment for moments in found for moment in moments])
        texts = [_replace(text, moments, evidence) for text, moments in zip(texts, found, strict=True)]
    return texts


def number_placeholders(field: str, timed: Sequence[tuple[float, str]]) -> list[str | None]:
    """For the numbers of one field, each given with its `Sample.at`: its placeholder, if it has one."""
    moments = [_number_moment(field, value, at) for value, at in timed]
    evidence = _ClockReadings([moment for moment in moments if moment])
    return [evidence.placeholder(moment) if moment else None for moment in moments]


def may_tell_time(field: str, value: float) -> bool:
    """A quick test, which spares most numeric fields the full one."""
    return field in _CLOCK_FIELDS or holds_instant(str(value))


def holds_instant(text: str) -> bool:
    return bool(_INSTANT.search(text))


class _ClockReadings:
    def __init__(self, moments: list[_Moment]) -> None:
        self._values = Counter((place, moment.value) for moment in moments for place in moment.places)
        self._readings = Counter(
            (place, relative) for moment in moments for place in moment.places for relative in moment.relative
        )
        self._own = {moment: self._best_reading(moment) for moment in dict.fromkeys(moments)}
        # A replayed answer still holds the time at which it was recorded, which its own clock cannot explain.
        self._replayed = {m.value: best for m, best in self._own.items() if best and m.kind == "instant"}

    def placeholder(self, moment: _Moment) -> str | None:
        best = self._own[moment] or self._replayed.get(moment.value)
        return f"[{best}]" if best else None

    def _best_reading(self, moment: _Moment) -> str | None:
        """The relative reading that most samples share, if more share it than share the value."""
        support = {
            name: sum(self._readings[place, name] for place in moment.places) for name in moment.relative
        }
        best = max(support, key=support.__getitem__, default=None)
        for_value = sum(self._values[place, moment.value] for place in moment.places)
        return best if best and support[best] > for_value else None


def _replace(text: str, moments: tuple[_Moment, ...], evidence: _ClockReadings) -> str:
    pieces, done = [], 0
    for moment in moments:
        if placeholder := evidence.placeholder(moment):
            pieces += [text[done : moment.start], placeholder]
            done = moment.end
    return "".join([*pieces, text[done:]]) if pieces else text


@lru_cache(maxsize=256)
def _clocks(at: str) -> Clocks | None:
    try:
        local = datetime.fromisoformat(at.replace("Z", "+00:00"))
        return local, local.astimezone(timezone.utc) if local.tzinfo else local
    except (ValueError, OverflowError):
        return None


def _number_moment(field: str, value: float, at: str) -> _Moment | None:
    if field not in _CLOCK_FIELDS:
        return next(iter(_instants(str(value), at)), None)
    is_now = any(getattr(clock, field) == value for clock in _clocks(at) or ())
    return _Moment(0, 0, field, value, (f"this {field}",) if is_now else ())


@lru_cache(maxsize=2048)
def _instants(text: str, at: str) -> tuple[_Moment, ...]:
    if not (clocks := _clocks(at)):
        return ()
    return tuple(
        _Moment(
            *match.span(),
            "instant",
            match[0],
            _relative_instant(match, clocks),
            _context(text, match.start()),
        )
        for match in _outer(_INSTANT.finditer, text)
    )


@lru_cache(maxsize=2048)
def _dates_and_times(text: str, at: str) -> tuple[_Moment, ...]:
    if not (clocks := _clocks(at)):
        return ()
    moments: list[_Moment] = []
    for start, end, kind, value, relative in sorted(_read(text, clocks), key=lambda m: (m[0], -m[1])):
        previous = moments[-1] if moments else None
        if previous and start < previous.end:
            continue
        follows_weekday = previous and previous.kind == "weekday" and start - previous.end <= len(", the ")
        if follows_weekday and kind == "date":
            start = moments.pop().start  # The weekday of a date moves with it, however far from today.
        moments.append(_Moment(start, end, kind, value, tuple(sorted(relative)), _context(text, start)))
    return tuple(moments)


def _context(text: str, start: int) -> str:
    return " ".join(_WORD.findall(text[max(0, start - _CONTEXT_CHARACTERS) : start].lower())[-2:])


def _outer(find: Callable[[str], Iterator[T]], text: str) -> list[T]:
    found = list(find(text))
    del found[_OUTER_MENTIONS:-_OUTER_MENTIONS]
    return found


def _read(text: str, clocks: Clocks) -> Iterator[tuple[int, int, str, object, set[str]]]:
    for mention in _outer(mentions, text):
        pairs = [(reading, clock) for reading in mention.readings for clock in clocks]
        relative = {name for reading, clock in pairs if (name := _RELATIVE[mention.kind](reading, clock))}
        value = _nearest(mention.readings[0], clocks[0]) if mention.kind == "date" else mention.readings[0]
        yield mention.start, mention.end, mention.kind, value or mention.readings[0], relative
    for match in _outer(_YEAR.finditer, text):
        is_now = any(clock.year == int(match[0]) for clock in clocks)
        yield *match.span(), "year", match[0], {"this year"} if is_now else set()


def _relative_instant(match: re.Match[str], clocks: Clocks) -> tuple[str, ...]:
    """Every distance from the call that it may stand for, in one order, so that all samples pick the same."""
    distances = set()
    for clock in clocks:
        with contextlib.suppress(ValueError, OverflowError, OSError):
            if match["epoch"]:
                seconds = float(match["epoch"])
            else:
                instant = datetime.fromisoformat(
                    match["iso"] + (match["offset"] or "").replace("Z", "+00:00")
                )
                seconds = instant.replace(tzinfo=instant.tzinfo or clock.tzinfo).timestamp()
            distances.add(round((seconds - clock.timestamp()) / 60))
    if any(abs(minutes) <= _SLACK_MINUTES for minutes in distances):
        return ("now",)
    slack = range(-_DISTANCE_SLACK_MINUTES, _DISTANCE_SLACK_MINUTES + 1)
    near = {minutes + shift for minutes in distances if abs(minutes) <= _FARTHEST_MINUTES for shift in slack}
    return tuple(f"now{minutes:+} minutes" for minutes in sorted(near))


def _nearest(reading: tuple[int, ...], clock: datetime) -> date | None:
    year, month, day = reading
    candidates = []
    for candidate in [year] if year else range(clock.year - 1, clock.year + 2):
        with contextlib.suppress(ValueError):
            candidates.append(date(candidate, month, day))
    return min(candidates, key=lambda candidate: abs(candidate - clock.date()), default=None)


def _relative_date(reading: tuple[int, ...], clock: datetime) -> str | None:
    if (day := _nearest(reading, clock)) is None:
        return None
    days = (day - clock.date()).days
    return _NEAR_DAYS.get(days, f"in {days} days" if days > 0 else f"{-days} days ago")


def _relative_weekday(reading: tuple[int, ...], clock: datetime) -> str | None:
    return _NEAR_DAYS.get((reading[0] - clock.weekday() + 1) % 7 - 1)


def _relative_month(reading: tuple[int, ...], clock: datetime) -> str | None:
    return "this month" if reading[0] == clock.month else None


def _relative_time(reading: tuple[int, ...], clock: datetime) -> str | None:
    minutes = (60 * (reading[0] - clock.hour) + reading[1] - clock.minute) % _DAY_MINUTES
    return "now" if min(minutes, _DAY_MINUTES - minutes) <= _SLACK_MINUTES else None


_RELATIVE = {
    "date": _relative_date,
    "weekday": _relative_weekday,
    "month": _relative_month,
    "time": _relative_time,
}
