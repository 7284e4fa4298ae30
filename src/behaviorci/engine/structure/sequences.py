"""Order, in lists of names."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

from behaviorci.engine.structure.columns import sample_set


def out_of_order(names: Mapping[int, Sequence[Hashable]], old_count: int) -> int:
    """The samples that hold two names the other way round than the baseline's longest list does."""
    longest = max((listed for owner, listed in names.items() if owner < old_count), key=len)
    places = {name: place for place, name in enumerate(longest)}
    return sample_set(
        owner
        for owner, listed in names.items()
        if any(a > b for a, b in pairwise(places[name] for name in listed if name in places))
    )


def contains_in_order(names: Iterable[Hashable], wanted: Iterable[Hashable]) -> bool:
    remaining = iter(names)
    return all(name in remaining for name in wanted)
