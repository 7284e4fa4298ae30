"""Facts that changed, however the text around them is worded."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from behaviorci.engine.text.consensus import Consensus, Finding, quoted
from behaviorci.engine.text.opposites import ANSWER, IMPLIED_NEGATIONS, Side, prefixed_opposites
from behaviorci.engine.text.reading import Clause, Fact, Reading, keys_of, spell

_MAX_RIVALS = 8
_FEW_NAMES = 2
_THE_ANSWER = "answer"
_ESSENTIAL_KINDS = frozenset({"number", "date", "address", "code"})


def changed_fact(sample: Reading, baseline: Consensus) -> Finding | None:
    """An agreed fact is gone, and a new one of its kind is in its place or is the obvious successor."""
    gone = [fact for fact in baseline.facts if not sample.has(fact.token)]
    if not gone:
        return None
    rivals: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in sample.facts:
        if baseline.rare(baseline.support(fact.token)):
            for place in (fact.token.kind, *_places(fact)):
                rivals[place].append(fact)
    kept = {fact.token.kind for fact in baseline.facts if fact.certain and sample.has(fact.token)}
    # With only a name or two in all, one that goes and one that comes are unlikely to be a coincidence.
    if _count_names(baseline.facts) <= _FEW_NAMES and _count_names(gone) == _count_names(rivals["name"]) == 1:
        kept.discard("name")
    # The same goes for a number, when nothing else is missing.
    if len(baseline.core - sample.counts.keys()) == 1:
        kept.discard("number")
    for fact in gone:
        anywhere = [] if fact.token.kind in kept else [fact.token.kind]
        for place in (*_places(fact), *anywhere):
            for rival in rivals[place][:_MAX_RIVALS]:
                if _replaces(fact, rival, place in anywhere):
                    support, is_name = baseline.support(fact.token), fact.token.kind == "name"
                    return Finding(quoted(fact.words), quoted(rival.words), support, wording=is_name)
    return None


def other_conclusion(sample: Reading, baseline: Consensus) -> Finding | None:
    """An agreed fact is mentioned on the way, but the text ends by giving its subject another value."""
    if not sample.facts:
        return None
    last = sample.facts[-1]
    if not last.before or _may_be_pronoun(last) or not baseline.rare(baseline.support(last.token)):
        return None
    subject = last.before.key
    clauses = (keys_of(clause.tokens) for clause in sample.clauses if subject in clause.content)
    said_of_it = {key for keys in clauses for key in keys[keys.index(subject) :]}
    for fact in reversed(baseline.facts):
        same_subject = fact.before and fact.before.key == subject and fact.token.kind != "name"
        if fact.token.kind == last.token.kind and (same_subject or subject == _THE_ANSWER):
            if said_of_it.isdisjoint({fact.token.key, *fact.token.also}):
                return Finding(quoted(fact.words), quoted(last.words), baseline.support(fact.token))
            break
    return None


def _count_names(facts: list[Fact]) -> int:
    return len({fact.token.key for fact in facts if fact.token.kind == "name"})


def _replaces(fact: Fact, rival: Fact, anywhere: bool) -> bool:
    if fact.token.kind == "name":
        # Names that start alike are mostly forms of one: Mexico and Mexican.
        return (fact.certain or rival.certain) and fact.token.key[:4] != rival.token.key[:4]
    return not anywhere or not (_may_be_pronoun(fact) or _may_be_pronoun(rival))


def _may_be_pronoun(fact: Fact) -> bool:
    return fact.token.text.lower() in ("one", "one day")


def _places(fact: Fact) -> Iterator[Hashable]:
    kind = fact.token.kind
    if kind == "number" and " " in fact.token.key:
        yield "value", min(fact.token.also, key=len)
        if fact.token.key.split()[1] not in ("degrees", "celsius", "fahrenheit"):
            yield "unit", fact.token.key.split()[1]
    if kind == "address":
        yield kind, "@" in fact.token.key
    if kind == "name":
        yield kind, fact.before and fact.before.key, fact.after and fact.after.key
        return
    if fact.before:
        yield kind, "after", fact.before.key
    if fact.after:
        yield kind, "before", fact.after.key


def crossed_facts(sample: Reading, baseline: Consensus) -> Finding | None:
    """Two things traded their figures, sides or polarities: what was said of one is said of the other."""
    former = defaultdict(list)
    for value, word in baseline.pairings:
        if (value, word) not in sample.pairings and baseline.agreed(baseline.pairings[value, word]):
            former[word].append(value)
    moves = {
        (old_value, value): word
        for value, word in sample.pairings
        if word in former and baseline.rare(baseline.pairings[value, word])
        for old_value in former[word][:_MAX_RIVALS]
    }
    for (old_value, value), word in moves.items():
        if moves.get((value, old_value), word) != word:
            old = next(old for old in baseline.readings if (old_value, word) in old.pairings)
            before, after = old.pairings[old_value, word], sample.pairings[value, word]
            # Polarity is shared by a whole clause, so the two must be alike but for who is meant.
            if isinstance(value, bool) and before.content != after.content:
                continue
            return _clause_finding(before, after, old, baseline.pairings[old_value, word])
    return None


def dropped_facts(sample: Reading, baseline: Consensus) -> Finding | None:
    """The sample says something new, and keeps none of the baseline's figures, names or sides."""
    facts = [fact for fact in baseline.facts if fact.certain and not _may_be_pronoun(fact)]
    figure = next((fact for fact in facts if fact.token.kind in _ESSENTIAL_KINDS), None)
    if figure is None or any(sample.has(fact.token) for fact in facts) or baseline.shares_a_side(sample):
        return None
    if not any(baseline.rare(baseline.content[key]) for key in sample.content):
        return None
    return Finding("", f"no mention of {quoted(figure.words)}")


