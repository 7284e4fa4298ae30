"""Sorts plain values by kind (labels, ids, numbers, prose) and collects what is to be compared."""

import json
import re
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from behaviorci.core.samples import SignalSpec
from behaviorci.engine.clock import holds_instant, may_tell_time, number_placeholders
from behaviorci.engine.masking import mask_samples
from behaviorci.engine.sensitivity import given_floor
from behaviorci.engine.signal import Signal
from behaviorci.engine.signals import STABLE
from behaviorci.engine.structure.columns import Column
from behaviorci.engine.structure.comparison import Comparison, noisy_odds
from behaviorci.engine.structure.forms import are_codes, departures, origins
from behaviorci.engine.structure.frequencies import Aspect, FrequencySignal
from behaviorci.engine.structure.numbers import NumberSignal
from behaviorci.engine.structure.prose import ANSWER_FIELDS, ProseSignal
from behaviorci.engine.structure.volatile import is_counter, is_identifier

# Four words, or a dozen characters of a script that is written without spaces.
_PROSE = re.compile(r"\s*(?:\S+\s+){3}\S|(?:[^\u0e00-\u0eff\u2e80-\u9fff]*[\u0e00-\u0eff\u2e80-\u9fff]){12}")
_TWO_DIGITS = re.compile(r"\d\d")
_LONGEST_SHOWN = 60
_DIGITS = 12  # Beyond these, floats differ by rounding alone.
_LARGEST = 1e100  # Squares must not overflow.
# Two calls may share a value by chance, and a quarter of many calls by falling into the same second.
_SHARED_BY_CHANCE, _STUCK_SHARE = 2, 0.25


