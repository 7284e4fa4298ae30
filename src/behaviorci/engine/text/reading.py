"""Everything that is known of one text by itself."""

import re
from collections.abc import Hashable
from functools import cached_property, lru_cache

from behaviorci.engine.text.languages import Guess, Language, guess_language
from behaviorci.engine.text.sentences import emoji_sentences, split_sentences, without_markup
from behaviorci.engine.text.traits import OPENING_CHARACTERS, traits_of
from behaviorci.engine.text.values import Value

_FINISHED = re.compile(
    r"""(?:[.!?。।؟;)\]}>|"”»]|```|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?)['*_]{0,4}$"""
)
_REPLY = re.compile(
    r"""\W*(?:(?P<yes>yes|yeah|yep|ja|sí|oui|sim|sì|да|是的|はい)\b
    |(?P<no>no|nope|nein|non|não|nee|нет|不是|いいえ)(?=\ ?(?:[^\w\s']|$)|\ (?:the|it|i|we|you|they|there)\b))""",
    re.IGNORECASE | re.VERBOSE,
)


class Reading:
    def __init__(self, text: str, language: Language) -> None:
        self.text = text
        self.guess = _guess(text)
        # Emoji are decoration, unless they are all that is said.
        self.sentences = tuple(split_sentences(text, language)) or emoji_sentences(text)
        self.key = tuple(word for sentence in self.sentences for word in sentence.key)
        self.length = len(self.key)
        self.words = frozenset(word for sentence in self.sentences for word in sentence.words)
        self.values = tuple(value for sentence in self.sentences for value in sentence.values)
        self._value_keys = {value.key for value in self.values}
        self._other_keys = {key for value in self.values for key in value.also}
        opening = without_markup(text.lstrip()[: 2 * OPENING_CHARACTERS])  # Markup may take half of it.
        self.traits = traits_of(text, opening, self.key)
        self.finished = bool(_FINISHED.search(text.rstrip()[-8:])) and text.count("```") % 2 == 0
        reply = _REPLY.match(opening)
        self.reply = reply.lastgroup if reply else None  # "yes" or "no", if it opens with one.

    @cached_property
    def phrases(self) -> frozenset[Hashable]:
        return frozenset(phrase for sentence in self.sentences for phrase in sentence.phrases)

    def has(self, value: Value) -> bool:
        """Whether it has this value, in any spelling."""
        keys = self._value_keys
        return value.key in keys or value.key in self._other_keys or not keys.isdisjoint(value.also)


def read(text: str, context: Guess | None = None) -> Reading:
    """A text too short to show its language is read in that of its context, so that equal words stay equal."""
    guess = _guess(text)
    follows = context and not guess.sure and guess.script in (context.script, "")
    return _read(text, context.language if context and follows else guess.language)


_guess = lru_cache(maxsize=4096)(guess_language)
_read = lru_cache(maxsize=1024)(Reading)
