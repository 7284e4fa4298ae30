"""What the words alone tell about how alike two sentences are, and in what they differ."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from behaviorci.engine.text.sentences import FEWEST_WORDS, Sentence

# Sentences that have this share of their words in common are about the same thing, without asking the model.
SAME_WORDS = 0.5
# Sentences that have this share of their words in the same order differ by an edit, and not by a rewording.
_CLOSE = 0.7
# What this many different wordings all have is no accident of phrasing.
_TELLING_WORDINGS = 3
# A claim may be spread over several sentences, so this many of the nearest are also read together.
_CONTEXT_SENTENCES = 3
_CONDITIONS = frozenset({"if", "unless", "except", "provided"})
_LIST = re.compile(r"[\w-]+((?:, [\w-]+(?: [\w-]+)?)*),? (?:and|or) \w")
_CLAUSE_BREAK = re.compile(r"[,;] | (?=and |but )")
# A short quotation, or words with capitals that do not start the sentence.
_NAME = re.compile(r'["“«„「]\s?([^"“”«»„「」]{1,30}?)\s?["”»“」]|(?<=[\w,] )([A-Z][a-z]+)')


def closest(sentence: Sentence, wordings: Sequence[Sentence], count: int) -> list[Sentence]:
    # Comparing the order of words is slow, so the words alone make a shortlist.
    shortlist = sorted(wordings, key=sentence.likeness, reverse=True)[: 2 * count]
    return sorted(shortlist, key=lambda wording: _closeness(sentence, wording), reverse=True)[:count]


def nearest_sentences(sentence: Sentence, others: Sequence[Sentence]) -> list[Sentence]:
    """Those few that share the most words with it, in their own order."""
    best = sorted(others, key=sentence.likeness, reverse=True)[:_CONTEXT_SENTENCES]
    return [other for other in others if other in best and sentence.likeness(other)]


def completed(part: Sentence, whole: Sentence, text: Sequence[Sentence]) -> list[Sentence]:
    """The part, and the sentences around it that have most of the words which it lacks of the whole."""
    lacking = whole.words - part.words
    rest = [one for one in text if 2 * len(lacking & one.words) > len(lacking)]
    return [part, *nearest_sentences(whole, rest)]


def is_edit(sentence: Sentence, wording: Sentence) -> bool:
    one_starts_the_other = all(new == old for new, old in zip(sentence.key, wording.key, strict=False))
    return one_starts_the_other or sentence.words == wording.words or _closeness(sentence, wording) >= _CLOSE


def swaps_a_term(sentence: Sentence, wording: Sentence) -> bool:
    """In one place, words stand where others stood, such as another name or diagnosis."""
    steps = SequenceMatcher(None, sentence.key, wording.key, autojunk=False).get_opcodes()
    return [step for step, *_ in steps if step != "equal"] == ["replace"]


def clauses_in_one(sentence: Sentence, wording: Sentence) -> list[str]:
    """The clauses of the longer sentence that the shorter one has hardly a word of."""
    shorter, longer = sorted((sentence, wording), key=lambda one: len(one.key))

    def is_new(clause: str) -> bool:
        words = re.findall(r"[^\W\d]+", clause.casefold())
        return len(words) >= FEWEST_WORDS and 2 * sum(word in shorter.key for word in words) < len(words)

    return list(filter(is_new, _CLAUSE_BREAK.split(longer.text.rstrip("."))[1:]))


def changes_a_condition(sentence: Sentence, wording: Sentence) -> bool:
    return _CONDITIONS.isdisjoint(sentence.key) != _CONDITIONS.isdisjoint(wording.key)


def shortens_a_list(sentence: Sentence, wording: Sentence) -> bool:
    """As from "tea, coffee or milk" to "tea or coffee"."""
    new, old = ([items.count(",") for items in _LIST.findall(one.text)] for one in (sentence, wording))
    return sentence.words < wording.words and bool(new) and max(new) < max(old, default=0)


def swaps_a_constant(sentence: Sentence, wordings: Sequence[Sentence]) -> bool:
    """A value or a name that all the wordings have is gone, and one that none has is there."""
    if len(wordings) < _TELLING_WORDINGS:
        return False
    constant = (value for value in wordings[0].values if all(one.has(value) for one in wordings))
    lost = {value.kind for value in constant if not sentence.has(value)}
    if any(value.kind in lost and not any(one.has(value) for one in wordings) for value in sentence.values):
        return True
    is_lost = any(name not in sentence.text for name in set.intersection(*map(_names, wordings)))
    return is_lost and any(all(name not in one.text for one in wordings) for name in _names(sentence))


def _closeness(sentence: Sentence, wording: Sentence) -> float:
    return SequenceMatcher(None, sentence.key, wording.key, autojunk=False).ratio()


def _names(sentence: Sentence) -> set[str]:
    names = {quotation or word for quotation, word in _NAME.findall(sentence.text)}
    return names - {word for value in sentence.values for word in value.text.split()}
