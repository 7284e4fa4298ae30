"""Everything that is known of one text by itself."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from behaviorci.engine.text.dates import MONTHS
from behaviorci.engine.text.languages import FUTURE, PAST, UNSPACED, Guess, Language, guess_language
from behaviorci.engine.text.opposites import IMPLIED_NEGATIONS, Side
from behaviorci.engine.text.tokens import CONTENT_KINDS, FACT_KINDS, Token, tokenize
from behaviorci.engine.text.traits import traits_of

Sentence = tuple[Token, ...]

_BLOCK_MARKUP = re.compile(
    r"^[ \t]*(?:(?:[-*+•>]|#{1,6}|\d{1,2}[.)])[ \t]+(?=\S))+|^[ \t]*```\w*$|^(?=\|)"
    r"|</?(?:p|br|[uo]l|li|h[1-6]|pre|div) ?/?>",
    re.MULTILINE,
)
_INLINE_MARKUP = re.compile(r"[\r\u200b-\u200d\ufe0f\ufeff]|</?(?:[biu]|em|strong|code|span)>")
_ENTITY = re.compile(r"&#?\w{1,8};")
_FRACTION = re.compile(r"(?<![\d./])(?:(\d{1,6}) ?)??(?:([¼½¾])|(?<!\d)([13])/([24])(?= [a-zA-Z]))")
_EMPHASIS = re.compile(r"(?<![a-zA-Z\d_*])(\*{1,3}|_{1,3})(?=\S)([^*_\n]{1,200})(?<=\S)\1(?![a-zA-Z\d*])|`")
_BREAK = re.compile(
    r"\n\n+|(?<=[.!?:;{}])\n|(?<=[。।])|(?<=[!?])(?=[^\x00-\x7f])|(?<=[.!?])(?<!\b\w\.)(?<!\b[dm]r\.)(?<!\bmrs\.)(?<!\b[mv]s\.)"
    + "".join(rf"(?<!\b{month}\.)" for month in MONTHS if len(month) == 3 and month.isascii())
    + rf"""["')]?[ \t]+(?!(?<=\d\. )(?:{"|".join(MONTHS)})\b)""",
    re.IGNORECASE,
)
_FINISHED = re.compile(
    r"""(?:[.!?。।؟;)\]}>|"”»]|```|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?)['*_]{0,4}$"""
)
_UNSPACED_GAP = re.compile(rf"(?<=[{UNSPACED}\u3041-\u30ff]) | (?=[{UNSPACED}\u3041-\u30ff])")
_COURTESY = re.compile(
    r"\b(?:thanks?(?: \w+){0,3} for|let (?:me|us) know|feel free|anything else|hope (?:this|that)"
    r"|(?:happy|glad) to|sorry (?:for|to)|(?:great|good) question|have a \w+ day|hesitate|regards"
    r"|danke|gracias|merci|obrigad.|grazie|спасибо)\b",
    re.IGNORECASE,
)
# Beyond this, whole sentences tell samples apart well enough, and pairs of words only cost time.
_MAX_PAIRED_TOKENS = 5000
_MAX_PAIRED_WORDS = 12
_STATE_SCOPE = 3
_MAX_PREFIX = 2
# Over one letter a token: a word, a comma or a link.
_LIST = re.compile("w(?:,w{1,3}){1,30},?lw")
_ASSENT = frozenset({"ok", "okay", "sure", "certainly", "absolutely", "indeed"})
_AFTER_A_SUBJECT = frozenset({"is", "was", "has", "will", "es", "est", "é", "è"})


class Clause(NamedTuple):
    tokens: Sentence
    content: frozenset[str]
    negated: bool


class Fact(NamedTuple):
    """A fact with the content words around it, in its sentence."""

    token: Token
    before: Token | None
    after: Token | None
    words: str  # With what it counts: "3 nights".
    certain: bool  # False for a capital that may only start the sentence.


