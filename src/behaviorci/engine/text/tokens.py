"""Splits a sentence into tokens whose keys are equal when only the formatting differs."""

import math
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from behaviorci.engine.text import quantities
from behaviorci.engine.text.dates import Mention, mentions
from behaviorci.engine.text.languages import ENGLISH, HAN, PLAIN_NEGATIONS, UNSPACED, Language
from behaviorci.engine.text.opposites import (
    ANSWER,
    UNSPACED_WORDS,
    Side,
    prefixed_opposites,
    relations_of,
    state_of,
)
from behaviorci.engine.text.quantities import CJK_DIGITS, CJK_SCALES, CURRENCY_SIGNS, UNITS, Unit

Kind = Literal[
    "pause", "glue", "link", "negation", "answer", "operator",
    "word", "name", "number", "date", "weekday", "month", "time", "address", "code",
]  # fmt: skip

FACT_KINDS = frozenset({"name", "number", "date", "weekday", "month", "time", "address", "code"})
CONTENT_KINDS = FACT_KINDS | {"word"}
# The key of a bracket that opens a function's arguments.
CALL = "call("


class Token(NamedTuple):
    text: str
    key: str
    kind: Kind
    also: frozenset[str] = frozenset()  # Other keys that it may stand for: "7:00" may be 19:00.
    side: Side | None = None
    shown: bool = True  # False when a neighbour's text covers it, as a date's does its year.

    def matches(self, other: "Token") -> bool:
        return self.key == other.key or self.key in other.also or other.key in self.also

    def opposes(self, other: "Token") -> bool:
        return any(~side in other._sides for side in self._sides) or other.key in prefixed_opposites(self.key)

    def agrees_with(self, other: "Token") -> bool:
        return bool(self._sides & other._sides)

    @property
    def _sides(self) -> frozenset[Side]:
        return relations_of(self.text.casefold()).union([self.side] if self.side else [])


class _Piece(NamedTuple):
    group: str
    text: str
    start: int
    end: int


