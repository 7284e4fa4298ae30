"""What the samples of a baseline agree on."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from behaviorci.engine.text.languages import Guess
from behaviorci.engine.text.opposites import Side
from behaviorci.engine.text.reading import Fact, Reading, read
from behaviorci.engine.text.tokens import Token
from behaviorci.engine.text.traits import Trait

T = TypeVar("T", bound=Hashable)

# The share of samples that makes a consensus. What at most the remainder show is rare.
AGREEMENT = 0.8


@dataclass(frozen=True)
class Finding:
    """Why one sample differs from the baseline in a way that matters."""

    before: str  # Quoted words, or a description; empty when something merely appeared.
    after: str
    support: int = 0  # The baseline's samples that show `before`.
    example: str | None = None  # The baseline's text that shows the difference best.
    wording: bool = False  # It rests on a plain word or a name, which creative text picks freely.


def quoted(words: str, limit: int = 60) -> str:
    words = " ".join(words[: 4 * limit].split())
    return f'"{words}"' if len(words) <= limit else f'"{words[: limit - 1]}…"'


class Consensus:
    def __init__(self, texts: Sequence[str], guess: Guess | None = None) -> None:
        self.size = len(texts)
        # Each distinct text with its number of copies, the most frequent first.
        self.texts = dict(Counter(texts).most_common())
        self._guess = guess or Counter(read(text).guess for text in texts).most_common(1)[0][0]
        self.readings = {self.read(text): copies for text, copies in self.texts.items()}
        self._quorum = math.ceil(AGREEMENT * self.size)
        self._supports: dict[Token, int] = {}

    def read(self, text: str) -> Reading:
        return read(text, self._guess)

    def phrased_with(self, keys: Iterable[str]) -> "Consensus":
        """What the samples that have all these words agree on, unless they are rare."""
        wanted = set(keys)
        alike = [old for old in self.readings if old.counts.keys() >= wanted]
        texts = [old.text for old in alike for _ in range(self.readings[old])]
        return self if len(texts) == self.size or self.rare(len(texts)) else Consensus(texts, self._guess)

    def agreed(self, count: int) -> bool:
        return count >= self._quorum

    def rare(self, count: int) -> bool:
        return count <= self.size - self._quorum

    def count(self, holds: Callable[[Reading], object]) -> int:
        return sum(copies for reading, copies in self.readings.items() if holds(reading))

    def tally(self, features: Callable[[Reading], Iterable[T]]) -> Counter[T]:
        """How many samples have each feature."""
        counts: Counter[T] = Counter()
        for reading, copies in self.readings.items():
            distinct = dict.fromkeys(features(reading), copies)
            counts.update(distinct if copies > 1 else distinct.keys())
        return counts

    def support(self, token: Token) -> int:
        """How many samples have this token, in any spelling."""
        if token not in self._supports:
            self._supports[token] = self.count(lambda reading: reading.has(token))
        return self._supports[token]

    def lost(self, token: Token, sample: Reading) -> bool:
        """Whether the sample has this token less often than the baseline agrees on."""
        times = sample.counts[token.key]
        if not times:
            return not sample.has(token) and self.agreed(self.support(token))
        return self.agreed(self.count(lambda reading: reading.counts[token.key] > times))

    def gained(self, token: Token, sample: Reading) -> bool:
        """Whether the sample has this token more often than all but a rare few of the baseline."""
        times = sample.counts[token.key]
        if times == 1:
            return self.rare(self.support(token))
        return self.rare(self.count(lambda reading: reading.counts[token.key] >= times))

    def shares_a_side(self, sample: Reading) -> bool:
        return any(self.agreed(self.sides[side]) for side in sample.sides)

    def usual(self, measure: Callable[[Reading], float]) -> float:
        return self._sorted(measure)[self.size // 2]

    def lowest(self, measure: Callable[[Reading], float]) -> float:
        """The lowest value, but for a tenth of outliers."""
        return self._sorted(measure)[self.size // 10]

    def _sorted(self, measure: Callable[[Reading], float]) -> list[float]:
        return sorted(value for old, copies in self.readings.items() for value in [measure(old)] * copies)

    @cached_property
    def vocabulary(self) -> Counter[str]:
        return self.tally(lambda reading: reading.vocabulary)

    @cached_property
    def content(self) -> Counter[str]:
        return self.tally(lambda reading: reading.content)

    @cached_property
    def core(self) -> frozenset[str]:
        """The content words that it agrees on."""
        return frozenset(key for key, count in self.content.items() if self.agreed(count))

    @cached_property
    def traits(self) -> Counter[Trait]:
        return self.tally(lambda reading: reading.traits)

    @cached_property
    def sides(self) -> Counter[Side]:
        return self.tally(lambda reading: reading.sides)

    @cached_property
    def tenses(self) -> Counter[tuple[str, bool]]:
        return self.tally(lambda reading: reading.tenses)

    @cached_property
    def denied(self) -> Counter[str]:
        return self.tally(lambda reading: reading.denied)

    @cached_property
    def pairings(self) -> Counter[tuple[Hashable, str]]:
        return self.tally(lambda reading: reading.pairings)

    @cached_property
    def wordings(self) -> Counter[tuple[str, ...]]:
        return self.tally(lambda reading: reading.wordings)

    @cached_property
    def facts(self) -> list[Fact]:
        """Every distinct use of the facts that it agrees on."""
        # A fact that most samples have is in one of any few of them.
        witnesses = list(self.readings)[: self.size - self._quorum + 1]
        uses = dict.fromkeys(fact for reading in witnesses for fact in reading.facts)
        # A word that is often in lower case is no name.
        named = self.tally(lambda reading: (fact.token.key for fact in reading.facts))
        return [
            fact
            for fact in uses
            if self.agreed(named[fact.token.key] if fact.token.kind == "name" else self.support(fact.token))
        ]

    @cached_property
    def items(self) -> list[Token]:
        """The words that it agrees on and mostly has in a list."""
        listed = self.tally(lambda reading: (item.key for item in reading.items))
        items = {item.key: item for reading in self.readings for item in reading.items}
        return [item for key, item in items.items() if key in self.core and 2 * listed[key] > self.size]

    @cached_property
    def sentences_with(self) -> dict[str, list[tuple[Reading, int]]]:
        """For each key, the distinct sentences that hold it: a sample, and the sentence's number there."""
        index = defaultdict(list)
        seen = set()
        for reading in self.readings:
            for number, keys in enumerate(reading.wordings):
                if keys not in seen:
                    seen.add(keys)
                    place = reading, number
                    for key in set(keys):
                        index[key].append(place)
        return dict(index)
