"""Which parts of the new samples are worth the model's time."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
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
        self._baseline, self._old, self._new = baseline, old, new
        self._samples = [baseline.twin(text) for text in new]

    @cached_property
    def pvalue(self) -> float | None:
        return token_pvalue(self._old, self._new)

    @property
    def seems_different(self) -> bool:
        return (self.pvalue or 1) <= _DIFFERENT_LEVEL

    def trusts_text(self, sample: Reading) -> bool:
        return sample.key in self._baseline.text_counts and not self._surging_texts

    def trusts(self, sentence: Sentence) -> bool:
        """What the baseline says itself needs no check, unless a rare slip of its has become the rule."""
        return sentence.key in self._baseline.sentence_counts and sentence.key not in self._surging_sentences

    def has_new_phrase(self, sentence: Sentence) -> bool:
        """Whether it has a word, or a pair of words, that the new samples have taken to."""
        return self.seems_different and not self._surging_phrases.isdisjoint(sentence.phrases)

    def knows_phrases(self, sentence: Sentence) -> bool:
        """Whether the baseline has each of its words, and each pair of them."""
        return all(phrase in self._baseline.phrase_counts for phrase in sentence.phrases)

    @cached_property
    def _surging_texts(self) -> set[Hashable]:
        # Replayed samples are the baseline's own, once each, and never set this off.
        known = self._baseline.text_counts
        return self._surging(known, lambda sample: [sample.key] if sample.key in known else [])

    @cached_property
    def _surging_sentences(self) -> set[Hashable]:
        return self._surging(
            self._baseline.sentence_counts, lambda sample: (one.key for one in sample.sentences)
        )

    @cached_property
    def _surging_phrases(self) -> set[Hashable]:
        return self._surging(self._baseline.phrase_counts, lambda sample: sample.phrases)

    def _surging(
        self, before: Counter[Any], features: Callable[[Reading], Iterable[Hashable]]
    ) -> set[Hashable]:
        """The features that the new samples have far more often than the baseline's."""
        now = Counter(feature for sample in self._samples for feature in set(features(sample)))
        return {
            feature
            for feature, count in now.items()
            if count > 1
            and fisher_drop(count, len(self._new), before[feature], len(self._old)) <= _SURGE_LEVEL
        }
