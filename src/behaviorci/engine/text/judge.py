"""Whether a sample differs from a baseline in a way that matters."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

from behaviorci.engine.text import edits, facts, form
from behaviorci.engine.text.consensus import Consensus, Finding, quoted
from behaviorci.engine.text.meaning import Meaning
from behaviorci.engine.text.reading import Reading, is_courtesy, spell

# The first finding is the one reported, so the more telling rules come first.
_RULES = (
    form.new_trait,
    form.other_language,
    form.lost_trait,
    form.cut_off,
    facts.changed_side,
    facts.changed_fact,
    edits.edited_sentence,
    facts.other_conclusion,
    facts.crossed_facts,
    facts.changed_negation,
    facts.changed_tense,
    facts.denied_answer,
    facts.dropped_facts,
    facts.dropped_item,
    facts.lost_value,
    form.stub,
)
_MIN_EQUAL_SENTENCES = 3


class Judge:
    def __init__(self, texts: tuple[str, ...], model: str) -> None:
        self._texts, self._model = texts, model
        self.baseline = Consensus(texts)
        self._meaning = Meaning(self.baseline, model)
        self._findings: dict[str, Finding | None] = {}

    def finding(self, text: str) -> Finding | None:
        if text not in self._findings:
            self._findings[text] = self._examine(self.baseline.read(text))
        return self._findings[text]

    def harmful(self, texts: Sequence[str]) -> list[tuple[str, Finding]]:
        """The texts with a finding, less a few one-off choices of words if the baseline makes those too."""
        found = [(text, finding) for text in texts if (finding := self.finding(text))]
        choices = Counter(finding.after for _, finding in found if finding.wording)
        if 1 in choices.values() and 2 * choices.total() < len(texts) and self._picks_words_freely:
            return [(text, f) for text, f in found if not f.wording or choices[f.after] > 1]
        return found

    @cached_property
    def own_findings(self) -> list[Finding]:
        """Those of the baseline's own samples: the rate that a rise is measured from."""
        return [finding for _, finding in self.harmful(self._texts)]

    @cached_property
    def _picks_words_freely(self) -> bool:
        return any(finding.wording for finding in map(self.finding, self._texts) if finding)

    def _examine(self, sample: Reading) -> Finding | None:
        findings = filter(None, (rule(sample, self.baseline) for rule in _RULES))
        first = next(findings, None)
        if first is None:
            return (
                self._meaning.moved(sample)
                or self._meaning.missed_point(sample)
                or self._replaced_sentence(sample)
            )
        if not first.wording:
            return first
        # Another name may be the least of what changed.
        return (
            next((later for later in findings if not later.wording), None)
            or self._meaning.moved(sample)
            or first
        )

    def _replaced_sentence(self, sample: Reading) -> Finding | None:
        """One sentence was rewritten in an otherwise equal text: judge it alone, or the rest drowns it out."""
        baseline, present = self.baseline, set(sample.wordings)
        old = next(iter(baseline.readings))
        gone = [i for i, keys in enumerate(old.wordings) if keys not in present]
        gone = [i for i in gone if baseline.agreed(baseline.wordings[old.wordings[i]])]
        added = [i for i, keys in enumerate(sample.wordings) if baseline.rare(baseline.wordings[keys])]
        if len(gone) != 1 or gone != added or len(sample.sentences) <= _MIN_EQUAL_SENTENCES:
            return None
        before, after = old.sentences[gone[0]], sample.sentences[added[0]]
        if is_courtesy(before) or is_courtesy(after):
            return None
        finding = Judge((spell(before),) * 2, self._model).finding(spell(after))
        support = baseline.wordings[old.wordings[gone[0]]]
        return finding and Finding(
            quoted(spell(before)), quoted(spell(after)), support, old.text, finding.wording
        )


@lru_cache(maxsize=64)
def judge_for(texts: tuple[str, ...], model: str) -> Judge:
    return Judge(texts, model)