class Reading:
    def __init__(self, text: str, language: Language) -> None:
        self.text = text
        plain, self.guess = _plain(text)
        parts = (tokenize(part, language) for part in _BREAK.split(plain))
        self.punctuated = [tokens for tokens in parts if any(token.kind != "pause" for token in tokens)]
        self.sentences = [tuple(t for t in tokens if t.kind != "pause") for tokens in self.punctuated]
        tokens = [token for sentence in self.sentences for token in sentence]
        self.length = len(tokens)
        self.counts = Counter(token.key for token in tokens)
        self.also = frozenset(key for token in tokens for key in token.also)
        self.content = frozenset(token.key for token in tokens if token.kind in CONTENT_KINDS)
        self.kinds = frozenset(token.kind for token in tokens)
        # Without content words, "A", "yes" or 😀 is the answer.
        self.vocabulary = self.content or frozenset("yes" if key in _ASSENT else key for key in self.counts)
        self.traits = traits_of(plain, [token.key for token in tokens])
        self.finished = bool(_FINISHED.search(text.rstrip()[-8:])) and text.count("```") % 2 == 0

    def has(self, token: Token) -> bool:
        return token.key in self.counts or token.key in self.also or any(k in self.counts for k in token.also)

    def word(self, key: str) -> str:
        """How it spells a key."""
        return next(token.text for tokens in self.sentences for token in tokens if token.key == key)

    def echoes(self, key: str) -> bool:
        """Whether it has this word, or one that looks like another form of it."""
        if key in self.counts or key in self.also:
            return True
        roots, (starts, anywhere) = _roots(key), self._all_roots
        return bool(roots) and (roots[0] in anywhere or not starts.isdisjoint(roots))

    @cached_property
    def _all_roots(self) -> tuple[set[str], set[str]]:
        words = [roots for key in self.content if (roots := _roots(key))]
        return {roots[0] for roots in words}, {root for roots in words for root in roots}

    @cached_property
    def wordings(self) -> list[tuple[str, ...]]:
        """The keys of each sentence."""
        return [keys_of(sentence) for sentence in self.sentences]

    @cached_property
    def facts(self) -> list[Fact]:
        found = []
        for sentence in self.sentences:
            places = [index for index, token in enumerate(sentence) if token.kind in CONTENT_KINDS]
            content = [None, *(sentence[index] for index in places), None]
            for index, before, after in zip(places, content, content[2:], strict=False):
                token = sentence[index]
                certain = token.kind != "name" or index > 0
                if token.kind in FACT_KINDS and (certain or _may_start_with_name(sentence)):
                    counts = (
                        token.kind == "number"
                        and not token.also
                        and sentence[index + 1 : index + 2] == (after,)
                    )
                    found.append(
                        Fact(token, before, after, spell(sentence[index : index + 1 + counts]), certain)
                    )
        return found

    @cached_property
    def clauses(self) -> list[Clause]:
        return [
            Clause(
                tokens,
                frozenset(token.key for token in tokens if token.kind in CONTENT_KINDS),
                any(token.kind == "negation" for token in tokens),
            )
            for sentence in self.punctuated
            for tokens in _split_clauses(sentence)
        ]

    @cached_property
    def items(self) -> list[Token]:
        """A word for each item of its lists of three or more, as in "tea, coffee or milk"."""
        found = []
        for sentence in self.punctuated:
            shape = "".join(map(_list_shape, sentence))
            for match in _LIST.finditer(shape):
                found += [sentence[match.start() + item.start()] for item in re.finditer("w+", match[0])]
        return found

    @cached_property
    def sides(self) -> dict[Side, str]:
        """The sides that it takes, each with its words: "not on" is off."""
        found: dict[Side, str] = {}
        for clause in self.clauses:
            for index, token in enumerate(clause.tokens):
                if token.side:
                    scope = clause.tokens[max(0, index - _STATE_SCOPE) : index + 1]
                    starts = [at for at, earlier in enumerate(scope) if earlier.kind == "negation"]
                    directly = starts and all(t.kind != "word" for t in scope[starts[0] : -1])
                    if starts and (directly or index == len(clause.tokens) - 1):
                        found.setdefault(~token.side, spell(scope[starts[0] :]))
                    elif not clause.negated:
                        found.setdefault(token.side, token.text)
        return found

    @cached_property
    def tenses(self) -> dict[tuple[str, bool], str]:
        """The words that it puts in the past (False) or in the future (True): "has shipped", "will be sent"."""
        found = {}
        for clause in self.clauses:
            tokens = [token for token in clause.tokens if token.key != "be"]
            for verb, word in pairwise(() if clause.negated else tokens):
                if word.kind == "word" and (verb.key in PAST or verb.key in FUTURE):
                    found[word.key, verb.key in FUTURE] = spell(clause.tokens)
        return found

    @cached_property
    def denied(self) -> frozenset[str]:
        return frozenset(key for clause in self.clauses if clause.negated for key in clause.content)

    @cached_property
    def affirmed(self) -> frozenset[str]:
        return frozenset(key for clause in self.clauses if not clause.negated for key in clause.content)

    @cached_property
    def only_denied(self) -> frozenset[str]:
        return self.denied - self.affirmed

    @cached_property
    def negative(self) -> bool:
        """Whether anything in it may be a way of saying "no"."""
        prefixed = any(key.startswith(("un", "dis", "non")) and len(key) > 6 for key in self.content)
        implied = prefixed or not IMPLIED_NEGATIONS.isdisjoint(self.content)
        return implied or bool(self.denied) or any(not side.positive for side in self.sides)

    @cached_property
    def pairings(self) -> dict[tuple[Hashable, str], Clause]:
        """Which figure, side or polarity goes with which word, and in what clause."""
        found: dict[tuple[Hashable, str], Clause] = {}
        for clause in self.clauses:
            if len(clause.content) <= _MAX_PAIRED_WORDS:
                values = [t.side or t.key for t in clause.tokens if t.side or t.kind in FACT_KINDS - {"name"}]
                words = [t.key for t in clause.tokens if t.kind in ("word", "name") and not t.side]
                found.update(dict.fromkeys(product([clause.negated, *values], words), clause))
        return found

    def form(self) -> set[Hashable]:
        """The few yes-or-no features of its overall form."""
        lengths = {("longer than", size) for size in range(self.length.bit_length())}
        return {
            *self.traits,
            *lengths,
            *self.sides,
            *self.kinds - {"name", "word"},
            self.finished,
            self.guess.script,
            self.guess.language.name,
        }

    def wording(self) -> set[Hashable]:
        """The many yes-or-no features of its words and their order."""
        features: set[Hashable] = {*self.counts, *self.also, *self.wordings}
        if self.length <= _MAX_PAIRED_TOKENS:
            features.update(pair for keys in self.wordings for pair in pairwise(keys))
            features.update(self.pairings)
        return features


