"""Whether two sets of texts really differ.

Every feature is computed without knowing which side a text is on, so the p-value is exact
when the samples are exchangeable.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from behaviorci.engine.exact import feature_pvalue, hypergeometric_cdf
from behaviorci.engine.text.reading import Reading, read

# Shares of the error budget. Form has its own, so that a few refusals do not drown among many words. So do
# the words that only new samples have, which prove a change in a part of the samples much sooner.
_FORM_SHARE = 0.25
_WORDING_SHARE = 0.25
_NOVELTY_SHARE = 0.5
# Beyond this many words, whole sentences tell samples apart well enough, and pairs of words only cost time.
_MAX_PAIRED_WORDS = 5000


def token_pvalue(old: Sequence[str], new: Sequence[str]) -> float | None:
    """None when the texts are alike in every feature."""
    form, wording = (_presence([*old, *new], features) for features in (_form, _wording))
    tests = (
        (feature_pvalue(form, len(old)), _FORM_SHARE),
        (feature_pvalue(wording, len(old)), _WORDING_SHARE),
        (_novelty_pvalue(wording, len(old)), _NOVELTY_SHARE),
    )
    parts = [pvalue / share for pvalue, share in tests if pvalue is not None]
    return min(1.0, *parts) if parts else None


def _form(reading: Reading) -> set[Hashable]:
    """The few yes-or-no features of its overall form."""
    lengths = {("longer than", size) for size in range(reading.length.bit_length())}
    kinds = {value.kind for value in reading.values}
    language = reading.guess.script, reading.guess.language.name
    return {*reading.traits, *lengths, *kinds, *language, reading.finished, reading.reply}


@lru_cache(maxsize=1024)
def _wording(reading: Reading) -> set[Hashable]:
    """The many yes-or-no features of its words and their order."""
    words = reading.phrases if reading.length <= _MAX_PAIRED_WORDS else reading.words
    return {*reading.key, *words, *(sentence.key for sentence in reading.sentences)}


def _novelty_pvalue(present: NDArray[np.bool_], old_count: int) -> float | None:
    """Take the commonest feature that no old sample has. How likely is it that any as common falls that way?

    Lacking a feature counts as a feature too. The chances of all that are at least as common are added up.
    """
    total, features = len(present), np.hstack((present, ~present))
    holders = features.sum(axis=0)
    most = holders[~features[:old_count].any(axis=0)].max(initial=0)
    if not most:
        return None
    sizes, copies = np.unique(holders[holders >= most], return_counts=True)
    return float(copies @ [hypergeometric_cdf(total, int(size), old_count)[0] for size in sizes])


def _presence(texts: Sequence[str], features: Callable[[Reading], set[Hashable]]) -> NDArray[np.bool_]:
    """A row for each text, and a column for each set of texts that share a feature."""
    # A set of samples is the bits of an integer.
    copies: dict[str, int] = defaultdict(int)
    for index, text in enumerate(texts):
        copies[text] |= 1 << index
    holders: dict[Hashable, int] = defaultdict(int)
    for text, samples in copies.items():
        for feature in features(read(text)):
            holders[feature] |= samples
    width = (len(texts) + 7) // 8
    patterns = b"".join(samples.to_bytes(width, "little") for samples in sorted(set(holders.values())))
    bits = np.unpackbits(np.frombuffer(patterns, np.uint8).reshape(-1, width), axis=1, bitorder="little")
    return bits[:, : len(texts)].T.astype(np.bool_)
