"""Whether two sets of texts really differ.

Every feature and score here is computed without knowing which side a text is on, so each p-value is exact
when the samples are exchangeable.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from behaviorci.engine.exact import feature_pvalue, permutation_drop
from behaviorci.engine.text.meaning import topic_vectors
from behaviorci.engine.text.reading import Reading, read

# Shares of the error budget. Form has its own, so that a few refusals do not drown among many words.
_FORM_SHARE = 0.45
_WORDING_SHARE = 0.45
_TOPIC_SHARE = 0.10


def token_pvalue(old: Sequence[str], new: Sequence[str]) -> float | None:
    """None when the texts are alike in every feature."""
    parts = [
        pvalue / share
        for features, share in ((Reading.form, _FORM_SHARE), (Reading.wording, _WORDING_SHARE))
        if (pvalue := _feature_test(old, new, features)) is not None
    ]
    return min(1.0, *parts) if parts else None


def topic_pvalue(old: Sequence[str], new: Sequence[str], model: str) -> float:
    """A two-sided test along the direction in which all the embeddings vary most."""
    vectors = topic_vectors([*old, *new], model).astype(np.float64)
    centered = vectors - vectors.mean(axis=0)
    scores = np.round(centered @ np.linalg.svd(centered, full_matrices=False)[2][0], 6)
    lower = min(permutation_drop(way[: len(old)], way[len(old) :]) for way in (scores, -scores))
    return min(1.0, 2 * lower / _TOPIC_SHARE)


def _feature_test(
    old: Sequence[str], new: Sequence[str], features: Callable[[Reading], set[Hashable]]
) -> float | None:
    texts = [*old, *new]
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
    return feature_pvalue(bits[:, : len(texts)].T.astype(np.bool_), len(old))
