#!/usr/bin/env python3
"""Fit the classifier that tells pleasantries, commitments and descriptions apart, for each model.

It is a logistic regression on the model's gist of a sentence, learned from sentence_purposes.txt.
"""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from behaviorci.engine.models.entailment import Purpose, classifier_path, network
from behaviorci.engine.models.files import ENGLISH_MODEL, MULTILINGUAL_MODEL, Checkpoint

# There are fewer examples than features, so the weights are held small.
RIDGE = 30
PURPOSES = Purpose._fields


def examples() -> dict[str, int]:
    labels, label = {}, -1
    for line in Path(__file__).with_name("sentence_purposes.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = PURPOSES.index(line.strip("[]"))
        elif line and not line.startswith("#"):
            labels[line] = label
    return labels


def fit(model: Checkpoint) -> None:
    labels = examples()
    gists = np.array([network(model).gist(sentence) for sentence in labels], np.float64)
    mean, spread = gists.mean(axis=0), gists.std(axis=0)
    features = np.column_stack([(gists - mean) / spread, np.ones(len(gists))])
    wanted = np.eye(len(PURPOSES))[list(labels.values())]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(PURPOSES))
        log_odds = log_softmax(features @ weights, axis=1)
        gradient = features.T @ (np.exp(log_odds) - wanted) + RIDGE * weights
        return RIDGE * (flat @ flat) / 2 - (log_odds * wanted).sum(), gradient.ravel()

    start = np.zeros(features.shape[1] * len(PURPOSES))
    weights = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x.reshape(-1, len(PURPOSES))
    arrays = {"mean": mean, "weights": weights[:-1] / spread[:, None], "bias": weights[-1]}
    np.savez(classifier_path(model), **{name: values.astype(np.float32) for name, values in arrays.items()})


if __name__ == "__main__":
    for checkpoint in (ENGLISH_MODEL, MULTILINGUAL_MODEL):
        fit(checkpoint)
