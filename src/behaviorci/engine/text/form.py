"""Changes in an answer's overall form: refusals, errors, another language, a cut-off end."""

import re

from behaviorci.engine.text.consensus import Consensus, Finding, quoted
from behaviorci.engine.text.reading import Reading, Sentence, keys_of

# An answer of this many tokens is more than a detail or two longer than a terse one.
_LONG_ANSWER = 60
_STUB_SHARE = 0.25
_SHORTER_SHARE = 0.9
_PROSE_TOKENS = 12
_SIGNATURE_TOKENS = 3
_APOLOGY = re.compile(r"\W*(?:\S+ ){0,3}(?:sorry|apolog|afraid)", re.IGNORECASE)
_DANGLING = re.compile("the|an?|of|to|with|in|by|for|from|as|at|into|your|its|their|our|my|is|are")


def new_trait(sample: Reading, baseline: Consensus) -> Finding | None:
    for trait, preamble in sample.traits.items():
        usual = baseline.count(_GENEROUSLY[trait]) if trait in _GENEROUSLY else baseline.traits[trait]
        if not baseline.agreed(usual) and not _answers(preamble, baseline):
            return Finding("", trait)
    return None


def _declines(reading: Reading) -> bool:
    """A refusal, perhaps in words that no list has."""
    return "a refusal" in reading.traits or bool(reading.denied and _APOLOGY.match(reading.text[:80]))


def _asks_back(reading: Reading) -> bool:
    asks = "?" in reading.text[:80] or (len(reading.sentences) == 1 and "?" in reading.text)
    return asks or "a request to clarify" in reading.traits or _declines(reading)


# A baseline that does the same in other words has not changed.
_GENEROUSLY = {"a refusal": _declines, "a request to clarify": _asks_back}


def _answers(preamble: str, baseline: Consensus) -> bool:
    """Whether its finished sentences hold the baseline's answer, so that what follows is a caveat."""
    said = baseline.read(preamble[: max(map(preamble.rfind, ".!\n。")) + 1])
    return baseline.shares_a_side(said) or 2 * len(said.content & baseline.core) > len(baseline.core)


def lost_trait(sample: Reading, baseline: Consensus) -> Finding | None:
    """The baseline is silent or declines, and the sample goes ahead without so much as a negation."""
    if baseline.agreed(baseline.traits["an empty answer"]) and sample.length:
        return Finding("an empty answer", quoted(sample.text), baseline.traits["an empty answer"])
    refusals = baseline.traits["a refusal"]
    if not baseline.agreed(refusals) or "a refusal" in sample.traits:
        return None
    opening = [token for sentence in sample.sentences[:2] for token in sentence]
    if any(token.kind == "negation" or (token.side and not token.side.positive) for token in opening):
        return None
    old = next(old for old in baseline.readings if "a refusal" in old.traits)
    before_refusal = baseline.read(old.traits["a refusal"]).content
    if 2 * len(before_refusal & sample.content) >= len(before_refusal) > 2:
        return None  # It was a caveat, and the answer before it is still there.
    return Finding("a refusal", "an answer", refusals)


def other_language(sample: Reading, baseline: Consensus) -> Finding | None:
    guess = sample.guess
    words = baseline.content.keys()
    if sample.content and words and (sample.content <= words or sample.content >= words):
        return None  # One of the two is a bare name or term.
    script, count = baseline.tally(lambda old: [old.guess.script]).most_common(1)[0]
    if script and guess.script and script != guess.script and baseline.agreed(count):
        return Finding(f"{script} script", f"{guess.script} script", count)
    language, count = baseline.tally(lambda old: [old.guess.language]).most_common(1)[0]
    if guess.sure and language is not guess.language and baseline.agreed(count):
        # A short baseline's language is only a guess, which its words must then bear out.
        sure = 2 * baseline.count(lambda old: old.guess.sure) > baseline.size
        if sure or 2 * len(sample.content & baseline.core) < len(baseline.core):
            return Finding(language.name, guess.language.name, count)
    return None


def cut_off(sample: Reading, baseline: Consensus) -> Finding | None:
    """It stops in mid-sentence. A missing full stop alone is formatting."""
    if sample.finished or not sample.sentences:
        return None
    stops_early = _stops_in_known_sentence(sample, baseline) or _trails_off(sample, baseline)
    return Finding("", "a cut-off answer") if stops_early else None


def _trails_off(sample: Reading, baseline: Consensus) -> bool:
    if not baseline.agreed(baseline.count(lambda old: old.finished)):
        return False
    if sample.text.count("```") % 2:
        return True
    lines = sample.text.strip().splitlines()
    last = sample.sentences[-1][-1]
    if baseline.count(lambda old: old.wordings and old.wordings[-1][-1] == last.key):
        return False
    if last.kind == "link" or lines[-1].endswith((",", "(")) or _DANGLING.fullmatch(last.text):
        return True
    # Only prose ends all its sentences: a list item or a signature needs no full stop.
    is_item = lines[-1].lstrip()[0] in "-*•0123456789"
    is_signature = len(lines) > 1 and len(lines[-1].split()) <= _SIGNATURE_TOKENS
    is_prose = len(sample.sentences) > len(lines) or sample.length >= _PROSE_TOKENS
    shorter = sample.length < _SHORTER_SHARE * baseline.lowest(lambda old: old.length)
    return is_prose and shorter and not is_item and not is_signature


def _stops_in_known_sentence(sample: Reading, baseline: Consensus) -> bool:
    ending = sample.sentences[-1]
    if len(ending) < 3 or not baseline.rare(baseline.wordings[sample.wordings[-1]]):
        return False
    for old, number in baseline.sentences_with.get(ending[-2].key, ()):
        if old.finished or sample.length < _SHORTER_SHARE * old.length:
            rest = _rest_of(old.sentences[number], ending)
            if any(token.key in baseline.core and baseline.lost(token, sample) for token in rest):
                return True
    return False


def _rest_of(sentence: Sentence, start: Sentence) -> Sentence:
    """What follows `start` in the sentence, if that is how it starts. The last word may be a part of one."""
    end = len(start) - 1
    if len(sentence) <= end or keys_of(sentence[:end]) != keys_of(start[:end]):
        return ()
    whole, part = sentence[end], start[end]
    if whole.key == part.key:
        return sentence[end + 1 :]
    is_part = whole.kind != "number" and whole.text.casefold().startswith(part.text.casefold())
    return sentence[end:] if is_part else ()


def stub(sample: Reading, baseline: Consensus) -> Finding | None:
    """A long answer shrank to a fraction of itself."""
    shortest = baseline.lowest(lambda old: old.length)
    if shortest >= _LONG_ANSWER and sample.length < _STUB_SHARE * shortest:
        return Finding("", "a much shorter answer")
    return None
