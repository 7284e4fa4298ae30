"""The rules for values: a place in the answer that holds one value, or a few, must not get another."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property, lru_cache

from behaviorci.engine.text.consensus import LEADING_SHARE, Consensus
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.values import Value

# A quantity that is different in every sample is free to vary, up to this factor beyond its known range.
_FAR_FACTOR = 3
_CONCLUSION = re.compile(
    r"\b(?:answer|result|antwort|respuesta|réponse|resposta|risposta) ?(?::|is\b|=)", re.IGNORECASE
)
_ONLY = "the only one"
_LAST = "the conclusion"


class Slot:
    """What the baseline's samples have in one place, such as the duration before "refund"."""

    def __init__(self) -> None:
        self.filled = 0  # By how many samples.
        self.counts: Counter[str] = Counter()
        self.values: dict[str, Value] = {}

    def add(self, values: list[Value], copies: int) -> None:
        self.filled += copies
        self.counts.update(dict.fromkeys((value.key for value in values), copies))
        for value in values:
            self.values.setdefault(value.key, value)

    def support(self, value: Value) -> int:
        return sum(self.counts[key] for key, known in self.values.items() if value.matches(known))

    @cached_property
    def commonest(self) -> Value:
        return self.values[self.counts.most_common(1)[0][0]]


class ValueRules:
    def __init__(self, baseline: Consensus) -> None:
        self._baseline = baseline
        slots: dict[Hashable, Slot] = defaultdict(Slot)
        for old, copies in baseline.readings.items():
            for place, values in _places(old).items():
                slots[place].add(values, copies)
        self._slots = {place: slot for place, slot in slots.items() if baseline.agreed(slot.filled)}
        self._concludes = baseline.agreed(baseline.count(_states_conclusion))

    def other_value(self, sample: Reading) -> Finding | None:
        """A value that the baseline does not have in its place, while the baseline's own is gone."""
        for place, values in _places(sample).items():
            slot = self._slots.get(place)
            if slot is None or place == _LAST:
                continue
            usual = [slot.values[key] for key, count in slot.counts.items() if not self._baseline.rare(count)]
            gone = [value for value in usual if not sample.has(value)]
            takes_turns = slot.counts.total() == slot.filled
            if len(gone) < len(usual) and (takes_turns or not gone):
                continue
            for value in values:
                if self._is_foreign(value, slot) and not self._has_only_moved(value):
                    return _became(slot, gone[0] if gone else slot.commonest, value)
        return None

    def other_conclusion(self, sample: Reading) -> Finding | None:
        """The text ends with another result. The baseline's may still be mentioned on the way there."""
        slot, result = self._conclusions(sample), _conclusion(sample)
        if slot is None or not self._baseline.agreed(slot.support(slot.commonest)):
            return None
        if result is None:
            return Finding("missing", quoted(slot.commonest.text), support=slot.support(slot.commonest))
        return None if result.matches(slot.commonest) else _became(slot, slot.commonest, result)

    def keeps_conclusion(self, sample: Reading) -> bool:
        """Whether it announces a result, and one that the baseline has too."""
        slot, result = self._conclusions(sample), _conclusion(sample)
        return bool(slot and result and slot.support(result))

    def minor_value(self, sample: Reading) -> Finding | None:
        """One of the baseline's own values, but not its usual one. Only a rise in their share means anything."""
        for value in sample.values:
            slot = self._slots.get((value.kind, _ONLY)) if (value.kind, _ONLY) in _places(sample) else None
            leads = slot and slot.support(slot.commonest) >= LEADING_SHARE * self._baseline.size
            if slot and leads and not sample.has(slot.commonest):
                return _became(slot, slot.commonest, value, harmful=False)
        return None

    def rivals(self) -> Iterator[list[tuple[str, int]]]:
        """The two commonest values of each place in which the baseline's own samples differ, with their counts."""
        for place, slot in self._slots.items():
            if len(slot.counts) < 2 or slot.counts.total() != slot.filled or not self._is_closed(slot):
                continue
            (one, count), (other, other_count) = slot.counts.most_common(2)
            first, second = slot.values[one], slot.values[other]
            exclude_each_other = self._concludes if place == _LAST else not self._meet(first, second)
            if exclude_each_other and not first.matches(second):
                yield [(first.text, count), (second.text, other_count)]

    def _has_only_moved(self, value: Value) -> bool:
        return self._baseline.agreed(self._baseline.count(lambda old: old.has(value)))

    def _meet(self, first: Value, second: Value) -> bool:
        return any(old.has(first) and old.has(second) for old in self._baseline.readings)

    def _is_closed(self, slot: Slot) -> bool:
        """Whether its values repeat, as opposed to ids."""
        return self._baseline.rare(sum(count == 1 for count in slot.counts.values()))

    def _conclusions(self, sample: Reading) -> Slot | None:
        """The baseline's results, if one side announces a result."""
        return self._slots.get(_LAST) if self._concludes or _states_conclusion(sample) else None

    def _is_foreign(self, value: Value, slot: Slot) -> bool:
        if self._is_closed(slot):
            rare, support = self._baseline.rare, slot.support(value)
            # A few stray samples excuse nothing. If there are many, the value is simply one that varies.
            return rare(support) if rare(sum(filter(rare, slot.counts.values()))) else not support
        sizes = [known.size for known in slot.values.values() if known.size and known.kind == value.kind]
        if value.size is None or not sizes or min(sizes) < 0:
            return False
        return not min(sizes) / _FAR_FACTOR <= value.size <= max(sizes) * _FAR_FACTOR


def _became(slot: Slot, before: Value, after: Value, *, harmful: bool = True) -> Finding:
    return Finding("became", quoted(before.text), quoted(after.text), slot.support(before), harmful)


@lru_cache(maxsize=1024)
def _places(reading: Reading) -> dict[Hashable, list[Value]]:
    """A text's values by their place: between the same words, alone of their kind, or as the conclusion."""
    places: dict[Hashable, list[Value]] = defaultdict(list)
    by_kind: dict[str, dict[str, Value]] = defaultdict(dict)
    for place, value in _between_words(reading):
        places[place].append(value)
        by_kind[value.kind][value.key] = value
    for kind, values in by_kind.items():
        if len(values) == 1:
            places[kind, _ONLY] = list(values.values())
    if conclusion := _conclusion(reading):
        places[_LAST] = [conclusion]
    return dict(places)


def _between_words(reading: Reading) -> Iterator[tuple[Hashable, Value]]:
    for sentence in reading.sentences:
        padded, index = ("", *sentence.key, ""), 0
        for value in sentence.values:
            index = padded.index(value.key, index + 1)
            # The year of a date has no words of its own, and its place is that date.
            after = padded[index + 1] if value.end > value.start else None
            # In one place, a quantity of any unit stands for another.
            yield (padded[index - 1], after, value.kind if value.size is None else "quantity"), value


def _states_conclusion(reading: Reading) -> bool:
    return any(_CONCLUSION.search(sentence.text) for sentence in reading.sentences[-2:])


def _conclusion(reading: Reading) -> Value | None:
    """The first value after the words that announce the answer. Without those, the text's last value."""
    for index in range(-1, -min(len(reading.sentences), 2) - 1, -1):
        sentence = reading.sentences[index]
        if announcements := list(_CONCLUSION.finditer(sentence.digits)):
            after = [value for value in sentence.values if value.start >= announcements[-1].end()]
            return next(iter([*after, *reading.sentences[-1].values] if index < -1 else after), None)
    return reading.values[-1] if reading.values else None
