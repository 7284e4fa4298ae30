"""The accept label's test of a recording against the samples that the reviewer saw."""

import random

import pytest

from behaviorci.action.agreement import agrees
from behaviorci.core.baselines import Baseline
from behaviorci.core.samples import OUTPUT, Sample, SignalSpec
from behaviorci.core.settings import Settings

SLOW = [f"{opening}efunds take 30 days." for opening in ("R", "Our r", "As a rule, r", "Hello! R")]
APOLOGY = ["Sorry, something went wrong. Please try again later."]


def texts(outputs, count, **scores):
    return [Sample(outputs[place % len(outputs)], scores) for place in range(count)]


def scores(values):
    return [Sample(scores={"score": value}) for value in values]


def agreement(kind, recorded, shown, cases=1):
    signal = SignalSpec("score" if kind in ("rate", "score") else OUTPUT, kind)
    return agrees(Baseline((signal,), tuple(recorded)), shown, Settings(), cases)


@pytest.mark.parametrize("cases", [1, 500])
@pytest.mark.parametrize(
    ("kind", "recorded", "shown"),
    [
        ("text", texts(APOLOGY, 30), texts(SLOW, 3)),
        ("text", texts(["Refunds take 5 days."], 30), texts(SLOW, 6)),
        ("structure", texts([{"error": "unavailable"}], 30), texts([{"days": 30}], 3)),
        ("rate", scores([0] * 30), scores([1] * 3)),
        ("rate", texts(APOLOGY, 30, score=0), texts(SLOW, 6, score=0)),
        ("score", scores([1.0, 1.5] * 15), scores([3.0, 3.5, 4.0])),
    ],
    ids=["apology", "another answer", "error object", "lower rate", "same score", "lower score"],
)
def test_another_behavior_is_refused(kind, recorded, shown, cases):
    assert not agreement(kind, recorded, shown, cases)


def test_the_same_behavior_is_seldom_refused():
    chance = random.Random(0)

    def rate(count):
        return scores([float(chance.random() < 0.6) for _ in range(count)])

    assert agreement("text", texts(SLOW, 30), texts(SLOW[::-1], 3))
    assert agreement("rate", scores([1] * 30), scores([0] * 6))
    assert sum(agreement("rate", rate(30), rate(12)) for _ in range(100)) >= 95


@pytest.mark.parametrize(
    ("kind", "usual", "outage"),
    [
        ("text", SLOW, APOLOGY),
        ("text", SLOW, [""]),
        ("structure", [{"days": 30}], [{"error": "unavailable"}]),
        ("structure", [{"answer": SLOW[0], "note": ""}], [{"answer": APOLOGY[0], "note": ""}]),
    ],
    ids=["apology", "empty", "error object", "apology in a field"],
)
def test_a_short_outage_is_refused_unless_it_is_a_stray_or_was_shown(kind, usual, outage):
    recorded = texts(usual, 27) + texts(outage, 3)
    assert not agreement(kind, recorded, texts(usual, 3))
    assert agreement(kind, recorded[:28], texts(usual, 3))
    assert agreement(kind, recorded, texts(usual, 5) + texts(outage, 1))
