"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class BehaviorError(ValueError):
    """Bad input. The message names the cause and the fix, so front doors show it without a traceback."""


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or else all of them."""
    choices = list(known)
    close = get_close_matches(str(word).lower(), choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."
