"""Text as the gate sees it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from behaviorci.core.verdicts import Change
from behaviorci.engine.exact import feature_pvalue
from behaviorci.engine.rates import rate_difference, severity
from behaviorci.engine.signal import RATE_FLOOR, Sizing


class TextSignal:
    def __init__(self, name: str, old: Sequence[str], new: Sequence[str], sizing: Sizing) -> None:
        self._name, self._old, self._new, self._sizing = name, old, new, sizing
        self._words = [set(re.findall(r"\w+", text.lower())) or {""} for text in (*old, *new)]
        counts = Counter(word for words in self._words[: len(old)] for word in words)
        stable = {word for word, count in counts.items() if count == len(old)}
        self._changed = [t for t, words in zip(new, self._words[len(old) :], strict=True) if stable - words]

    def settled(self) -> bool:
        return not self._changed

    def pvalue(self) -> float | None:
        vocabulary = sorted(set().union(*self._words))
        present = np.array([[word in words for word in vocabulary] for words in self._words])
        return feature_pvalue(present, len(self._old))

    def change(self) -> Change:
        affected = len(self._changed)
        rise, low, high = rate_difference(0, len(self._old), affected, len(self._new))
        return Change(
            self._name,
            "text",
            f"the text changed in {affected} of {len(self._new)} samples",
            effect=-rise,
            ci_low=-high,
            ci_high=-low,
            severity=severity(rise, RATE_FLOOR),
            affected=affected,
            old_example=self._old[0],
            new_example=(self._changed or self._new)[0],
        )
