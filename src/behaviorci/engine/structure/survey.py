"""Walks all the samples' objects and lists side by side, level by level."""

import math
from collections import Counter, deque
from collections.abc import Iterable
from typing import Any

from behaviorci.engine.structure.columns import STABLE, Column, union
from behaviorci.engine.structure.findings import Findings, is_prose, shown
from behaviorci.engine.structure.paths import child_path
from behaviorci.engine.structure.sequences import out_of_order
from behaviorci.engine.structure.volatile import is_identifier

_OBJECT, _LIST, _TEXT, _NUMBER, _FLAG = "an object", "a list", "text", "a number", "true or false"
_TYPES = {dict: _OBJECT, list: _LIST, str: _TEXT, int: _NUMBER, float: _NUMBER, bool: _FLAG}
_MISSING = object()
# Whatever the baseline's lengths, a list this many times shorter or longer is another kind of answer.
_LENGTH_FACTOR = 3


class Survey:
    """Shallow paths come first, so that a missing object is reported rather than one of its fields."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._pending: deque[Column] = deque()

    def visit(self, columns: Iterable[Column]) -> None:
        self._pending += columns
        while self._pending:
            self._visit(self._pending.popleft())

    def by_name(self, items: Column, path: str) -> list[Column]:
        """Objects grouped by a field that tells them apart, so that their places in a list do not matter."""
        key = _naming_key(items)
        if key is None:
            return [items]
        names = self._names(items, key)
        holders = names.holders()
        known = (name if names.in_baseline(holders[name]) > 1 else None for name in names.values)
        self._findings.add_labels(
            Column(child_path(items.path, key), names.old_count, names.owners, names.values)
        )
        groups = items.grouped(
            known, lambda name: items.path if name is None else f"{path}[{key}={shown(name)}]"
        )
        return list(groups.values())

    def _names(self, items: Column, key: str) -> Column:
        found = (item.get(key) if isinstance(item, dict) else None for item in items.values)
        return self._findings.masked(
            items.holding(name if type(name) is str else shown(name) for name in found)
        )

    def _visit(self, column: Column) -> None:
        types = column.holding(map(_type_of, column.values))
        if types.constant:
            groups = {types.values[0]: column}
        else:
            self._findings.add(column.path, types.holders())
            groups = column.grouped(types.values, lambda _: column.path)
        readers = {
            _OBJECT: self._read_objects,
            _LIST: self._read_lists,
            _TEXT: self._findings.add_strings,
            _NUMBER: self._findings.add_numbers,
            _FLAG: self._findings.add_labels,
        }
        for kind, group in groups.items():
            if kind in readers and group.owners[0] < group.old_count:
                readers[kind](group)

    def _read_objects(self, objects: Column) -> None:
        first = objects.values[0].keys()
        if all(value.keys() == first for value in objects.values):
            self._pending += (
                Column(
                    child_path(objects.path, key),
                    objects.old_count,
                    objects.owners,
                    [v[key] for v in objects.values],
                )
                for key in sorted(first)
            )
            return
        keys = self._findings.masked(objects.members(objects.path))
        holders = keys.holders()
        if keys.never_repeats(holders):  # Ids used as keys.
            least = STABLE * objects.old_samples
            named = {key for key, samples in holders.items() if keys.in_baseline(samples) >= least}
        else:
            named = {key for key, samples in holders.items() if samples.bit_count() > 1}
            once = union(samples for key, samples in holders.items() if key not in named)
            self._findings.add(objects.path, {"a key that no other sample has": once})
        values = keys.holding(entry for value in objects.values for entry in value.values())
        fields = values.grouped(
            (key if key in named else None for key in keys.values),
            lambda key: child_path(objects.path, "*" if key is None else key),
        )
        parents = Counter(objects.owners)
        for key in sorted(named):
            self._pending.append(_with_gaps(fields[key], parents))
        if None in fields:
            self._pending.append(fields[None])

    def _read_lists(self, lists: Column) -> None:
        lengths, items = lists.holding(map(len, lists.values)), lists.members(f"{lists.path}[]")
        usual, count = Counter(lengths.old_values).most_common(1)[0]
        is_fixed = count == len(lengths.old_values)
        names = self._item_names(items)
        if names is None and is_fixed:
            places = (min(index, usual) for value in lists.values for index in range(len(value)))
            groups = items.grouped(places, lambda index: f"{lists.path}[{index}]")
            self._pending += groups.values()
        elif names is not None and isinstance(items.values[0], int):
            self._findings.add_labels(names)
        else:
            self._pending += self.by_name(items, lists.path)
        if not is_fixed:
            shortest, longest = min(lengths.old_values), max(lengths.old_values)
            self._findings.add(
                lists.path, {"far fewer items": lengths.where(lambda n: n * _LENGTH_FACTOR < shortest)}
            )
            self._findings.add(
                lists.path, {"far more items": lengths.where(lambda n: n > longest * _LENGTH_FACTOR)}
            )
        elif not lengths.constant:
            counted = lengths.holders().items()
            self._findings.add(lists.path, {f"{n} item{'s' * (n != 1)}": samples for n, samples in counted})
        if names is not None and len(set(lists.owners)) == len(lists):
            moved = out_of_order(names.by_sample(), names.old_count)
            if not names.in_baseline(moved):
                self._findings.add(lists.path, {"items in another order": moved})

    def _item_names(self, items: Column) -> Column | None:
        """What identifies each item, where items can be told apart by something other than their place."""
        kinds = set(map(type, items.old_values))
        if kinds == {dict} and (key := _naming_key(items)) is not None:
            return self._names(items, key)
        if kinds == {str} and _distinct_in_each_sample(items):
            return items.holding(value if type(value) is str else shown(value) for value in items.values)
        if kinds == {int} and _distinct_in_each_sample(items) and _is_shuffled(items):
            return items.holding(value if type(value) is int else shown(value) for value in items.values)
        return None


def _type_of(value: Any) -> str:
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return "not a finite number"
    if value is None or value is _MISSING:
        return "null" if value is None else "missing"
    if kind is str:
        return _TEXT if value and not value.isspace() else "empty text"
    if kind in (list, dict) and not value:
        return "an empty list" if kind is list else "an empty object"
    return _TYPES[kind]


def _with_gaps(field: Column, parents: Counter[int]) -> Column:
    """The field with a mark for each sample in which one of its objects lacks it."""
    if len(field) == parents.total():
        return field
    gaps = ((owner, _MISSING) for owner in parents - Counter(field.owners))
    entries = sorted([*field, *gaps], key=lambda entry: entry[0])
    return Column(
        field.path, field.old_count, [owner for owner, _ in entries], [value for _, value in entries]
    )


def _naming_key(items: Column) -> str | None:
    """A label that all the baseline's objects have, that differs within a sample and recurs across them."""
    objects = items.old_values
    if len(objects) == items.old_samples or not all(isinstance(item, dict) for item in objects):
        return None
    candidates = []
    for key in set(objects[0]).intersection(*objects):
        names = Column(
            items.path, items.old_count, items.owners[: len(objects)], [item[key] for item in objects]
        )
        kinds = set(map(type, names.values))
        if kinds == {str} or (kinds == {int} and is_identifier(key)):
            holders = names.holders()
            if (
                _distinct_in_each_sample(names)
                and not names.never_repeats(holders)
                and not (kinds == {str} and is_prose(names))
            ):
                candidates.append((kinds == {int}, len(holders), key))
    return min(candidates)[2] if candidates else None


def _distinct_in_each_sample(items: Column) -> bool:
    old = items.old_values
    return len(set(zip(items.owners, old, strict=False))) == len(old)


def _is_shuffled(items: Column) -> bool:
    """Whether the baseline holds some pair of recurring values in both orders."""
    return (
        items.in_baseline(
            out_of_order({o: v for o, v in items.by_sample().items() if o < items.old_count}, items.old_count)
        )
        > 0
    )
