"""A set of samples, as a rule the baseline's, and how many of them show something."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from behaviorci.engine.text.languages import Guess
from behaviorci.engine.text.reading import Reading, read
from behaviorci.engine.text.sentences import Sentence

T = TypeVar("T", bound=Hashable)

# What this share of the samples show is agreed. What at most the remainder show is rare.
AGREEMENT = 0.8
# What this share show is the usual thing, though others occur.
LEADING_SHARE = 0.6


class Consensus:
    def __init__(self, texts: Sequence[str], guess: Guess | None = None) -> None:
        self.size = len(texts)
        copies = Counter(texts)
        self.guess = guess or Counter(read(text).guess for text in texts).most_common(1)[0][0]
        # Each distinct text with its number of copies, the most frequent first.
        self.readings = {self.read(text): count for text, count in copies.most_common()}
        self.commonest = next(iter(self.readings))

    def read(self, text: str) -> Reading:
        return read(text, self.guess)

    def agreed(self, count: int) -> bool:
        return count / self.size >= AGREEMENT

    def rare(self, count: int) -> bool:
        return self.agreed(self.size - count)

    def count(self, holds: Callable[[Reading], object]) -> int:
        return sum(copies for reading, copies in self.readings.items() if holds(reading))

    def tally(self, features: Callable[[Reading], Iterable[T]]) -> Counter[T]:
        """How many samples have each feature."""
        counts: Counter[T] = Counter()
        for reading, copies in self.readings.items():
            distinct = dict.fromkeys(features(reading), copies)
            counts.update(distinct if copies > 1 else distinct.keys())
        return counts

    @cached_property
    def lengths(self) -> list[int]:
        """Of all samples, in words, from the shortest to the longest."""
        return sorted(old.length for old, copies in self.readings.items() for _ in range(copies))

    @cached_property
    def words(self) -> Counter[str]:
        return self.tally(lambda reading: reading.words)

    @cached_property
    def core(self) -> frozenset[str]:
        """The words that it agrees on."""
        return frozenset(word for word, count in self.words.items() if self.agreed(count))

    def twin(self, text: str) -> Reading:
        """The baseline's own text if it differs from this one only in formatting, and else this one."""
        sample = self.read(text)
        return self._by_key.get(sample.key, sample) if sample not in self.readings else sample

    @cached_property
    def _by_key(self) -> dict[tuple[str, ...], Reading]:
        return {old.key: old for old in reversed(self.readings)}

    @cached_property
    def text_counts(self) -> Counter[tuple[str, ...]]:
        return self.tally(lambda reading: [reading.key])

    @cached_property
    def sentence_counts(self) -> Counter[tuple[str, ...]]:
        return self.tally(lambda reading: (sentence.key for sentence in reading.sentences))

    @cached_property
    def phrase_counts(self) -> Counter[Hashable]:
        return self.tally(lambda reading: reading.phrases)

    @cached_property
    def sentences(self) -> dict[tuple[str, ...], Sentence]:
        """Each distinct sentence by its key."""
        return {sentence.key: sentence for old in reversed(self.readings) for sentence in old.sentences}