class Findings:
    def __init__(self, comparison: Comparison, patterns: Sequence[str]) -> None:
        self._comparison, self._patterns = comparison, patterns
        self._samples = comparison.samples
        self._aspects: list[Aspect] = []
        self._free: set[int] = set()
        self._numbers: list[Column] = []
        self._prose: list[Column] = []

    def signals(self) -> list[Signal]:
        comparison = self._comparison
        odds = noisy_odds(self._noisy_aspects() + len(self._numbers))
        signals: list[Signal] = [FrequencySignal(comparison, self._aspects, self._free, odds)]
        if self._numbers:
            signals.append(NumberSignal(comparison, self._numbers, odds))
        if self._prose:
            signals.append(ProseSignal(comparison, self._prose))
        return signals

    def add(
        self, path: str, states: dict[str, int], *, harmless: bool = False, unclear: bool = False
    ) -> None:
        if states := {state: samples for state, samples in states.items() if samples}:
            self._aspects.append(Aspect(path, states, harmless, unclear))

    def leave_free(self, *features: int) -> None:
        """Features that another baseline might have had gated. The p-value must allow for that choice."""
        self._free.update(features)

    def add_labels(self, column: Column) -> None:
        if column.constant:
            return
        repeated, one_off = column.recurring()
        if not column.never_repeats():
            self._add_values(column.path, repeated, one_off)
            return
        self.leave_free(one_off, *repeated.values())
        usual = {value: samples for value, samples in repeated.items() if column.in_baseline(samples) > 1}
        self._add_values(column.path, usual)
        self._add_stuck(column)
        if all(isinstance(value, str) for value in column.values):
            self._add_form(column)

    def add_strings(self, column: Column) -> None:
        if column.constant:
            return
        column = self.masked(column)
        # However short an answer is, only as text is it held against the reference.
        has_reference = self._comparison.reference and column.path in ANSWER_FIELDS
        if not (is_prose(column) or has_reference):
            self.add_labels(column)
        elif not column.constant:
            # Sorted, since the order of a list is an aspect of its own.
            texts = {owner: "\n".join(sorted(set(values))) for owner, values in column.by_sample().items()}
            _keep_if_comparable(self._prose, column, texts)

    def add_numbers(self, column: Column) -> None:
        if column.constant:
            return
        is_time = self._follows_clock(column)
        column = column.holding(_rounded(value) for value in column.values)
        if column.constant or is_time:
            return
        if is_counter(column):
            self._add_stuck(column)
            return
        facts, old_values = column.facts(), column.old_values
        if is_identifier(column.path):
            self.add_labels(column)
        elif sum(value in facts for value in old_values) >= STABLE * len(old_values):
            self.add_labels(column.holding(self._snapped(column, facts)))
        else:
            self._add_values(column.path, facts)
            means = {owner: statistics.fmean(values) for owner, values in column.by_sample().items()}
            _keep_if_comparable(self._numbers, column, means)

    def masked(self, column: Column) -> Column:
        """These strings without what `ignore` matches, and without dates that follow the clock."""
        if not self._patterns and not _may_follow_clock(column):
            return column
        old = column.old_values
        timed = [(text, self._samples[owner].at) for owner, text in column]
        before, after = mask_samples(timed[: len(old)], timed[len(old) :], self._patterns)
        return column.holding(before + after)

    def _follows_clock(self, column: Column) -> bool:
        """Whether the numbers on both sides tell the time of their call in one and the same way."""
        field = column.path.rpartition(".")[2]
        if not may_tell_time(field, column.values[0]):
            return False
        found = number_placeholders(field, [(value, self._samples[owner].at) for owner, value in column])
        usual, split = Counter(found).most_common(1)[0][0], len(column.old_values)
        return bool(usual) and all(s.count(usual) >= STABLE * len(s) for s in (found[:split], found[split:]))

    def _add_stuck(self, column: Column) -> None:
        """A value that differed from call to call, and now is the same again and again."""
        is_code = is_identifier(column.path) or are_codes(column)
        for value, samples in column.recurring()[0].items():
            if column.in_baseline(samples) <= 1 and _is_stuck(column, samples):
                self.add(column.path, {f"the same value {shown(value)}": samples}, unclear=not is_code)

    def _add_form(self, column: Column) -> None:
        if hosts := origins(column):
            self._add_values(column.path, *hosts.recurring())
        for state, samples in departures(column).items():
            self.add(column.path, {state: samples}, unclear=True)

    def _add_values(self, path: str, holders: dict[Any, int], one_off: int = 0) -> None:
        states: dict[str, int] = {}
        for value, samples in holders.items():
            state = shown(value)
            # Long values may look alike once cut.
            states[json.dumps(value, ensure_ascii=False) if state in states else state] = samples
        self.add(path, {**states, "a value that no other sample has": one_off})

    def _snapped(self, column: Column, facts: Collection[float]) -> list[float]:
        """With `min_effect` given, a number that is nearer than that to a constant counts as the constant."""
        spec = SignalSpec(self._comparison.label(column.path), "score")
        floor = given_floor(self._comparison.sizing.settings, spec, column.old_values, ()) or 0

        def snapped(value: float) -> float:
            near = (fact for fact in facts if _rounded(abs(value - fact)) < floor)
            return value if value in facts else next(near, value)

        return list(map(snapped, column.values))

    def _noisy_aspects(self) -> int:
        """How many vary within the baseline. Those that vary together, as in an optional object, count once."""
        baseline = (1 << len(self._comparison.old)) - 1
        patterns = {
            frozenset(samples & baseline for samples in aspect.states.values()) - {0, baseline}
            for aspect in self._aspects
            if not aspect.harmless
        }
        return len(patterns - {frozenset()})


def _is_stuck(column: Column, samples: int) -> bool:
    """Whether so many new samples share one value that it no longer varies."""
    new_samples = len(set(column.owners)) - column.old_samples
    return samples.bit_count() - column.in_baseline(samples) > max(
        _SHARED_BY_CHANCE, _STUCK_SHARE * new_samples
    )


def is_prose(column: Column) -> bool:
    texts = column.old_values
    wordy = set(filter(_PROSE.match, set(texts)))
    return 2 * sum(text in wordy for text in texts) > len(texts)


def shown(value: Any) -> str:
    if isinstance(value, str) and len(value) > _LONGEST_SHOWN:
        value = f"{value[: _LONGEST_SHOWN // 2]}…{value[-_LONGEST_SHOWN // 2 :]}"
    return json.dumps(value, ensure_ascii=False)


def _may_follow_clock(column: Column) -> bool:
    """Masking is slow, so it spares ids, and plain words that the baseline also used."""
    distinct = set(column.values)
    if len(distinct) == len(column):
        return is_prose(column) or holds_instant(column.values[0])
    return not distinct <= set(column.old_values) or any(map(_TWO_DIGITS.search, distinct))


def _rounded(value: float) -> float:
    value = max(-_LARGEST, min(value, _LARGEST))
    return value if isinstance(value, int) else float(f"{value:.{_DIGITS}g}")


def _keep_if_comparable(kept: list[Column], column: Column, values: dict[int, Any]) -> None:
    merged = Column.of(column.path, column.old_count, values.items())
    if 2 <= len(merged.old_values) < len(merged) and not merged.constant:
        kept.append(merged)
