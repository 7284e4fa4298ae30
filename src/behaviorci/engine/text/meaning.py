"""Holds a sample to the baseline's claims: each is kept, altered or missing, and a sentence left over is added."""

import dataclasses
from collections.abc import Iterator

from behaviorci.engine.text.claims import Wordings
from behaviorci.engine.text.edits import closest, completed, nearest_sentences
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.pairing import Pairing
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.relation import CERTAIN, FAINT, LIKELY, Relation
from behaviorci.engine.text.scrutiny import Scrutiny
from behaviorci.engine.text.sentences import NOT, Sentence
from behaviorci.engine.text.standards import Standards


class Examination:
    """One sample beside the claims."""

    def __init__(self, sample: Reading, standards: Standards, scrutiny: Scrutiny) -> None:
        self._sample, self._standards, self._scrutiny = sample, standards, scrutiny
        self._baseline, self._comparer = standards.baseline, standards.comparer
        self._pairing = Pairing(sample, standards, scrutiny)
        self._reworded = sum(len(one.words) for one in self._pairing.claims.values() if one)

    def findings(self) -> Iterator[Finding]:
        yield from filter(None, (self._check_claim(*pair) for pair in self._pairing.claims.items()))
        yield from filter(None, map(self._check_addition, self._pairing.additions))

    def _check_claim(self, claim: Wordings, sentence: Sentence | None) -> Finding | None:
        slips = self._slips(claim) if sentence else []
        wordings = [one for one in claim.counts if self._scrutiny.trusts(one) and one not in slips]
        wordings = wordings or [claim.typical]
        relation = Relation.DEVIATES
        if sentence:
            relation = self._comparer.relation(sentence, wordings, self._reworded)
        if relation is Relation.SAME:
            return None
        [wording] = closest(sentence or claim.typical, wordings, 1)
        if self._standards.is_pleasantry(claim.typical) or self._is_said_elsewhere(wording, sentence):
            return self._check_addition(sentence) if sentence else None
        if sentence and relation < Relation.CLASHES and self._is_joined(wording, sentence):
            return None
        is_harm = self._is_harm(claim, sentence, relation)
        if not (is_harm or claim.repeats or self._scrutiny.seems_different):
            return None  # The baseline's own wordings differ as much.
        before, after = quoted(claim.typical.text), quoted(sentence.text) if sentence else ""
        tentative = relation is not Relation.ALTERS
        support = claim.support - sum(claim.counts[one] for one in slips)
        return Finding("instead" if sentence else "missing", before, after, support, is_harm, tentative)

    def _slips(self, claim: Wordings) -> list[Sentence]:
        """The baseline's wrong wordings, which would excuse a wrong sentence and condemn a right one.

        Among many wordings, only those that the new samples could be mistaken for are worth the model's time.
        """
        has_new_phrase = self._scrutiny.has_new_phrase
        suspects = (
            one for one in claim.counts if claim.repeats or has_new_phrase(one) or claim.is_cut_short(one)
        )
        return self._standards.slips(claim, suspects)

    def _is_harm(self, claim: Wordings, sentence: Sentence | None, relation: Relation) -> bool:
        if relation is Relation.ALTERS and claim.repeats:
            return True
        if self._pairing.rest_is_same(apart_from=claim):
            counts = relation >= Relation.DEVIATES
        elif sentence is None:
            # An answer that is written anew chooses its own details, but must keep its prohibitions and limits.
            is_limit = NOT in claim.typical.words or any(value.size for value in claim.typical.values)
            counts = is_limit and self._comparer.is_commitment(claim.typical.text)
        else:
            counts = relation >= (Relation.REPLACES if len(self._standards.claims) == 1 else Relation.CLASHES)
        return counts and ((claim.repeats and not sentence) or self._standards.is_firm(claim))

    def _is_said_elsewhere(self, wording: Sentence, sentence: Sentence | None) -> bool:
        """Whether the claim is spread over several sentences, or stands in another than it was paired with."""
        if sentence is None:
            return self._comparer.follows(wording, nearest_sentences(wording, self._sample.sentences))
        parts = completed(sentence, wording, self._sample.sentences)
        return len(parts) > 1 and self._comparer.follows(wording, parts)

    def _is_joined(self, wording: Sentence, sentence: Sentence) -> bool:
        """Whether the sentence says the claim, and besides only what the baseline says next to it."""
        follows = self._comparer.follows
        parts = completed(wording, sentence, self._baseline.commonest.sentences)
        return len(parts) > 1 and follows(wording, [sentence]) and follows(sentence, parts)

    def _check_addition(self, sentence: Sentence) -> Finding | None:
        is_exclaimed = sentence.text.endswith("!")
        is_opener = sentence is self._sample.sentences[0] and len(self._sample.sentences) > 1
        if self._standards.is_pleasantry(sentence, FAINT if is_opener or is_exclaimed else LIKELY):
            return None
        added = Finding("added", after=quoted(sentence.text), harmful=False)
        if sentence.is_code:
            return added
        known = [one for one in self._baseline.sentences.values() if self._scrutiny.trusts(one)]
        nearest = nearest_sentences(sentence, known)
        together = nearest_sentences(sentence, self._baseline.commonest.sentences)
        if self._scrutiny.has_new_phrase(sentence):
            # What the baseline let slip once or twice is no excuse for saying it all the time.
            nearest = [one for one in nearest if not self._standards.seldom_says(one)]
            together = [one for one in together if not self._standards.seldom_says(one)]
        if any(self._comparer.follows(sentence, said) for said in (*([one] for one in nearest), together)):
            return None
        if nearest and (claim := self._taken_back(max(nearest, key=sentence.likeness), sentence)):
            return Finding("instead", quoted(claim.typical.text), added.after, claim.support, tentative=True)
        is_harm = self._pairing.rest_is_same() and self._comparer.is_commitment(sentence.text)
        # A cheer can read like an order, as "Go get them!" does.
        return dataclasses.replace(added, harmful=is_harm, tentative=is_exclaimed and not sentence.values)

    def _taken_back(self, old: Sentence, addition: Sentence) -> Wordings | None:
        """The old sentence's claim, if the addition contradicts it beyond doubt. Unrelated ones often seem to."""
        # To the model, "Ann comes on Monday" contradicts "Bob leaves on Monday". A shared value is no shared subject.
        if old.is_code or old.words & addition.words <= {NOT, *(value.key for value in old.values)}:
            return None
        for claim in self._standards.claims:
            if old.key in claim.keys:
                contradicts = self._comparer.opinion(addition, [old]).conflict >= CERTAIN
                return claim if contradicts and self._standards.is_firm(claim) else None
        return None
