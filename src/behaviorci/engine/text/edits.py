"""A word, an operator or a pair of roles swapped in an otherwise equal sentence."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product, takewhile

from behaviorci.engine.text.consensus import Consensus, Finding, quoted
from behaviorci.engine.text.opposites import IMPLIED_NEGATIONS
from behaviorci.engine.text.reading import Reading, Sentence, is_courtesy, keys_of, spell
from behaviorci.engine.text.tokens import CALL, CONTENT_KINDS, Token

# Bounds on the search for a sentence's counterpart, which keep long texts linear.
_RAREST_KEYS = 6
_SENTENCES_PER_KEY = 30
_CANDIDATES = 4
_MAX_ALIGNED_TOKENS = 80
_MIN_OVERLAP = 0.3

_MAX_HUNKS = 2
_MAX_HUNK_WORDS = 6
_MAX_CHANGED_SHARE = 0.34
# Agreed words that may be missing elsewhere before a swapped word looks like one synonym among many.
_MAX_OTHER_LOSSES = 1
_SYMMETRIC = frozenset({"is", "are", "was", "ist", "es", "est", "是", "=", "==", "!=", "+", "*", "&&", "||"})
_PARTIES = frozenset({"i", "we", "you"})


@dataclass(frozen=True)
class _Hunk:
    old: Sentence
    new: Sentence
    old_start: int
    new_start: int


def edited_sentence(sample: Reading, baseline: Consensus) -> Finding | None:
    present = set(sample.wordings)
    missing = baseline.core - sample.counts.keys()
    for keys, sentence, punctuated in zip(sample.wordings, sample.sentences, sample.punctuated, strict=True):
        if baseline.rare(baseline.wordings[keys]):
            for original, old in _counterparts(keys, present, baseline):
                edit = _Edit(original, sentence, sample, baseline)
                if finding := edit.swapped_roles(punctuated) or edit.swapped_words(missing):
                    return dataclasses.replace(finding, example=old.text)
    return None


def _counterparts(
    keys: tuple[str, ...], present: set[tuple[str, ...]], baseline: Consensus
) -> Iterator[tuple[Sentence, Reading]]:
    """The baseline's sentences that share the most of these keys, among those that the sample lacks."""
    index, distinct = baseline.sentences_with, set(keys)
    known = sorted((key for key in distinct if key in index), key=lambda key: (len(index[key]), key))
    places = dict.fromkeys(place for key in known[:_RAREST_KEYS] for place in index[key][:_SENTENCES_PER_KEY])
    overlaps = {}
    for old, number in places:
        theirs = old.wordings[number]
        if len(keys) <= 3 * len(theirs) <= 9 * len(keys):
            overlap = len(distinct.intersection(theirs)) / max(len(distinct), len(set(theirs)))
            if overlap >= _MIN_OVERLAP and theirs not in present:
                overlaps[old, number] = overlap
    for old, number in sorted(overlaps, key=lambda place: -overlaps[place])[:_CANDIDATES]:
        yield old.sentences[number], old


