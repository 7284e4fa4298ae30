"""What there is to say about a text baseline when it is recorded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from behaviorci.core.claims import Claim
from behaviorci.core.samples import Sample, with_output
from behaviorci.core.settings import Settings
from behaviorci.engine.masking import mask_samples
from behaviorci.engine.signals import timed_texts
from behaviorci.engine.text import labels
from behaviorci.engine.text.consensus import Consensus
from behaviorci.engine.text.findings import quoted
from behaviorci.engine.text.judge import Judge, judge_for
from behaviorci.engine.text.reading import read
from behaviorci.engine.text.reference import Agreement, reference_for
from behaviorci.engine.text.relation import Relation
from behaviorci.engine.text.sentences import NOT, Sentence

# The rules read every sample. The model reads only this many of the commonest, so that recording stays quick.
_ASKED_OF_MODEL = 3


def find_claims(samples: Sequence[Sample], settings: Settings) -> tuple[Claim, ...]:
    judge = _judge(samples, settings)
    claims = judge.standards.claims if judge else []
    return tuple(Claim(claim.typical.text, claim.support, len(claim.counts)) for claim in claims)


def review_texts(samples: Sequence[Sample], settings: Settings, reference: str = "") -> tuple[str, ...]:
    """A sentence for each thing that deserves a look before these samples become the standard."""
    judge = _judge(samples, settings)
    if judge is None:
        return ()
    remarks = [*_disagreements(judge.baseline, reference), *_failures(judge.baseline, reference)]
    if rivals := next(_rivals(judge), None):
        sides = (f"{quoted(text)} ({count} of {judge.baseline.size})" for text, count in rivals)
        remarks.append(f"its answers contradict each other: {' and '.join(sides)}")
    return tuple(remarks)


def _judge(samples: Sequence[Sample], settings: Settings) -> Judge | None:
    texts, _ = mask_samples(timed_texts(with_output(samples)), [], settings.ignore)
    return judge_for(tuple(texts), settings.embedding_model) if texts else None


def _disagreements(baseline: Consensus, reference: str) -> Iterator[str]:
    if not reference:
        return
    expected = reference_for(reference)
    found = {
        old: expected.agreement(old.text, ask_model=place < _ASKED_OF_MODEL)
        for place, old in enumerate(baseline.readings)
    }
    if wrong := [old for old in found if found[old] is Agreement.DISAGREES]:
        count = sum(baseline.readings[old] for old in wrong)
        least = "at least " if Agreement.UNKNOWN in found.values() else ""
        yield (
            f"{least}{count} of {baseline.size} samples disagree with the expected {quoted(reference)}:"
            f" {quoted(wrong[0].text)}"
        )
    elif Agreement.AGREES not in found.values():
        yield f"it does not seem to say the expected {quoted(reference)}: {quoted(next(iter(found)).text)}"


def _failures(baseline: Consensus, reference: str) -> Iterator[str]:
    """Refusals, error messages and their like, unless that is what is expected."""
    wanted = read(reference).traits if reference else {}
    for trait, count in baseline.tally(lambda old: old.traits).most_common():
        if trait not in wanted:
            example = next(old for old in baseline.readings if trait in old.traits)
            yield f"{trait} in {count} of {baseline.size} samples: {quoted(example.text)}"


def _rivals(judge: Judge) -> Iterator[list[tuple[str, int]]]:
    """Pairs of answers that cannot both be right, each with its count."""
    baseline, relation = judge.baseline, judge.standards.comparer.relation
    replies = baseline.tally(lambda old: [old.reply] if old.reply else [])
    if len(replies) == 2:
        yield replies.most_common()
    yield from judge.values.rivals()
    for claim in judge.standards.claims:
        repeated = [sentence for sentence, count in claim.counts.most_common(_ASKED_OF_MODEL) if count > 1]
        for one, other in combinations(repeated, 2):
            if _may_be_opposites(one, other) and relation(one, [other]) is Relation.ALTERS:
                yield [(one.text, claim.counts[one]), (other.text, claim.counts[other])]
    if judge.is_labels:
        names: Counter[frozenset[str]] = baseline.tally(lambda old: [labels.name(old)])
        if len(names) > 1 and names.most_common(1)[0][1] > 1:
            texts = {labels.name(old): old.text for old in reversed(baseline.readings)}
            yield [(texts[name], count) for name, count in names.most_common(2)]


def _may_be_opposites(one: Sentence, other: Sentence) -> bool:
    """They differ in a negation, or in a single word. Nothing else is worth loading the model for."""
    swaps_a_word = (
        len(one.key) == len(other.key) and sum(a != b for a, b in zip(one.key, other.key, strict=True)) == 1
    )
    return swaps_a_word or (NOT in one.words ^ other.words and len(one.words ^ other.words) <= 2)
