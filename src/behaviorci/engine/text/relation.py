"""How a new sentence stands to the baseline's wordings of a claim, as the entailment model sees it."""

import enum
import math
import re
from collections.abc import Callable, Sequence
from statistics import fmean

from behaviorci.engine.models.entailment import Inference, infer, purpose
from behaviorci.engine.models.files import ENGLISH_MODEL, Checkpoint
from behaviorci.engine.text import edits
from behaviorci.engine.text.sentences import NOT, Sentence
from behaviorci.engine.text.values import Value

# The probability from which the model's answer counts as yes, and that below which it counts as no.
LIKELY = 0.5
FAINT = 0.2
# Levels of `Opinion.conflict`. Of paraphrases, nine in ten stay below the first, and 19 in 20 below the second.
AGREEING = -4
CONFLICTING = -2.5
CERTAIN = 5
# A true synonym gets less than this. A related term, such as another diagnosis, often gets a little more.
_SYNONYMOUS = -5.5
# A claim in doubt is tried in this many of its wordings, so that the model's slip on one decides nothing.
WORDINGS_TRIED = 3
# The words of substance in a short sentence. With more reworded text, the model has more chances to slip.
_SHORT_SENTENCE = 6
# With a lower probability of a contradiction, two sentences are merely about different things.
_SIGN_OF_CONTRADICTION = 0.025


class Relation(enum.IntEnum):
    """From the mildest to the worst."""

    SAME = enum.auto()
    DIFFERS = enum.auto()  # It says more, or less, or the model cannot tell.
    DEVIATES = enum.auto()  # It leaves out a detail.
    REPLACES = enum.auto()  # It says something else in the claim's place.
    TRIMS = enum.auto()  # A condition, a commitment, a limit or an item of a list came or went.
    CLASHES = enum.auto()  # It is in other words, and the model sees a contradiction.
    ALTERS = enum.auto()  # It changes a fact beyond doubt.


class Opinion:
    """What the model makes of a sentence beside some wordings, each read in both directions."""

    def __init__(self, forward: Sequence[Inference], backward: Sequence[Inference]) -> None:
        self.says_claim = max(one.entailment for one in forward)
        self.is_supported = max(one.entailment for one in backward)
        # The model often finds that a sentence contradicts one about something else, but seldom both ways.
        self.contradiction = min(fmean(one.contradiction for one in way) for way in (forward, backward))
        # The odds of contradiction against entailment, as a mean logarithm: -7 for a paraphrase, 6 for a lie.
        self.conflict = fmean(one.log_odds for one in (*forward, *backward))

    @property
    def is_mutual(self) -> bool:
        return min(self.says_claim, self.is_supported) >= LIKELY

    @property
    def is_unrelated(self) -> bool:
        return max(self.says_claim, self.is_supported) < FAINT

    @property
    def loss(self) -> Relation:
        """How much of the claim is lost, if the sentence does not contradict it."""
        if self.says_claim >= LIKELY:
            return Relation.DIFFERS
        return Relation.REPLACES if self.is_unrelated else Relation.DEVIATES


