"""Finds the values in a sentence: quantities, dates, times, links, identifiers and marks.

Models are weak at these, so rules read them. Equal values get equal keys however they are spelled.
"""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from text_to_num import alpha2digit

from behaviorci.engine.text.dates import Mention, mentions
from behaviorci.engine.text.languages import Language
from behaviorci.engine.text.quantities import (
    CJK_NUMERALS,
    CURRENCY_SIGNS,
    UNITS,
    parse_cjk,
    parse_digits,
    quantity_keys,
)

_NUMBER_WORD_LANGUAGES = frozenset({"en", "de", "es", "fr", "pt", "it", "nl"})
_DECIMAL_POINT_LANGUAGES = frozenset({"en", "zh", "ja"})
# "One" and its translations are mostly articles or pronouns, so only from two up is a lone word a number.
_SMALLEST_NUMBER_WORD = 2

_UNIT = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
_PERIOD = "second|minute|hour|day|week|month|year"
_FRACTION = re.compile(r"(?<![\d./])(?:(\d{1,6}) ?)??([13])[/⁄]([24])(?= [a-zA-Z])")
# Turns of phrase that the library for number words would miss or misread, and what to read in their place.
_IDIOMS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (rf"(?<=\w)-(?=(?:{_PERIOD})\b)", " "),
        (rf"(?:\bone|(?<=takes )an?|(?<=\bin )an?|(?<=within )an?|(?<=\bfor )an?) (?=(?:{_PERIOD})\b)", "1 "),
        (r"\b(one|ten|\w+ty|\d+|per|every) second\b", r"\1 seconds"),
        (r"\b(?:per|por|pour) ?c(?:ent|ento|iento)\b", "%"),
        (r"(?<=\w)-(?=[mb]illion)|(?<=illion)-|(?<=illionen)-", " "),
        (r"\b(\d+) (to|or|and) (?=\d+ ([mb]illion))", r"\1 \3 \2 "),
        (r"\b(?:19|20)?(\d0)s\b", r"\1's"),
        (r"\btwice\b", "2 times"),
        (r"\b(?:noon|midday)\b", "12:00"),
        (r"\bminus (?=\d)", "-"),
        (r"(?:°|degrees) ?(c|f)(?:elsius|ahrenheit)?\b", r"°\1"),
        (r"\bmiles (?:per|an) hour\b", "mph"),
    )
]
# What the library makes of "2.5 million".
_SCALED = re.compile(r"(?<![\d.,])(\d{1,6}(?:[.,]\d\d?)?)[ -](1(?:000){1,4})\b")
_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9} | CJK_NUMERALS
_VALUE = re.compile(
    rf"""
    (?P<link>(?:https?://|www\.)[^\s<>"'`()\[\]*|\u3000-\u9fff]*[\w/=#]
      |(?<![\w.+-])[\w.+-]{{1,64}}@[a-z\d-]+(?:\.[a-z\d-]+)+
      |(?<![\w.-])(?:[a-z\d-]{{1,63}}\.){{1,4}}(?:com|org|net|io|gov|edu)\b(?:/[\w/.?=&%-]*[\w/])?)
    |(?P<identifier>\b(?=[a-f]{{0,8}}\d)(?=\d{{0,40}}[a-f])[\da-f]{{8,}}(?:-[\da-f]{{4,}})*\b
      |(?<![a-z])[a-z]{{1,64}}(?:\d|_[a-z\d])[a-z\d]*(?:_[a-z\d]+|\.\d+)*|\b(?-i:[a-z]{{3,64}}(?:\.[a-z_]{{3,64}})+)\b)
    |(?P<mark>[✅❌✓✔✗✘👍👎🟢🟡🔴]|[★☆⭐]+)
    |(?P<minus>(?<![\w)%°+-])[-−–])?(?P<currency>[{CURRENCY_SIGNS}]|\b(?:usd|eur|gbp)(?=\ ))?(?(currency)\ ?)
     (?:(?P<digits>\d+(?:\.\d+)?e[-+]?\d\d?\b|\d{{1,3}}(?:[ ']\d{{3}}){{1,5}}(?!\ ?\d)(?:[.,]\d+)?
         |\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)
       |(?P<numeral>[{"".join(CJK_NUMERALS)}]{{1,16}})(?=\ ?(?:{_UNIT})|[个次件人名]))
     (?P<scale>(?:(?-i:[kKMB])|bn|(?(currency)m|(?!)))\b|[千万亿億])?
     (?:st|nd|rd|th)?
     (?:\ ?(?:(?:(?P<counted>business|working|calendar)|full|more)\ )?(?P<unit>{_UNIT})(?![a-zà-ÿа-я'/]))?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
# Spares the search in sentences without any of the characters that a value needs.
_MAY_HOLD_VALUE = re.compile(r"[\d@_\u2600-\U0001faff]|\w[.:][\w/]")


class Value(NamedTuple):
    text: str
    start: int
    end: int
    kind: str  # What a quantity measures, or "number", "date", "weekday", "month", "time", "link" and so on.
    key: str
    also: frozenset[str] = frozenset()  # Other keys that it may stand for: "7:00" may be 19:00.
    size: float | None = None  # Of a quantity with a unit, in the smallest unit of its kind.

    def matches(self, other: "Value") -> bool:
        return self.key == other.key or self.key in other.also or other.key in self.also


def with_digits(sentence: str, language: Language) -> str:
    """The sentence with its numbers in digits, which is the form that `find_values` reads."""
    for idiom, replacement in _IDIOMS:
        sentence = idiom.sub(replacement, sentence)
    if language.code in _NUMBER_WORD_LANGUAGES:
        sentence = alpha2digit(sentence, language.code, _SMALLEST_NUMBER_WORD)
        sentence = _SCALED.sub(_multiplied, re.sub(r"(?<=\d) and a half\b", ".5", sentence))
    return _FRACTION.sub(lambda match: str(int(match[1] or 0) + int(match[2]) / int(match[3])), sentence)


def _multiplied(match: re.Match[str]) -> str:
    return f"{(Decimal(match[1].replace(',', '.')) * int(match[2])).normalize():f}"


def find_values(sentence: str, language: Language) -> Iterator[Value]:
    done = 0
    for mention in mentions(sentence):
        yield from _plain_values(sentence, done, mention.start, language)
        yield from _calendar_values(mention, sentence[mention.start : mention.end])
        done = mention.end
    yield from _plain_values(sentence, done, len(sentence), language)


def _calendar_values(mention: Mention, text: str) -> Iterator[Value]:
    keys = list(dict.fromkeys(f"{mention.kind} {reading[-2:]}" for reading in mention.readings))
    # An ambiguous date or time matches both plain ones, but not its own reverse.
    yield Value(text, mention.start, mention.end, mention.kind, " or ".join(keys), frozenset(keys))
    if mention.kind == "date" and (year := mention.readings[0][0]):
        yield Value(str(year), mention.end, mention.end, "year", str(year))


def _plain_values(sentence: str, start: int, end: int, language: Language) -> Iterator[Value]:
    if not _MAY_HOLD_VALUE.search(sentence, start, end):
        return
    for match in _VALUE.finditer(sentence, start, end):
        if match["link"]:
            address = re.sub(r"^(https?://)?(www\.)?|/$", "", match[0].casefold())
            yield Value(match[0], *match.span(), "link", address)
        elif match["mark"]:
            yield Value(match[0], *match.span(), "mark", match[0])
        else:
            key = re.sub(r"^v(?=\d)", "", match[0].casefold())
            yield _quantity(match, language) or Value(match[0], *match.span(), "identifier", key)


def _quantity(match: re.Match[str], language: Language) -> Value | None:
    """None for what only looks like one, such as a version."""
    if match["identifier"]:
        return None
    unit = unicodedata.normalize("NFKC", match["currency"] or match["unit"] or "").casefold()
    unit = unit if unit in UNITS else ""
    decimal_comma = language.code not in _DECIMAL_POINT_LANGUAGES or match["unit"] == "€"
    amount = parse_digits(match["digits"], decimal_comma) if match["digits"] else parse_cjk(match["numeral"])
    if amount is None:
        return None
    amount *= _SCALES.get((match["scale"] or "").lower(), 1)
    amount = -amount if match["minus"] else amount
    key, also = quantity_keys(amount, unit)
    if not unit:
        return Value(match[0], *match.span(), "year" if _YEAR.fullmatch(match[0]) else "number", key)
    if counted := (match["counted"] or "").lower().replace("working", "business"):
        key, also = f"{key} {counted}", also | {key}  # Plain "5 days" may mean either kind.
    return Value(match[0], *match.span(), UNITS[unit].dimension, key, also, float(amount * UNITS[unit].size))
