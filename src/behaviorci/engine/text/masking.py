"""Takes out of texts what is no fact: `ignore` patterns, and whatever only tells the time of the call.

"Friday" in a sample from a Friday may be today or a fixed day. It is masked only when the other samples
show that this place in the text moves with their clocks, rather than keeping its value.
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

_CLOCK_SLACK_MINUTES = 5
_DAY_MINUTES = 24 * 60
_CONTEXT_CHARACTERS = 40
_OUTER_MENTIONS = 500
_WORD = re.compile(r"[^\W\d_]+")
_YEAR_OR_EPOCH = re.compile(r"(?<![\w.,])(?:20\d\d|([12]\d{9})(?:\d{3}|\.\d+)?)(?!\w|[.,]\d)")
_MAY_BE_PATH = re.compile(r"([a-zA-Z_]\w*)((?:\.(?:\w+|\*))*)", re.ASCII)
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


@dataclass(frozen=True)
class _Moment:
    start: int
    end: int
    kind: str
    value: object
    relative: tuple[str, ...]  # What it could be by the sample's clock, such as "tomorrow".
    context: str  # The words before it.

    @property
    def places(self) -> tuple[str, str]:
        """Other moments of its kind are evidence about it, and doubly so after the same words."""
        return self.kind, f"{self.kind} after {self.context}"


def mask_samples(
    old: Sequence[tuple[str, str]], new: Sequence[tuple[str, str]], patterns: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The masked texts of both sides, from (text, `Sample.at`) pairs. A sample's side plays no part."""
    scanned = [_scan(text, at, tuple(patterns)) for text, at in (*old, *new)]
    evidence = _Evidence([moment for _, moments in scanned for moment in moments])
    masked = [_replace(text, moments, evidence) for text, moments in scanned]
    return masked[: len(old)], masked[len(old) :]


class _Evidence:
    def __init__(self, moments: list[_Moment]) -> None:
        self._seen: Counter[tuple[str, object, str | None]] = Counter()
        for moment in moments:
            for place in moment.places:
                self._seen[place, moment.value, None] += 1
                for relative in moment.relative:
                    self._seen.update([(place, None, relative), (place, moment.value, relative)])

    def placeholder(self, moment: _Moment) -> str | None:
        """The relative reading that more samples share than share the value, if there is one."""
        leads = {
            relative: sum(
                self._seen[place, None, relative] - self._seen[place, moment.value, None]
                for place in moment.places
            )
            for relative in moment.relative
        }
        best = max(leads, key=leads.__getitem__, default=None)
        return f"[{best}]" if best and leads[best] > 0 else None


def _replace(text: str, moments: tuple[_Moment, ...], evidence: _Evidence) -> str:
    pieces, done = [], 0
    for moment in moments:
        if placeholder := evidence.placeholder(moment):
            pieces += [text[done : moment.start], placeholder]
            done = moment.end
    return "".join([*pieces, text[done:]]) if pieces else text


@lru_cache(maxsize=2048)
def _scan(text: str, at: str, patterns: tuple[str, ...]) -> tuple[str, tuple[_Moment, ...]]:
    for pattern in patterns:
        with contextlib.suppress(re.error):  # It is a field path.
            text = re.sub(_whole_words(pattern), "", text)
    try:
        local = datetime.fromisoformat(at.replace("Z", "+00:00"))
        clocks = (local, local.astimezone(timezone.utc) if local.tzinfo else local)
    except (ValueError, OverflowError):
        return text, ()
    moments: list[_Moment] = []
    for start, end, kind, value, relative in sorted(_read(text, clocks), key=lambda m: (m[0], -m[1])):
        previous = moments[-1] if moments else None
        if previous and start < previous.end:
            continue
        if (
            previous
            and (previous.kind, kind) == ("weekday", "date")
            and start - previous.end <= len(", the ")
        ):
            start = moments.pop().start  # The weekday of a date moves with it, however far from today.
        words = _WORD.findall(text[max(0, start - _CONTEXT_CHARACTERS) : start].lower())
        moments.append(_Moment(start, end, kind, value, tuple(sorted(relative)), " ".join(words[-2:])))
    return text, tuple(moments)


def _whole_words(pattern: str) -> str:
    """An entry that may be a field path, such as "id", must not match inside "valid" or "idle"."""
    path = _MAY_BE_PATH.fullmatch(pattern)
    return rf"(?<![a-zA-Z_]){path[1]}(?![a-zA-Z_]){path[2]}" if path else pattern


def _outer(find: Callable[[str], Iterator[T]], text: str) -> list[T]:
    """In a long table of dates, the time of the call is at the top or at the bottom."""
    found = list(find(text))
    del found[_OUTER_MENTIONS:-_OUTER_MENTIONS]
    return found


def _read(text: str, clocks: tuple[datetime, datetime]) -> Iterator[tuple[int, int, str, object, set[str]]]:
    for mention in _outer(mentions, text):
        pairs = [(reading, clock) for reading in mention.readings for clock in clocks]
        relative = {name for reading, clock in pairs if (name := _RELATIVE[mention.kind](reading, clock))}
        value = _nearest(mention.readings[0], clocks[0]) if mention.kind == "date" else mention.readings[0]
        yield mention.start, mention.end, mention.kind, value or mention.readings[0], relative
    for match in _outer(_YEAR_OR_EPOCH.finditer, text):
        if match[1]:
            is_now = abs(int(match[1]) - clocks[0].timestamp()) <= 60 * _CLOCK_SLACK_MINUTES
            yield *match.span(), "epoch", match[0], {"now"} if is_now else set()
        else:
            is_now = any(clock.year == int(match[0]) for clock in clocks)
            yield *match.span(), "year", match[0], {"this year"} if is_now else set()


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
    return "now" if min(minutes, _DAY_MINUTES - minutes) <= _CLOCK_SLACK_MINUTES else None


_RELATIVE = {
    "date": _relative_date,
    "weekday": _relative_weekday,
    "month": _relative_month,
    "time": _relative_time,
}
