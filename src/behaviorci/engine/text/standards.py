"""What a baseline holds a new sample to: its claims, and how strictly it keeps them itself."""

from collections.abc import Iterable
from functools import cached_property
from statistics import median

from behaviorci.engine.models.entailment import purpose
from behaviorci.engine.models.files import ENGLISH_MODEL, MULTILINGUAL_MODEL, Checkpoint
from behaviorci.engine.text.claims import Wordings, find_wordings
from behaviorci.engine.text.consensus import Consensus
from behaviorci.engine.text.edits import SAME_WORDS
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.languages import ENGLISH, Guess
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.relation import CONFLICTING, WORDINGS_TRIED, Comparer, Relation
from behaviorci.engine.text.sentences import Sentence
from behaviorci.engine.text.values import Value

# To let a claim go as a mere pleasantry takes more than an even chance.
_PLEASANT = 0.7


def model_for(guess: Guess) -> Checkpoint:
    return ENGLISH_MODEL if guess.language is ENGLISH else MULTILINGUAL_MODEL


class Standards:
    """A baseline's claims, and the model that reads its language."""

    def __init__(self, baseline: Consensus) -> None:
        self.baseline = baseline
        self.claims = find_wordings(baseline)
        self.model = model_for(baseline.guess)
        self.comparer = Comparer(self.model, self._is_free)

    def unmade(self, sample: Reading) -> Finding | None:
        """For one of the baseline's own texts: a claim that it lacks. Only a rise in their share means anything."""
        keys = {sentence.key for sentence in sample.sentences}
        for claim in self.claims:
            if claim.keys.isdisjoint(keys) and claim.repeats:
                return Finding("missing", quoted(claim.typical.text), "", claim.support, harmful=False)
        return None

    def is_pleasantry(self, sentence: Sentence, least_probability: float = _PLEASANT) -> bool:
        is_plain = not sentence.is_code and not sentence.values
        return is_plain and purpose(sentence.text, self.model).pleasantry >= least_probability

    def is_firm(self, claim: Wordings) -> bool:
        """Whether the baseline's own wordings of the claim agree. Those of a story's opening only look alike."""
        made = list(claim.counts.elements())
        probes = [made[len(made) * (place + 1) // (WORDINGS_TRIED + 1)] for place in range(WORDINGS_TRIED)]
        conflicts = (self.comparer.opinion(probe, [claim.typical]).conflict for probe in probes)
        return claim.typical.is_code or median(conflicts) <= CONFLICTING

    def slips(self, claim: Wordings, suspects: Iterable[Sentence]) -> list[Sentence]:
        """Those of its wordings that would themselves fail beside the usual one, unless the baseline often errs so."""
        rare, relation = self.baseline.rare, self.comparer.relation
        seldom = (one for one in suspects if rare(claim.counts[one]))
        found = [one for one in seldom if relation(one, [claim.typical]) >= Relation.TRIMS]
        return found if rare(sum(claim.counts[one] for one in found)) else []

    def seldom_says(self, sentence: Sentence) -> bool:
        """Whether few samples have this sentence, or one in much the same words."""
        alike = {key for key, one in self.baseline.sentences.items() if sentence.likeness(one) >= SAME_WORDS}
        times = self.baseline.count(lambda old: any(one.key in alike for one in old.sentences))
        return self.baseline.rare(times)

    def _is_free(self, value: Value) -> bool:
        return self.baseline.words[value.key] == 1 and value.kind in self._free_kinds

    @cached_property
    def _free_kinds(self) -> set[str]:
        words = self.baseline.words
        kinds = self.baseline.tally(lambda old: (value.kind for value in old.values if words[value.key] == 1))
        return {kind for kind, count in kinds.items() if 2 * count > self.baseline.size}
