"""Pairs each claim with the sentence that stands for it in a sample, and picks what the model must read."""

from behaviorci.engine.models.entailment import relatedness
from behaviorci.engine.text.claims import Wordings, is_courtesy
from behaviorci.engine.text.edits import SAME_WORDS, closest, is_edit
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.scrutiny import Scrutiny
from behaviorci.engine.text.sentences import Sentence
from behaviorci.engine.text.standards import Standards


class Pairing:
    def __init__(self, sample: Reading, standards: Standards, scrutiny: Scrutiny) -> None:
        self._standards, self._scrutiny = standards, scrutiny
        trusted = {sentence.key for sentence in sample.sentences if scrutiny.trusts(sentence)}
        # What is left of each side once the sentences that the baseline has word for word are set aside.
        self._open = [claim for claim in standards.claims if claim.keys.isdisjoint(trusted)]
        new = (one for one in dict.fromkeys(sample.sentences) if one.key not in trusted)
        self._unpaired = [one for one in new if not is_courtesy(one)]
        self._is_one_sentence = len(sample.sentences) == 1
        self._pairs: dict[Wordings, Sentence] = {}
        self._pair_by_words()
        doubted = list(filter(self._doubts, self._open))
        self._pair_by_gist([claim for claim in doubted if not self._has_its_edit(claim)])
        # The claims in doubt, each with its sentence if it has one, and the doubtful sentences that are left over.
        self.claims = {claim: self._pairs.get(claim) for claim in doubted}
        self.additions = list(filter(self._doubts_addition, self._unpaired))

    def rest_is_same(self, apart_from: Wordings | None = None) -> bool:
        """Whether most of the other claims that it makes are in the baseline's own kind of words."""
        others = [claim for claim in self._standards.claims if claim is not apart_from]
        paired = ((claim, self._pairs[claim]) for claim in others if claim in self._pairs)
        reworded = sum(one.key not in claim.keys and not claim.is_ordinary(one) for claim, one in paired)
        missing = sum(claim not in self._pairs for claim in self._open if claim is not apart_from)
        return 2 * reworded < len(others) - missing

    def _pair_by_words(self) -> None:
        """The best matches first."""
        scores = {(claim, one): claim.likeness(one) for claim in self._open for one in self._unpaired}
        close = (pair for pair, score in scores.items() if score >= SAME_WORDS)
        for claim, sentence in sorted(close, key=scores.__getitem__, reverse=True):
            if claim not in self._pairs and sentence in self._unpaired:
                self._pair(claim, sentence)

    def _has_its_edit(self, claim: Wordings) -> bool:
        sentence = self._pairs.get(claim)
        return sentence is not None and is_edit(sentence, *closest(sentence, list(claim.counts), 1))

    def _pair_by_gist(self, claims: list[Wordings]) -> None:
        """Anew and all at once, since reworded sentences often share as many words with another claim."""
        self._unpaired += [self._pairs.pop(claim) for claim in claims if claim in self._pairs]
        is_pleasantry, model = self._standards.is_pleasantry, self._standards.model
        free = [one for one in self._unpaired if claims and (self._is_one_sentence or not is_pleasantry(one))]
        if free:
            from scipy.optimize import linear_sum_assignment

            scores = [
                [relatedness(claim.typical.text, one.text, model) + claim.likeness(one) / 2 for one in free]
                for claim in claims
            ]
            for row, column in zip(*linear_sum_assignment(scores, maximize=True), strict=True):
                self._pair(claims[row], free[column])

    def _pair(self, claim: Wordings, sentence: Sentence) -> None:
        self._pairs[claim] = sentence
        self._unpaired.remove(sentence)

    def _doubts(self, claim: Wordings) -> bool:
        sentence = self._pairs.get(claim)
        if sentence and self._scrutiny.has_new_phrase(sentence):
            return True
        if sentence and claim.is_ordinary(sentence):
            return False
        if claim.repeats or self._scrutiny.seems_different:
            return True
        # Where wordings always vary, and nothing seems to have changed, only what is unheard of is worth a look.
        if sentence is None:
            return not claim.is_free and claim.support == self._standards.baseline.size
        return not claim.is_free and (claim.breaks_a_habit(sentence) or self._unseen_words(sentence) > 0)

    def _doubts_addition(self, sentence: Sentence) -> bool:
        """Free text always adds something, so there an addition counts only if several samples make it."""
        claims = self._standards.claims
        is_odd = all(one.repeats for one in claims) or 2 * self._unseen_words(sentence) > len(sentence.words)
        return (is_odd and not all(one.is_free for one in claims)) or self._scrutiny.has_new_phrase(sentence)

    def _unseen_words(self, sentence: Sentence) -> int:
        return sum(word not in self._standards.baseline.words for word in sentence.words)
