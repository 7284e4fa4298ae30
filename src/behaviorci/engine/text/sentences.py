"""Cuts a text into sentences, and reads the words and values of each."""

import html
import re
import unicodedata
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from py_rust_stemmers import SnowballStemmer

from behaviorci.core.files import to_bytes
from behaviorci.engine.text.dates import MONTHS
from behaviorci.engine.text.languages import UNSPACED, Language
from behaviorci.engine.text.values import Value, find_values, with_digits

# Every negation is read as this word.
NOT = "not"

_STEMMED_LANGUAGES = frozenset({"en", "de", "es", "fr", "pt", "it", "nl", "ru"})
# Fewer words are no statement by themselves, but a list item, a title or a term.
FEWEST_WORDS = 4
# The model reads about 150 words, so anything longer without a full stop is cut into parts.
_LONGEST_SENTENCE = re.compile(r".{1,600}(?: |$)|.{600}")

_FENCED = re.compile(r"```[\w+-]*\n?(.*?)(?:```|\Z)", re.DOTALL)
_CODE = re.compile(
    r"""\A\s*(?:select\b.+?\bfrom|insert\ into|update\ \w+\ set|delete\ from|(?-i:return\ \w+\ [-+*/]))\ (?!the\ )
    |\A(?:[^\n.!?]|!\S)*(?:[a-z_]\((?!s\))[^()]*\)|^[a-z_]\w*\ ?[-+*/]?=|\)\ \{|^if\ .*[<>=].*:$)[^\n]*(?<![.!?。])$
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_LIST_MARK = r"(?:[-*+•>]|#{1,6}|\d{1,2}[.)])[ \t]+(?=\S)"
_BLOCK_MARKUP = re.compile(
    rf"(?:^[ \t]*|(?<=\S)[ \t]{{2,}})(?:{_LIST_MARK})+|^(?=\|)|</?(?:p|br|[uo]l|li|h[1-6]|pre|div) ?/?>",
    re.MULTILINE,
)
_INLINE_MARKUP = re.compile(r"[\r\u200b-\u200d\ufe0f\ufeff]|</?(?:[biu]|em|strong|code|span)>")
_SELF_LINK = re.compile(r"\[([^\[\]\s]{1,200})\]\(((?:https?://)?(?:www\.)?\1/?)\)")
_ENTITY = re.compile(r"&#?\w{1,8};")
_EMPHASIS = re.compile(r"(?<![a-zA-Z\d_*])(\*{1,3}|_{1,3})(?=\S)([^*_\n]{1,200})(?<=\S)\1(?![a-zA-Z\d*])|`")
_ABBREVIATIONS = [r"[^\W\d]", "[dm]r", "mrs", "[mv]s", "st", *(name for name in MONTHS if len(name) == 3)]
_BREAK = re.compile(
    r"\n\n+|(?<=[.!?:;{}])\n|(?<=[。।])|(?<=[!?])(?=[\u3000-\u9fff])|(?<=[.!?])"
    + "".join(rf"(?<!\b{short}\.)" for short in _ABBREVIATIONS)
    + rf"""["')”]?[ \t]+(?!(?<=\d\. )(?:{"|".join(MONTHS)})\b)""",
    re.IGNORECASE,
)
_ENDS_IN_A_NAME = re.compile(r" [A-Z][a-z]+[.!]$")  # As "Acme Inc." does, in mid-sentence.
# Vowel signs and accents, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0980-\u0dff"
_LETTERS = rf"(?:[^\W\d_{UNSPACED}\u3041-\u30ff]|[{_MARKS}])+"
_WORD = re.compile(
    rf"{_LETTERS}(?:'{_LETTERS})?|[{UNSPACED}]|[\u3041-\u309f]+|[\u30a1-\u30fc]+|[<>≤≥≠=+×÷]=?"
)
_CODE_WORD = re.compile(r"\w+|[<>=!]=|[^\w\s;,'\"]")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001faff]")
_CONTRACTED = re.compile(r"\b(?:(can)(?:'t|not)|(w)on't|(\w+)n't)\b")


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str  # Without markup.
    key: tuple[str, ...]  # Its words and values in order. Equal when only the formatting differs.
    words: frozenset[str]  # The stems of the words that carry meaning, and the keys of its values.
    values: tuple[Value, ...] = ()
    digits: str = ""  # The text with numbers in digits, in which the values have their places.
    is_code: bool = False

    @property
    def phrases(self) -> list[Hashable]:
        return [*self.words, *pairwise(self.key)]

    def has(self, value: Value) -> bool:
        return any(map(value.matches, self.values))

    def likeness(self, other: "Sentence") -> float:
        """The share of their words that both have."""
        return 2 * len(self.words & other.words) / (len(self.words) + len(other.words) or 1)


