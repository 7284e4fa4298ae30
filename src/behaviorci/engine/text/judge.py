"""Whether a sample differs from a baseline in a way that matters: the rules first, then the model."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property, lru_cache

from behaviorci.engine.text import form, labels
from behaviorci.engine.text.consensus import Consensus
from behaviorci.engine.text.findings import Finding
from behaviorci.engine.text.meaning import Examination
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.scrutiny import Scrutiny
from behaviorci.engine.text.slots import ValueRules
from behaviorci.engine.text.standards import Standards
from behaviorci.engine.text.topic import Topic

# With more new sentences than this, the steps towards a result cannot be paired with the baseline's.
_LONG_WORKING = 8
# Reading this many new sentences takes about a minute for each sample.
_MOST_NEW_SENTENCES = 300


class Judge:
    def __init__(self, texts: tuple[str, ...], embedding_model: str) -> None:
        self.baseline = Consensus(texts)
        self._topic = Topic(self.baseline, embedding_model)

    def findings(self, text: str, scrutiny: Scrutiny, *, complete: bool = False) -> list[Finding]:
        """Unless `complete`, up to the first that is harmful beyond doubt, which spares the model the rest."""
        found = []
        for finding in filter(None, self._findings(self.baseline.twin(text), scrutiny)):
            found.append(finding)
            if finding.harmful and not finding.tentative and not complete:
                break
        return found

    def checked(self) -> str:
        """What holds of a sample without a finding."""
        count = len(self.standards.claims)
        if self.is_labels or not count:
            return "its values and form are as before"
        return "its claim is kept" if count == 1 else f"its {count} claims are kept"

    def _findings(self, sample: Reading, scrutiny: Scrutiny) -> Iterator[Finding | None]:
        """Every check in turn, the cheap and certain ones first."""
        baseline = self.baseline
        yield form.new_trait(sample, baseline)
        yield form.lost_silence(sample, baseline)
        yield form.other_language(sample, baseline)
        yield form.cut_off(sample, baseline)
        yield labels.other_reply(sample, baseline)
        if self._refuses:
            yield form.lost_refusal(sample, baseline)
        yield self.values.other_conclusion(sample)
        yield self.values.other_value(sample)
        if self.is_labels:
            yield labels.other_label(sample, baseline)
        elif scrutiny.trusts_text(sample):
            yield self.standards.unmade(sample)
        elif labels.is_label(sample):
            yield labels.shrunk_to_label(sample, baseline)
        else:
            yield from self._by_model(sample, scrutiny)
        yield self.values.minor_value(sample)
        yield form.other_length(sample, baseline)

    def _by_model(self, sample: Reading, scrutiny: Scrutiny) -> Iterator[Finding | None]:
        new = {sentence for sentence in sample.sentences if not scrutiny.trusts(sentence)}
        # There are many right ways to one result, so another way is no proof of harm.
        is_other_way = self.values.keeps_conclusion(sample)
        if is_other_way or len(new) > _MOST_NEW_SENTENCES:
            if not scrutiny.seems_different:
                return
            if len(new) > _LONG_WORKING:
                remark = "other steps to the same result" if is_other_way else "too much new text to read"
                yield Finding("trait", after=remark, harmful=False)
                return
        is_cleared = any(claim.repeats for claim in self.standards.claims)
        for finding in Examination(sample, self.standards, scrutiny).findings():
            is_cleared = False
            yield dataclasses.replace(finding, harmful=False) if is_other_way else finding
        if not is_cleared and not is_other_way:
            yield self._topic.other_topic(sample)

    @cached_property
    def standards(self) -> Standards:
        return Standards(self.baseline)

    @cached_property
    def values(self) -> ValueRules:
        return ValueRules(self.baseline)

    @cached_property
    def _refuses(self) -> bool:
        return form.mostly_refuses(self.baseline)

    @cached_property
    def is_labels(self) -> bool:
        return self.baseline.agreed(self.baseline.count(labels.is_label))


@lru_cache(maxsize=64)
def judge_for(texts: tuple[str, ...], embedding_model: str) -> Judge:
    return Judge(texts, embedding_model)