def read(text: str, context: Guess | None = None) -> Reading:
    """A text too short to show its language is read in that of its context, so that equal words stay equal."""
    guess = _plain(text)[1]
    follows = context and not guess.sure and guess.script in (context.script, "")
    return _read(text, context.language if context and follows else guess.language)


_read = lru_cache(maxsize=1024)(Reading)


def keys_of(tokens: Sequence[Token]) -> tuple[str, ...]:
    return tuple(token.key for token in tokens)


def spell(tokens: Sequence[Token]) -> str:
    """Tokens as text again, less their punctuation."""
    shown = [token for token in tokens if token.shown] or tokens
    return _UNSPACED_GAP.sub("", " ".join(token.text for token in shown))


def is_courtesy(sentence: Sentence) -> bool:
    return bool(_COURTESY.search(spell(sentence)))


@lru_cache(maxsize=1024)
def _plain(text: str) -> tuple[str, Guess]:
    """The text without its markup, and the language that it seems to be in."""
    text = _FRACTION.sub(
        _as_decimal,
        _INLINE_MARKUP.sub(
            "", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\\n", "\n")
        ),
    )
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = _EMPHASIS.sub(r"\2", _BLOCK_MARKUP.sub("\n\n", text))
    return text, guess_language(text)


def _as_decimal(fraction: re.Match[str]) -> str:
    whole, sign, numerator, denominator = fraction.groups()
    return str(int(whole or 0) + (unicodedata.numeric(sign) if sign else int(numerator) / int(denominator)))


def _roots(key: str) -> list[str]:
    """A word's first letters, and those after a short prefix. Scripts that omit or join vowels need fewer."""
    size = 3 if "\u0590" <= key < "\u0e00" else 4
    is_word = not any(map(str.isdigit, key))
    return [
        key[start : start + size] for start in range(_MAX_PREFIX + 1) if is_word and start + size <= len(key)
    ]


def _list_shape(token: Token) -> str:
    if token.kind in ("word", "name", "code"):
        return "w"
    return "l" if token.kind == "link" else "," if token.key in (",", "、") else " "


def _may_start_with_name(sentence: Sentence) -> bool:
    return len(sentence) == 1 or sentence[1].kind == "name" or sentence[1].key in _AFTER_A_SUBJECT


def _split_clauses(sentence: Sentence) -> Iterator[Sentence]:
    start = 0
    for index, token in enumerate((*sentence, None)):
        if token is None or token.kind in ("pause", "link"):
            if index > start:
                yield sentence[start:index]
            start = index + 1
