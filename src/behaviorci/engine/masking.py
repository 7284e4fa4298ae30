"""Takes out of texts what is no fact: `ignore` patterns, and whatever only tells the time of the call."""

import contextlib
import re
from collections.abc import Sequence

from behaviorci.engine.clock import mask_clock

_MAY_BE_PATH = re.compile(r"([a-zA-Z_]\w*)((?:\.(?:\w+|\*))*)", re.ASCII)


def mask_samples(
    old: Sequence[tuple[str, str]], new: Sequence[tuple[str, str]], patterns: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The masked texts of both sides, from (text, `Sample.at`) pairs. A sample's side plays no part."""
    masked = mask_clock([(without_patterns(patterns, text), at) for text, at in (*old, *new)])
    return masked[: len(old)], masked[len(old) :]


def without_patterns(patterns: Sequence[str], text: str) -> str:
    for pattern in patterns:
        with contextlib.suppress(re.error):  # It is a field path.
            text = re.sub(_whole_words(pattern), "", text)
    return text


def _whole_words(pattern: str) -> str:
    """An entry that may be a field path, such as "id", must not match inside "valid" or "idle"."""
    path = _MAY_BE_PATH.fullmatch(pattern)
    return rf"(?<![a-zA-Z_]){path[1]}(?![a-zA-Z_]){path[2]}" if path else pattern
