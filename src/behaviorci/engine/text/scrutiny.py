"""Which parts of the new samples are worth the model's time."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from behaviorci.engine.exact import fisher_drop
from behaviorci.engine.text.consensus import Consensus
from behaviorci.engine.text.evidence import token_pvalue
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.sentences import Sentence

# Neither of these p-values decides a verdict, so both are generous. Below the first, the new samples as a whole
# seem to differ. Below the second, one sentence or phrase is more frequent than it was.
_DIFFERENT_LEVEL = 0.1
_SURGE_LEVEL = 0.02


class Scrutiny:
    def __init__(self, baseline: Consensus, old: Sequence[str], new: Sequence[str]) -> None:
        self._texts = old, new
        self._old, self._new = baseline, Consensus([baseline.twin(text).text for text in new], baseline.guess)

    @cached_property
    def pvalue(self) -> float | None:
        return token_pvalue(*self._texts)

    @property
    def seems_different(self) -> bool:
        return (self.pvalue or 1) <= _DIFFERENT_LEVEL

    @cached_property
    def reworded_samples(self) -> int:
        return self._new.count(lambda sample: not all(map(self.trusts, sample.sentences)))

    def trusts_text(self, sample: Reading) -> bool:
        return sample.key in self._old.text_counts and not self._surging_texts

    def trusts(self, sentence: Sentence) -> bool:
        """What the baseline says itself needs no check, unless a rare slip of its has become the rule."""
        return sentence.key in self._old.sentence_counts and sentence.key not in self._surging_sentences

    def has_new_phrase(self, sentence: Sentence) -> bool:
        """Whether it has a word, or a pair of words, that the new samples have taken to."""
        return self.seems_different and not self._surging_phrases.isdisjoint(sentence.phrases)

    @cached_property
    def _surging_texts(self) -> set[Hashable]:
        # Replayed samples are the baseline's own, once each, and never set this off.
        return self._surging(self._old.text_counts, self._new.text_counts) & self._old.text_counts.keys()

    @cached_property
    def _surging_sentences(self) -> set[Hashable]:
        return self._surging(self._old.sentence_counts, self._new.sentence_counts)

    @cached_property
    def _surging_phrases(self) -> set[Hashable]:
        return self._surging(self._old.phrase_counts, self._new.phrase_counts)

    def _surging(self, before: Counter[Any], now: Counter[Any]) -> set[Hashable]:
        """What the new samples have far more often than the baseline's."""
        old, new = self._old.size, self._new.size
        repeated = (one for one, count in now.items() if count > 1)
        return {one for one in repeated if fisher_drop(now[one], new, before[one], old) <= _SURGE_LEVEL}
