"""Small scripted agents."""

import itertools
import random


def cycle(*answers):
    """Gives these answers in turn, and raises those that are exceptions."""
    turns = itertools.cycle(answers)

    def agent():
        answer = next(turns)
        if isinstance(answer, Exception):
            raise answer
        return answer

    return agent


def gauss(mean, deviation, seed=0):
    rng = random.Random(seed)
    return lambda: rng.gauss(mean, deviation)


def coin(rate, seed=0):
    rng = random.Random(seed)
    return lambda: rng.random() < rate