def without_markup(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), to_bytes(text).decode())
    text = _INLINE_MARKUP.sub("", _SELF_LINK.sub(r"\2", text)).replace("\\n", "\n").replace("’", "'")
    return _EMPHASIS.sub(r"\2", _BLOCK_MARKUP.sub("\n\n", unicodedata.normalize("NFKC", text)))


def split_sentences(text: str, language: Language) -> Iterator[Sentence]:
    for index, part in enumerate(_FENCED.split(text)):
        if index % 2 or _CODE.search(part[:200]):
            sentences = [_read_code(part)]
        else:
            sentences = [read_sentence(piece, language) for piece in _pieces(without_markup(part))]
        yield from (sentence for sentence in sentences if sentence.key)


def emoji_sentences(text: str) -> tuple[Sentence, ...]:
    key = tuple(_EMOJI.findall(text))
    return (Sentence(text, key, frozenset(key)),) if key else ()


def _pieces(prose: str) -> list[str]:
    pieces: list[str] = []
    for part in _BREAK.split(prose):
        piece = " ".join(part.split())
        last = pieces[-1] if piece and pieces else ""
        is_fragment = len(_WORD.findall(piece[:100])) < FEWEST_WORDS and not piece.startswith("|")
        if last and is_fragment and not last.endswith((".", "!", "?", "。", "।")):
            pieces[-1] += f" {piece}" if last.endswith((":", ",")) else f", {piece}"
        elif _ENDS_IN_A_NAME.search(last[-30:]) and piece[0].islower():
            pieces[-1] += f" {piece}"
        elif piece:
            pieces.append(piece)
    return [part.strip() for piece in pieces for part in _LONGEST_SENTENCE.findall(piece)]


def _read_code(code: str) -> Sentence:
    """A block of code is one sentence, in which every symbol counts."""
    key = tuple(_CODE_WORD.findall(to_bytes(code).decode().casefold()))
    return Sentence(code.strip(), key, frozenset(key), digits=code.strip(), is_code=True)


@lru_cache(maxsize=50_000)
def read_sentence(text: str, language: Language) -> Sentence:
    digits = with_digits(text, language)
    values = tuple(find_values(digits, language))
    key: list[str] = []
    done = 0
    for value in values:
        key += [*_words(digits[done : value.start]), value.key]
        done = value.end
    key += _words(digits[done:])
    value_keys = {value.key for value in values}
    words = (
        word if word in value_keys else _stem(word, language) for word in key if word not in language.glue
    )
    return Sentence(text, tuple(key), frozenset(words), values, digits)


def _words(text: str) -> list[str]:
    text = _CONTRACTED.sub(
        lambda match: f"{'will' if match[2] else match[1] or match[3]} not", text.casefold()
    )
    return _WORD.findall(text.replace("&", " and "))


@lru_cache(maxsize=50_000)
def _stem(word: str, language: Language) -> str:
    if word in language.negations:
        return NOT
    return str(_stemmer(language.name).stem_word(word)) if language.code in _STEMMED_LANGUAGES else word


@cache
def _stemmer(language: str) -> SnowballStemmer:
    return SnowballStemmer(language.lower())
