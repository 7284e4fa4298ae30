"""The questions that the text rules put to the model. It loads at the first, and no question is run twice."""

import math
import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from behaviorci.engine.models.files import Checkpoint, fetch, loading
from behaviorci.engine.models.network import Floats, Network

_one_at_a_time = threading.Lock()


class Inference(NamedTuple):
    """The probabilities that one text follows from another, and that it contradicts it."""

    entailment: float
    contradiction: float

    @property
    def log_odds(self) -> float:
        """Of contradiction against entailment. The model is never surer than a million to one."""
        return math.log((self.contradiction + 1e-6) / (self.entailment + 1e-6))


class Purpose(NamedTuple):
    """The probabilities of what a sentence is for."""

    pleasantry: float
    commitment: float  # A promise, an offer, a charge or an instruction.
    description: float


@lru_cache(maxsize=50_000)
def infer(premise: str, hypothesis: str, model: Checkpoint) -> Inference:
    if premise == hypothesis:
        return Inference(1.0, 0.0)
    entailment, _, contradiction = network(model).entailment(premise, hypothesis).tolist()
    return Inference(entailment, contradiction)


def purpose(sentence: str, model: Checkpoint) -> Purpose:
    """By a linear classifier on the sentence's gist, which `scripts/make_purposes.py` fits."""
    scores = _gist(sentence, model) @ _classifier(model)["weights"] + _classifier(model)["bias"]
    odds = np.exp(scores - scores.max())
    return Purpose(*(odds / odds.sum()).tolist())


def relatedness(first: str, second: str, model: Checkpoint) -> float:
    """How far two sentences are about the same thing, as a cosine, whether they agree or not."""
    one, other = _gist(first, model), _gist(second, model)
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other)))


def classifier_path(model: Checkpoint) -> Path:
    return Path(__file__).with_name(f"purposes-{model.name}.npz")


def network(model: Checkpoint) -> Network:
    with _one_at_a_time:
        return _load(model)


@lru_cache(maxsize=5_000)
def _gist(sentence: str, model: Checkpoint) -> Floats:
    """Less what all sentences have in common."""
    return np.asarray(network(model).gist(sentence) - _classifier(model)["mean"])


@cache
def _classifier(model: Checkpoint) -> dict[str, Floats]:
    with np.load(classifier_path(model)) as arrays:
        return dict(arrays)


@cache
def _load(model: Checkpoint) -> Network:
    with loading(f"entailment model {model.repository}"):
        return Network(fetch(model))