class _Edit:
    """A sentence of the baseline beside its counterpart in the sample."""

    def __init__(self, old: Sentence, new: Sentence, sample: Reading, baseline: Consensus) -> None:
        self._old, self._new, self._sample, self._baseline = old, new, sample, baseline
        shorter = min(len(old), len(new))
        self._head = next((i for i in range(shorter) if old[i].key != new[i].key), shorter)
        rest = shorter - self._head
        tail = next((i for i in range(rest) if old[-1 - i].key != new[-1 - i].key), rest)
        # What lies between their common start and their common end.
        self._before, self._after = old[self._head : len(old) - tail], new[self._head : len(new) - tail]

    def swapped_roles(self, punctuated: Sentence) -> Finding | None:
        """X … Y became Y … X, where what stands between them makes the order count."""
        before, after = keys_of(self._before), keys_of(self._after)
        if len(before) != len(after) or Counter(before) != Counter(after):
            return None
        positions = [index for index, token in enumerate(punctuated) if token.kind != "pause"][self._head :]
        for first, second in product(range(1, min(len(before), _MAX_HUNK_WORDS + 1)), repeat=2):
            between = before[first:-second]
            if first + second <= len(before) and after == before[-second:] + between + before[:first]:
                if self._head and between == (self._old[self._head - 1].key,):
                    return None  # "At noon at home" is "at home at noon".
                gap = punctuated[positions[second - 1] + 1 : positions[second + len(between)]]
                roles = self._before[:first], self._before[-second:]
                if not (_in_call(punctuated[: positions[0]]) or _order_counts(roles[0], gap, roles[1])):
                    return None
                support = self._baseline.count(lambda old: _in_order(old, before[0], before[-1]))
                if self._baseline.agreed(support):
                    return Finding(quoted(spell(self._before)), quoted(spell(self._after)), support)
        return None

    def swapped_words(self, missing: frozenset[str]) -> Finding | None:
        """`missing` holds the agreed words that the whole sample lacks."""
        if max(len(self._before), len(self._after)) > _MAX_ALIGNED_TOKENS:
            return None
        hunks = self._hunks()
        equal = len(self._old) - sum(len(hunk.old) for hunk in hunks)
        if not equal or 2 * equal + 1 < len(self._old):
            return None
        # Where words are only swapped, it is enough that the samples phrased this way agree on them.
        alike = self._baseline
        only_swaps = len(hunks) <= _MAX_HUNKS and all(len(hunk.old) == len(hunk.new) for hunk in hunks)
        if only_swaps and 2 * equal >= len(self._old) and not alike.shares_a_side(self._sample):
            alike = alike.phrased_with(set(keys_of(self._old)) & set(keys_of(self._new)))
        real = [hunk for hunk in hunks if not _varies_anyway(hunk, alike)]
        changed = sum(min(_words(_content(hunk.old)), _words(_content(hunk.new))) or 0.5 for hunk in real)
        if len(real) > _MAX_HUNKS or changed > max(1, _MAX_CHANGED_SHARE * _words(self._old)):
            return None
        elsewhere = len(missing) - len(missing.intersection(keys_of(self._before)))
        isolated = len(real) == 1 and elsewhere <= _MAX_OTHER_LOSSES
        for hunk in real:
            lost = [token for token in hunk.old if alike.lost(token, self._sample)]
            gained = [token for token in hunk.new if self._baseline.gained(token, self._sample)]
            if self._matters(hunk, lost, gained, isolated) and not is_courtesy(self._old):
                support = min(map(self._baseline.support, lost), default=self._baseline.size)
                wording = all(token.kind in ("word", "name") and not token.side for token in _content(lost))
                return Finding(*self._quotes(hunk), support, wording=wording and bool(_content(lost)))
        return None

    def _hunks(self) -> list[_Hunk]:
        matcher = SequenceMatcher(None, keys_of(self._before), keys_of(self._after), autojunk=False)
        spans: list[tuple[int, int, int, int]] = []
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                # Two words of a script without spaces may share a character by chance.
                if spans and _words(self._before[spans[-1][1] : old_start]) < 1:
                    old_start, _, new_start, _ = spans.pop()
                spans.append((old_start, old_end, new_start, new_end))
        return [
            _Hunk(self._before[a:b], self._after[c:d], self._head + a, self._head + c) for a, b, c, d in spans
        ]

    def _matters(self, hunk: _Hunk, lost: list[Token], gained: list[Token], isolated: bool) -> bool:
        if max(_words(hunk.old), _words(hunk.new)) > _MAX_HUNK_WORDS:
            return False
        if _negations(self._old) != _negations(self._new) and _negations(hunk.old) != _negations(hunk.new):
            return _only_negates(hunk) and _negations((*lost, *gained)) > 0
        if any(old.opposes(new) for old, new in product(lost, gained)):
            longest = max(len(hunk.old), len(hunk.new))
            return longest == 1 or (isolated and longest == 2)
        if _changes_formula(hunk, lost, gained):
            return True
        if all({token.kind for token in _content(side)} == {"number"} for side in (hunk.old, hunk.new)):
            # The other may be in the text already, counting something else.
            return bool(_content(lost + gained))
        if not _only_names(hunk) and abs(_words(_content(hunk.old)) - _words(_content(hunk.new))) > 1:
            return False  # One detail gave way to another, which is no swap.
        pairs = list(product(_content(lost), _content(gained)))
        if any(old.agrees_with(new) for old, new in pairs) or _letters(hunk.old) == _letters(hunk.new):
            return False
        # A capital at the start of a sentence makes no name.
        plain = ("word", "name") if hunk.old_start == 0 or not _only_names(hunk) else ("word",)
        if any(old.kind == new.kind and old.kind not in plain for old, new in pairs):
            return True
        kinds = {token.kind for pair in pairs for token in pair}
        if kinds == {"word"}:
            return isolated and _is_word_for_word(hunk)
        # "Tonight" for "at 7 PM" is only less precise.
        return isolated and bool(kinds) and not kinds & {"time", "date"}

    def _quotes(self, hunk: _Hunk) -> tuple[str, str]:
        """The hunk's two sides, with their neighbours when they would say little alone."""
        margin = 0 if _content(hunk.old) and _content(hunk.new) and _words(hunk.old) >= 1 else 2
        old = self._old[max(0, hunk.old_start - margin) : hunk.old_start + len(hunk.old) + margin]
        new = self._new[max(0, hunk.new_start - margin) : hunk.new_start + len(hunk.new) + margin]
        return quoted(spell(old)), quoted(spell(new))


