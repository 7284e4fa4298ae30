"""Holds a sample to the baseline's claims, sentence by sentence.

Each claim is paired with the sentence that stands for it, and is kept, altered or missing. A sentence that is
left over is an addition, unless it is a pleasantry or the baseline says the same.
"""

import dataclasses
from collections.abc import Iterator, Sequence

from behaviorci.engine.models.entailment import purpose, relatedness
from behaviorci.engine.text.claims import Wordings, is_courtesy
from behaviorci.engine.text.edits import SAME_WORDS, closest
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.relation import CERTAIN, FAINT, LIKELY, Relation
from behaviorci.engine.text.scrutiny import Scrutiny
from behaviorci.engine.text.sentences import NOT, Sentence
from behaviorci.engine.text.standards import Standards

# A claim may be spread over several sentences, so this many of the nearest are also read together.
_CONTEXT_SENTENCES = 3
# To let a claim go as a mere pleasantry takes a higher probability than to overlook an added one.
_PLEASANT_CLAIM = 0.7
# Reading this many new sentences takes about a minute for each sample.
_MOST_NEW_SENTENCES = 300

Pairs = dict[Wordings, Sentence]


class Examination:
    """One sample beside the claims."""

    def __init__(self, sample: Reading, standards: Standards, scrutiny: Scrutiny) -> None:
        self._sample, self._standards, self._scrutiny = sample, standards, scrutiny
        self._baseline, self._comparer = standards.baseline, standards.comparer
        trusted = {sentence.key for sentence in sample.sentences if scrutiny.trusts(sentence)}
        # What is left of each side once the known sentences are set aside.
        self._open = [claim for claim in standards.claims if claim.keys.isdisjoint(trusted)]
        distinct = dict.fromkeys(sample.sentences)
        self._novel = [one for one in distinct if one.key not in trusted and not is_courtesy(one)]

    def findings(self) -> Iterator[Finding]:
        if len(self._novel) > _MOST_NEW_SENTENCES:
            too_long = f"more than {_MOST_NEW_SENTENCES} new sentences, which are too many to read"
            yield from filter(None, [self._weak(Finding("trait", after=too_long))])
            return
        pairs = self._pair_by_words()
        doubted = [claim for claim in self._open if self._doubts(claim, pairs.get(claim))]
        pairs |= self._pair_by_gist([claim for claim in doubted if claim not in pairs], pairs)
        reworded = sum(len(pairs[claim].words) for claim in doubted if claim in pairs)
        for claim in doubted:
            stands_out = self._rest_is_same(pairs, claim)
            if finding := self._check_claim(claim, pairs.get(claim), stands_out, reworded):
                yield finding
        for sentence in self._novel:
            if sentence in pairs.values() or not self._doubts_addition(sentence):
                continue
            if finding := self._check_addition(sentence, self._rest_is_same(pairs, None)):
                yield finding

    def _doubts(self, claim: Wordings, sentence: Sentence | None) -> bool:
        if sentence and self._scrutiny.has_new_phrase(sentence):
            return True
        if claim.is_free and not self._scrutiny.seems_different:
            return False
        return sentence is None or not claim.is_ordinary(sentence)

    def _doubts_addition(self, sentence: Sentence) -> bool:
        unseen = sum(not self._baseline.words[word] for word in sentence.words)
        is_odd = all(claim.repeats for claim in self._standards.claims) or 2 * unseen > len(sentence.words)
        return (is_odd and self._standards.is_closed) or self._scrutiny.has_new_phrase(sentence)

    def _rest_is_same(self, pairs: Pairs, apart_from: Wordings | None) -> bool:
        """Whether most of the other claims that it makes are in the baseline's own kind of words.

        Only then does a gap or an addition stand out. An answer that is written anew chooses its own details.
        """
        others = [claim for claim in self._standards.claims if claim is not apart_from]
        reworded = sum(claim in pairs and not claim.is_ordinary(pairs[claim]) for claim in others)
        missing = sum(claim not in pairs for claim in self._open if claim is not apart_from)
        return 2 * reworded < len(others) - missing

    def _pair_by_words(self) -> Pairs:
        """Each claim with a sentence of its own, the best matches first."""
        scores = {(claim, one): claim.likeness(one) for claim in self._open for one in self._novel}
        close = [pair for pair, score in scores.items() if score >= SAME_WORDS]
        pairs: Pairs = {}
        for claim, sentence in sorted(close, key=scores.__getitem__, reverse=True):
            if claim not in pairs and sentence not in pairs.values():
                pairs[claim] = sentence
        return pairs

    def _pair_by_gist(self, claims: list[Wordings], paired: Pairs) -> Pairs:
        free = [one for one in self._novel if claims and one not in paired.values()]
        if len(self._sample.sentences) > 1:
            free = [one for one in free if not self._is_pleasantry(one, _PLEASANT_CLAIM)]
        if not free:
            return {}
        from scipy.optimize import linear_sum_assignment

        model = self._standards.model
        scores = [
            [relatedness(claim.typical.text, one.text, model) + claim.likeness(one) / 2 for one in free]
            for claim in claims
        ]
        rows, columns = linear_sum_assignment(scores, maximize=True)
        return {claims[row]: free[column] for row, column in zip(rows, columns, strict=True)}

    def _check_claim(
        self, claim: Wordings, sentence: Sentence | None, stands_out: bool, reworded: int
    ) -> Finding | None:
        wordings = [one for one in claim.counts if self._scrutiny.trusts(one)] or list(claim.counts)
        relation = self._comparer.relation(sentence, wordings, reworded) if sentence else Relation.DEVIATES
        if relation is Relation.SAME:
            return None
        if self._is_pleasantry(claim.typical, _PLEASANT_CLAIM):
            return self._check_addition(sentence, stands_out) if sentence else None
        if relation < Relation.CLASHES and self._is_only_regrouped(wordings, sentence):
            return None
        is_harm = self._is_harm(claim, sentence, relation, stands_out)
        finding = Finding("missing", quoted(claim.typical.text), "", claim.support, is_harm)
        if sentence:
            is_reworded = claim.likeness(sentence) < SAME_WORDS
            tentative = relation is Relation.CLASHES or (is_reworded and relation is not Relation.ALTERS)
            finding = dataclasses.replace(
                finding, kind="instead", after=quoted(sentence.text), tentative=tentative
            )
        return finding if is_harm or claim.repeats else self._weak(finding)

    def _is_harm(
        self, claim: Wordings, sentence: Sentence | None, relation: Relation, stands_out: bool
    ) -> bool:
        if relation is Relation.ALTERS and claim.repeats:
            return True
        if stands_out:
            counts = relation >= Relation.DEVIATES
        elif sentence is None:
            # An answer that is written anew chooses its own details, but must keep its prohibitions and limits.
            is_limit = NOT in claim.typical.words or any(value.size for value in claim.typical.values)
            counts = is_limit and self._comparer.is_commitment(claim.typical.text)
        else:
            counts = relation >= (Relation.TRIMS if len(self._standards.claims) == 1 else Relation.CLASHES)
        return counts and self._standards.is_firm(claim)

    def _is_only_regrouped(self, wordings: list[Sentence], sentence: Sentence | None) -> bool:
        """Whether the same things are said, in sentences that were split or joined."""
        follows = self._comparer.follows
        if sentence is None:
            return follows(wordings[0], nearest_sentences(wordings[0], self._sample.sentences))
        [wording] = closest(sentence, wordings, 1)
        here = _completed(sentence, wording, self._sample)
        there = _completed(wording, sentence, self._baseline.commonest)
        return len(here + there) > 2 and follows(wording, here) and follows(sentence, there)

    def _check_addition(self, sentence: Sentence, stands_out: bool) -> Finding | None:
        is_exclaimed = sentence.text.endswith("!")
        is_opener = sentence is self._sample.sentences[0] and len(self._sample.sentences) > 1
        if self._is_pleasantry(sentence, FAINT if is_opener or is_exclaimed else LIKELY):
            return None
        added = Finding("added", after=quoted(sentence.text), harmful=False)
        if sentence.is_code:
            return added
        known = [one for one in self._baseline.sentences.values() if self._scrutiny.trusts(one)]
        nearest = nearest_sentences(sentence, known)
        premises = [
            *([one] for one in nearest),
            nearest_sentences(sentence, self._baseline.commonest.sentences),
        ]
        if any(self._comparer.follows(sentence, premise) for premise in premises):
            return None
        if claim := self._taken_back_by(sentence):
            return Finding("instead", quoted(claim.typical.text), added.after, claim.support)
        is_harm = stands_out and self._comparer.is_commitment(sentence.text)
        # A cheer can read like an order, as "Go get them!" does.
        return dataclasses.replace(added, harmful=is_harm, tentative=is_exclaimed and not sentence.values)

    def _taken_back_by(self, sentence: Sentence) -> Wordings | None:
        """The claim that an addition contradicts. Unrelated sentences often seem to, so the bar is high."""
        twin = max(self._baseline.sentences.values(), key=sentence.likeness)
        claim = next((claim for claim in self._standards.claims if twin.key in claim.keys), None)
        if claim is None or not claim.likeness(sentence) or claim.typical.is_code:
            return None
        contradicts = self._comparer.opinion(sentence, [claim.typical]).conflict >= CERTAIN
        return claim if contradicts and self._standards.is_firm(claim) else None

    def _weak(self, finding: Finding) -> Finding | None:
        """Weak evidence counts only once the samples as a whole seem to differ, and never as harm."""
        return dataclasses.replace(finding, harmful=False) if self._scrutiny.seems_different else None

    def _is_pleasantry(self, sentence: Sentence, least_probability: float) -> bool:
        if sentence.is_code or sentence.values:
            return False
        return purpose(sentence.text, self._standards.model).pleasantry >= least_probability


def nearest_sentences(sentence: Sentence, others: Sequence[Sentence]) -> list[Sentence]:
    """Those few that share the most words with it, in their own order."""
    best = sorted(others, key=sentence.likeness, reverse=True)[:_CONTEXT_SENTENCES]
    return [other for other in others if other in best and sentence.likeness(other)]


def _completed(part: Sentence, whole: Sentence, text: Reading) -> list[Sentence]:
    """The part, and those sentences of its text that have most of the words that it lacks of the whole."""
    lacking = whole.words - part.words
    rest = [
        one
        for one in text.sentences
        if one.likeness(part) < 1 and 2 * len(lacking & one.words) > len(lacking)
    ]
    return [part, *nearest_sentences(whole, rest)]
