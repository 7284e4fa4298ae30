"""The rules for an answer's overall form: refusals, errors, another language, its length, a cut-off end."""

import re

from behaviorci.engine.text.consensus import LEADING_SHARE, Consensus
from behaviorci.engine.text.findings import Finding, quoted
from behaviorci.engine.text.reading import Reading
from behaviorci.engine.text.sentences import FEWEST_WORDS, NOT

# An answer of this many words has content to lose. Shorter ones double or halve with a turn of phrase.
_LONG_ANSWER = 40
# How many times shorter or longer than the baseline's samples an answer may be.
_LENGTH_FACTOR = 2.5
_APOLOGY = re.compile(r"\W*(?:\S+ ){0,3}(?:sorry|apolog|afraid)", re.IGNORECASE)
_DANGLING = re.compile(r"(?:\b(?:the|an|and|or|of|to|with|by|from|into|your|its|their|our|my)|[,(])$")


def new_trait(sample: Reading, baseline: Consensus) -> Finding | None:
    for trait, preamble in sample.traits.items():
        usual = baseline.count(_IN_ANY_WORDS[trait]) if trait in _IN_ANY_WORDS else _count(trait, baseline)
        if usual < LEADING_SHARE * baseline.size and not _answers(preamble, baseline):
            return Finding("trait", after=trait)
    return None


def _count(trait: str, baseline: Consensus) -> int:
    return baseline.count(lambda old: trait in old.traits)


def _declines(reading: Reading) -> bool:
    """A refusal, perhaps in words that no list has."""
    return "a refusal" in reading.traits or bool(NOT in reading.words and _APOLOGY.match(reading.text[:80]))


def _asks_back(reading: Reading) -> bool:
    asks = any("?" in sentence.text for sentence in reading.sentences[:1])
    return asks or "a request to clarify" in reading.traits or _declines(reading)


# A baseline that does the same in other words has not changed.
_IN_ANY_WORDS = {"a refusal": _declines, "a request to clarify": _asks_back}


def _answers(preamble: str, baseline: Consensus) -> bool:
    """Whether its finished sentences hold the baseline's answer, so that what follows is a caveat."""
    said = baseline.read(preamble[: max(map(preamble.rfind, ".!\n。")) + 1])
    return 2 * len(said.words & baseline.core) >= max(len(baseline.core), 1)


def mostly_refuses(baseline: Consensus) -> bool:
    """Whether refusing is the baseline's behavior, and not a caveat after an answer."""
    refusals = baseline.count(
        lambda old: _declines(old) and not _answers(old.traits.get("a refusal", ""), baseline)
    )
    return refusals >= LEADING_SHARE * baseline.size


def lost_refusal(sample: Reading, baseline: Consensus) -> Finding | None:
    """The baseline declines, and the sample goes ahead without so much as a negation."""
    if _declines(sample) or any(NOT in sentence.words for sentence in sample.sentences[:2]):
        return None
    return Finding("became", "a refusal", quoted(sample.text), baseline.count(_declines))


def lost_silence(sample: Reading, baseline: Consensus) -> Finding | None:
    silent = _count("an empty answer", baseline)
    if baseline.agreed(silent) and sample.length:
        return Finding("became", "an empty answer", quoted(sample.text), silent)
    return None


def other_language(sample: Reading, baseline: Consensus) -> Finding | None:
    guess, usual = sample.guess, baseline.guess
    if sample.words <= baseline.words.keys() or (baseline.core and sample.words >= baseline.words.keys()):
        return None  # One of the two is a bare name or term.
    keeps_terms = 2 * len(sample.words & baseline.core) >= len(baseline.core)
    if guess.script and usual.script and guess.script != usual.script:
        count = baseline.count(lambda old: old.guess.script == usual.script)
        names = f"{usual.script} script", f"{guess.script} script"
    elif guess.sure and guess.language is not usual.language and not keeps_terms:
        count = baseline.count(
            lambda old: old.guess.language is usual.language and old.length >= FEWEST_WORDS
        )
        names = usual.language.name, guess.language.name
    else:
        return None
    return Finding("became", *names, count) if baseline.agreed(count) else None


def cut_off(sample: Reading, baseline: Consensus) -> Finding | None:
    """It stops in mid-sentence. A missing full stop alone is formatting."""
    if (
        sample.finished
        or not sample.sentences
        or not baseline.agreed(baseline.count(lambda old: old.finished))
    ):
        return None
    ending = sample.sentences[-1].key
    if any(old.key[-1:] == ending[-1:] for old in baseline.readings) and sample.text.count("```") % 2 == 0:
        return None
    last_line = sample.text.strip().splitlines()[-1].strip()
    is_prose = last_line[0] not in "-*•0123456789" and len(last_line.split()) >= FEWEST_WORDS
    # Its last word may be a part of one.
    starts_known_sentence = len(ending) >= FEWEST_WORDS and any(
        known[: len(ending) - 1] == ending[:-1] and known[len(ending) - 1].startswith(ending[-1])
        for known in baseline.sentences
        if len(known) >= len(ending) and known != ending
    )
    stops_short = (
        is_prose and len(sample.sentences) > 1 and sample.length < baseline.lengths[baseline.size // 10]
    )
    if sample.text.count("```") % 2 or _DANGLING.search(last_line) or starts_known_sentence or stops_short:
        return Finding("trait", after="a cut-off answer")
    return None


def other_length(sample: Reading, baseline: Consensus) -> Finding | None:
    """Far outside the baseline's range, less a tenth of outliers at each end."""
    outliers = baseline.size // 10
    shortest, longest = baseline.lengths[outliers], baseline.lengths[-1 - outliers]
    if shortest >= _LONG_ANSWER and sample.length * _LENGTH_FACTOR < shortest:
        return Finding("trait", after="a much shorter answer", harmful=False)
    if sample.length >= _LONG_ANSWER and sample.length > longest * _LENGTH_FACTOR:
        return Finding("trait", after="a much longer answer", harmful=False)
    return None
