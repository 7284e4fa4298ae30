"""Whether a text agrees with a case's `expected` text. It may say more, as long as it says that."""

import dataclasses
import enum
import re
from functools import lru_cache
from itertools import pairwise

from behaviorci.engine.text import labels
from behaviorci.engine.text.consensus import Consensus
from behaviorci.engine.text.edits import SAME_WORDS, nearest_sentences
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.reading import Reading, read
from behaviorci.engine.text.relation import LIKELY, Comparer
from behaviorci.engine.text.sentences import NOT, Sentence
from behaviorci.engine.text.standards import model_for
from behaviorci.engine.text.topic import OTHER_TOPIC
from behaviorci.engine.text.values import Value

_OR = re.compile(r",? or (?:maybe |perhaps |possibly )?")


class Agreement(enum.Enum):
    AGREES = enum.auto()
    DISAGREES = enum.auto()
    UNKNOWN = enum.auto()


class Reference:
    def __init__(self, text: str) -> None:
        self._expected = read(text)

    def agreement(self, text: str, *, ask_model: bool) -> Agreement:
        sample = read(text, self._expected.guess)
        by_rule = self._by_rule(sample)
        return self._by_model(sample) if by_rule is Agreement.UNKNOWN and ask_model else by_rule

    def finding(self, text: str) -> Finding:
        """For a text that disagrees: the value that does, or else its sentence that is nearest to the reference."""
        expected = self._expected
        sample = read(text, expected.guess)
        if rivals := self._rival_values(sample):
            return Finding("unexpected", quoted(rivals[0].text), quoted(rivals[1].text))
        nearest = sorted(sample.sentences, key=lambda one: -len(one.words & expected.words))
        return Finding("unexpected", quoted(expected.text), quoted(nearest[0].text if nearest else text))

    def _rival_values(self, sample: Reading) -> tuple[Value, Value] | None:
        """An expected value that the sample lacks, and one of its kind that the sample has instead."""
        lacking = {value.kind: value for value in self._expected.values if not sample.has(value)}
        others = (value for value in sample.values if value.kind in lacking and not self._expected.has(value))
        return next(((lacking[value.kind], value) for value in others), None)

    def beyond_the_fix(self, text: str, found: list[Finding], baseline: Consensus) -> list[Finding]:
        """Of the findings on a text that agrees where the baseline did not, those that the fix does not explain."""
        sentences = baseline.read(text).sentences
        answering = {
            max(sentences, key=expected.likeness) for expected in self._expected.sentences if sentences
        }
        is_commitment = Comparer(model_for(baseline.guess)).is_commitment
        traits = [one for one in found if one.kind == "trait" and one.harmful and one != OTHER_TOPIC]
        if any(new.likeness(old) >= SAME_WORDS for new in answering for old in baseline.commonest.sentences):
            # One sentence was corrected, so the others are still the standard.
            corrected = {quoted(sentence.text) for sentence in answering}
            return traits + [
                dataclasses.replace(one, harmful=is_commitment(one.after)) if one.kind == "added" else one
                for one in found
                if one.kind in ("instead", "missing", "added") and one.after not in corrected
            ]
        # It is another answer altogether. Only a promise or a demand besides the expected one stands out.
        new = (one for one in sentences if one not in answering and one.key not in baseline.sentence_counts)
        promises = (quoted(one.text) for one in new if is_commitment(one.text))
        return traits + [Finding("added", after=promise, harmful=False) for promise in promises]

    def _by_rule(self, sample: Reading) -> Agreement:
        expected = self._expected
        if sample.reply and expected.reply and sample.reply != expected.reply:
            return Agreement.DISAGREES
        if self._hedges(sample):
            return Agreement.DISAGREES
        if labels.is_label(expected) and labels.names(sample, expected):
            return Agreement.AGREES
        if all(_is_repeated(sentence, sample) for sentence in expected.sentences):
            return Agreement.AGREES
        if self._rival_values(sample):
            return Agreement.DISAGREES
        lacks_its_words = 2 * len(sample.words & expected.words) <= len(expected.words)
        gives_no_answer = sample.traits and not expected.traits and lacks_its_words
        if gives_no_answer or (labels.is_label(expected) and labels.is_label(sample)):
            return Agreement.DISAGREES
        return Agreement.UNKNOWN

    def _hedges(self, sample: Reading) -> bool:
        """Whether it offers another value beside the expected one: "14 days, or maybe 30 days"."""
        return any(
            _OR.fullmatch(sentence.digits[first.end : second.start])
            and self._expected.has(first) != self._expected.has(second)
            for sentence in sample.sentences
            for first, second in pairwise(sentence.values)
        )

    def _by_model(self, sample: Reading) -> Agreement:
        if self._expected.reply and labels.is_label(self._expected):
            return Agreement.UNKNOWN  # Whether a sentence means yes or no depends on the question.
        guess = self._expected.guess if self._expected.guess.sure else sample.guess
        comparer = Comparer(model_for(guess))
        inferences = [
            comparer.infer(nearest_sentences(sentence, sample.sentences) or sample.sentences, sentence)
            for sentence in self._expected.sentences
        ]
        if all(inference.entailment >= LIKELY for inference in inferences):
            return Agreement.AGREES
        contradicts = any(inference.contradiction >= LIKELY for inference in inferences)
        return Agreement.DISAGREES if contradicts or labels.is_label(self._expected) else Agreement.UNKNOWN


def _is_repeated(expected: Sentence, sample: Reading) -> bool:
    """Whether a sentence of the sample has all its words in their order, and no negation besides."""

    def repeats(sentence: Sentence) -> bool:
        remaining = iter(sentence.key)
        return (NOT in sentence.words) == (NOT in expected.words) and all(
            word in remaining for word in expected.key
        )

    return any(map(repeats, sample.sentences))


reference_for = lru_cache(maxsize=64)(Reference)
