"""Finds the baseline's claims: what nearly all its samples say, in whatever words. No model is needed."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from behaviorci.engine.text.consensus import AGREEMENT, Consensus
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.sentences import NOT, Sentence

# The cosine between a sentence's words and a claim's from which the sentence is a wording of the claim.
_SAME_CLAIM = 0.3
# A claim is in nearly every sample, so the sentences of this many are enough to start the search from.
_SEED_SAMPLES = 4
# A word that a text has in more sentences than this does not help to tell them apart, and costs much time.
_MAX_USES = 20
# Where a claim's wordings usually stray by this many words, as in a story, one odd sample means nothing.
_FREE_STRAYING = 4
_COURTESY = re.compile(
    r"\b(?:thanks?(?: \w+){0,3} for|let (?:me|us) know|anything else|hope (?:this|that) helps"
    r"|(?:happy|glad) to help|(?:great|good) question|have a \w+ day|regards)\b",
    re.IGNORECASE,
)


class Wordings:
    """One claim, as the sentences in which the samples make it."""

    def __init__(self, counts: Counter[Sentence]) -> None:
        self.counts = counts
        self.support = counts.total()
        self.keys = frozenset(sentence.key for sentence in counts)

    @cached_property
    def typical(self) -> Sentence:
        """The wording whose words the others use most."""

        def usage(sentence: Sentence) -> tuple[int, float]:
            return self.counts[sentence], sum(self._uses[word] for word in sentence.words) / (
                len(sentence.words) + 1
            )

        return max(self.counts, key=usage)

    @property
    def repeats(self) -> bool:
        """Whether nearly all samples make it in a wording that another sample has too."""
        return not self.usual_straying

    @property
    def is_free(self) -> bool:
        return self.usual_straying >= _FREE_STRAYING

    def likeness(self, sentence: Sentence) -> float:
        return max(map(sentence.likeness, self.counts))

    def is_ordinary(self, sentence: Sentence) -> bool:
        """Whether it strays from the claim's words no further than most of the baseline's own wordings do."""
        return (
            not self.breaks_a_habit(sentence)
            and self._straying(sentence, is_own=False) <= self.usual_straying
        )

    def breaks_a_habit(self, sentence: Sentence) -> bool:
        """Whether it lacks a word that every wording has, or has a negation that none has."""
        lacks_a_constant = any(self._uses[word] == self.support for word in self._core - sentence.words)
        return lacks_a_constant or (NOT in sentence.words and not self._uses[NOT])

    def is_cut_short(self, wording: Sentence) -> bool:
        """Whether it lacks words that nearly all wordings have, and has none of its own in their place."""
        return wording.words < self._core

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(word for sentence in self.counts.elements() for word in sentence.words)

    @cached_property
    def _core(self) -> frozenset[str]:
        return frozenset(word for word, uses in self._uses.items() if uses >= AGREEMENT * self.support)

    @cached_property
    def usual_straying(self) -> int:
        """0 if its wordings repeat. The freer they are, the higher."""
        own = (self._straying(sentence, is_own=True) for sentence in self.counts.elements())
        return sorted(own)[math.ceil(AGREEMENT * self.support) - 1]

    def _straying(self, sentence: Sentence, *, is_own: bool) -> int:
        """Its words that no other wording has, and the agreed words that it lacks. A new word order counts as one."""
        if is_own and self.counts[sentence] > 1:
            return 0
        alone = 1 if is_own else 0
        return (
            1 + sum(self._uses[word] == alone for word in sentence.words) + len(self._core - sentence.words)
        )


def find_wordings(baseline: Consensus) -> list[Wordings]:
    """The claims, in the order in which they are usually made."""
    everywhere = [key for key, count in baseline.sentence_counts.items() if count == baseline.size]
    claims = [Wordings(Counter({baseline.sentences[key]: baseline.size})) for key in everywhere]
    search = _Search(baseline, taken=everywhere)
    seeds = dict.fromkeys(
        sentence for old in list(baseline.readings)[:_SEED_SAMPLES] for sentence in old.sentences
    )
    # The tightest groups choose first, so that a loose one cannot take their sentences.
    for seed in sorted(seeds, key=search.tightness, reverse=True):
        if claim := search.take(seed):
            claims.append(claim)
    places = {
        sentence.key: place for old in baseline.readings for place, sentence in enumerate(old.sentences)
    }
    claims.sort(key=lambda claim: places[claim.typical.key])
    return [claim for claim in claims if claim.typical.words and not is_courtesy(claim.typical)]


def is_courtesy(sentence: Sentence) -> bool:
    """The commonest pleasantries, which need no model."""
    return bool(_COURTESY.search(sentence.text)) and not sentence.values and len(sentence.words) <= 5


class _Search:
    """Gathers, around one sentence, the most similar sentence of every sample."""

    def __init__(self, baseline: Consensus, taken: Iterable[tuple[str, ...]]) -> None:
        self._baseline, self._taken = baseline, set(taken)
        uses = Counter(
            word for old in baseline.readings for sentence in old.sentences for word in sentence.words
        )
        samples = Counter(word for old in baseline.readings for word in old.words)
        # A word that a sample has in one sentence marks a claim. One that it has in several marks the topic.
        self._weights = {word: samples[word] / uses[word] for word in uses}
        self._holders: dict[str, list[tuple[Reading, Sentence]]] = defaultdict(list)
        self._lengths: dict[Sentence, float] = {}
        for old in baseline.readings:
            for sentence in old.sentences:
                if sentence.key not in self._taken:
                    self._lengths[sentence] = math.sqrt(
                        sum(self._weights[word] ** 2 for word in sorted(sentence.words))
                    )
                    for word in sentence.words:
                        if self._weights[word] * _MAX_USES >= 1:
                            self._holders[word].append((old, sentence))

    def tightness(self, seed: Sentence) -> float:
        if seed.key in self._taken:
            return 0
        return sum(
            cosine * self._baseline.readings[old] for old, (cosine, _) in self._nearest([seed]).items()
        )

    def take(self, seed: Sentence) -> Wordings | None:
        """The claim that this sentence makes, if enough samples make it. Its sentences leave the search."""
        if seed.key in self._taken:
            return None
        group = [seed]
        # The second round starts from all the wordings of the first, and so reaches those far from the seed.
        for _ in range(2):
            found = {
                old: near for old, (cosine, near) in self._nearest(group).items() if cosine >= _SAME_CLAIM
            }
            group = list(dict.fromkeys(found.values()))
        counts: Counter[Sentence] = Counter()
        for old, sentence in found.items():
            counts[self._baseline.sentences[sentence.key]] += self._baseline.readings[old]
        if not self._baseline.agreed(counts.total()):
            return None
        self._taken.update(sentence.key for sentence in counts)
        return Wordings(counts)

    def _nearest(self, group: list[Sentence]) -> dict[Reading, tuple[float, Sentence]]:
        """In each sample, the free sentence whose words are most like the group's, with its cosine."""
        uses = Counter(word for sentence in group for word in sorted(sentence.words))
        centre = {word: count * self._weights[word] for word, count in uses.items()}
        length = math.hypot(*centre.values())
        products: dict[tuple[Reading, Sentence], float] = defaultdict(float)
        for word, weight in centre.items():
            for place in self._holders.get(word, ()):
                products[place] += weight * self._weights[word]
        nearest: dict[Reading, tuple[float, Sentence]] = {}
        for (old, sentence), product in products.items():
            cosine = product / (length * self._lengths[sentence])
            if sentence.key not in self._taken and (old not in nearest or cosine > nearest[old][0]):
                nearest[old] = cosine, sentence
        return nearest
