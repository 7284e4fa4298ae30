"""Whether a sample is about something else. Words are asked first, so that the model seldom is."""

from functools import cached_property

import numpy as np

from behaviorci.core.settings import DEFAULT_EMBEDDING_MODEL
from behaviorci.engine.text.consensus import Consensus, Finding, quoted
from behaviorci.engine.text.embedding import Vectors, embed
from behaviorci.engine.text.opposites import ANSWER, Side
from behaviorci.engine.text.reading import Reading, is_courtesy

OTHER_MEANING = "a different answer"

# Shares of the words of one answer that the other must have to contain it.
_KEEPS_BASELINE = 0.6
_WITHIN_BASELINE = 0.7
_KNOWN_WORD_SHARE = 0.1
_FAR_COSINE = 0.5
_PARAPHRASE_COSINE = 2 / 3
_COSINE_MARGIN = 0.1
_FAR_OVERLAP = 0.25
_SHORT_ANSWER_WORDS = 8
_MAX_KEY_WORDS = 4
_LABEL_WORDS = 2
_LABEL_SHARE = 2 / 3
# The opening tells the topic, and embedding a megabyte takes most of a minute.
_TOPIC_CHARACTERS = 4000


def topic_vectors(texts: list[str], model: str) -> Vectors:
    return embed([text[:_TOPIC_CHARACTERS] for text in texts], model)


class Meaning:
    def __init__(self, baseline: Consensus, model: str) -> None:
        self._baseline, self._model = baseline, model
        self._commonest = next(iter(baseline.readings))

    def moved(self, sample: Reading) -> Finding | None:
        if label := self._other_label(sample):
            return label
        return Finding("", OTHER_MEANING) if self._is_elsewhere(sample) else None

    def _other_label(self, sample: Reading) -> Finding | None:
        """An answer of a word or two is a label, and any other label is another answer."""
        baseline = self._baseline
        words = max(len(sample.vocabulary), baseline.usual(lambda old: len(old.vocabulary)))
        if words > _LABEL_WORDS or baseline.shares_a_side(sample):
            return None
        leading = {key for key, count in baseline.vocabulary.items() if count >= _LABEL_SHARE * baseline.size}
        if not leading.isdisjoint(sample.vocabulary):
            return None
        if not leading and not self._overlap(sample) == 0 < self._own_overlaps[1]:
            return None
        label = next((old for old in baseline.readings if leading & old.vocabulary), self._commonest)
        support = baseline.count(lambda old: old.vocabulary == label.vocabulary)
        return Finding(quoted(label.text), quoted(sample.text), support, label.text)

    def missed_point(self, sample: Reading) -> Finding | None:
        """A short answer hangs on a few words, and new ones took the place of all of those, or all but one."""
        baseline = self._baseline
        lost = [key for key in self._key_words if not sample.echoes(key)]
        if not lost or len(self._key_words) - len(lost) > 1 or baseline.shares_a_side(sample):
            return None
        if any(fact.certain and sample.has(fact.token) for fact in baseline.facts):
            return None
        said = {token.key for tokens in sample.sentences if not is_courtesy(tokens) for token in tokens}
        new = [key for key in said & sample.content if not any(old.echoes(key) for old in baseline.readings)]
        if not new:
            return None
        if self._knows_language(sample):
            if self._nearest(sample) >= _PARAPHRASE_COSINE:
                return None
        elif len(lost) < len(self._key_words) and len(new) > len(lost) + 1:
            return None  # More new words than a swap needs are another style.
        old = next(old for old in baseline.readings if lost[0] in old.content)
        return Finding("", f"no mention of {quoted(old.word(lost[0]))}", example=old.text, wording=True)

    @cached_property
    def _key_words(self) -> list[str]:
        """The words that a short baseline agrees on in some form, if they are few."""
        baseline = self._baseline
        is_long = baseline.usual(lambda old: len(old.content)) > _SHORT_ANSWER_WORDS
        if is_long or not baseline.rare(baseline.traits["a refusal"]):
            return []
        forms = baseline.tally(lambda old: filter(old.echoes, baseline.content))
        agreed = sorted(key for key, count in forms.items() if baseline.agreed(count))
        distinct = list({key[:3]: key for key in agreed}.values())
        return distinct if len(distinct) <= _MAX_KEY_WORDS else []

    def _is_elsewhere(self, sample: Reading) -> bool:
        overlap, (typical, lowest) = self._overlap(sample), self._own_overlaps
        if overlap >= min(_KEEPS_BASELINE * typical, lowest) or self._is_within(sample):
            return False
        if self._knows_language(sample):
            return self._is_far(sample)
        return overlap < _FAR_OVERLAP * typical and not any(map(sample.echoes, self._key_words))

    def _knows_language(self, sample: Reading) -> bool:
        return self._model != DEFAULT_EMBEDDING_MODEL or all(
            reading.guess.may_be_english for reading in (sample, self._commonest)
        )

    def _is_own(self, sample: Reading) -> bool:
        """A sample of the baseline is compared with the others, or it would always find itself."""
        return self._baseline.size > 1 and sample.text in self._baseline.texts

    def _overlap(self, sample: Reading) -> float:
        """Its words, each weighted by how regularly the baseline uses it."""
        own, vocabulary = self._is_own(sample), self._baseline.vocabulary
        return (
            sum((vocabulary[key] - own) ** 2 for key in sample.vocabulary) / (self._baseline.size - own) ** 2
        )

    @cached_property
    def _own_overlaps(self) -> tuple[float, float]:
        overlaps = {old: self._overlap(old) for old in self._baseline.readings}
        return self._baseline.usual(overlaps.__getitem__), self._baseline.lowest(overlaps.__getitem__)

    def _is_within(self, sample: Reading) -> bool:
        """Whether it is a terse version of the baseline, or the baseline is one of it."""
        baseline = self._baseline
        if baseline.shares_a_side(sample) and not (sample.content and baseline.core):
            return True
        figures = {fact.token.key for fact in baseline.facts if fact.token.kind == "number"}
        if figures and figures <= sample.content and 2 * len(figures) >= len(baseline.core):
            return True
        for terse, full in ((sample, self._commonest), (self._commonest, sample)):
            if terse.sides and not terse.content:
                return bool(full.content) and Side(ANSWER, not full.negative) in terse.sides
        least = _KNOWN_WORD_SHARE * baseline.size + self._is_own(sample)
        known = sum(baseline.content[key] > least for key in sample.content)
        return known >= _WITHIN_BASELINE * len(sample.content) > 0

    def _is_far(self, sample: Reading) -> bool:
        """Far in itself, and farther than the baseline's samples are from each other."""
        usual = self._baseline.lowest(lambda old: self._nearest_others[old.text])
        return self._nearest(sample) < min(_FAR_COSINE, usual - _COSINE_MARGIN)

    def _nearest(self, sample: Reading) -> float:
        if self._is_own(sample):
            return self._nearest_others[sample.text]
        return float((self._vectors @ topic_vectors([sample.text], self._model)[0]).max())

    @cached_property
    def _vectors(self) -> Vectors:
        return topic_vectors(list(self._baseline.texts), self._model)

    @cached_property
    def _nearest_others(self) -> dict[str, float]:
        texts = self._baseline.texts
        cosines = self._vectors @ self._vectors.T
        np.fill_diagonal(cosines, [1 if copies > 1 or len(texts) == 1 else -1 for copies in texts.values()])
        return dict(zip(texts, cosines.max(axis=1).tolist(), strict=True))