# Vowel signs and accents, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0980-\u0dff"
_LETTER = rf"(?:[^\W\d_{UNSPACED}\u3041-\u30ff]|[{_MARKS}])"
_WHOLE_WORDS = [*UNSPACED_WORDS, *(word for word in UNITS if "\u3041" <= word[0] <= "\u9fff")]
_KANA_NEGATION = "ません|ない|なかっ|なく"
_PIECE = re.compile(
    rf"""
    (?P<address>(?:https?://|www\.)[^\s<>"'`()\[\]*|{HAN}\u3000-\u30ff]+
      |(?<![\w.+-])[\w.+-]{{1,64}}@[a-z\d-]+(?:\.[a-z\d-]+)+
      |(?<![\w.-])(?:[a-z\d-]{{1,63}}\.){{1,4}}(?:com|org|net|io|gov|edu)\b(?:/[\w/.?=&%-]*)?)
    |(?P<code>\b(?=[a-f]{{0,8}}\d)(?=\d{{0,40}}[a-f])[\da-f]{{8,}}(?:-[\da-f]{{4,}})*\b
      |[a-z]{{1,64}}(?:\d|_[a-z\d])[a-z\d]*(?:_[a-z\d]+|\.\d+)*)
    |(?P<digits>\d+(?:\.\d+)?e[-+]?\d\d?\b|\d{{1,3}}(?:[ ']\d{{3}}){{1,5}}(?!\ ?\d)(?:[.,]\d+)?
      |\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)
    |(?P<word>{"|".join(sorted(_WHOLE_WORDS, key=len, reverse=True))}|{_KANA_NEGATION}|°\ ?[cf]\b|km/h
      |(?:miles|km|kilomet(?:er|re)s)\ (?:per|an)\ hour\b
      |(?:[a-z]\.){{2,6}}|{_LETTER}+(?:'{_LETTER}+)?|[\u30a1-\u30fa\u30fc]+|[★☆⭐]+)
    |(?P<numeral>[{"".join(CJK_DIGITS | CJK_SCALES)}]{{1,16}})
    |(?P<character>[{UNSPACED}])
    |(?P<kana>(?:(?!{_KANA_NEGATION})[\u3041-\u309f])+)
    |(?P<minus>(?<![\w)%°+-])[-−–](?=[{CURRENCY_SIGNS}]?\.?\d))
    |(?P<plus>(?<![\w)+])\+(?=\d))
    |(?P<call>(?<=[a-z\d_])\()
    |(?P<operator>[<>=!]==?|<>|&&|\|\||//|[-+*/]=|(?<=[a-z)]\ )%(?=\ )
      |[<>=+×÷≤≥≠^/]|(?<=\ )(?:[-−*]|\*\*)(?=\ )
      |(?<=[\w)])\*\*?(?=[\w(])|(?<=[ (])!(?=[\w(]))
    |(?P<pause>[,;:()\[\]{{}}—–、|\n])
    |(?P<symbol>[%°¢&{CURRENCY_SIGNS}\u2190-\u2bff\U0001f300-\U0001f3fa\U0001f400-\U0001faff])
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SAME_OPERATOR = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "×": "*", "÷": "/", "−": "-"}
_NEGATED_VERBS = {"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall", "ain't": "is"}
_ORDINALS = {
    word: str(number)
    for number, word in enumerate(("first", "second", "third", "fourth", "fifth", "sixth", "seventh"), 1)
}
_SUFFIX_SCALES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}
# "Two hundred and five", "treinta y cinco".
_JOINED_FROM = {"and": 100, "y": 30}
_MAX_NUMBER_WORDS = 16
_NOT = "not"
# "On" is a state before these, and a preposition before most other words.
_AFTER_A_STATE = frozenset({"at", "in", "with", "for", "now", "right", "as", "by", "again", "currently"})
_AFTER_AN_ANSWER = frozenset({"the", "it", "i", "we", "you", "they", "he", "she", "there", "that", "your"})
# "Not only" and "don't forget" deny nothing.
_UNNEGATED = re.compile("only|nur|solo|forget(?:ting)?|hesitate|worr(?:y|ies)|sorge|problem.?|doubt|matter")
# As in "shipp-ed", "cancell-ed" and "colour".
_SPARE_LETTER = re.compile(r"([bgmnpt])(?=\1$)|(?<=\w{3}el)l$|(?<=\w{3}o)u(?=r$)")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]")


@lru_cache(maxsize=50_000)
def tokenize(sentence: str, language: Language) -> tuple[Token, ...]:
    tokens: list[Token] = []
    done = 0
    for mention in mentions(sentence):
        tokens += _plain_tokens(sentence, done, mention.start, language)
        tokens += _calendar_tokens(mention, sentence[mention.start : mention.end])
        done = mention.end
    tokens += _plain_tokens(sentence, done, len(sentence), language)
    return tuple(_in_context(tokens, index, language) for index in range(len(tokens)))


def _calendar_tokens(mention: Mention, text: str) -> Iterator[Token]:
    keys = [f"{mention.kind} {reading[-2:]}" for reading in mention.readings]
    first = mention.readings[0]
    if mention.kind == "time":
        yield Token(text, keys[0], "time", frozenset(keys[1:] + [str(first[0] % 12)] * (not first[1])))
    elif mention.kind != "date":
        yield Token(text, keys[0], mention.kind)
    else:
        # An ambiguous date matches both plain ones, but not its own reverse.
        distinct = list(dict.fromkeys(keys))
        yield Token(text, " or ".join(distinct), "date", frozenset([*distinct, str(first[2])]))
        if first[0]:
            yield Token(text, str(first[0]), "number", shown=False)


def _plain_tokens(sentence: str, start: int, end: int, language: Language) -> Iterator[Token]:
    found = _PIECE.finditer(sentence, start, end)
    pieces = [_Piece(match.lastgroup or "", match[0], *match.span()) for match in found]
    index = 0
    while index < len(pieces):
        if quantity := _quantity(sentence, pieces, index, language):
            tokens, index = quantity
            yield from tokens
        else:
            yield from _simple_tokens(pieces[index].group, pieces[index].text, language)
            index += 1


def _quantity(
    sentence: str, pieces: list[_Piece], first: int, language: Language
) -> tuple[list[Token], int] | None:
    """The number that starts at this piece, with its sign and unit, and the index of the piece after it."""
    index, sign, unit = first, 1, None
    for piece in pieces[first : first + 2]:
        if piece.group == "minus" or piece.text.lower() == "minus":
            sign = -1
        elif piece.text in CURRENCY_SIGNS or piece.text in ("USD", "EUR", "GBP"):
            unit = UNITS[piece.text.lower()]
        else:
            break
        index += 1
    value, index = _value(pieces, index, language)
    if value is None:
        return None
    qualifier: list[Token] = []
    following = [quantities.unit_name(piece.text) for piece in pieces[index : index + 2]]
    if following[:1] in (["st"], ["nd"], ["rd"], ["th"]):
        index += 1
    elif following == ["per", "cent"]:
        unit, index = UNITS["%"], index + 2
    elif following and following[0] in UNITS and unit in (None, UNITS[following[0]]):
        is_scale = UNITS[following[0]].dimension == "degrees" and following[-1] in ("celsius", "fahrenheit")
        unit, index = UNITS[following[is_scale]], index + 1 + is_scale
    elif unit is None and (qualified := _qualified_unit(pieces[index : index + 2], language)):
        (qualifier, unit), index = qualified, index + 2
    key, also = quantities.quantity_keys(sign * value, unit)
    text = sentence[pieces[first].start : pieces[index - 1].end]
    return [Token(text, key, "number", also), *qualifier], index


def _qualified_unit(pieces: list[_Piece], language: Language) -> tuple[list[Token], Unit] | None:
    """A word and then a unit, as in "5 business days"."""
    if len(pieces) < 2 or pieces[0].group != "word":
        return None
    if len(pieces[1].text) < 3 or pieces[1].text.casefold() not in UNITS:
        return None
    word = _simple_tokens("word", pieces[0].text, language)[0]
    unit = UNITS[pieces[1].text.casefold()]
    return ([word._replace(shown=False)], unit) if word.kind in ("word", "name") else None


def _value(pieces: list[_Piece], index: int, language: Language) -> tuple[Decimal | None, int]:
    if index == len(pieces):
        return None, index
    first = pieces[index]
    if first.group == "digits":
        in_euros = index + 1 < len(pieces) and pieces[index + 1].text == "€"
        value = quantities.parse_digits(first.text, language.decimal_comma or in_euros)
    elif first.group == "numeral":
        value = quantities.parse_cjk(first.text)
    else:
        word = first.text.casefold()
        value = Decimal(language.numbers[word]) if word in language.numbers else None
    if value is None:
        return None, index
    parts, index = [value], index + 1
    while len(parts) < _MAX_NUMBER_WORDS and (step := _next_part(pieces, index, parts[-1], language)):
        parts.append(Decimal(step[0]))
        index = step[1]
    return quantities.combine(parts), index


def _next_part(
    pieces: list[_Piece], index: int, previous: Decimal, language: Language
) -> tuple[int, int] | None:
    """A number word or scale that goes on from the one before, and the index of the piece after it."""
    if index == len(pieces):
        return None
    joint = pieces[index].text.casefold()
    joined = pieces[index - 1].group == "word" and previous >= _JOINED_FROM.get(joint, math.inf)
    index += joined and index + 1 < len(pieces)
    piece = pieces[index]
    attached = pieces[index - 1].group == "digits" and piece.start == pieces[index - 1].end
    number = language.numbers.get(piece.text.casefold()) or CJK_SCALES.get(piece.text)
    number = number or (_SUFFIX_SCALES.get(piece.text) if attached else None)
    if number and quantities.continues(previous, number) and not (joined and number > previous):
        return number, index + 1
    return None


@lru_cache(maxsize=50_000)
def _simple_tokens(group: str, text: str, language: Language) -> tuple[Token, ...]:
    key = text.casefold()
    if group == "address":
        text = text.rstrip(".,;:!?")
        return (Token(text, re.sub(r"^(https?://)?(www\.)?|/$", "", text.casefold()), "address"),)
    if group in ("code", "digits"):
        return (Token(text, re.sub(r"^v(?=\d)", "", key), "code"),)
    if group in ("operator", "minus"):
        return (
            Token(text, _NOT, "negation")
            if key == "!"
            else Token(text, _SAME_OPERATOR.get(key, key), "operator"),
        )
    if group == "plus":
        return ()
    if group in ("pause", "call"):
        return (Token(text, CALL if group == "call" else text, "pause"),)
    if key == "&":
        return (Token(text, "and", "link"),)
    if key in _NEGATED_VERBS or key.endswith("n't"):
        verb = _NEGATED_VERBS.get(key, key[:-3])
        return Token(verb, verb, "glue", shown=False), Token(text, _NOT, "negation")
    if "'" in key:
        head, _, tail = text.partition("'")
        # English attaches its short words behind, French and Italian in front.
        return _simple_tokens(group, head if language is ENGLISH or len(head) > 4 else tail, language)
    return (_word(group, text, key.replace(".", "").replace("ё", "е"), language),)


def _word(group: str, text: str, key: str, language: Language) -> Token:
    side = state_of(key, language)
    if key in language.negations or key in PLAIN_NEGATIONS:
        return Token(text, _NOT, "negation", side=side)
    if side and side.axis == ANSWER:
        return Token(text, key, "glue", side=side)
    if key in language.links:
        return Token(text, key, "link")
    if key in language.glue or (group in ("kana", "symbol") and not side):
        return Token(text, key, "glue", side=side)
    stem = _ORDINALS.get(key) or _SPARE_LETTER.sub("", language.ending.sub("", key))
    stem = _ACCENTS.sub("", unicodedata.normalize("NFD", stem))
    is_name = text[0].isupper() and not side and language.name != "German"  # German capitalizes all nouns.
    return Token(text, stem, "name" if is_name else "word", quantities.implied_keys(key), side)


def _in_context(tokens: list[Token], index: int, language: Language) -> Token:
    """Settle what a word's neighbours decide: whether "no" answers, "on" is a state, and "A" a name."""
    token = tokens[index]
    if not token.side and token.kind not in ("glue", "negation"):
        return token
    following = tokens[index + 1] if index + 1 < len(tokens) else None
    ends_clause = following is None or following.kind in ("pause", "link", "operator")
    if token.side and token.side.axis == ANSWER:
        opens = index == 0 and (token.side.positive or (following and following.key in _AFTER_AN_ANSWER))
        if ends_clause or opens:
            return Token(token.text, "yes" if token.side.positive else "no", "answer", side=token.side)
        return token._replace(side=None)
    if token.key == "on" and token.side:
        switched = any(earlier.key in ("turn", "switch") for earlier in tokens[max(0, index - 4) : index])
        is_state = ends_clause or switched or (following and following.key in _AFTER_A_STATE)
        return token._replace(kind="word") if is_state else token._replace(side=None)
    if token.kind == "negation" and following and _UNNEGATED.fullmatch(following.text.casefold()):
        return token._replace(kind="glue")
    if token.text in ("US", "U.S.", "IT", "WHO"):
        return token._replace(kind="name")
    if token.text in ("A", "May") and (ends_clause or (index > 0 and tokens[index - 1].kind != "pause")):
        return token._replace(kind="name")
    return token