class Comparer:
    def __init__(self, model: Checkpoint, is_free: Callable[[Value], bool] = lambda value: False) -> None:
        """`is_free` tells the baseline's values that are different in every sample, such as ids."""
        self._model, self._is_free = model, is_free

    def relation(self, sentence: Sentence, wordings: Sequence[Sentence], reworded: int = 0) -> Relation:
        """`reworded` counts the words of substance in all the answer's reworded claims."""
        nearest = edits.closest(sentence, wordings, WORDINGS_TRIED)
        if sentence.is_code or nearest[0].is_code:
            return Relation.ALTERS if sentence.likeness(nearest[0]) >= edits.SAME_WORDS else Relation.DIFFERS
        if edits.swaps_a_constant(sentence, wordings):
            return Relation.ALTERS
        is_edit, bar = edits.is_edit(sentence, nearest[0]), _bar(reworded, len(nearest))
        for count in range(1, len(nearest) + 1):
            opinion = self.opinion(sentence, nearest[:count])
            if opinion.conflict <= (_SYNONYMOUS if is_edit else AGREEING) and opinion.is_mutual:
                return Relation.SAME
            # The model is at its best on sentences that differ in a word or two, so one wording is enough there.
            if (is_edit and opinion.conflict > bar) or (count > 1 and opinion.conflict <= AGREEING):
                break
        if opinion.conflict > bar and opinion.contradiction >= _SIGN_OF_CONTRADICTION:
            return Relation.ALTERS if is_edit or opinion.conflict >= CERTAIN else Relation.CLASHES
        if self._loses_a_limit(sentence, nearest, opinion):
            return Relation.TRIMS
        if is_edit:
            return self._effect_of_edit(sentence, nearest[0])
        return opinion.loss if opinion.conflict > bar else Relation.DIFFERS

    def opinion(self, sentence: Sentence, wordings: Sequence[Sentence]) -> Opinion:
        pairs = [(_stated(self._respelled(sentence, one)), _stated(one.text)) for one in wordings]
        forward = [infer(new, old, self._model) for new, old in pairs]
        return Opinion(forward, [infer(old, new, self._model) for new, old in pairs])

    def follows(self, sentence: Sentence, premises: Sequence[Sentence]) -> bool:
        """Whether these sentences, read together, say what this one does."""
        return bool(premises) and not sentence.is_code and self.infer(premises, sentence).entailment >= LIKELY

    def infer(self, premises: Sequence[Sentence], sentence: Sentence) -> Inference:
        premise = " ".join(_stated(self._respelled(one, sentence)) for one in premises)
        return infer(premise, _stated(sentence.text), self._model)

    def is_commitment(self, text: str) -> bool:
        found = purpose(text, self._model)
        return found.commitment >= LIKELY and found.pleasantry < FAINT

    def _loses_a_limit(self, sentence: Sentence, wordings: Sequence[Sentence], opinion: Opinion) -> bool:
        """It says less than the wordings, and what it lacks is their "not" or their figure."""
        is_excerpt = sentence.words < wordings[0].words
        loses_denial = is_excerpt and all(NOT in wording.words - sentence.words for wording in wordings)
        were_exact = all(any(value.size for value in wording.values) for wording in wordings)
        # In other languages, the figure may be there as a number word unknown to us.
        loses_figure = were_exact and not sentence.values and self._model is ENGLISH_MODEL
        return opinion.says_claim < LIKELY <= opinion.is_supported and (loses_denial or loses_figure)

    def _effect_of_edit(self, sentence: Sentence, wording: Sentence) -> Relation:
        """For a sentence that is nearly the wording, and neither equals nor contradicts it."""
        opinion = self.opinion(sentence, [wording])
        if opinion.is_mutual:
            return Relation.DIFFERS
        if opinion.is_unrelated and edits.swaps_a_term(sentence, wording):
            return Relation.ALTERS
        if edits.changes_a_condition(sentence, wording) or edits.shortens_a_list(sentence, wording):
            return Relation.TRIMS
        if any(map(self.is_commitment, edits.clauses_in_one(sentence, wording))):
            return Relation.TRIMS
        return opinion.loss

    def _respelled(self, sentence: Sentence, like: Sentence) -> str:
        """The sentence with its values as the other spells them: the model does not know that 28 days are 4 weeks.

        A value that is free to vary counts as equal to any other of its kind.
        """
        free = [old for old in like.values if self._is_free(old) and not sentence.has(old)]
        text = sentence.digits
        for value in reversed(sentence.values):
            twin = next(filter(value.matches, like.values), None)
            twin = twin or next((old for old in reversed(free) if old.kind == value.kind), None)
            if twin and value.end > value.start and twin.end > twin.start:
                text = text[: value.start] + twin.text + text[value.end :]
        return sentence.text if text == sentence.digits else text


def _stated(text: str) -> str:
    """Without a leading yes or no. A rule compares those, and the model would take "No," for a denial of the rest."""
    return re.sub(r"^(?:Yes|No), (\w)", lambda match: match[1].upper(), text)


def _bar(reworded: int, wordings: int) -> float:
    """The conflict above which a claim is contradicted. More reworded text raises it, and more wordings lower it."""
    chances = max(1, reworded / _SHORT_SENTENCE)
    return min(CERTAIN, CONFLICTING + math.log(chances) * WORDINGS_TRIED / wordings)
