"""Whether a sample is about something else. It needs no claims, so it also guards stories and other free text."""

from functools import cached_property

import numpy as np

from behaviorci.core.settings import DEFAULT_EMBEDDING_MODEL
from behaviorci.engine.models.embedding import Vectors, embed_openings
from behaviorci.engine.text.consensus import Consensus
from behaviorci.engine.text.findings import Finding
from behaviorci.engine.text.languages import ENGLISH
from behaviorci.engine.text.reading import Reading

OTHER_TOPIC = Finding("trait", after="another topic")

# The embeddings are asked only about a sample with less than this share of the usual overlap in words.
_LOW_OVERLAP = 0.25
# Texts on one topic seldom have a cosine below this, however they are worded.
_FAR_COSINE = 0.35


class Topic:
    def __init__(self, baseline: Consensus, model: str) -> None:
        self._baseline, self._model = baseline, model

    def other_topic(self, sample: Reading) -> Finding | None:
        if self._overlap(sample, is_own=False) > _LOW_OVERLAP * self._usual_overlap:
            return None
        if self._model == DEFAULT_EMBEDDING_MODEL and self._baseline.guess.language is not ENGLISH:
            # The default model knows only English, so the words must decide.
            return (
                OTHER_TOPIC if self._baseline.core and self._baseline.core.isdisjoint(sample.words) else None
            )
        nearest = float((self._vectors @ embed_openings([sample.text], self._model)[0]).max())
        return OTHER_TOPIC if nearest < min(_FAR_COSINE, self._lowest_own_cosine) else None

    def _overlap(self, sample: Reading, *, is_own: bool) -> float:
        """Its words, each weighted by how regularly the other samples use it."""
        return sum((self._baseline.words[word] - int(is_own)) ** 2 for word in sample.words)

    @cached_property
    def _usual_overlap(self) -> float:
        return float(np.median([self._overlap(old, is_own=True) for old in self._baseline.readings]))

    @cached_property
    def _vectors(self) -> Vectors:
        return embed_openings([old.text for old in self._baseline.readings], self._model)

    @cached_property
    def _lowest_own_cosine(self) -> float:
        """How far the baseline's own texts get from their nearest neighbour, less a tenth of outliers."""
        cosines = self._vectors @ self._vectors.T
        np.fill_diagonal(cosines, [1 if copies > 1 else -1 for copies in self._baseline.readings.values()])
        return float(np.quantile(cosines.max(axis=1), 0.1))
