"""Values that were masked as secrets when the baseline was recorded, and are no secrets in this run."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from behaviorci.core.redaction import MASK
from behaviorci.core.samples import Sample
from behaviorci.core.secrets import MIN_SECRET_LENGTH

# A mask's place is known by this many characters on each side of it.
_CONTEXT = 12
_MOST_PLACES = 100  # Each becomes a pattern to search for, so more would slow every check.


def masked_alike(old: Sequence[Sample], new: Sequence[Sample]) -> list[Sample]:
    """The new samples, with a mask over each word that stands where the baseline has one."""
    texts = {text for sample in old for text in _texts(sample.output) if MASK in text[1]}
    places: dict[str, set[str]] = {}
    for path, text in sorted(texts)[:_MOST_PLACES]:
        places.setdefault(path, set()).update(_places(text))
    if not places:
        return list(new)
    return [dataclasses.replace(sample, output=_masked(sample.output, "", places)) for sample in new]


def _texts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, entry in value.items():
            yield from _texts(entry, f"{path}.{key}")
    elif isinstance(value, list):
        for entry in value:
            yield from _texts(entry, path)


def _places(text: str) -> Iterator[str]:
    """For each mask, a pattern with the text before it as its group."""
    parts = text.split(MASK)[: _MOST_PLACES + 1]
    for before, after in pairwise(parts):
        start, end = re.escape(before[-_CONTEXT:]) or r"\A", re.escape(after[:_CONTEXT]) or r"\Z"
        yield rf"({start})\S{{{MIN_SECRET_LENGTH},200}}?(?={end})"


def _masked(value: Any, path: str, places: dict[str, set[str]]) -> Any:
    if isinstance(value, dict):
        return {key: _masked(entry, f"{path}.{key}", places) for key, entry in value.items()}
    if isinstance(value, list):
        return [_masked(entry, path, places) for entry in value]
    if isinstance(value, str) and MASK not in value:
        for place in sorted(places.get(path, ())):
            value = re.sub(place, rf"\1{MASK}", value)
    return value