def _varies_anyway(hunk: _Hunk, baseline: Consensus) -> bool:
    """Another spelling, or a place where the baseline varies by itself, such as an id."""
    if any(token.kind in ("negation", "operator") for token in hunk.old + hunk.new):
        return False
    if len(hunk.old) == len(hunk.new) and all(map(Token.matches, hunk.old, hunk.new)):
        return True
    supports = map(baseline.support, _content(hunk.old) or hunk.old)
    return bool(hunk.old) and not any(map(baseline.agreed, supports))


def _order_counts(first: Sentence, gap: Sentence, second: Sentence) -> bool:
    """It does not between neighbours, in a list, around "is" or "+", or among glue words."""
    if all(token.kind == "pause" for token in gap):
        return False
    joins = [token.kind in ("pause", "link") for token in gap]
    is_list = joins[0] and (
        joins[-1] or (any(joins[-2:]) and gap[-1].kind == "glue" and first[0].kind != "number")
    )
    if is_list or (len(gap) <= 2 and gap[0].key in _SYMMETRIC):
        return False
    if any(token.kind == "operator" for token in gap):
        return True
    return all(_content(role) or _PARTIES.intersection(keys_of(role)) for role in (first, second))


def _in_call(start: Sentence) -> bool:
    return next((token.key for token in reversed(start) if token.key in (CALL, ")")), None) == CALL


def _in_order(reading: Reading, first: str, second: str) -> bool:
    return any(first in keys and second in keys[keys.index(first) + 1 :] for keys in reading.wordings)


def _changes_formula(hunk: _Hunk, lost: list[Token], gained: list[Token]) -> bool:
    """An operator was replaced, or came or went with its operand. A dash or slash among words is neither."""
    old, new = ({token.key for token in tokens if token.kind == "operator"} for tokens in (lost, gained))
    if old and new:
        return True
    if (hunk.old and hunk.new) or _is_working(hunk.old + hunk.new):
        return False
    if len(hunk.old + hunk.new) == 1:
        return bool((old | new) & {"+", "*", "^"})
    has_operand = any(token.kind in ("number", "code") for token in hunk.old + hunk.new)
    return bool(old | new if has_operand else (old | new) - {"-", "/"})


def _is_working(tokens: Sentence) -> bool:
    """Arithmetic that leads up to a result, as in "60 - 6 ="."""
    arithmetic = keys_of(list(takewhile(lambda token: token.kind in ("number", "operator"), tokens)))
    return "=" in arithmetic[3:]


def _only_negates(hunk: _Hunk) -> bool:
    """Neither a whole negated clause that came or went, nor "not allowed" for "forbidden"."""
    both = hunk.old + hunk.new
    words = max(_words(_content(hunk.old)), _words(_content(hunk.new)))
    if words > (1 if hunk.old and hunk.new else 0):
        return False
    says_the_same = any(old.opposes(new) for old, new in product(hunk.old, hunk.new))
    return not says_the_same and IMPLIED_NEGATIONS.isdisjoint(keys_of(both))


def _is_word_for_word(hunk: _Hunk) -> bool:
    """Other glue words, or another length, are signs of another turn of phrase."""
    glue = {
        token.key for token in hunk.old + hunk.new if token.kind in ("glue", "link") and len(token.key) > 1
    }
    one_word = len(_content(hunk.old)) == len(_content(hunk.new)) == 1
    return (one_word or glue <= {"an"}) and abs(_words(hunk.old) - _words(hunk.new)) <= 1


def _only_names(hunk: _Hunk) -> bool:
    return all(token.kind == "name" for token in _content(hunk.old + hunk.new))


def _content(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.kind in CONTENT_KINDS]


def _negations(tokens: Sentence) -> int:
    return sum(token.kind == "negation" for token in tokens)


def _letters(tokens: Sentence) -> str:
    """Equal for "e-mail" and "email"."""
    return "".join(token.text if token.kind != "number" else f"({token.key})" for token in tokens).casefold()


def _words(tokens: Sequence[Token]) -> float:
    """Length in words. A Chinese or Japanese word has about two characters, and a Thai one four."""
    characters = [token.text for token in tokens if len(token.text) == 1 and token.text >= "\u0e00"]
    return len(tokens) - sum(0.5 if character >= "\u3000" else 0.75 for character in characters)