def dropped_item(sample: Reading, baseline: Consensus) -> Finding | None:
    """A list lost an item, and nothing new could be another word for it."""
    gone = [item for item in baseline.items if not sample.has(item)]
    if not gone or len(baseline.items) - len(gone) < 2:
        return None
    tokens = (token for sentence in sample.sentences for token in sentence)
    new_kinds = {
        token.kind for token in tokens if token.key in sample.content and not baseline.content[token.key]
    }
    # Only a name can stand for a name, but a bullet gives any word a capital.
    item = next((item for item in gone if not ("name" in new_kinds or item.kind in new_kinds)), None)
    return item and Finding("", f"no mention of {quoted(item.text)}")


def lost_value(sample: Reading, baseline: Consensus) -> Finding | None:
    """The baseline is nothing but ids or numbers, which are free to vary, and the sample has none."""
    values = baseline.count(lambda old: old.kinds and old.kinds <= _ESSENTIAL_KINDS)
    if baseline.agreed(values) and sample.kinds.isdisjoint(_ESSENTIAL_KINDS) and not baseline.core:
        return Finding("a number or id", quoted(sample.text), values)
    return None


def denied_answer(sample: Reading, baseline: Consensus) -> Finding | None:
    """A plain yes became a denial that does not start with "no"."""
    yes = Side(ANSWER, positive=True)
    support = baseline.count(lambda old: yes in old.sides and not old.negative)
    if baseline.agreed(support) and yes not in sample.sides:
        opening = next((clause for clause in sample.clauses if clause.content & baseline.core), None)
        if opening and opening.negated:
            old = next(old for old in baseline.readings if yes in old.sides)
            return Finding(quoted(old.sides[yes]), quoted(spell(opening.tokens)), support, old.text)
    return None


def changed_side(sample: Reading, baseline: Consensus) -> Finding | None:
    """Yes became no, on became off, or "available" became "unavailable"."""
    for side, words in sample.sides.items():
        support = baseline.sides[~side]
        if ~side not in sample.sides and baseline.agreed(support) and baseline.rare(baseline.sides[side]):
            old = next(old for old in baseline.readings if ~side in old.sides)
            return Finding(quoted(old.sides[~side]), quoted(words), support, old.text)
    for key in sorted(sample.content - baseline.core):
        for opposite in prefixed_opposites(key):
            if opposite in baseline.core and opposite not in sample.counts:
                same_polarity = (key in sample.denied) == baseline.agreed(baseline.denied[opposite])
                if same_polarity and baseline.rare(baseline.content[key]):
                    old = next(old for old in baseline.readings if opposite in old.content)
                    before, after = quoted(old.word(opposite)), quoted(sample.word(key))
                    return Finding(before, after, baseline.content[opposite], old.text)
    return None


def changed_tense(sample: Reading, baseline: Consensus) -> Finding | None:
    """What had happened is only promised, or the reverse."""
    for (key, future), words in sample.tenses.items():
        other = key, not future
        support, is_new = baseline.tenses[other], baseline.rare(baseline.tenses[key, future])
        if is_new and 2 * support > baseline.size and other not in sample.tenses:
            old = next(old for old in baseline.readings if other in old.tenses)
            return Finding(quoted(old.tenses[other]), quoted(words), support, old.text)
    return None


def changed_negation(sample: Reading, baseline: Consensus) -> Finding | None:
    """A clause denies what the baseline affirms, or affirms what it denies."""
    denials = {old: _denial(sample, old) for old in baseline.readings} if sample.denied else {}
    if baseline.agreed(support := baseline.count(denials.get)):
        old, denial = next((old, denial) for old, denial in denials.items() if denial)
        return _clause_finding(_affirming(denial, old), denial, old, support)
    denials = {old: _denial(old, sample) for old in baseline.readings}
    if baseline.agreed(support := baseline.count(denials.get)):
        old, denial = next((old, denial) for old, denial in denials.items() if denial)
        return _clause_finding(denial, _affirming(denial, sample), old, support)
    return None


def _denial(reading: Reading, other: Reading) -> Clause | None:
    """A negated clause whose words the other text affirms. Half will do if that has no way of saying "no"."""
    flipped = (reading.only_denied & other.affirmed) - other.denied
    if not flipped or not IMPLIED_NEGATIONS.isdisjoint(other.content - reading.content):
        return None
    for clause in reading.clauses:
        shared, size = len(clause.content & flipped), len(clause.content)
        whole, half = shared == size > 0, 2 * shared >= size and shared >= 2
        same_side = any(token.side and ~token.side in other.sides for token in clause.tokens[1:])
        if clause.negated and not same_side and ((whole and half) if other.negative else (whole or half)):
            return clause
    return None


def _affirming(denial: Clause, reading: Reading) -> Clause:
    return max(reading.clauses, key=lambda clause: (not clause.negated, len(clause.content & denial.content)))


def _clause_finding(before: Clause, after: Clause, old: Reading, support: int) -> Finding:
    return Finding(quoted(spell(before.tokens)), quoted(spell(after.tokens)), support, old.text)
