"""Which parts of the new samples are worth the model's time."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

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
        return self.seems_different and not self._surging_phrases.isdisjoint(_phrases(sentence))

    @cached_property
    def _surging_texts(self) -> set[Hashable]:
        # Replayed samples are the baseline's own, once each, and never set this off.
        counts = Counter(sample.key for sample in self._samples)
        known = self._baseline.text_counts
        return {key for key, count in counts.items() if key in known and self._surges(known[key], count)}

    @cached_property
    def _surging_sentences(self) -> set[Hashable]:
        return self._surging(lambda reading: (sentence.key for sentence in reading.sentences))

    @cached_property
    def _surging_phrases(self) -> set[Hashable]:
        return self._surging(
            lambda reading: (one for sentence in reading.sentences for one in _phrases(sentence))
        )

    def _surging(self, features: Callable[[Reading], Iterable[Hashable]]) -> set[Hashable]:
        before = self._baseline.tally(features)
        now = Counter(feature for sample in self._samples for feature in set(features(sample)))
        return {
            feature for feature, count in now.items() if count > 1 and self._surges(before[feature], count)
        }

    def _surges(self, before: int, now: int) -> bool:
        return fisher_drop(now, len(self._new), before, len(self._old)) <= _SURGE_LEVEL


def _phrases(sentence: Sentence) -> list[Hashable]:
    return [*sentence.words, *pairwise(sentence.key)]
