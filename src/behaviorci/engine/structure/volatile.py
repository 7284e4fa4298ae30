"""Recognizes fields whose numbers tell things apart or count the calls, and so have no size to compare."""

import re

import numpy as np

from behaviorci.engine.exact import midranks
from behaviorci.engine.structure.columns import Column

_ID_NAME = re.compile(r"(?:(?:^|[\W_])(?i:id|uid|pid|seed|nonce)|[a-z](?:Id|ID))s?(?:\[\d*\])?$")
# Concurrent calls finish a little out of order, so a counter need not rise at every step.
# This is the least correlation between its rank and the order of the calls.
_TREND = 0.9
# Fewer values show such a trend by chance, so they must be whole numbers that rise at every step.
_FEWEST_FOR_TREND = 8
# Two values that rise may as well be a flag that flipped.
_FEWEST_VALUES = 3


def is_identifier(path: str) -> bool:
    """Whether a field is named like an id, whose number has no size to compare."""
    return bool(_ID_NAME.search(path))


def is_counter(column: Column) -> bool:
    """Whether the baseline's numbers grow from call to call."""
    firsts = [values[0] for values in column.baseline.by_sample().values()]
    if len(set(firsts)) < _FEWEST_VALUES or firsts[-1] <= firsts[0]:
        return False
    if len(firsts) < _FEWEST_FOR_TREND:
        return firsts == sorted(set(firsts)) and all(isinstance(value, int) for value in firsts)
    ranks = midranks(np.array(firsts, dtype=np.float64))
    return bool(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] >= _TREND)
