"""How the items of lists are matched up across samples: by a name if they have one, else by their place."""

from collections.abc import Hashable, Iterable
from itertools import pairwise

from behaviorci.engine.structure.columns import Column, sample_set
from behaviorci.engine.structure.findings import is_prose
from behaviorci.engine.structure.volatile import is_identifier


def naming_key(items: Column) -> str | None:
    """A label that all the baseline's objects have, that differs within a sample and recurs across them."""
    objects = items.old_values
    if len(objects) == items.old_samples or not all(isinstance(item, dict) for item in objects):
        return None
    candidates = []
    for key in set(objects[0]).intersection(*objects):
        names = items.baseline.holding(item[key] for item in objects)
        kinds = set(map(type, names.values))
        is_label = (kinds == {str} and not is_prose(names)) or (kinds == {int} and is_identifier(key))
        if is_label and _are_distinct(names) and not names.never_repeats():
            candidates.append((kinds == {int}, len(set(names.values)), key))
    return min(candidates)[2] if candidates else None


def are_names(items: Column) -> bool:
    """Whether the items are their own names: distinct strings, or distinct integers that change places."""
    old = items.baseline
    kinds = set(map(type, old.values))
    if kinds == {int}:
        return _are_distinct(old) and bool(out_of_order(old))
    return kinds == {str} and _are_distinct(old)


def out_of_order(names: Column) -> int:
    """The samples that hold two names the other way round than the baseline's longest list does."""
    longest = max(names.baseline.by_sample().values(), key=len)
    places = {name: place for place, name in enumerate(longest)}
    return sample_set(
        owner
        for owner, listed in names.by_sample().items()
        if any(a > b for a, b in pairwise(places[name] for name in dict.fromkeys(listed) if name in places))
    )


def contains_in_order(names: Iterable[Hashable], wanted: Iterable[Hashable]) -> bool:
    remaining = iter(names)
    return all(name in remaining for name in wanted)


def _are_distinct(names: Column) -> bool:
    """Whether no sample holds a name twice."""
    return len(set(names)) == len(names)
